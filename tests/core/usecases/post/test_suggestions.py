"""Which lines a posted suggestion covers. In the pull request, a deleted row lies between the two lines of calc.py."""

from tests.core.usecases.post.test_content import places, posted, suggestions
from tests.support.model_server import finding

BOTH_LINES = "def divide(a, b):\n    return a / b"


def test_a_suggestion_covers_only_the_lines_that_change_and_never_a_deleted_row(world, github):
    github.push({"new.py": "def f():\n    x = 1\n    y = 2\n    return x\n"})
    posted(
        github,
        finding("The second", line=1, quote=BOTH_LINES, replacement=BOTH_LINES.replace("/", "//")),
        finding("Both", line=1, quote=BOTH_LINES, replacement=BOTH_LINES.replace("b", "c")),
        finding("Two added lines", file="new.py", quote="x = 1\n    y = 2\n    return x", replacement="return 1"),
        finding("Misaligned", quote="return a / b", replacement="    if not b:\n        return 0\n    return a / b"),
    )
    assert [suggestions(comment["body"]) for comment in github.comments] == [
        ["    return a // b\n"],
        [],
        ["    return 1\n"],
        ["    if not b:\n        return 0\n    return a / b\n"],
    ]
    assert [place[2:] for place in places(github)] == [(None, 2), (1, 2), (2, 4), (None, 2)]
