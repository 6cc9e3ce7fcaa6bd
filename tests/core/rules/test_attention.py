"""Which sessions need the user."""

import pytest

from review_negotiator.core.model.job import ReviewJob
from review_negotiator.core.model.source import LocalSource, PlanSource, Snapshot
from review_negotiator.core.model.turn import Turn
from review_negotiator.core.present.states import GLYPHS, status_line
from review_negotiator.core.rules import machine
from review_negotiator.core.rules.attention import Retirement, State, retirement, session_state
from tests.support.rules import APPROVAL, OBJECTION, begun, review


def objected(**fields):
    return machine.apply(begun(**fields), review(OBJECTION, 1))


def agreed(**fields):
    return machine.apply(begun(session_id="later", **fields), review(APPROVAL, 1))


def turn(state):
    return Turn(job=ReviewJob(session_id="s", round=1), folder="/r", agent="codex", timeout=1, state=state)


@pytest.mark.parametrize(
    ("session", "unfinished", "needs_the_user"),
    [
        (objected(), None, True),
        (objected(max_rounds=1), None, True),
        (begun(), turn("failed"), True),
        (objected(), turn("cancelled"), True),
        (objected(), turn("running"), False),
        (begun(), turn("cancelled"), False),
        (begun(), None, False),
        (agreed(), None, False),
        (objected(mode="advise"), None, False),
        (objected().model_copy(update={"is_closed": True}), None, False),
    ],
)
def test_a_session_needs_the_user_if_only_they_can_move_it_on(session, unfinished, needs_the_user):
    assert session_state(session, unfinished).needs_the_user == needs_the_user


@pytest.mark.parametrize(
    "later",
    [
        agreed(mode="advise"),
        agreed(source=PlanSource(path="/r/plan.md")),
        agreed(source=LocalSource(paths=["docs"])),
        agreed(source=LocalSource(kind="staged")),
        agreed(snapshot=Snapshot(digest="b", base_commit="another")),
        agreed(excluded_by={"*.py": "person"}),
        begun(session_id="later"),
    ],
)
def test_a_blocker_is_not_replaced_by_a_session_that_has_not_judged_the_same_work(later):
    assert retirement(objected(), [later], {}) is None


def test_a_blocker_is_replaced_by_a_later_verdict_on_the_same_work():
    assert retirement(objected(), [agreed()], {}) == Retirement.REPLACED


def test_a_blocker_on_a_detached_head_is_not_replaced_by_a_review_of_another_commit():
    first, second = (Snapshot(digest=commit, head=commit) for commit in "ab")
    assert retirement(objected(git_dir="/r/.git", snapshot=first), [agreed(snapshot=second)], {}) is None


def test_a_round_with_no_verdict_is_not_replaced_by_a_review_of_what_is_staged():
    assert retirement(begun(), [agreed(source=LocalSource(kind="staged"))], {}) is None


def test_a_round_with_no_verdict_is_replaced_as_soon_as_the_work_is_sent_again():
    assert retirement(begun(), [begun(session_id="later")], {}) == Retirement.REPLACED


@pytest.mark.parametrize(
    ("path", "later_path", "is_replaced"), [("a", "a", True), ("a", "b", False), (None, None, False)]
)
def test_a_plan_is_replaced_only_by_a_review_of_the_same_file(path, later_path, is_replaced):
    found = retirement(objected(source=PlanSource(path=path)), [agreed(source=PlanSource(path=later_path))], {})
    assert (found == Retirement.REPLACED) == is_replaced


def test_a_plan_is_merged_with_the_later_work_of_its_branch():
    later = agreed(branch="feature")
    assert retirement(objected(source=PlanSource()), [later], {"later": Retirement.MERGED}) == Retirement.MERGED


def test_every_state_has_a_glyph():
    assert set(GLYPHS) == set(State)


def test_the_status_line_names_three_branches_and_counts_the_rest():
    waiting = [(State.YOUR_MOVE, name) for name in ("PR #7", "someone/a-long-name-for-a-fix", "c", "d", "e")]
    assert status_line(waiting, running=0) == "● PR 7 ● …long-name-for-a-fix ● c +2"


def test_the_status_line_has_nothing_that_tmux_or_a_prompt_would_interpret():
    assert status_line([(State.FAILED, "#[a]#{b}%n$(c)`\\u!\x1b")], running=0) == "✗ __a___b__n__c___u__"
