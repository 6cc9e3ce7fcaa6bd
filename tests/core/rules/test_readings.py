"""A round of several readings: parts, a panel, or both."""

from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from review_negotiator.core.errors import Refusal
from review_negotiator.core.model import finding
from review_negotiator.core.model.answer import Answer, NewFinding, Reply, Ruling
from review_negotiator.core.model.finding import SEVERITIES, Place
from review_negotiator.core.model.session import AgentChoice, Session
from review_negotiator.core.model.source import Division, PartLimits, Piece, Snapshot
from review_negotiator.core.quotes.evidence import Checked
from review_negotiator.core.rules import machine, readings
from review_negotiator.core.rules.events import ChooseAgents, JoinReadings, Propose, Recapture, Review
from review_negotiator.core.rules.flags import raised_flags
from tests.support.rules import APPROVAL, AT, begun, review

PANEL = ["codex", "claude"]


def captured(parts=1, digest="a"):
    pieces = [[Piece("whole", f"{number}.py", 0, 5)] for number in range(1, parts + 1)]
    return Snapshot(digest=digest, division=Division(limits=PartLimits(), parts=pieces, needed=parts))


def started(reviewers=PANEL, parts=1, proposer="person"):
    session = begun(max_rounds=9, reviewers=list(reviewers))
    session.rounds[0].proposal.author = proposer
    return machine.apply(session, Recapture(captured(parts), 1))


def fault(file="1.py", line=1, severity="major", quote="x", title="A fault"):
    return NewFinding(severity=severity, title=title, body="", file=file, line=line, quote=quote)


def read(session, reviewer, part=1, *findings, verdict=None, **rulings):
    objects = findings or "upheld" in rulings.values()
    answer = Answer(
        verdict=verdict or ("request_changes" if objects else "approve"),
        summary=f"{reviewer} on {part}.",
        findings=list(findings),
        rulings=[Ruling(finding=id, ruling=ruling, reason="So.") for id, ruling in rulings.items()],
    )
    checks = [Checked(it.file, it.line, "verified", Place(file=it.file, line=it.line)) for it in findings]
    return machine.apply(session, Review(answer, checks, session.round, reviewer, AT, part=part))


def replied(session, parts=1):
    reply = Reply(disposition="mixed", body="See.")
    return machine.apply(session, Propose(reply, captured(parts, f"round {session.round}"), session.round, AT))


def seated(session, *reviewers):
    return machine.apply(session, ChooseAgents(AgentChoice(), reviewers))


def due(session):
    return [(assignment.reviewer, assignment.part, assignment.findings) for assignment in readings.due(session)]


def flags(session):
    return [flag.code for flag in raised_flags(session)]


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [([], [], "agreed"), ([], [fault()], "awaiting_proposer"), ([fault()], [], "awaiting_proposer")],
)
def test_a_round_approves_only_if_every_reading_does(first, second, status):
    session = read(started(), "codex", 1, *first)
    assert (session.status, session.current_review, session.findings) == ("awaiting_reviewer", None, [])

    session = read(session, "claude", 1, *second)
    assert (session.status, len(session.messages), session.current.pending_readings) == (status, 2, [])
    assert [reading.summary for reading in session.current_review.readings] == ["codex on 1.", "claude on 1."]


def test_ids_go_by_reviewer_and_part_and_not_by_who_finished_first():
    session = started(parts=2)
    for reviewer, part in (("claude", 2), ("codex", 2), ("claude", 1), ("codex", 1)):
        session = read(session, reviewer, part, fault(f"{part}.py"))
    assert [(it.id, it.raised_by, it.file) for it in session.findings] == [
        ("F1", "codex", "1.py"),
        ("F2", "codex", "2.py"),
        ("F3", "claude", "1.py"),
        ("F4", "claude", "2.py"),
    ]


def test_a_reading_cannot_be_posted_twice():
    with pytest.raises(Refusal, match="No reading of part 1 is due from codex"):
        read(read(started(), "codex"), "codex")


def both_objected():
    return replied(read(read(started(), "codex", 1, fault()), "claude", 1, fault("2.py")), parts=2)


def test_a_finding_goes_to_its_own_reviewer_on_the_part_with_its_file():
    assert due(both_objected()) == [("codex", 1, ["F1"]), ("claude", 1, []), ("codex", 2, []), ("claude", 2, ["F2"])]


