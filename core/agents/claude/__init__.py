"""Claude Code. `agent.py` implements the `Agent` protocol."""
