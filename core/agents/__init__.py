"""The code that drives each agent program. What is known about each is in `base/agent_table.py`."""
