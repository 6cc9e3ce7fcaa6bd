"""The data that is stored and exchanged. Start with `session.py`: a session is its rounds and its findings."""
