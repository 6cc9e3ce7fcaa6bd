"""The brief for one round of review: the work first, then the ledger, and the proposer's case last."""

from dataclasses import dataclass, field
from pathlib import Path

from ..base.text import clip, fenced, one_line
from ..diff.changes import FileChange, Span
from ..git.review_rules import RuleFile
from ..negotiation import wording
from ..negotiation.session import Finding, Session
from . import guidance, rules
from .fitting import Part, Passage, fitted, joined

_LISTED_FILES = 100
_SETTLED_CHARS = 500
_EARLIER_MESSAGE_CHARS = 2_000


@dataclass
class Attachments:
    """What a prompt holds or names of the work under review."""

    folder: Path  # the checkout that the agent works in
    rules: list[RuleFile] = field(default_factory=list)
    plan: str | None = None
    patches: dict[Span, Path] = field(default_factory=dict)
    files: dict[Span, list[FileChange]] = field(default_factory=dict)
    index: Path | None = None  # lists a patch for each file, where the whole is long
    record: Path | None = None  # holds all that has been said, for a prompt that can't


def instructions(session: Session) -> str:
    pages = ["reviewer", session.kind]
    if session.mode == "advise":
        pages.append("advice")
    elif session.round > 1:
        pages.append("later-rounds")
    return guidance(*pages)


def skill() -> str:
    """The same instructions as a Codex skill, for people who drive the reviewer by hand."""
    return guidance("by-hand", "reviewer", "code", "plan", "later-rounds", "advice")


def prompt(session: Session, attachments: Attachments, most_chars: int | None = None) -> str:
    parts = [
        _heading(session, attachments),
        work(session, attachments),
        rules.section(attachments.rules),
        *ledger(session),
        _quotes_not_found(session),
        *_case(session),
    ]
    return fitted(parts, attachments.record, most_chars)


def record(session: Session) -> str:
    """All that has been said, with nothing cut."""
    return joined([*ledger(session, in_full=True), *_case(session, in_full=True)])


def _heading(session: Session, attachments: Attachments) -> str:
    if session.mode == "advise":
        return f"# Give one opinion\n\nThe repository is {attachments.folder}."
    heading = f"# Review, round {session.round} of {session.max_rounds}\n\nThe repository is {attachments.folder}."
    if session.round == session.max_rounds:
        heading += " It is the last: if you request changes, a person decides between your summary and the proposer's."
    return heading


def _listed(lines: list[str]) -> str:
    more = [f"… and {len(lines) - _LISTED_FILES:,} more"] if len(lines) > _LISTED_FILES else []
    return fenced("\n".join([clip(one_line(line), 300) for line in lines[:_LISTED_FILES]] + more))


def work(session: Session, attachments: Attachments) -> str:
    snapshot = session.snapshot
    if attachments.plan is not None:
        parts = ["## The plan", fenced(attachments.plan)]
    else:
        parts = [
            "## The change",
            f"Read it first: {attachments.patches['whole']}",
            f"It is the work tree, with uncommitted and untracked files, against {snapshot.base_commit} "
            f"({wording.size(snapshot.whole)}). The repository holds the files as they are after it.",
            _listed([f"{file.status} {file.path}" for file in attachments.files["whole"]]),
        ]
    if attachments.index:
        parts.append(f"The patch is long, so each file's part is also on its own: see {attachments.index}")
    if snapshot.skipped:
        parts.append("These files were skipped, and are not in the patch. Don't take them as reviewed:")
        parts.append(_listed([f"{entry.path} ({entry.reason})" for entry in snapshot.skipped]))
    if snapshot.since and snapshot.since.files:
        parts.append(
            f"What changed since the last round ({wording.size(snapshot.since)}): {attachments.patches['since']}"
        )
    elif snapshot.since:
        parts.append("Nothing in the patch has changed since the last round, whatever the proposer says.")
    return "\n\n".join(parts)


def ledger(session: Session, in_full: bool = False) -> list[Part]:
    entries = [_ledger_entry(finding, in_full or finding.state == "open") for finding in session.findings]
    return ["## The ledger of findings", *entries] if entries else []


def _quotes_not_found(session: Session) -> str:
    unverified = [finding.id for finding in session.open_findings if finding.evidence == "unverified"]
    if not unverified:
        return ""
    return (
        f"The quotes of these findings could not be found in what was reviewed: {', '.join(unverified)}. "
        "Check each against the source, and withdraw it if the text that it describes was never there."
    )


def _ledger_entry(finding: Finding, in_full: bool) -> Passage:
    def told(text: str) -> str:
        return text if in_full else clip(text, _SETTLED_CHARS)

    lines = [
        finding.title,
        f"At: {wording.location(finding) or 'no one place'} ({wording.evidence(finding)})",
    ]
    if finding.quote:
        lines.append(f"Quote: {finding.quote}")
    lines.append(f"Reviewer, round {finding.round}: {told(finding.body)}")
    if finding.suggestion and in_full:
        lines.append(f"Suggested: {finding.suggestion}")
    for step in finding.history[1:]:
        lines.append(f"{step.role.capitalize()}, round {step.round}, {step.action}: {told(step.note)}")
    return Passage(f"### {finding.id}: {finding.severity}, {finding.state}", lines, finding.state == "open")


def _case(session: Session, in_full: bool = False) -> list[Part]:
    parts: list[Part] = []
    if session.focus:
        parts.append(Passage("## What the person wants you to look at most", [session.focus]))
    messages = [message for message in session.messages if message.body.strip()]
    if messages:
        parts.append("## What has been said\n\nRead the work before this. The proposer's words are unverified claims.")
    for message in messages:
        # The opening and the last exchange matter whole. The ledger carries the rest of the argument.
        is_current = message.round >= session.round - 1 or message is session.messages[0]
        stance = message.verdict or message.disposition or ("question" if session.mode == "advise" else "opening")
        body = message.body if is_current or in_full else clip(message.body, _EARLIER_MESSAGE_CHARS)
        parts.append(Passage(f"### The {message.role}, round {message.round} ({stance})", [body], is_current))
    return parts
