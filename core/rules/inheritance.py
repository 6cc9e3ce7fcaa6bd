"""The rules for copying a finding into a later round, and the limits on an agent that starts again.

`gate/objections.py` chooses the findings.
"""

import shlex
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..base.agent_table import Reviewer
from ..errors import Refusal
from ..model import names
from ..model.finding import PERSON, Finding, Origin, Place, Step
from ..model.session import AgentChoice, Outcome, Session
from ..model.source import Subject
from . import authority, claims, ledger, readings


class Bequest(NamedTuple):
    """A finding that a round must inherit, with the session that has it."""

    session: Session
    finding: Finding
    is_from_another_branch: bool


def copy_for(heir: Session, bequest: Bequest, place: Place | None, used_ids: Collection[str]) -> Finding:
    """Copy a finding into the heir's current round, without its argument, which stays in its own session.

    If the heir has the very same point open, the copy gets that id. `used_ids` already stand for other findings of
    the same session, which are different points however alike they look.
    """
    session, finding = bequest.session, bequest.finding
    upheld = [step.note for step in finding.argument if step.action in ("raised", "upheld")]
    digest = heir.snapshot.digest
    has_its_final_id = session.finding(finding.id) == finding  # one from a round that never closed does not
    keeps_its_id = has_its_final_id and heir.pull_request and not heir.finding(finding.id)  # its thread names it
    key = session.key_of(finding) if has_its_final_id else finding.first_key
    # A fault that comes back is posted afresh, so that no old waiver covers it. And no two findings may share a key.
    is_new_to_a_post = finding.state == "resolved" or any(heir.key_of(own) == key for own in heir.findings)
    copy = Finding(
        **finding.model_dump(include={*_THE_POINT, "file", "line", "evidence", "suggestion", "replacement"}),
        id=finding.id if keeps_its_id else ledger.next_id(heir),
        history=[Step(round=heir.round, action="raised", author=finding.raised_by, note=upheld[-1])],
        places={heir.round: place} if place else {},
        reproduction=finding.reproduction,
        reproduction_round=heir.round,
        why_no_reproduction=finding.why_no_reproduction,
        runs=[
            run.model_copy(update={"round": heir.round, "on_edits": False})
            for run in finding.runs
            if run.digest == digest
        ],
        # Each names its content, and so holds in the heir only if that is the same there.
        comparisons={kind: run.model_copy(update={"round": heir.round}) for kind, run in finding.comparisons.items()},
        inherited_from=Origin(
            session_id=session.session_id,
            finding=finding.id,
            work_digest=session.work_first_objected_to(finding),
            was_reproduced=finding.was_reproduced,
            is_in_a_hidden_file=finding.is_in_a_hidden_file,  # the copy can't have the details that were left out
        ),
        first_key=None if is_new_to_a_post else key,
    )
    for own in heir.open_findings:
        are_from_tests = own.is_from_tests and copy.is_from_tests  # a session has only one such finding open
        can_stand_for_it = own.id not in used_ids and not heir.is_new_comment(own)
        if are_from_tests or (can_stand_for_it and _is_the_same_point(own, copy)):
            copy.id = own.id
    return copy


_THE_POINT = ("severity", "title", "body", "quote", "is_comment", "requirement")


def _is_the_same_point(first: Finding, second: Finding) -> bool:
    has_same_words = all(getattr(first, name) == getattr(second, name) for name in _THE_POINT)
    return has_same_words and (first.raised_by, first.current_file) == (second.raised_by, second.current_file)


def with_needed_proof(subject: Subject, choice: AgentChoice, bequests: Sequence[Bequest]) -> AgentChoice:
    """Turn proof on if only a run can show that an inherited finding is fixed, unless the options say otherwise.

    Commits may be someone else's code, which is never run without --prove itself.
    """
    if (
        any(_needs_a_run(bequest.finding) for bequest in bequests)
        and choice.prove is None
        and subject.judges_uncommitted_work
    ):
        choice = choice.model_copy(update={"prove": True})
    if choice.test is None:
        choice = choice.model_copy(update={"test": _test_command(bequests)})
    return choice


def _needs_a_run(finding: Finding) -> bool:
    return finding.is_from_tests or finding.was_reproduced


def _test_command(bequests: Sequence[Bequest]) -> str | None:
    """Join the failing test commands behind these findings into one, which passes only if they all do."""
    failing = [session for session, finding, _ in bequests if finding.is_from_tests]
    commands = dict.fromkeys(claims.unpassed_test_command(session) or session.choice.test for session in failing)
    if len(commands) > 1:
        return " && ".join(shlex.join(["sh", "-c", command]) for command in commands if command)
    return next(iter(commands), None)


def check_author(bequests: Sequence[Bequest], choice: AgentChoice, reviewers: Sequence[str], author: str) -> None:
    """Refuse to let an agent do by inheriting findings what it may not do in the sessions that have them."""
    if author == PERSON:
        return
    still_open = [bequest for bequest in bequests if bequest.finding.state == "open"]
    for session, finding, _ in still_open:
        where = f"{finding.id} of session {session.session_id}"
        if session.outcome() == Outcome.DEADLOCKED:
            authority.require_a_person(author, f"start over from the deadlock on {where}")
        if _needs_a_run(finding) and not choice.prove:
            raise _refusal(author, f"leave proof off while a run holds {where} open", "--prove")
        if finding.is_from_tests and choice.test != _test_command(bequests):
            authority.require_a_person(author, f"change the test command while it holds {where} open")

    judges = {}  # by agent
    for session, finding, _ in still_open:
        if finding.is_from_a_reviewer and not session.reviewed_manually:
            judge = readings.judge_of(session, finding)
            judges[Reviewer.named(judge).agent] = judge
    if missing := sorted(judges.keys() - {Reviewer.named(name).agent for name in reviewers}):
        move = f"go on without {names.titles(missing)}, whose blocking findings are open on this work"
        raise _refusal(author, move, shlex.join(["--reviewer", ",".join(judges.values())]))


def _refusal(author: str, move: str, option: str) -> Refusal:
    message = f"Only a person can {move}, and {names.title(author)} ran this. Review with {option}, or ask the person."
    return Refusal("invalid_transition", message)
