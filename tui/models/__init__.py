"""What the screens show, read from the store in threads. Nothing here knows of Textual."""
