import pytest
from hypothesis import given
from hypothesis import strategies as st

from review_negotiator.core.diff.patch import FilePatch
from review_negotiator.core.git import diffs
from review_negotiator.core.model.answer import NewFinding
from review_negotiator.core.quotes import evidence, lookup
from tests.support.rules import raised


class Files(evidence.SnapshotFiles):
    def __init__(self, new, old=None):
        self.sides = {"new": new, "old": old}

    def lines(self, file, side):
        return self.sides[side] if file == "a.py" else None


def cited(quote, line, file="a.py"):
    return NewFinding(severity="major", title="t", body="b", file=file, line=line, quote=quote)


NEW = ["def f(a):", "    if a:\r", "\treturn 1", "", "    return 2"]
OLD = ["def f(a):", "    lock.acquire()", "    return 2"]


@pytest.mark.parametrize(
    ("quote", "line", "expected"),
    [
        ("if a:", 2, ("verified", 2)),
        ("+    if a:", 2, ("verified", 2)),
        ("+ if a:\r\n+     return 1", 2, ("verified", 2)),
        ("return 1\nreturn 2", 3, ("verified", 3)),
        ("-    lock.acquire()", 2, ("verified", 2)),
        ("lock.acquire()", 2, ("verified", 2)),
        ("return 1", 40, ("relocated", 3)),
        ("return 1", None, ("relocated", 3)),
        ("return 3", 3, ("unverified", 3)),
        ("if a:\nreturn 2", 2, ("unverified", 2)),
        ("  ", 2, (None, 2)),
        (None, 2, (None, 2)),
    ],
)
def test_a_quote_is_checked_whatever_its_spacing_or_diff_marks(quote, line, expected):
    checked = lookup.check(cited(quote, line), Files(NEW, OLD))
    assert (checked.evidence, checked.line) == expected


@given(
    size=st.integers(2, 30),
    index=st.integers(0, 29),
    inserted=st.lists(st.integers(0, 40), max_size=12),
    fate=st.sampled_from(["kept", "reindented", "moved", "deleted"]),
    moved_to=st.integers(0, 45),
)
def test_a_finding_follows_its_code_until_that_is_deleted(size, index, inserted, fate, moved_to):
    before = [f"    step_{number}(x)" for number in range(size)]
    target = before[index % size]
    checked = lookup.check(cited(target.strip(), index % size + 1), Files(before))
    assert checked.evidence == "verified"

    after = list(before)
    for number, where in enumerate(inserted):
        after.insert(where, f"added_{number}()")
    if fate == "reindented":
        after = [f"\t\t{line.strip()}" for line in after]
    elif fate != "kept":
        after.remove(target)
        after[moved_to:moved_to] = [target] * (fate == "moved")
    patch = b"".join(patch for _, patch in diffs.diff_texts("a.py", "\n".join(before), "\n".join(after)))
    finding = raised(id="F1", severity="major", title="t", body="b", quote=target, evidence="verified")
    place = lookup.follow(finding, checked.place, "a.py", FilePatch(patch), Files(after))
    again = lookup.check(cited(target, checked.line), Files(after))

    assert place.outdated == (fate == "deleted") == (again.evidence == "unverified")
    if fate != "deleted":
        assert after[place.line - 1].strip() == target.strip() and again.line == place.line
        assert again.evidence == ("verified" if place.line == checked.line else "relocated")
