"""A tour that needs no account: a small repository, and a reviewer that follows a script."""
