"""A spec's requirements, and the findings for those that are missing."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from review_negotiator.core.errors import Refusal
from review_negotiator.core.model.answer import Answer, Reply, Ruling
from review_negotiator.core.model.finding import Place
from review_negotiator.core.model.session import AgentChoice, Status
from review_negotiator.core.model.source import Division, PartLimits, Piece, Snapshot
from review_negotiator.core.model.spec import Requirement, Spec
from review_negotiator.core.rules import machine, readings
from review_negotiator.core.rules.events import ChooseAgents, Decide, Propose, Review
from review_negotiator.core.rules.flags import raised_flags
from tests.support.rules import AT, begun

RETRY, LOG, LOG_AND_STOP = "Retry three times.", "Log each failure.", "Log each failure. Then stop."
TESTS, PARSER_TESTS = "Add tests.", "Add tests for the parser."
BELOW, ABOVE = "Refuse count < 0.", "Refuse count > 0."
SPEC = "\n".join([RETRY, LOG_AND_STOP, PARSER_TESTS, TESTS, BELOW, ABOVE])
QUOTES = [LOG, LOG_AND_STOP, TESTS, PARSER_TESTS]


def snapshot(parts=1, digest="a"):
    division = Division(limits=PartLimits(), parts=[[Piece("whole", "a.py", 0, 5)]] * parts, needed=parts)
    return Snapshot(digest=digest, division=division)


def started(parts=1, reviewers=("codex",)):
    spec = Spec(kind="file", name="plan.md", text=SPEC)
    return begun(max_rounds=9, snapshot=snapshot(parts), spec=spec, reviewers=list(reviewers))


def entry(quote, state, line=1, in_spec=True):
    place = Place(file="a.py", line=line)
    return Requirement(quote=quote, state=state, place=place, spec_line=1 + (quote != RETRY) if in_spec else None)


def read(session, verdict, *requirements, part=1, reviewer="codex", edited=(), **rulings):
    ruled = [Ruling(finding=id, ruling=ruling, reason="So.") for id, ruling in rulings.items()]
    answer = Answer(verdict=verdict, summary="", rulings=ruled)
    return machine.apply(
        session, Review(answer, [], session.round, reviewer, AT, part=part, requirements=requirements, edited=edited)
    )


def replied(session):
    new = snapshot(digest=f"round {session.round}")
    return machine.apply(session, Propose(Reply(disposition="mixed", body="See."), new, session.round, AT))


def lacking_the_log():
    return replied(read(started(), "request_changes", entry(RETRY, "met"), entry(LOG, "missing")))


def states(session):
    return [requirement.state for requirement in session.requirements]


def refusal_of(*arguments, **rulings):
    with pytest.raises(Refusal) as refused:
        read(*arguments, **rulings)
    assert refused.value.code == "bad_answer"
    return refused.value.message


def test_a_missing_requirement_raises_a_major_finding():
    (finding,) = lacking_the_log().findings
    assert (finding.severity, finding.title, finding.file) == ("major", "Missing: Log each failure.", None)


def test_an_approval_with_a_missing_requirement_is_unusable():
    assert LOG in refusal_of(started(), "approve", entry(LOG, "missing"))


@pytest.mark.parametrize("reported", [[], [entry(" ", "met")], [entry("Invented.", "met", in_spec=False)]])
def test_a_checklist_with_nothing_from_the_spec_is_unusable(reported):
    assert "`requirements`" in refusal_of(started(), "approve", *reported)


def test_an_empty_checklist_is_unusable_in_a_later_round_too():
    assert "is empty" in refusal_of(lacking_the_log(), "approve", F1="resolved")


def test_an_invented_requirement_raises_no_finding_and_is_flagged():
    session = read(started(), "approve", entry("Invented.", "missing", in_spec=False), entry(RETRY, "met"))
    assert (session.status, session.findings) == (Status.AGREED, [])
    assert [requirement.is_in_the_spec for requirement in session.requirements] == [True, False]
    assert [flag.code for flag in raised_flags(session)] == ["spec_unconfirmed"]


def test_an_objection_that_rests_on_a_miscopied_quote_is_told_so():
    reported = entry("Invented.", "missing", in_spec=False), entry(RETRY, "met")
    assert "not in the spec" in refusal_of(started(), "request_changes", *reported)


def test_a_requirement_that_is_met_with_no_line_is_unclear():
    assert states(read(started(), "approve", entry(RETRY, "met", line=None))) == ["unclear"]


def test_a_requirement_that_is_listed_twice_takes_its_worse_state():
    session = read(started(), "request_changes", entry(LOG, "met"), entry("2. log each FAILURE", "missing"))
    assert (states(session), len(session.blockers)) == (["missing"], 1)


def test_a_requirement_that_is_now_met_resolves_its_finding():
    session = read(lacking_the_log(), "approve", entry(RETRY, "met"), entry(LOG, "met"))
    assert (session.status, session.findings[0].state, states(session)) == (Status.AGREED, "resolved", ["met", "met"])


def test_a_requirement_that_is_still_missing_keeps_its_one_finding():
    session = read(lacking_the_log(), "request_changes", entry("log each failure", "missing"))
    assert [finding.state for finding in session.findings] == ["open"]


def test_leaving_a_missing_requirement_out_does_not_clear_it():
    assert "F1" in refusal_of(lacking_the_log(), "approve", entry(RETRY, "met"))


def test_meeting_half_of_a_requirement_does_not_resolve_it():
    session = replied(read(started(), "request_changes", entry(LOG_AND_STOP, "missing")))
    assert "F1" in refusal_of(session, "approve", entry(LOG, "met"))


def test_a_finding_cannot_be_resolved_while_its_requirement_is_missing():
    assert "ruled resolved" in refusal_of(lacking_the_log(), "approve", entry(LOG, "missing"), F1="resolved")


def test_a_requirement_that_goes_missing_again_reopens_its_finding():
    session = replied(read(lacking_the_log(), "approve", entry(LOG, "met")))
    session = read(session, "request_changes", entry(LOG, "missing"))
    assert [finding.id for finding in session.blockers] == ["F1"]


def test_a_withdrawn_finding_lets_its_requirement_stay_missing():
    session = read(lacking_the_log(), "approve", entry(LOG, "missing"), F1="withdrawn")
    assert (session.status, len(session.findings)) == (Status.AGREED, 1)


def test_a_requirement_that_was_withdrawn_as_met_blocks_when_its_code_is_removed():
    session = replied(read(lacking_the_log(), "approve", entry(LOG, "met"), F1="withdrawn"))
    assert "F1" in refusal_of(session, "approve", entry(LOG, "missing"))


def test_a_withdrawal_holds_in_later_rounds_while_the_requirement_stays_missing():
    session = replied(read(lacking_the_log(), "approve", entry(LOG, "missing"), F1="withdrawn"))
    assert read(session, "approve", entry(LOG, "missing")).status == Status.AGREED


@pytest.mark.parametrize(("first", "second"), [(PARSER_TESTS, TESTS), (BELOW, ABOVE)])
def test_requirements_that_look_alike_each_have_a_finding(first, second):
    session = replied(read(started(), "request_changes", entry(first, "missing"), entry(second, "missing")))
    assert "F2" in refusal_of(session, "approve", entry(first, "met"))


@pytest.mark.parametrize(("pieces", "expected"), [([LOG], ["met", "unclear"]), ([LOG, "Then stop."], ["met", "met"])])
def test_an_unclear_requirement_stays_until_all_of_it_is_restated(pieces, expected):
    session = replied(read(started(), "approve", entry(LOG_AND_STOP, "unclear")))
    assert states(read(session, "approve", *(entry(piece, "met") for piece in pieces))) == expected


def test_reordering_a_panel_leaves_the_spec_with_the_reviewer_that_objected():
    session = read(started(reviewers=["codex", "claude"]), "request_changes", entry(LOG, "missing"))
    session = replied(read(session, "approve", reviewer="claude"))
    session = machine.apply(session, ChooseAgents(AgentChoice(), ["claude", "codex"]))
    assert readings.due(session) == [("claude", 1, [], False), ("codex", 1, ["F1"], True)]


def test_a_waiver_does_not_cover_a_wider_requirement():
    session = machine.apply(lacking_the_log(), Decide("proposer", ["F1"], "Later.", AT, defer=True))
    session = read(session, "request_changes", entry(LOG_AND_STOP, "missing"))
    assert [finding.id for finding in session.blockers] == ["F2"]


@pytest.mark.parametrize(("edited", "state"), [("other.py", "met"), ("a.py", "unclear")])
def test_a_met_requirement_that_is_left_out_lasts_until_its_file_changes(edited, state):
    session = replied(read(started(), "request_changes", entry(RETRY, "met"), entry(LOG, "missing")))
    assert states(read(session, "approve", entry(LOG, "met"), edited=[edited])) == [state, "met"]


def test_only_the_first_reading_checks_the_spec():
    session = started(parts=2, reviewers=["codex", "claude"])
    assert [assignment.checks_the_spec for assignment in readings.due(session)] == [True, False, False, False]
    session = read(session, "approve", entry(LOG, "missing"), part=2)
    assert session.current.pending_readings[0].raised == []


def test_the_spec_passes_to_the_next_reviewer_if_the_first_leaves():
    session = read(started(reviewers=["codex", "claude"]), "approve", reviewer="claude")
    session = machine.apply(session, ChooseAgents(AgentChoice(), ["claude"]))
    assert [(assignment.reviewer, assignment.checks_the_spec) for assignment in readings.due(session)] == [
        ("claude", True)
    ]


_SAME = {quote: [quote] for quote in QUOTES} | {LOG: [LOG, LOG_AND_STOP]}  # the quotes whose findings answer for each
_ENTRIES = st.builds(
    entry,
    st.sampled_from(QUOTES),
    st.sampled_from(["met", "missing", "met", "missing", "unclear"]),
    st.sampled_from([1, 1, None]),
)
_RULINGS = st.dictionaries(st.sampled_from(["F1", "F2"]), st.sampled_from(["resolved", "withdrawn", "upheld"]))
_SELDOM = st.sampled_from([False, False, False, True])
_ROUND = st.tuples(st.lists(_ENTRIES, min_size=1, max_size=4), st.just({}) | _RULINGS, _SELDOM)


@settings(max_examples=150)
@given(st.lists(_ROUND, min_size=4, max_size=7))
def test_no_missing_requirement_is_agreed_without_a_ruling(rounds):
    session, ever_missing = started(), set()
    for reported, rulings, defers in rounds:
        rulings = {id: ruling for id, ruling in rulings.items() if session.finding(id)}
        for verdict in ("approve", "request_changes"):  # the reviewer approves whenever we let it
            with suppress(Refusal):
                session = read(session, verdict, *reported, **rulings)
                break
        else:
            continue
        missing_now = {entry.quote for entry in reported if entry.state == "missing"}
        ever_missing |= missing_now
        if session.status == Status.AGREED:
            for quote in ever_missing:
                endings = {session.waiver(it) or it.state for it in session.findings if it.requirement in _SAME[quote]}
                assert endings & (
                    {"deferred", "withdrawn"} if quote in missing_now else {"deferred", "withdrawn", "resolved"}
                )
        if defers and session.blockers:
            session = machine.apply(session, Decide("proposer", [session.blockers[0].id], "Later.", AT, defer=True))
        session = replied(session)
