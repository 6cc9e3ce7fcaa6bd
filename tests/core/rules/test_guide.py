"""One guide, from whatever groups the reviewers suggest."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from review_negotiator.core.model.answer import Answer, Reply
from review_negotiator.core.model.guide import RISKS
from review_negotiator.core.model.source import Division, PartLimits, Piece, Skipped, Snapshot
from review_negotiator.core.rules import guide, machine, readings
from review_negotiator.core.rules.events import Propose, Review
from tests.support.rules import AT, begun
from tests.support.specs import group


def snapshot(*parts, digest="a"):
    pieces = [[Piece("whole", path, 0, 1) for path in part] for part in parts]
    return Snapshot(digest=digest, division=Division(limits=PartLimits(), parts=pieces, needed=len(parts)))


def read(session, changed, *guides):
    """Give each reading that is due one of the guides."""
    for assignment, groups in zip(readings.due(session), guides, strict=False):
        answer = Answer.model_validate({"verdict": "approve", "summary": "", "guide": groups})
        event = Review(answer, [], session.round, assignment.reviewer, AT, part=assignment.part, changed=changed)
        session = machine.apply(session, event)
    return session


def replied(session, *parts):
    return machine.apply(session, Propose(Reply(), snapshot(*parts, digest=str(session.round)), session.round, AT))


def listed(session):
    return [(group.title, "".join(group.files)) for group in session.guide.in_reading_order]


def test_one_reading_keeps_its_order_and_loses_unknown_and_repeated_files():
    groups = [
        group("First", "b", "x", "b"),
        group("Empty", "y"),
        group("Second", "a", risk="high"),
        group("Third", "a"),
    ]
    session = read(begun(snapshot=snapshot("abc")), "abc", groups)
    assert listed(session) == [("First", "b"), ("Second", "a"), ("Other files", "c")]


def test_parts_are_merged_by_title_and_sorted_by_risk():
    first = [group("Pins", "a", risk="mechanical"), group("Docs", "b")]
    second = [group("docs", "c"), group("Core", "d", risk="high")]
    session = read(begun(snapshot=snapshot("ab", "cd")), "abcd", first, second)
    assert listed(session) == [("Core", "d"), ("Docs", "bc"), ("Pins", "a")]


def test_a_reading_cannot_fold_away_the_files_of_another_part():
    session = read(begun(snapshot=snapshot("a", "b")), "ab", [group("Pins", "a", "b", risk="mechanical")], [])
    assert listed(session) == [("Pins", "a"), ("Other files", "b")]


def test_a_file_that_no_prompt_had_room_for_is_not_mechanical():
    shown = snapshot("a").model_copy(update={"skipped": [Skipped("b", "not shown", unshown_from=0)]})
    session = read(begun(snapshot=shown), "ab", [group("Pins", "a", "b", risk="mechanical")])
    assert listed(session) == [("Pins", "a"), ("Other files", "b")]


def test_a_file_is_mechanical_only_if_no_reviewer_says_otherwise():
    session = begun(snapshot=snapshot("ab"), reviewers=["codex", "claude"])
    session = read(session, "ab", [group("Pins", "a", "b", risk="mechanical")], [group("Core", "b")])
    assert listed(session) == [("Core", "b"), ("Pins", "a")]


def test_a_mechanical_file_that_is_edited_later_is_no_longer_folded():
    session = read(begun(snapshot=snapshot("ab")), "ab", [group("Pins", "a", "b", risk="mechanical")])
    session = replied(session, "b")
    assert guide.files_to_fold(session, session.guide.groups) == set()
    session = read(session, "ab", [])
    assert guide.files_to_fold(session, session.guide.groups) == {"a"}


@pytest.mark.parametrize(
    "poor", [None, "Read a first.", 7, {"files": "a"}, [None, ["a"], {"risk": 3, "files": [1, "a"]}]]
)
def test_a_poor_guide_leaves_the_answer_usable(poor):
    session = read(begun(snapshot=snapshot("a")), "a", poor)
    assert session.status == "agreed" and [files for _, files in listed(session)] == ["a"]


_PATHS = st.sampled_from("abcdefg")
_GROUPS = st.lists(
    st.builds(
        lambda title, files, risk: group(title, *files, risk=risk),
        st.sampled_from(["A", "a", "B", ""]),
        st.lists(_PATHS),
        st.sampled_from([*RISKS, "odd"]),
    ),
    max_size=3,
)
_ROUND = st.tuples(
    st.lists(_PATHS, unique=True, min_size=1), st.integers(0, 7), st.lists(_GROUPS, min_size=4, max_size=4)
)


@settings(max_examples=100)
@given(st.lists(_ROUND, min_size=1, max_size=3), st.sampled_from([["codex"], ["codex", "claude"]]))
def test_each_changed_file_is_in_the_guide_exactly_once(rounds, reviewers):
    session = None
    for changed, cut, guides in rounds:
        parts = changed[:cut], changed[cut:]
        session = replied(session, *parts) if session else begun(snapshot=snapshot(*parts), reviewers=reviewers)
        session = read(session, changed, *guides)
        groups = session.guide.in_reading_order
        assert sorted(path for group in groups for path in group.files) == sorted(changed)
        assert all(group.title and group.files for group in groups)
