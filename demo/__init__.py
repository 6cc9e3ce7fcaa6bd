"""A tour that needs no account: a small repository, and a reviewer that follows a script.

It stands on `core.api` as any front end does, and only its command knows of it.
"""
