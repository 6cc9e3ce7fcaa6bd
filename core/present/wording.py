"""How a session is put into words, so that every front end says the same."""

from collections.abc import Sequence

from ..base import agent_table
from ..base.reviewers import Reviewer
from ..base.text import count, short_series
from ..model import names
from ..model.finding import ARGUMENT, PROOF, TESTS, Finding, Step
from ..model.session import PERSON, SCRIPTED, Decision, Message, Reading, Session, Status
from ..model.source import Snapshot
from ..rules import flags, ledger
from ..rules.proof import states
from . import proof_wording
from .source_wording import size

PROVING = "Proof is running"
TESTS_STOP_AUTO = "The tests fail on the base too, or can't run, so auto leaves them to you: fix them, or waive that."

_STATES = {
    Status.AWAITING_REVIEWER: "it is the reviewer's move",
    Status.AWAITING_PROPOSER: "it is the proposer's move",
    Status.ADVISED: "its advice is in",
    Status.AGREED: "it is agreed",
    Status.DEADLOCKED: "it is deadlocked",
    Status.CLOSED: "it is closed",
}
_EVIDENCE = {
    "verified": "quote found",
    "relocated": "quote found elsewhere",
    "unverified": "QUOTE NOT FOUND",
    "unchecked": "quote could not be checked",
}


def reviewers(session: Session) -> str:
    return names.listed(session.reviewers)


def short_name(session: Session, reviewer: str) -> str:
    """Its agent's, unless the panel has that agent twice. Then its model's."""
    agent, model = Reviewer.named(reviewer)
    seats = [other for other in session.reviewers if Reviewer.named(other).agent == agent]
    return model if model and len(seats) > 1 else names.of(agent)


def at_work(agents: Sequence[str], role: str) -> str:
    return f"{names.listed(agents)} {'are' if len(agents) > 1 else 'is'} {activity(role)}"


def caveat(author: str) -> str | None:
    """What must be said of an author even where there is no room for its name."""
    return "scripted" if author == SCRIPTED else None


def state_clause(status: Status) -> str:
    return _STATES[status]


def state_sentence(status: Status) -> str:
    return f"{state_clause(status).capitalize()}."


def activity(role: str) -> str:
    return {"reviewer": "reviewing", "proposer": "answering", "consensus": "planning", "question": "thinking"}[role]


def auto_notice(root: str, agent: str | None = None, stages: bool = False) -> str:
    who = names.of(agent) if agent else proposer()
    staging = " Its edits are staged." if stages else ""
    return f"{who} will answer the findings, and will edit files in {root}.{staging} It never commits."


def proposer() -> str:
    """Who answers the findings under `auto`, unless another is chosen."""
    agent = agent_table.proposer()
    return agent.title if agent else "An agent"


def headline(session: Session) -> str:
    """Where the session stands. An acceptance that carries flags or waivers says so here."""
    rounds, waived = count(session.round, "round"), waivers(session)
    match session.outcome or session.status:
        case Status.AGREED:
            text = f"Agreed after {rounds}{_doubts(session)}"
        case _ if session.awaits_the_rest:
            unshown = count(len(session.snapshot.unshown), "file")
            text = f"Not agreed yet: round {session.round} approved what it read, with {unshown} not shown"
        case _ if session.settled:
            text = f"Settled after {rounds}{_doubts(session)}"
        case Status.ADVISED:
            text = f"Advice given, with {count(len(session.findings), 'finding')}"
        case Status.DEADLOCKED:
            ruled = sum(session.decision(finding) is not None for finding in session.disputed)
            disputed = f"{len(session.disputed)} of {count(len(session.findings), 'finding')} in dispute"
            text = f"Deadlocked after {rounds}: {disputed}" + (f", {ruled} ruled on" if ruled else "")
        case Status.AWAITING_PROPOSER:
            still_open = count(len(session.unwaived_findings), "finding")
            text = f"Changes requested in round {session.round} of {session.max_rounds}: {still_open} open"
        case Status.AWAITING_REVIEWER:
            text = f"Awaiting review in round {session.round} of {session.max_rounds}"
        case _:
            return "Closed without a verdict"
    text += f"; {waived}" if waived else ""
    return f"{text} (closed)" if session.status == Status.CLOSED else text


