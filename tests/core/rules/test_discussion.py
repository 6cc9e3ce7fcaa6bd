import pytest

from review_negotiator.core.rules.discussion import parse_command


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("/overrule", ("overruled", [], "")),
        ("\ufeff\r\n /Defer: Tracked in\r\nPAY-2.\r\n", ("deferred", [], "Tracked in\r\nPAY-2.")),
        ("/defer f2,F3 and F10: Later", ("deferred", ["F2", "F3", "F10"], "Later")),
        ("/defer F2 F3\r\nLater", ("deferred", ["F2", "F3"], "Later")),
        ("/overrule F2, F1 is the real fault", ("overruled", ["F2"], "F1 is the real fault")),
        ("/defer F2's fix is due", ("deferred", [], "F2's fix is due")),
        ("/defer F1; F2 must be fixed", ("deferred", ["F1"], "F2 must be fixed")),
        ("/defer `F1` only", ("deferred", ["F1"], "only")),
        ("/defer **F1**, #F2: Later", ("deferred", ["F1", "F2"], "Later")),
        ("/defer F2 and its test", ("deferred", ["F2"], "and its test")),
        ("/overruled", None),
        ("/defer?", None),
        ("> /overrule It is fine.\n\nNo.", None),
        ("Should we /defer this?", None),
    ],
)
def test_only_a_comment_that_starts_with_a_command_is_one(comment, expected):
    assert parse_command(comment) == expected
