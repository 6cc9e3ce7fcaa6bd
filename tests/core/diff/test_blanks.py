"""Whitespace is marked where a change in it would be hard to see, and nowhere else."""

import pytest

from review_negotiator.core.diff import highlights


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("\tcc a.c", "    cc a.c", ["→   cc a.c", "····cc a.c"]),
        ("\tcc -o app a.c", "        cc -o app b.c", ["→   cc -o app a.c", "········cc -o app b.c"]),
        ("\tx", " \tx", ["→   x", "·→  x"]),
        ("a b\tc", "a b c", ["a b→c", "a b·c"]),
        ("a \\", "a \\ ", ["a \\", "a \\·"]),
        ("", "\t", ["", "→   "]),
        ("a b", "a\xa0b", ["a·b", "a<U+00A0>b"]),
        ("admin", "ad\u200bmin", ["admin", "ad<U+200B>min"]),
        ("a", "\ufeffa", ["a", "<U+FEFF>a"]),
        ("a\r", "a", ["a␍", "a"]),
    ],
)
def test_a_hidden_difference_is_marked(old, new, shown):
    assert highlights.mark_edit(f"{old}\n", f"{new}\n") == ([shown[0]], [shown[1]])


@pytest.mark.parametrize(
    ("old", "new"),
    [("\treturn a", "\treturn b"), ("\treturn a", "\t\treturn a"), ("a=b", "a = b"), ("a = 1 \r", "a = 2 \r")],
)
def test_an_ordinary_change_gets_no_marks(old, new):
    assert highlights.mark_edit(f"{old}\n", f"{new}\n") == ([old.removesuffix("\r")], [new.removesuffix("\r")])


def test_every_line_of_a_long_conversion_is_marked():
    commands = [f"cc {number}.c" for number in range(200)]
    assert len(highlights.mark_whitespace([f"\t{it}" for it in commands], [f"    {it}" for it in commands])) == 400