def _doubts(session: Session) -> str:
    text = f", with {count(len(session.flags), 'warning')}" if session.flags else ""
    unshown = session.snapshot.unshown
    return f"{text}: {count(len(unshown), 'file')} not shown" if unshown else text


def waivers(session: Session, round: int | None = None) -> str:
    """Such as "F1 and F2 overruled, F4 deferred". Empty if nothing is waived."""
    ids: dict[str, list[str]] = {}
    for finding in session.waived_in(round or session.round):
        ids.setdefault(str(session.waiver(finding)), []).append(finding.id)
    return ", ".join(f"{short_series(some)} {waiver}" for waiver, some in ids.items())


def remembered(session: Session) -> str | None:
    if not session.precedents:
        return None
    return f"The reviewer is told of {count(len(session.precedents), 'earlier ruling')} on this work."


def earlier_waivers(session: Session) -> str | None:
    """For beside a verdict, since its reviewer was asked not to report those faults again."""
    number = sum(precedent.ending != "withdrawn" for precedent in session.precedents)
    return f"told of {count(number, 'finding')} that a person waived earlier" if number else None


def byline(message: Message, person: str = "You") -> str:
    stance = (message.verdict or message.disposition or "opening").replace("_", " ")
    author = person if message.author == PERSON else names.listed(authors(message))
    return f"{author} · round {message.round} · {stance}"


def authors(message: Message) -> list[str]:
    return list(dict.fromkeys(reading.reviewer for reading in message.readings)) or [message.author]


def reading_title(reading: Reading, parts: int) -> str:
    stance = "approves" if reading.verdict == "approve" else "requests changes"
    return f"{names.reading(reading.reviewer, reading.part, parts)} {stance}"


def objections_first(readings: Sequence[Reading]) -> list[Reading]:
    return sorted(readings, key=lambda reading: reading.verdict == "approve")


def summaries(readings: Sequence[Reading], parts: int) -> str:
    """A round's readings as the body of one message."""
    if len(readings) == 1:
        return readings[0].summary
    return "\n\n".join(f"{reading_title(it, parts)}:\n{it.summary.strip()}" for it in objections_first(readings))


def unfinished_round(session: Session) -> list[str]:
    """What the readings that are in have found. They are no verdict, but an objection must not go unseen."""
    if not session.kept_readings:
        return []
    lines = [f"The round keeps {count(len(session.kept_readings), 'finished reading')} until the rest are in."]
    for kept in session.kept_readings:
        objections = [
            finding for finding in (*kept.ruled, *kept.raised) if finding.blocking and finding.state == "open"
        ]
        lines += [f"{names.of(kept.reading.reviewer)} objects so far: {finding.title}" for finding in objections]
    return lines


def position(message: Message) -> str:
    """All that a message says, word for word."""
    lines = [message.body.rstrip("\n")] if message.body.strip() else []
    for response in message.responses:
        lines.append(_with_note(f"{response.finding} {response.disposition}", response.note))
    return "\n".join(lines) or "(no message)"


def _with_note(text: str, note: str) -> str:
    return f"{text}: {note}" if note else text


def has_had_a_panel(session: Session) -> bool:
    return session.is_panel or any(len(authors(message)) > 1 for message in session.messages)


def speaker(session: Session, it: Step) -> str:
    """Its side, which says enough until there is a panel."""
    if it.author in (TESTS, PROOF):
        return "a run"
    is_by_a_reviewer = it.role == "reviewer" and it.author != PERSON and it.action != "reinstated"
    if is_by_a_reviewer:
        return names.of(it.author) if has_had_a_panel(session) else it.role
    if it.role == "proposer" and it.action in ARGUMENT:
        return it.role
    return "a person" if it.author == PERSON else names.of(it.author)


def origin(session: Session, finding: Finding) -> list[str]:
    """Who raised it, and what is at the same place. With one reviewer there is nothing to say."""
    return [fact for fact in (raised_by(session, finding), same_place(finding)) if fact]


def raised_by(session: Session, finding: Finding) -> str | None:
    if finding.raised_by == PERSON and finding.is_comment:
        return "raised by a person"
    if finding.is_from_tests:
        return "raised by the tests"
    return f"raised by {names.of(finding.raised_by)}" if finding.is_comment or has_had_a_panel(session) else None


