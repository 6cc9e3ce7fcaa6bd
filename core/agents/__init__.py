"""The code that drives the agent programs: Codex, Claude Code and Gemini CLI.

Start with `protocol.py`. To add an agent, give it a row in `base/agent_table.py`, write a module
that implements the `Agent` protocol, and list that module in `registry.py`.
"""
