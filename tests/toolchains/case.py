"""A bug to plant in a project that is set up, and the commands that show it."""

from dataclasses import dataclass

EXPECTED = "the planted bug shows"


@dataclass(frozen=True)
class Case:
    test: str  # the project's test command, which catches the bug
    file: str
    right: str  # the text in that file that the bug replaces
    wrong: str
    reproduce: str  # the reproduction's command, which fails with EXPECTED
    scripts: dict[str, str]  # its new files
