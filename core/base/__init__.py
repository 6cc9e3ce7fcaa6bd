"""The lowest floor: what every other part may use. It knows nothing of sessions."""
