"""The rules of a negotiation. Pure: no I/O and no clock."""