def same_place(finding: Finding) -> str | None:
    return f"same place as {', '.join(finding.same_place)}" if finding.same_place else None


def rulings(session: Session, finding: Finding) -> list[str]:
    standing = session.decision(finding)
    lines = []
    for decision in session.decisions:
        if decision.finding == finding.id:
            lapsed = "" if decision is standing else " (no longer stands)"
            lines.append(f"{ruling(decision)}{lapsed}: {decision.reason}")
    return lines


def ruling(decision: Decision) -> str:
    who = "A person" if decision.by_person else names.of(decision.author)
    return f"{who} deferred it" if decision.deferred else f"{who} ruled for the {decision.winner}"


def why_not_apply(finding: Finding) -> str | None:
    if finding.state != "open":
        return f"{finding.id} is already {finding.state}."
    if finding.replacement is None or not (finding.quote or "").strip():
        return f"{finding.id} comes with no replacement. Fix it by hand, or hand it to the proposer agent."
    if not finding.quote_was_found:
        return f"The text that {finding.id} quotes was not found in the work. Fix it by hand, or push back."
    return None


def evidence(finding: Finding) -> str:
    return _EVIDENCE.get(finding.evidence or "", "no quote")


def location(finding: Finding) -> str:
    """Where the finding's code is now."""
    place = finding.place
    if place is None:
        return ""
    where = place.file or "plan"
    if line := place.line or finding.line:
        where += f":{line}"
    if place.outdated:
        return f"{where} (outdated)"
    return f"{where} (deleted line)" if place.side == "old" else where


def standing(session: Session, finding: Finding) -> str:
    """A word or two on where a finding stands."""
    last = finding.argument[-1]
    if finding.state != "open":
        return finding.state
    if waiver := session.waiver(finding):
        return waiver
    if decision := session.decision(finding):
        return f"ruled for {decision.winner}"
    if session.is_in_dispute and finding in session.disputed:
        return "not yet answered" if finding.round == session.round else "disputed"
    return {"fixed": "said fixed", "pushback": "pushed back", "upheld": "upheld"}.get(last.action, "open")


def ending(session: Session, finding: Finding) -> str:
    """How a finding ended, or where it stands."""
    if finding.state == "open":
        is_left = session.accepted and not session.decision(finding)
        return "left open" if is_left else standing(session, finding)
    closed = next(step for step in reversed(finding.history) if step.action == finding.state)
    return f"{finding.state} in round {closed.round}"


def round_summaries(session: Session) -> list[str]:
    return [f"Round {number}: {round_summary(session, number)}" for number in range(1, session.round + 1)]


def round_summary(session: Session, round: int) -> str:
    """What a round changed, in the work and in the ledger."""
    parts = [edits(session.snapshots[round - 1])]
    for action in ("resolved", "withdrawn", "upheld", "raised", "overruled", "deferred"):
        ids = [
            finding.id
            for finding in session.findings
            if any(step.round == round and step.action == action for step in finding.history)
        ]
        if ids:
            parts.append(f"{action} {', '.join(ids)}")
    return "; ".join(parts)


def edits(snapshot: Snapshot) -> str:
    if snapshot.since is None:
        return size(snapshot.whole)
    return f"changed {size(snapshot.since)}" if snapshot.since.files else "nothing changed"


def warnings(session: Session) -> list[str]:
    return [f"Round {flag.round}: {flag.message} ({flag.code})" for flag in session.flags] + notices(session)


def notices(session: Session) -> list[str]:
    """What the proposer should know that is not a flag."""
    lines = list(session.ignored_settings) if session.round == 1 else []
    if flags.stalled(session):
        lines.append(
            f"Round {session.round} stalled: neither the work nor any finding changed. "
            "It takes a fix, a new argument or a person's ruling to move on."
        )
    if session.status == Status.AWAITING_PROPOSER and states.tests_fail_without_the_change(session):
        lines.append(TESTS_STOP_AUTO)
    last = session.last_message("proposer")
    if last and last.responses and session.status != Status.CLOSED:
        unanswered = ledger.unanswered(session, last.responses)
        if ids := ", ".join(finding.id for finding in unanswered if finding.blocking and finding.round < last.round):
            lines.append(f"Blocking, and not answered in round {last.round}: {ids}.")
    return lines + proof_wording.unconfirmed(session, session.round)
