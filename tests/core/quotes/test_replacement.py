import pytest

from review_negotiator.core.quotes.replacement import Splice, splice
from tests.support import manual
from tests.support.model_server import finding

SOURCE = ["def f(a):", "    x = a + 1  # one", "    y = aaa", "    return x"]


@pytest.mark.parametrize(
    ("quote", "replacement", "expected"),
    [
        ("a + 1", "a - 1", Splice(2, 2, ["    x = a - 1  # one"])),
        ("y = aaa\n    return x", "return aaa", Splice(3, 4, ["    return aaa"])),
        ("    return x\n", "    log(x)\n    return x\n", Splice(4, 4, ["    log(x)", "    return x"])),
        ("y = aaa", "", Splice(3, 3, [])),
        ("  # one", "", Splice(2, 2, ["    x = a + 1"])),
    ],
)
@pytest.mark.parametrize("line_end", ["", "\r"])
def test_a_splice_gives_the_whole_lines(quote, replacement, expected, line_end):
    assert splice("f.py", [line + line_end for line in SOURCE], quote, replacement) == expected


@pytest.mark.parametrize("quote", ["a+1", "x", "aa", "", "\n", "return x"])
def test_a_quote_that_is_inexact_ambiguous_or_unchanged_gives_no_splice(quote):
    assert splice("f.py", SOURCE, quote, "return x") is None


def test_a_replacement_is_in_the_json_the_report_and_the_export(world):
    manual.objected(finding(replacement="return a / (b or 1)"))
    assert world.run("show", "--json").json["findings"][0]["replacement"] == "return a / (b or 1)"
    assert "In place of the quote:\n  │ return a / (b or 1)" in world.run("show").out
    assert "In place of the quote:\n> ```text\n> return a / (b or 1)" in world.run("export").out


def test_a_finding_that_is_raised_again_takes_the_newer_replacement(world):
    id = manual.objected(finding(replacement="return 0"))
    manual.reply(id, pushback={"F1": "That is wrong."})
    (raised,) = manual.review(id, findings=[finding(replacement="return None")]).findings
    assert raised.replacement == "return None"
