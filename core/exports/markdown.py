"""Markdown for a pull request. What people and models wrote is escaped, so it stays in its cell or fold."""

import re

from ..base.text import code_blocks, count, fenced, inert
from ..negotiation import wording
from ..negotiation.session import Finding, Message, Session, Status

# A zero-width space after @ or # keeps GitHub from mentioning a person or linking an issue.
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "|": "&#124;", "@": "@&#8203;", "#": "&#35;&#8203;"}
_SPECIAL = re.compile(r"[&<>|@#\\`*_\[\]~$]")
_CODE_SPAN = re.compile(r"`([^`\n]+)`")


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda match: _ENTITIES.get(match[0], "\\" + match[0]), text)


def _inline(text: str) -> str:
    parts = [_escaped(part) for part in _CODE_SPAN.split(" ".join(inert(text).split()))]  # prose and code by turns
    parts[1::2] = [f"<code>{code}</code>" for code in parts[1::2]]
    return "".join(parts)


def _quoted(text: str) -> str:
    """Prose and its code blocks, in a block quote, whose end also ends whatever is inside it."""
    lines: list[str] = []
    for number, part in enumerate(code_blocks(inert(text))):
        is_code = number % 2 == 1
        if is_code:
            lines += fenced(part).split("\n")
        else:
            lines += map(_inline, part.strip("\n").split("\n"))
    return "\n".join(f"> {line}".rstrip() for line in lines)


def _fold(title: str, parts: list[str]) -> str:
    return "\n\n".join([f"<details>\n<summary>{title}</summary>", *parts, "</details>"])


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {_inline(line)}" for line in lines)


def review(session: Session) -> str:
    reviews = [message for message in session.messages if message.role == "reviewer"]
    reviewers = dict.fromkeys(wording.name(message.author) for message in reviews)
    facts = [wording.subject(session), wording.size(session.snapshot.whole), f"snapshot {session.snapshot.digest[:12]}"]
    if reviewers:
        facts.append(f"reviewed by {' and '.join(reviewers)}")
    parts = [f"## {wording.headline(session)}", _inline(" · ".join(facts))]
    if warnings := wording.warnings(session):
        parts += ["**Warnings**", _bullets(warnings)]
    if session.outcome == Status.DEADLOCKED:
        for final in session.final_positions:
            parts += [f"**The {final.role}'s final position**", _quoted(wording.position(final))]
    elif last := session.last_message("reviewer"):
        parts.append(_quoted(last.body))
    if session.findings:
        details = [finding_in_full(session, finding) for finding in session.findings]
        parts += [_table(session), _fold(f"{count(len(details), 'finding')} in full", details)]
    if skipped := [f"{entry.path}: {entry.reason}" for entry in session.snapshot.skipped]:
        parts.append(_fold(f"{count(len(skipped), 'file')} skipped, and not reviewed", [_bullets(skipped)]))
    transcript = [_bullets(wording.round_summaries(session)), *map(_message, session.messages)]
    return "\n\n".join([*parts, _fold("Transcript", transcript)])


def _table(session: Session) -> str:
    rows = [["Id", "Severity", "Finding", "Where", "Evidence", "Outcome"], ["---"] * 6]
    for finding in session.findings:
        cells = (finding.title, wording.location(finding), wording.evidence(finding), wording.ending(session, finding))
        rows.append([finding.id, finding.severity, *map(_inline, cells)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _message(message: Message) -> str:
    stance = wording.byline(message, person="Proposer")
    return f"**{_inline(stance)}**\n\n{_quoted(wording.position(message))}"


def finding_in_full(session: Session, finding: Finding) -> str:
    facts = filter(None, [wording.location(finding), wording.evidence(finding), wording.ending(session, finding)])
    parts = [f"#### {finding.id} {finding.severity}: {_inline(finding.title)}", _inline(" · ".join(facts))]
    if finding.quote:
        parts.append("\n".join(f"> {line}" for line in fenced(inert(finding.quote)).split("\n")))
    suggestion = f"\n\nSuggestion: {finding.suggestion}" if finding.suggestion else ""
    parts.append(_quoted(finding.body + suggestion))
    if argument := [*map(wording.step, finding.history[1:]), *wording.rulings(session, finding)]:
        parts.append(_bullets(argument))
    return "\n\n".join(parts)
