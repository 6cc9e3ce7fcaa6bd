"""The state that screens show. It is read from the store and the work tree in threads."""
