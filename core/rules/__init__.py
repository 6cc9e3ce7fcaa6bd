"""The rules of a negotiation. They are pure: they do no I/O and read no clock. Start with `machine.py`."""
