"""The model of a change: files, hunks and rows, with findings placed among them. It does no I/O.

`changes` and `patch` hold the data. `parts` divides a change into prompts, and `coverage` compares
patches for the gate. The other modules arrange a change for the dashboard, starting from `layout`.
"""
