"""Gemini CLI. `agent.py` implements the `Agent` protocol."""
