"""The subcommands, with one module for each section of `negotiator --help`.

A command's docstring is its help text, and its return value is the exit code (None means 0).

All of these modules are loaded on every run, even for `--help` and shell completion. So each command imports what it
needs in its own body, and nothing at the top of a module may load pydantic, Textual or GitPython.
"""
