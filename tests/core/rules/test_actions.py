"""What front ends are told can be done next."""

import pytest

from review_negotiator.core.base import agent_table, limits
from review_negotiator.core.errors import Refusal
from review_negotiator.core.model.answer import Reply
from review_negotiator.core.model.job import ProposeJob, ReviewJob
from review_negotiator.core.model.session import Status
from review_negotiator.core.model.source import Snapshot
from review_negotiator.core.model.turn import ReadingProgress, Turn
from review_negotiator.core.rules import ledger, machine
from review_negotiator.core.rules.events import Close, Decide, Extend, Propose, Recapture
from review_negotiator.core.rules.guards import NextAction, Situation, next_actions
from tests.support.rules import APPROVAL, AT, OBJECTION, begun, review

EDITED = Snapshot(digest="b")
EVENTS = {
    NextAction.REVIEW: Recapture(EDITED, 1),
    NextAction.REVIEW_WITH_OTHER: Recapture(EDITED, 1),
    NextAction.REPLY: Propose(Reply(disposition="revised"), EDITED, 1, AT),
    NextAction.DECIDE: Decide("proposer", [], "Callers check.", AT),
    NextAction.EXTEND: Extend(1),
    NextAction.CLOSE: Close(),
}
SESSIONS = {
    Status.AWAITING_REVIEWER: begun(),
    Status.AWAITING_PROPOSER: machine.apply(begun(), review(OBJECTION, 1)),
    Status.ADVISED: machine.apply(begun("advise"), review(OBJECTION, 1)),
    Status.AGREED: machine.apply(begun(), review(APPROVAL, 1)),
    Status.DEADLOCKED: machine.apply(begun(max_rounds=1), review(OBJECTION, 1)),
    Status.CLOSED: machine.apply(begun(), Close()),
}
EXPECTED = {  # what is suggested, and what else is allowed
    Status.AWAITING_REVIEWER: ("review", "review_with_other auto extend close comment prove_all"),
    Status.AWAITING_PROPOSER: ("answer", "reply auto extend close comment ask waive hand prove_all"),
    Status.ADVISED: ("reply", "answer auto extend close comment ask waive hand prove_all"),
    Status.AGREED: ("", "reply extend close comment prove_all"),
    Status.DEADLOCKED: ("decide extend", "answer close comment ask waive hand prove_all"),
    Status.CLOSED: ("", ""),
}


def actions(status, **facts):
    session = SESSIONS[status]
    assert session.status == status
    return next_actions(Situation(session, **{"finding_id": "F1" if session.findings else None} | facts))


def turn(state="running", role="reviewer", agent="codex", auto=False):
    job = (ReviewJob if role == "reviewer" else ProposeJob)(session_id="s", round=1)
    readings = (
        [ReadingProgress(reviewer=agent, part=1, state="failed")] if (state, role) == ("failed", "reviewer") else []
    )
    return Turn(job=job, folder="/r", timeout=1, state=state, agent=agent, auto=auto, readings=readings)


def accepts(session, event):
    try:
        machine.apply(session, event)
    except Refusal:
        return False
    return True


@pytest.mark.parametrize("status", Status)
def test_each_status_has_its_own_actions(status):
    suggested, others = (names.split() for names in EXPECTED[status])
    found = actions(status)
    assert found.suggested == suggested
    assert {action for action in NextAction if found.allows(action)} == {*suggested, *others}


@pytest.mark.parametrize("status", Status)
def test_an_action_is_allowed_exactly_when_the_machine_accepts_it(status):
    accepted = {action: accepts(SESSIONS[status], event) for action, event in EVENTS.items()}
    assert {action: actions(status).allows(action) for action in EVENTS} == accepted


@pytest.mark.parametrize("status", Status)
@pytest.mark.parametrize("running", [None, turn()], ids=["idle", "running"])
def test_what_cannot_be_done_has_a_sentence_that_says_why(status, running):
    why_not = actions(status, running=running).why_not
    assert set(why_not) == set(NextAction)
    assert all(reason is None or (reason[0].isupper() and reason.endswith(".")) for reason in why_not.values())


def test_a_running_turn_is_waited_for_or_stopped():
    found = actions(Status.AWAITING_REVIEWER, running=turn())
    assert found.suggested == [NextAction.WAIT, NextAction.CANCEL] and all(map(found.allows, found.suggested))
    assert found.why_not[NextAction.REVIEW] == "Codex is reviewing. Wait for it, or stop it."


@pytest.mark.parametrize(("auto", "reason"), [(False, None), (True, "Auto is already running.")])
def test_auto_can_take_over_a_running_turn_once(auto, reason):
    assert actions(Status.AWAITING_REVIEWER, running=turn(auto=auto)).why_not[NextAction.AUTO] == reason


@pytest.mark.parametrize(
    ("status", "failed_turn", "suggested"),
    [
        (Status.AWAITING_REVIEWER, turn("failed"), ["review", "review_with_other"]),
        (Status.AWAITING_REVIEWER, turn("failed", agent="claude"), ["review"]),
        (Status.AWAITING_REVIEWER, turn("cancelled"), ["review"]),
        (Status.AWAITING_PROPOSER, turn("failed", "proposer", "claude", auto=True), ["answer", "auto"]),
        (Status.AWAITING_PROPOSER, turn("failed", "proposer", "claude"), ["answer", "hand"]),
    ],
)
def test_a_failed_turn_suggests_a_way_to_go_on(status, failed_turn, suggested):
    assert actions(status, failed_turn=failed_turn).suggested == suggested


def test_only_an_open_finding_can_be_answered():
    session = SESSIONS[Status.AWAITING_PROPOSER].model_copy(deep=True)
    ledger.add_step(session, session.findings[0], "codex", "resolved")
    reasons = [next_actions(Situation(session, finding_id=id)).why_not[NextAction.ANSWER] for id in ("F1", None)]
    assert reasons == ["F1 is already resolved.", "There is no finding to answer."]


def test_a_lone_agent_that_cannot_edit_rules_out_a_switch_and_auto():
    with agent_table.offer_only(agent_table.GEMINI._replace(name="codex")):
        why_not = actions(Status.AWAITING_REVIEWER).why_not
    assert why_not[NextAction.REVIEW_WITH_OTHER] == "There is no other agent here."
    assert why_not[NextAction.AUTO] == "No agent here can answer findings."


def test_new_work_after_an_agreement_gets_a_fresh_count_of_rounds():
    session = machine.apply(begun(max_rounds=1), review(APPROVAL, 1))
    assert next_actions(Situation(session)).allows(NextAction.REPLY)
    assert machine.apply(session, EVENTS[NextAction.REPLY]).max_rounds == 2
    session = machine.apply(begun(max_rounds=4), review(APPROVAL, 1))
    assert machine.apply(session, EVENTS[NextAction.REPLY]).max_rounds == 5


def test_a_session_at_the_limit_of_rounds_greys_out_the_extension_that_the_machine_would_refuse():
    session = begun(max_rounds=limits.ROUNDS)
    assert not accepts(session, Extend(1)) and not next_actions(Situation(session)).allows(NextAction.EXTEND)
