"""Which ended turns are announced, and how."""

from pathlib import Path

import pytest

from review_negotiator.core.announcements import announcement
from review_negotiator.core.model.job import ConsensusJob, ProofSettings, ProposeJob, ProveJob, QuestionJob, ReviewJob
from review_negotiator.core.model.source import LocalSource
from review_negotiator.core.model.turn import Turn, TurnError
from review_negotiator.core.rules import machine
from review_negotiator.core.views import ConsensusRun, View
from tests.support.rules import APPROVAL, OBJECTION, begun, review

IN_SESSION = {"session_id": "s", "round": 1}
REVIEW = ReviewJob(**IN_SESSION)
QUESTION = QuestionJob(**IN_SESSION, finding="F1", question="Why?", author="person", reviewer="codex")
CONSENSUS = ConsensusJob(folder=Path("/r"), stamp="", name="Dark mode", description="")


def ended(job, state="succeeded"):
    error = TurnError(code="timeout", message="In /home/me.") if state == "failed" else None
    return Turn(job=job, folder="/r", agent="codex", timeout=1, state=state, error=error)


def reviewed(answer=OBJECTION, branch="retry"):
    return machine.apply(begun(branch=branch, source=LocalSource(base_ref="main")), review(answer, 1))


def said_of(turn, session=None):
    if turn.is_side_job:
        return announcement(View(session or reviewed(), [], [turn]), turn)
    return announcement(View(session or reviewed(), [turn]), turn)


@pytest.mark.parametrize(
    ("job", "result"),
    [
        (REVIEW, "Changes requested in round 1 of 2: 1 finding open"),
        (QUESTION, "Codex answered the question on F1"),
        (ProposeJob(**IN_SESSION, only=["F1"]), "Codex answered F1, in your draft"),
        (ProveJob(**IN_SESSION, proof=ProofSettings(timeout=1), ran=["F1"]), "Proof did not pass"),
    ],
)
def test_each_kind_of_job_is_announced_with_its_branch_and_result(job, result):
    assert said_of(ended(job)) == f"retry ← main: {result}"


def test_a_consensus_run_is_announced_by_its_name():
    turn = ended(CONSENSUS)
    assert announcement(ConsensusRun(turn, CONSENSUS), turn) == "consensus on Dark mode: The plan is ready"


def test_a_failure_is_not_announced_as_the_verdict_before_it():
    said = said_of(ended(REVIEW, "failed"), reviewed(APPROVAL))
    assert said == "retry ← main: The turn failed (timeout). This is no verdict, and cost no round."


@pytest.mark.parametrize("state", ["running", "cancelled"])
def test_a_running_or_cancelled_turn_is_not_announced(state):
    assert said_of(ended(REVIEW, state)) is None


def test_a_turn_that_another_has_followed_is_not_announced():
    turns = [ended(REVIEW), ended(ProposeJob(**IN_SESSION), "running")]
    assert announcement(View(reviewed(), turns), turns[0]) is None


def test_a_name_puts_no_escape_code_or_second_line_in_an_announcement():
    assert said_of(ended(REVIEW), reviewed(branch="a\x1b]0;b\x07\nc")).isprintable()
