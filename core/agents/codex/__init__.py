"""Codex. `agent.py` implements the `Agent` protocol."""
