"""Markdown for a pull request. What people and models wrote is escaped, so it stays in its cell or fold."""

import re

from ..negotiation import wording
from ..negotiation.session import Finding, Message, Session, Status
from ..text import code_blocks, count, fenced, inert

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "|": "&#124;", "@": "@&#8203;", "#": "&#35;&#8203;"}
_SPECIAL = re.compile(r"[&<>|@#\\`*_\[\]~$]")
_CODE_SPAN = re.compile(r"`([^`\n]+)`")


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda match: _ENTITIES.get(match[0], "\\" + match[0]), text)


def _inline(text: str) -> str:
    parts = _CODE_SPAN.split(" ".join(inert(text).split()))
    return "".join(f"<code>{_escaped(part)}</code>" if at % 2 else _escaped(part) for at, part in enumerate(parts))


def _quoted(text: str) -> str:
    """Prose and its code blocks, in a block quote, whose end also ends whatever is inside it."""
    lines: list[str] = []
    for at, part in enumerate(code_blocks(inert(text))):
        lines += fenced(part).split("\n") if at % 2 else map(_inline, part.strip("\n").split("\n"))
    return "\n".join(f"> {line}".rstrip() for line in lines)


def _fold(title: str, parts: list[str]) -> str:
    return "\n\n".join([f"<details>\n<summary>{title}</summary>", *parts, "</details>"])


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {_inline(line)}" for line in lines)


def review(session: Session) -> str:
    reviewers = dict.fromkeys(wording.name(m.author) for m in session.messages if m.role == "reviewer")
    facts = [wording.subject(session), wording.size(session.snapshot.whole), f"snapshot {session.snapshot.digest[:12]}"]
    facts += [f"reviewed by {' and '.join(reviewers)}"] if reviewers else []
    parts = [f"## {wording.headline(session)}", _inline(" · ".join(facts))]
    if warnings := wording.warnings(session):
        parts += ["**Warnings**", _bullets(warnings)]
    if session.outcome == Status.DEADLOCKED:
        for final in session.final_positions:
            parts += [f"**The {final.role}'s final position**", _quoted(wording.position(final))]
    elif last := session.last_message("reviewer"):
        parts.append(_quoted(last.body))
    if session.findings:
        details = [finding(session, it) for it in session.findings]
        parts += [_table(session), _fold(f"{count(len(details), 'finding')} in full", details)]
    if skipped := [f"{entry.path}: {entry.reason}" for entry in session.snapshot.skipped]:
        parts.append(_fold(f"{count(len(skipped), 'file')} skipped, and not reviewed", [_bullets(skipped)]))
    transcript = [_bullets(wording.round_summaries(session)), *map(_message, session.messages)]
    return "\n\n".join([*parts, _fold("Transcript", transcript)])


def _table(session: Session) -> str:
    rows = [["Id", "Severity", "Finding", "Where", "Evidence", "Outcome"], ["---"] * 6]
    for it in session.findings:
        cells = (it.title, wording.location(it), wording.evidence(it), wording.ending(session, it))
        rows.append([it.id, it.severity, *map(_inline, cells)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _message(message: Message) -> str:
    stance = wording.byline(message, person="Proposer")
    return f"**{_inline(stance)}**\n\n{_quoted(wording.position(message))}"


def finding(session: Session, it: Finding) -> str:
    facts = filter(None, [wording.location(it), wording.evidence(it), wording.ending(session, it)])
    parts = [f"#### {it.id} {it.severity}: {_inline(it.title)}", _inline(" · ".join(facts))]
    parts += ["\n".join(f"> {line}" for line in fenced(inert(it.quote)).split("\n"))] if it.quote else []
    parts.append(_quoted(it.body + (f"\n\nSuggestion: {it.suggestion}" if it.suggestion else "")))
    argument = [*map(wording.step, it.history[1:]), *wording.rulings(session, it)]
    return "\n\n".join(parts + ([_bullets(argument)] if argument else []))
