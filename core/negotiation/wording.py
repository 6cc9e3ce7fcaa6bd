"""How a session is put into words, so that every front end says the same."""

from collections.abc import Sequence

from ..base import agent_table
from ..base.reviewers import Reviewer
from ..base.text import count, short_series
from . import flags, ledger, names
from .session import PERSON, SCRIPTED, Finding, Message, Reading, Session, Size, Snapshot, Status, Step, Subject

# Git's id for a tree with no files, in SHA-1 and in SHA-256.
EMPTY_TREES = (
    "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
)
_STATES = {
    Status.AWAITING_REVIEWER: "it is the reviewer's move",
    Status.AWAITING_PROPOSER: "it is the proposer's move",
    Status.ADVISED: "its advice is in",
    Status.AGREED: "it is agreed",
    Status.DEADLOCKED: "it is deadlocked",
    Status.CLOSED: "it is closed",
}
_HOW_TO_FIX = {
    "staged": "A fix must be staged.",
    "commit": "A fix must be committed.",
    "range": "A fix must be committed.",
    "pull_request": "A fix must be pushed.",
}
_EVIDENCE = {
    "verified": "quote found",
    "relocated": "quote found elsewhere",
    "unverified": "QUOTE NOT FOUND",
    "unchecked": "quote could not be checked",
}


def name(author: str) -> str:
    return names.of(author)


def reviewers(session: Session) -> str:
    return names.listed(session.reviewers)


def short_name(session: Session, reviewer: str) -> str:
    """Its agent's, unless the panel has that agent twice. Then its model's."""
    agent, model = Reviewer.named(reviewer)
    seats = [other for other in session.reviewers if Reviewer.named(other).agent == agent]
    return model if model and len(seats) > 1 else name(agent)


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
    return {"reviewer": "reviewing", "proposer": "answering", "consensus": "planning"}[role]


def auto_notice(root: str, agent: str | None = None, stages: bool = False) -> str:
    who = name(agent) if agent else proposer()
    staging = " Its edits are staged." if stages else ""
    return f"{who} will answer the findings, and will edit files in {root}.{staging} It never commits."


def proposer() -> str:
    """Who answers the findings under `auto`, unless another is chosen."""
    agent = agent_table.proposer()
    return agent.title if agent else "An agent"


def base(base_ref: str | None) -> str:
    if base_ref in EMPTY_TREES:
        return "the empty tree"
    return base_ref or ""


def subject(session: Session) -> str:
    if session.kind == "plan":
        return f"plan in {session.plan_path.rpartition('/')[2]}" if session.plan_path else "plan"
    what = work(session, session.snapshot)
    is_base_implied = session.source == "commit" or (session.source == "staged" and session.base_ref == "HEAD")
    return (what if is_base_implied else f"{what} ← {base(session.base_ref)}") + limit(session)


def work(subject: Subject, snapshot: Snapshot) -> str:
    """The side of a change that is judged."""
    branch = subject.branch or "detached HEAD"
    if subject.pull_request:
        return f"PR #{subject.pull_request.number}"
    if subject.source == "commit":
        return f"commit {(snapshot.head or '')[:8]}"
    if subject.source == "range":
        return f"commits of {head_ref(snapshot)}"
    return f"staged on {branch}" if subject.source == "staged" else branch


def head_ref(snapshot: Snapshot) -> str:
    """What names the commit that a later round reads."""
    ref = snapshot.head_ref or ""
    return ref[:8] if ref == snapshot.head else ref.removeprefix("refs/heads/")


def limit(subject: Subject) -> str:
    return f", only {short_series(subject.paths)}" if subject.paths else ""


def topic(session: Session) -> str:
    """What it is about, in its proposer's words or else its commit's."""
    return " ".join((session.messages[0].body.strip() or session.snapshot.title)[:200].split())


def how_to_fix(subject: Subject) -> str | None:
    """Where an edit of the work tree is not enough for the next round to see it."""
    return _HOW_TO_FIX.get(subject.source)


def why_not_editable(subject: Subject) -> str | None:
    if not subject.judges_commits:
        return None
    what = {"commit": "a commit", "range": "a range of commits"}.get(subject.source, "a pull request")
    return f"This session reviews {what}, not your work tree, so it edits no file. {how_to_fix(subject)}"


def why_not_postable(session: Session) -> str | None:
    """On a pull request of its own."""
    if session.pull_request is None:
        command = f"negotiator post {session.session_id} --pr N"
        return "This session reviews no pull request." + (f" `{command}` names one." if session.kind == "code" else "")
    return None if session.current_review else f"Round {session.round} has no review to post yet."


def size(change: Size) -> str:
    return f"{count(change.files, 'file')}, +{change.additions:,} −{change.deletions:,}"


