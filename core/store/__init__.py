"""The scratchpad: one SQLite file that every process shares."""