def test_a_ruling_on_another_readings_finding_does_not_count():
    session = read(both_objected(), "codex", 1, F1="resolved", F2="withdrawn")
    session = read(read(read(session, "codex", 2), "claude", 1), "claude", 2, F2="upheld")
    assert [(it.state, len(it.history)) for it in session.findings] == [("resolved", 2), ("open", 2)]


@pytest.mark.parametrize(("part", "verdict"), [(1, "approve"), (2, "request_changes")])
def test_a_verdict_must_fit_the_readings_own_findings(part, verdict):
    with pytest.raises(Refusal) as refused:
        read(both_objected(), "codex", part, verdict=verdict)
    assert refused.value.code == "bad_answer"


def test_a_regression_in_anothers_settled_finding_is_asked_for_as_a_new_one():
    session = replied(read(read(started(), "codex", 1, fault()), "claude", 1, fault("2.py")))
    session = replied(read(read(session, "codex", F1="resolved"), "claude", F2="upheld"))
    with pytest.raises(Refusal, match="F1 is not yours to reopen"):
        read(session, "claude", F1="upheld", F2="resolved", verdict="approve")


def test_findings_on_the_same_lines_are_linked_and_none_is_merged_away():
    session = read(started(), "codex", 1, fault(line=4, quote="a\nb"), fault(line=4, title="Also"), fault(line=9))
    session = read(session, "claude", 1, fault(line=5), fault("2.py", line=4))
    assert [it.same_place for it in session.findings] == [["F4"], [], [], ["F1"], []]
    assert [it.id for it in finding.in_triage_order(session.findings)] == ["F1", "F4", "F2", "F3", "F5"]


@pytest.mark.parametrize(
    ("first", "again", "is_flagged"),
    [
        (fault(), [], True),
        (fault(), [fault(title="Another", quote="y")], True),
        (fault(), [fault(severity="nit")], True),
        (fault(), [fault(title="In other words")], False),
        (fault(severity="minor"), [], False),
    ],
)
def test_a_blocker_that_lapses_with_its_reading_is_raised_again_or_flagged(first, again, is_flagged):
    session = machine.apply(read(started(), "codex", 1, first), Recapture(captured(digest="b"), 1))
    assert (due(session), flags(session)) == ([("codex", 1, []), ("claude", 1, [])], [])
    session = read(read(session, "codex", 1, *again), "claude")
    assert (len(session.findings), flags(session)) == (len(again), ["withdrawn_unprompted"] * is_flagged)


def test_one_fault_that_a_reviewer_reports_from_two_parts_is_one_finding():
    session = read(read(started(["codex"], 2), "codex", 1, fault(severity="minor")), "codex", 2, fault(), fault(line=7))
    assert [(it.id, it.line, it.severity) for it in session.findings] == [("F1", 1, "major"), ("F2", 7, "major")]


def test_allowing_more_parts_keeps_the_readings_that_are_in():
    session = machine.apply(read(started(["codex"], parts=2), "codex", 1), Recapture(captured(3), 1))
    assert due(session) == [("codex", 2, []), ("codex", 3, [])]


def test_a_dropped_reviewers_objection_still_counts():
    session = read(read(read(started(parts=2), "claude", 1, fault()), "codex", 1), "codex", 2)
    session = machine.apply(seated(session, "codex"), JoinReadings(1))
    assert (session.status, flags(session)) == ("awaiting_proposer", ["reviewer_dropped"])
    assert due(replied(session)) == [("codex", 1, ["F1"])]


def test_a_reviewer_that_has_finished_reads_again_for_the_findings_that_it_inherits():
    session = read(read(both_objected(), "codex", 1, F1="resolved"), "codex", 2)
    session = machine.apply(seated(session, "codex"), JoinReadings(2))
    assert (session.status, due(session)) == ("awaiting_reviewer", [("codex", 2, ["F2"])])
    assert read(session, "codex", 2, F2="resolved").status == "agreed"


@pytest.mark.parametrize(
    ("before", "after", "is_flagged"),
    [
        (["codex"], ["claude"], False),
        (PANEL, ["codex", "claude:sonnet"], False),
        (PANEL, ["codex", "codex:small"], True),
        (["codex", "codex:small"], ["codex"], True),
    ],
)
def test_only_the_loss_of_a_panels_seat_is_flagged(before, after, is_flagged):
    assert flags(seated(started(before), *after)) == ["reviewer_dropped"] * is_flagged


