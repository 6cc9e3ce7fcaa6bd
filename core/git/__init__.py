"""Git plumbing, which knows nothing of sessions.

Start with `location.locate` and `repository.open_repository`; most other functions take that
`Repository`. Only `index.py` ever writes to the user's repository.
"""
