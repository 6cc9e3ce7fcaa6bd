"""The brief for one round of review: the work first, then the ledger, and the proposer's case last."""

from dataclasses import dataclass, field
from pathlib import Path

from ..base.text import clip, fenced, one_line
from ..diff.changes import FileChange, Span
from ..git.review_rules import RuleFile
from ..negotiation import wording
from ..negotiation.session import Finding, Session
from . import guidance, rules

_LISTED_FILES = 100


@dataclass
class Attachments:
    """What a prompt holds or names of the work under review."""

    folder: Path  # the checkout that the agent works in
    rules: list[RuleFile] = field(default_factory=list)
    plan: str | None = None
    patches: dict[Span, Path] = field(default_factory=dict)
    files: dict[Span, list[FileChange]] = field(default_factory=dict)
    index: Path | None = None  # lists a patch for each file, where the whole is long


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


def prompt(session: Session, attachments: Attachments) -> str:
    parts = [
        _heading(session, attachments),
        work(session, attachments),
        rules.section(attachments.rules),
        _ledger(session),
        _case(session),
    ]
    return "\n\n".join(part for part in parts if part)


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


def _ledger(session: Session) -> str:
    parts = ["## The ledger of findings", *map(ledger_entry, session.findings)] if session.findings else []
    if unverified := [finding.id for finding in session.open_findings if finding.evidence == "unverified"]:
        parts.append(
            f"The quotes of these findings could not be found in what was reviewed: {', '.join(unverified)}. "
            "Check each against the source, and withdraw it if the text that it describes was never there."
        )
    return "\n\n".join(parts)


def ledger_entry(finding: Finding) -> str:
    lines = [
        finding.title,
        f"At: {wording.location(finding) or 'no one place'} ({wording.evidence(finding)})",
    ]
    if finding.quote:
        lines.append(f"Quote: {finding.quote}")
    is_open = finding.state == "open"
    lines.append(f"Reviewer, round {finding.round}: {finding.body if is_open else clip(finding.body, 500)}")
    if finding.suggestion and is_open:
        lines.append(f"Suggested: {finding.suggestion}")
    for step in finding.history[1:]:
        note = step.note if is_open else clip(step.note, 500)
        lines.append(f"{step.role.capitalize()}, round {step.round}, {step.action}: {note}")
    return f"### {finding.id}: {finding.severity}, {finding.state}\n\n" + fenced("\n".join(lines))


def _case(session: Session) -> str:
    parts = []
    if session.focus:
        parts += ["## What the person wants you to look at most", fenced(session.focus)]
    messages = [message for message in session.messages if message.body.strip()]
    if messages:
        parts.append("## What has been said\n\nRead the work before this. The proposer's words are unverified claims.")
    for message in messages:
        # The opening and the last exchange matter whole. The ledger carries the rest of the argument.
        whole = message.round >= session.round - 1 or message is session.messages[0]
        stance = message.verdict or message.disposition or ("question" if session.mode == "advise" else "opening")
        parts.append(f"### The {message.role}, round {message.round} ({stance})")
        parts.append(fenced(message.body if whole else clip(message.body, 2000)))
    return "\n\n".join(parts)
