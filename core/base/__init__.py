"""Small utilities that any other package may use. They know nothing about sessions."""
