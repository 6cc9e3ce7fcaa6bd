"""The command line.

`entry` starts the program, and `main` runs one of the `commands`. A command parses its `options` and calls a use case
in core. If that starts a turn, `progress` follows the turn and chooses the exit code. `report` formats the result, and
`terminal` prints it.
"""
