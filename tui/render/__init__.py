"""Functions that turn data into styled lines. They use Rich, but never Textual or the store."""
