"""A true quote is found however it was miscopied, and no leniency lets an invention through."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from review_negotiator.core.model.answer import NewFinding
from review_negotiator.core.quotes import evidence, lookup
from tests.support.miscopying import FILE, LISTINGS, WRAPPINGS, miscopied

LINES = [
    "def total_{0}(items, *rest, rate=0.25):",
    '    """Add up the items of basket {0}, with tax."""',
    "    if not items_{0} or rate <= 0 and a & b:",
    "        raise ValueError('no items in {0}: <empty>')",
    '    parts_{0} = text.split("\\n")  # one for each row',
    "    # {0} can't be negative here",
    '        404: "gone_{0}",',
    "        - discount_{0} * 2",
    "        + shipping_{0}[1:]",
    "    log(f'`{{name}}` costs £{0}…')",
    "    return a_{0} // b if x > 1 else ...",
]
INVENTIONS = ["zork", "{word}q", "q{word}", "{word}_", "987654", "{word} zork", "zork {word}"]
INVENTED_LINES = ["zork()", "# zork", "-zork", "+zork", "@@ zork", "--- zork", "... zork ...", "987654 zork"]


class Files(evidence.SnapshotFiles):
    def __init__(self, file, new, old):
        self.file, self.sides = file, {"new": new, "old": old}

    def lines(self, file, side):
        return self.sides[side] if file == self.file else None


def evidence_of(quote, new, old=None, line=1, file=FILE):
    cited = NewFinding(severity="major", title="t", body="b", file=file, line=line, quote=quote)
    return lookup.check(cited, Files(file, new.split("\n"), old and old.split("\n"))).evidence


@st.composite
def passages(draw):
    """A file's text, and some of its lines with their numbers."""
    forms = draw(st.lists(st.sampled_from(LINES), min_size=1, max_size=12))
    rows = [(number, form.format(number)) for number, form in enumerate(forms, 1)]
    start = draw(st.integers(0, len(rows) - 1))
    return "\n".join(text for _, text in rows), rows[start : start + draw(st.integers(1, 4))]


miscopies = {"listing": st.sampled_from(list(LISTINGS)), "wrapping": st.sampled_from(list(WRAPPINGS))}


@settings(max_examples=600)
@given(passage=passages(), **miscopies)
def test_a_true_quote_is_found_at_its_line_however_it_was_miscopied(passage, listing, wrapping):
    text, rows = passage
    assert evidence_of(miscopied(rows, listing, wrapping), text, line=rows[0][0]) == "verified"


@settings(max_examples=600)
@given(passage=passages(), choices=st.data(), **miscopies)
def test_a_quote_with_one_invented_word_or_line_is_never_found(passage, choices, listing, wrapping):
    text, rows = passage
    line = rows[0][0]
    index = choices.draw(st.sampled_from([0, -1] if "middle" in listing else range(len(rows))))
    number, true = rows[index]
    word = choices.draw(st.sampled_from(list(re.finditer(r"\w+", true))))
    altered = [true[: word.start()] + form.format(word=word[0]) + true[word.end() :] for form in INVENTIONS]
    rows[index] = (number, choices.draw(st.sampled_from(altered + INVENTED_LINES)))
    assert evidence_of(miscopied(rows, listing, wrapping), text, line=line) == "unverified"


@pytest.mark.parametrize(
    ("quote", "expected"),
    [
        (" def f():\n-    pass\n+    return 1", "verified"),
        ("@@ -1,2 +1,2 @@ def f():\n-    pass\n+    return 1", "verified"),
        ("- return 1", "verified"),
        ("-    lock()\n+    return 1", "unverified"),
        ("-    pass\n+    lock()", "unverified"),
        (" lock()\n-    pass\n+    return 1", "unverified"),
        ("@@ -1,2 +1,2 @@ def g():\n+    return 1", "unverified"),
        ("-    return 1\n+    pass", "unverified"),
    ],
)
def test_each_line_of_a_quoted_diff_must_be_on_its_own_side(quote, expected):
    assert evidence_of(quote, new="def f():\n    return 1", old="def f():\n    pass", line=2) == expected


@pytest.mark.parametrize(
    ("quote", "text"),
    [
        ("return f(a,b)/2", "return f(a, b) / 2"),
        ("x = 'a'", 'x = "a"'),
        ("f(a, b)", "f(\n    a,\n    b,\n)"),
        ("def f(...):\n    return 1", "def f(a, b):\n    return 1"),
        ("a = 1\nb = 2", "a = 1  # why\n# and how\nb = 2"),
        ("a = 1\n# ... existing code ...\nc = 3", "a = 1\nb = 2\nc = 3"),
        ("`a = 1` ... `c = 3`", "a = 1\nb = 2\nc = 3"),
        ("1:a = 1\n--\n3:c = 3", "a = 1\nb = 2\nc = 3"),
        ("7 a = 1\n8\n9 c = 3", "a = 1\n\nc = 3"),
        ("the lock is held by the caller", "# the lock is\n# held by the caller"),
        ('text.split("\n")', 'text.split("\\n")'),
        (r"\_\_init\_\_", "def __init__(self):"),
        ("Line 1: `return 1`", "return 1"),
        ("Lines 1-2: if a: return 1", "if a:\n    return 1"),
        ("`return 1` (line 1)", "return 1"),
        (f"`return 1` ({FILE}:1)", "return 1"),
        ("`a = 1`, `c = 3`", "a = 1\nb = 2\nc = 3"),
        ("```py return 1```", "return 1"),
        ("...or b and...", "if a or b and c:"),
        ("cafe\u0301 = 1", "café = 1"),
    ],
)
def test_a_restyled_or_shortened_quote_is_found(quote, text):
    assert evidence_of(quote, text) == "verified"


@pytest.mark.parametrize(
    ("quote", "text"),
    [
        ("x = 1", "x = 10"),
        ("x = 1", "x = 1.5"),
        ("valid(x)", "invalid(x)"),
        ("= b", "a != b"),
        ("if ok:", "if not ok:"),
        ("a = 1\nb = 2", "b = 2\na = 1"),
        ("b = 2\n...\na = 1", "a = 1\nb = 2"),
        ('404: "gone"', '410: "gone"'),
        ("30 days", "7\ndays"),
        ("42\nreturn 1", "return 1"),
        ("1:a = 1\n999", "a = 1"),
        ("-x", "return x"),
        ("> 5", "x = 5"),
        ("...rest", "f(rest)"),
        ("```await f()```", "f()"),
        ("[7] x", "x"),
        (rf"{FILE}:1:lock()\n{FILE}:2:b = 2", "a = 1\nb = 2"),
        ("split('')", "split(' ')"),
        (r"split('\t')", "split(' ')"),
        ("a = 1  # unchecked", "a = 1  # checked"),
        ("# check(a, b, c)", "check(a, b, c)"),
        ("x = a\ny = 1", "x = a // b\ny = 1"),
        *((nothing, "x = a + b - c...") for nothing in ("...", "```", "+", "1:")),
    ],
)
def test_a_quote_that_only_resembles_the_text_is_not_found(quote, text):
    assert evidence_of(quote, text) == "unverified"


@pytest.mark.parametrize(
    ("file", "quote", "text"), [("run.sh", "rm -rf / tmp", "rm -rf /tmp"), ("a.json", "{'a': 1}", '{"a": 1}')]
)
def test_spaces_and_quotation_marks_count_where_they_have_a_meaning(file, quote, text):
    assert evidence_of(quote, text, file=file) == "unverified"
