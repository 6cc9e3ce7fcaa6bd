"""Git plumbing on a user's repository, which changes no byte of it. It knows nothing of sessions."""
