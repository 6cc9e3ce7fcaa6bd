"""A session as plain text. Messages are printed as written: never wrapped, cut or indented."""

from ..core import api
from ..core.negotiation import wording
from ..core.negotiation.session import SCRIPTED, Finding, Message, Session, Skipped, Status
from ..core.snapshots.patches import FileChange
from ..core.text import duration, one_line, tokens
from ..core.turns.record import Turn
from .terminal import paint

_SEVERITY = {"blocker": "red", "major": "red", "minor": "yellow", "nit": None}
_STATUS = {Status.AGREED: "green", Status.ADVISED: "cyan", Status.DEADLOCKED: "red", Status.AWAITING_PROPOSER: "yellow"}


def headline(session: Session) -> str:
    return paint(wording.headline(session), _STATUS.get(session.outcome or session.status), bold=True)


def session_text(view: api.View, transcript: bool = False) -> list[str]:
    """The result: the verdict, the reviewer's last word and the findings. Or, as a transcript, all of it."""
    session = view.session
    facts = [view.id, wording.subject(session), wording.name(session.reviewer)]
    facts += [tokens(view.usage.total)] if view.usage.total else []
    blocks = [[headline(session), paint(one_line(" · ".join(facts)), dim=True)], _warnings(session)]
    if transcript:
        blocks += [_message(message) for message in session.messages]
    if session.outcome == Status.DEADLOCKED:
        blocks += [
            _message(final, f"{final.role.capitalize()}'s final position: ") for final in session.final_positions
        ]
    elif not transcript and session.messages[-1].role == "reviewer":
        blocks.append(_message(session.messages[-1]))
    if transcript or session.status != Status.AWAITING_REVIEWER:
        blocks += [_finding(session, f, transcript) for f in session.findings if transcript or f.state == "open"]
        blocks.append([title(session, f) for f in session.findings if not transcript and f.state != "open"])
    if session.outcome and session.round > 1:
        blocks.append(wording.round_summaries(session))
    blocks += [skipped(session.snapshot.skipped), _turn(view), _next(view)]
    return [line for block in blocks if block for line in ("", *block)][1:]


def _warnings(session: Session) -> list[str]:
    return [paint(f"! {text}", "yellow") for text in wording.warnings(session)]


def _message(message: Message, title: str = "") -> list[str]:
    took = f" · {duration(message.seconds)}" if message.seconds else ""
    return [paint(f"── {title}{one_line(wording.byline(message))}{took}", bold=True), paint(wording.position(message))]


def title(session: Session, finding: Finding) -> str:
    is_open = finding.state == "open"
    label = f"{'●' if is_open else '✓'} {finding.id} {finding.severity}"
    state = wording.ending(session, finding)
    state += f", {wording.evidence(finding)}" if finding.evidence == "unverified" and not is_open else ""
    colour = _SEVERITY[finding.severity] if is_open else "green"
    return f"{paint(label, colour, bold=is_open)}  {paint(one_line(finding.title), bold=is_open)}  ({state})"


def _finding(session: Session, finding: Finding, transcript: bool) -> list[str]:
    where = one_line(" · ".join(filter(None, [wording.location(finding), wording.evidence(finding)])))
    lines = [paint(where, "red" if finding.evidence == "unverified" else "cyan")]
    lines += [paint(f"│ {line}", dim=True) for line in (finding.quote or "").split("\n") if finding.quote]
    said = [finding.body] + ([f"Suggestion: {finding.suggestion}"] if finding.suggestion else [])
    whole = transcript or session.outcome == Status.DEADLOCKED
    said += [wording.step(step) for step in finding.history[1:] if whole or step.round == session.round]
    said += wording.rulings(session, finding)
    lines += paint("\n".join(said)).split("\n")
    return [title(session, finding), *(f"  {line}" for line in lines)]


def file_line(file: FileChange) -> str:
    counts = "binary" if file.additions is None else f"+{file.additions} −{file.deletions}"
    name = f"{file.old_path} → {file.path}" if file.status == "renamed" else file.path
    return f"  {file.status:<9}{counts:>13}  {one_line(name)}"


def skipped(entries: list[Skipped], most: int = 10) -> list[str]:
    lines = [paint(one_line(f"Skipped {entry.path}: {entry.reason}"), "yellow") for entry in entries[:most]]
    return lines + ([f"… and {len(entries) - most:,} more skipped; --json lists all."] if len(entries) > most else [])


def _turn(view: api.View) -> list[str]:
    if turn := view.running:
        return [f"{wording.name(turn.agent)} has been {wording.activity(turn.role)} for {duration(turn.seconds)}."]
    return setback(view.setback) if view.setback else []


def setback(turn: Turn) -> list[str]:
    if turn.error is None:
        return [paint(turn.ending, "yellow")]
    lines = [paint(turn.ending, "red", bold=True)]
    raw = [paint("What came back:", bold=True), paint(turn.error.raw_answer)] if turn.error.raw_answer else []
    return [*lines, paint(turn.error.message), *raw]


def _next(view: api.View) -> list[str]:
    session, id = view.session, view.id
    first = session.open_findings[0].id if session.open_findings else "F1"
    steps = {
        Status.AWAITING_REVIEWER: [f"turn {id}"],
        Status.AWAITING_PROPOSER: [f"reply {id} --fixed {first}", f"reply {id} --pushback {first}='why'", f"open {id}"],
        Status.ADVISED: [f"reply {id} -d pushback -m 'why'    # makes it a negotiation"],
        Status.DEADLOCKED: [f"decide {id} --for proposer|reviewer -m 'why'", f"extend {id}"],
    }.get(session.status, [])
    if view.running:
        steps = [f"wait {id}", f"cancel {id}"]
    elif (turn := view.setback) and turn.error and (turn.role, turn.agent) == ("reviewer", "codex"):
        steps.append(f"turn {id} --reviewer claude")
    elif turn and turn.role == "proposer":
        steps.append(f"auto {id}")
    if session.reviewer == SCRIPTED:
        return []  # the demo's sessions are gone when it ends
    return [paint(f"{'  or:' if at else 'Next:'} negotiator {step}", dim=True) for at, step in enumerate(steps)]