def test_a_reviewer_that_missed_a_round_stays_flagged_when_it_is_back():
    session = replied(read(seated(started(), "codex"), "codex", 1, fault()))
    assert flags(seated(session, *PANEL)) == ["reviewer_dropped"]


@pytest.mark.parametrize(("reviewers", "is_flagged"), [(PANEL, False), (["codex", "codex:small"], True)])
def test_same_vendor_takes_every_reviewer(reviewers, is_flagged):
    session = started(reviewers, proposer="codex")
    assert flags(read(read(session, reviewers[0]), reviewers[1])) == ["same_vendor"] * is_flagged


def test_an_answer_by_hand_is_refused_on_a_panel():
    with pytest.raises(Refusal, match="can't speak for a panel"):
        machine.apply(started(), review(APPROVAL, 1))


def test_an_answer_by_hand_leaves_the_other_parts_not_shown():
    session = machine.apply(started(["codex"], parts=3), review(APPROVAL, 1))
    assert (session.status, flags(session)) == ("awaiting_proposer", ["not_all_shown"])
    assert [entry.path for entry in session.snapshot.skipped] == ["2.py", "3.py"]


FAULTS = st.lists(st.builds(fault, st.sampled_from(["1.py", "2.py", "9.py"]), severity=st.sampled_from(SEVERITIES)))
PANELS = st.lists(st.sampled_from([*PANEL, "codex:small"]), min_size=1, unique=True)


@settings(max_examples=60)
@given(st.data())
def test_no_order_of_readings_and_changes_of_panel_agrees_over_an_unruled_blocker(data):
    session = started(data.draw(PANELS), data.draw(st.integers(1, 3)))
    for _ in range(25):
        if session.status == "awaiting_proposer":
            session = replied(session, data.draw(st.integers(1, 3)))
        if session.status != "awaiting_reviewer":
            break
        if data.draw(st.integers(0, 5)) == 0:
            session = machine.apply(seated(session, *data.draw(PANELS)), JoinReadings(session.round))
            continue
        assignments, before = readings.due(session), session
        given_ids = [id for it in assignments for id in it.findings] + [
            id for it in session.current.pending_readings for id in it.given
        ]
        assert all(given_ids.count(finding.id) == 1 for finding in session.open_findings)
        reviewer, part, *_ = data.draw(st.sampled_from(assignments))
        rulings = {
            it.id: data.draw(st.sampled_from(["resolved", "resolved", "upheld"])) for it in session.open_findings
        }
        verdict = data.draw(st.sampled_from(["approve", "request_changes"]))
        try:
            session = read(session, reviewer, part, *data.draw(FAULTS)[:1], verdict=verdict, **rulings)
        except Refusal as refusal:
            assert refusal.code == "bad_answer"
        assert session.status != "awaiting_reviewer" or session.findings == before.findings
        assert Session.model_validate_json(session.model_dump_json()) == session
    if session.status == "agreed":
        approvals = {(it.reviewer, it.part) for it in session.current_review.readings if it.verdict == "approve"}
        assert approvals >= {(name, n + 1) for name in session.reviewers for n in range(len(session.snapshot.parts))}
        assert not any(finding.blocking for finding in session.open_findings)


def test_an_objection_comes_before_the_approvals_in_the_rounds_message():
    session = read(read(started(), "codex"), "claude", 1, fault())
    assert session.messages[-1].body.startswith("Claude requests changes:\nclaude on 1.\n\nCodex approves:")


def test_a_round_took_the_time_during_which_any_of_its_readings_ran():
    session = started(["codex"], parts=4)
    for part, (start, end) in enumerate([(0, 10), (2, 6), (6, 15), (500, 505)], 1):  # the last one was a rerun
        at = AT + timedelta(seconds=end)
        session = machine.apply(session, Review(APPROVAL, [], 1, "codex", at, part=part, seconds=end - start))
    assert session.messages[-1].seconds == 20


def test_a_model_that_takes_anothers_seat_takes_its_findings():
    session = replied(read(read(started(["codex:a", "codex:b"]), "codex:a"), "codex:b", 1, fault()))
    assert due(seated(session, "codex:a", "codex:c")) == [("codex:a", 1, []), ("codex:c", 1, ["F1"])]