def headline(session: Session) -> str:
    """Where the session stands. An agreement that carries flags says so here."""
    rounds = count(session.round, "round")
    match session.outcome or session.status:
        case Status.AGREED:
            warned = f", with {count(len(session.flags), 'warning')}" if session.flags else ""
            text = f"Agreed after {rounds}{warned}"
            if unshown := session.snapshot.unshown:
                text += f": {count(len(unshown), 'file')} not shown"
        case Status.ADVISED:
            text = f"Advice given, with {count(len(session.findings), 'finding')}"
        case Status.DEADLOCKED:
            ruled = sum(session.decision(finding) is not None for finding in session.disputed)
            disputed = f"{len(session.disputed)} of {count(len(session.findings), 'finding')} in dispute"
            text = f"Deadlocked after {rounds}: {disputed}" + (f", {ruled} ruled on" if ruled else "")
        case Status.AWAITING_PROPOSER:
            still_open = count(len(session.open_findings), "finding")
            text = f"Changes requested in round {session.round} of {session.max_rounds}: {still_open} open"
        case Status.AWAITING_REVIEWER:
            text = f"Awaiting review in round {session.round} of {session.max_rounds}"
        case _:
            return "Closed without a verdict"
    return f"{text} (closed)" if session.status == Status.CLOSED else text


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
        lines += [f"{name(kept.reading.reviewer)} objects so far: {finding.title}" for finding in objections]
    return lines


def position(message: Message) -> str:
    """All that a message says, word for word."""
    lines = [message.body.rstrip("\n")] if message.body.strip() else []
    for response in message.responses:
        lines.append(_with_note(f"{response.finding} {response.disposition}", response.note))
    return "\n".join(lines) or "(no message)"


def _with_note(text: str, note: str) -> str:
    return f"{text}: {note}" if note else text


def step(it: Step, session: Session | None = None) -> str:
    return _with_note(f"Round {it.round}, {speaker(session, it) if session else it.role}, {it.action}", it.note)


def has_had_a_panel(session: Session) -> bool:
    return len(session.reviewers) > 1 or any(len(authors(message)) > 1 for message in session.messages)


def speaker(session: Session, it: Step) -> str:
    """Its side, which says enough until there is a panel."""
    return name(it.author) if it.role == "reviewer" and has_had_a_panel(session) else it.role


def origin(session: Session, finding: Finding) -> list[str]:
    """Who raised it, and what is at the same place. With one reviewer there is nothing to say."""
    return [fact for fact in (raised_by(session, finding), same_place(finding)) if fact]


def raised_by(session: Session, finding: Finding) -> str | None:
    return f"raised by {name(finding.raised_by)}" if has_had_a_panel(session) else None


def same_place(finding: Finding) -> str | None:
    return f"same place as {', '.join(finding.same_place)}" if finding.same_place else None


def rulings(session: Session, finding: Finding) -> list[str]:
    standing = session.decision(finding) if session.outcome == Status.DEADLOCKED else None
    lines = []
    for decision in session.decisions:
        if decision.finding == finding.id:
            lapsed = "" if decision is standing else " (no longer stands)"
            lines.append(f"A person ruled for the {decision.winner}{lapsed}: {decision.reason}")
    return lines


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
    last = finding.history[-1]
    if finding.state != "open":
        return finding.state
    if session.outcome == Status.DEADLOCKED:
        if decision := session.decision(finding):
            return f"ruled for {decision.winner}"
        return "not yet answered" if finding.round == session.round else "disputed"
    return {"fixed": "said fixed", "pushback": "pushed back", "upheld": "upheld"}.get(last.action, "open")


def ending(session: Session, finding: Finding) -> str:
    """How a finding ended, or where it stands."""
    if finding.state == "open":
        return "left open" if session.outcome == Status.AGREED else standing(session, finding)
    closed = next(step for step in reversed(finding.history) if step.action == finding.state)
    return f"{finding.state} in round {closed.round}"


def round_summaries(session: Session) -> list[str]:
    return [f"Round {number}: {round_summary(session, number)}" for number in range(1, session.round + 1)]


def round_summary(session: Session, round: int) -> str:
    """What a round changed, in the work and in the ledger."""
    parts = [edits(session.snapshots[round - 1])]
    for action in ("resolved", "withdrawn", "upheld", "raised"):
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
    last = session.last_message("proposer")
    if last and last.responses and session.status != Status.CLOSED:
        unanswered = ledger.unanswered(session, last.responses)
        if ids := ", ".join(finding.id for finding in unanswered if finding.blocking and finding.round < last.round):
            lines.append(f"Blocking, and not answered in round {last.round}: {ids}.")
    return lines
