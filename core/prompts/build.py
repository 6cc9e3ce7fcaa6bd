"""The brief for one reading. What all of a round's readings share comes first, so that a provider can cache it."""

from collections.abc import Sequence

from ..base import limits
from ..base.text import clip
from ..model import names
from ..model.finding import DECISIONS, Finding, Step
from ..model.session import Session
from ..present import wording
from ..rules import guards, readings
from ..rules.readings import Assignment
from . import guidance
from . import sections as proof
from . import sections as rules
from . import sections as work
from .fitting import Part, Passage, fair_length, fitted, joined
from .sections import Attachments

_SETTLED_CHARS = 500
_EARLIER_MESSAGE_CHARS = 2_000


def reviewer_instructions(session: Session, proves: bool = False) -> str:
    pages = ["reviewer", session.kind]
    if session.mode == "advise":
        pages.append("advice")
    elif session.round > 1:
        pages.append("later-rounds")
    return guidance(*pages, "reproductions") if proves else guidance(*pages)


def skill() -> str:
    """The same instructions as a Codex skill, for people who drive the reviewer by hand."""
    return guidance("by-hand", "reviewer", "code", "plan", "later-rounds", "advice")


def reviewer_prompt(
    session: Session, attachments: Attachments, assignment: Assignment, patch: str | None, most_chars: int | None = None
) -> str:
    """`patch` is the text of the assignment's part, or None for a brief that has no room for it."""
    if patch is None and session.kind == "code":
        own_part = f"## The patch\n\nRead all of it first, in pieces. With line numbers, it is in {attachments.record}"
    else:
        own_part = work.patch(session, assignment.part, patch or "")
    shared_before = [_heading(session, attachments), work.overview(session, attachments)]
    shared_after = [
        rules.rules_section(attachments.rules),
        *ledger(session),
        *proof.proof_section(session),
        _quotes_not_found(session),
        _waivers_and_comments(session),
        *_precedents(session),
        *_case(session, attachments.commits),
    ]
    if len(session.snapshot.parts) > 1:
        sections = [*shared_before, *shared_after, own_part]
    else:  # the patch is shared too, so it can come before the case for it
        sections = [*shared_before, own_part, *shared_after]
    sections += [*_lapsed_objections(session, assignment), _own_findings(session, assignment)]
    return fitted(sections, attachments.record, most_chars)


def _lapsed_objections(session: Session, assignment: Assignment) -> list[Part]:
    heading = "## Found by a reading that was thrown away\n\nIf it still holds, report it again under the same title."
    return [
        Passage(heading, [f"{it.severity}: {it.title}", f"At: {wording.location(it) or 'no one place'}", it.body])
        for it in readings.objections_to_check_again(session, assignment)
    ]


def _own_findings(session: Session, assignment: Assignment) -> str:
    if all(finding.id in assignment.findings for finding in session.findings_to_rule_on):
        return ""
    own = ", ".join(finding.id for finding in session.unwaived_findings if finding.id in assignment.findings)
    task = f"Rule on these open findings, and no others: {own}." if own else "No open finding is yours to rule on."
    return (
        f"## Your share of the ledger\n\n{task} The rest are with other readers, so don't report them again. Your "
        "verdict rests only on yours, and on any that you raise."
    )


def record(session: Session) -> str:
    """All that has been said, with nothing cut."""
    return joined([*ledger(session, in_full=True), *proof.proof_section(session), *_case(session, [], in_full=True)])


def _heading(session: Session, attachments: Attachments) -> str:
    if session.mode == "advise":
        return f"# Give one opinion\n\nThe repository is {attachments.folder}."
    heading = f"# Review, round {session.round} of {session.max_rounds}\n\nThe repository is {attachments.folder}."
    if session.round == session.max_rounds:
        heading += " It is the last: if you request changes, a person decides between your summary and the proposer's."
    return heading


def ledger(session: Session, in_full: bool = False, about: Finding | None = None) -> list[Part]:
    """A finding that is no longer open is cut short, unless the brief is `about` it."""
    entries = [
        _ledger_entry(session, finding, in_full or finding.state == "open" or finding is about)
        for finding in session.findings
    ]
    return ["## The ledger of findings", *entries] if entries else []


def _waivers_and_comments(session: Session) -> str:
    """Said outside the ledger's fences, where no one else's words can pass for it."""
    waived = ", ".join(finding.id for finding in session.open_findings if session.waiver(finding))
    comments = [it.id for it in session.open_findings if it.is_comment and not session.is_new_comment(it)]
    paragraphs = []
    if waived:
        paragraphs.append(
            f"A person has waived these findings: {waived}. They no longer block, so you may approve over them. Don't "
            "argue them, withdraw them to tidy up, or report them again. Rule on one only if it has been fixed."
        )
    if comments:
        paragraphs.append(
            f"The author's side raised these findings itself: {', '.join(comments)}. Rule each `resolved` if the work "
            "now does what it asks, or else `upheld`. They are not yours to withdraw."
        )
    if new := ", ".join(finding.id for finding in session.open_findings if session.is_new_comment(finding)):
        paragraphs.append(
            f"The author's side has only just raised these findings: {new}. They are ruled on in the next round, so "
            "leave them out of your rulings and your verdict, and don't report them again."
        )
    if session.test_runs:
        paragraphs.append(
            "A program keeps a blocking finding open for as long as the project's tests don't pass. Leave that finding "
            "out of your rulings and your verdict. Report the fault behind a failure only if you can point to it."
        )
    return "\n\n".join(paragraphs)


def _precedents(session: Session) -> list[Part]:
    if not session.precedents:
        return []
    parts: list[Part] = [
        "## Settled in earlier reviews\n\nA person overruled or deferred these, or a reviewer withdrew them. Don't "
        "report one again, unless this work makes it worse or its reason no longer holds. If so, say which."
    ]
    for it in session.precedents:
        lines = [f"{it.severity}: {it.title}", f"At: {it.file or 'no one file'}", f"Why: {it.reason}"]
        lines += [f"Quote: {it.quote}"] if it.quote else []
        parts.append(Passage(f"### {it.ending.capitalize()}", lines, is_current=False))
    return parts


def _quotes_not_found(session: Session) -> str:
    unverified = [finding.id for finding in session.unwaived_findings if finding.evidence == "unverified"]
    if not unverified:
        return ""
    return (
        f"The quotes of these findings could not be found in what was reviewed: {', '.join(unverified)}. "
        "Check each against the source, and withdraw it if the text that it describes was never there."
    )


def _ledger_entry(session: Session, finding: Finding, in_full: bool) -> Passage:
    def told(text: str) -> str:
        return text if in_full else clip(text, _SETTLED_CHARS)

    def speaker(step: Step) -> str:
        name = wording.speaker(session, step)
        is_one_of_a_panel = (
            step.role == "reviewer" and name == names.title(step.author) and step.action not in DECISIONS
        )
        return f"Reviewer {name}" if is_one_of_a_panel else name[0].upper() + name[1:]

    lines = [
        finding.title,
        f"At: {wording.location(finding) or 'no one place'} ({wording.evidence(finding)})",
    ]
    if finding.quote:
        lines.append(f"Quote: {finding.quote}")
    raiser = "The author's side" if finding.is_comment else speaker(finding.history[0])
    lines.append(f"{raiser}, round {finding.round}: {told(finding.body)}")
    if finding.suggestion and in_full:
        lines.append(f"Suggested: {finding.suggestion}")
    if finding.replacement is not None and in_full:
        lines.append(f"In place of the quote: {finding.replacement}")
    for step, lapsed in wording.remarks(session, finding):
        if not lapsed and step.action not in ("handed", "saved"):  # these are no part of the argument
            lines.append(f"{speaker(step)}, round {step.round}, {step.action}: {told(step.note)}")
    standing = ", ".join(filter(None, [finding.severity, finding.state, session.waiver(finding)]))
    return Passage(f"### {finding.id}: {standing}", lines, finding.state == "open" or in_full)


def _case(session: Session, commits: list[str], in_full: bool = False) -> list[Part]:
    parts: list[Part] = []
    if session.focus:
        parts.append(Passage("## What the person wants you to look at most", [session.focus]))
    messages = [message for message in session.messages if message.body.strip()]
    snapshot = session.snapshot
    if messages or commits or session.pull_request:
        parts.append("## What has been said\n\nJudge the work before this. The proposer's words are unverified claims.")
    if session.pull_request:
        texts = [snapshot.title, snapshot.description if in_full else clip(snapshot.description, limits.COMMIT_CHARS)]
        parts.append(Passage("### The pull request's title and body", texts, is_current=False))
    if commits:
        length = fair_length([len(message) for message in commits], limits.COMMIT_CHARS)
        told = [f"{number}. {clip(message, length)}" for number, message in enumerate(commits, 1)]
        parts.append(Passage("### The proposer's commit messages, oldest first", told, is_current=False))
    for message in messages:
        # The opening and the last exchange matter whole. The ledger carries the rest of the argument.
        is_current = message.round >= session.round - 1 or (message.round, message.role) == (1, "proposer")
        stance = message.verdict or message.disposition or ("question" if session.mode == "advise" else "opening")
        body = message.body if is_current or in_full else clip(message.body, _EARLIER_MESSAGE_CHARS)
        parts.append(Passage(f"### The {message.role}, round {message.round} ({stance})", [body], is_current))
    return parts


# The brief for an agent that answers a review.


def proposer_instructions() -> str:
    return guidance("proposer")


def proposer_prompt(
    session: Session, attachments: work.Attachments, only: Sequence[str] = (), instruction: str = ""
) -> str:
    """`only` are the findings that a person has handed to it, if not all."""
    task = f"The repository is {attachments.folder}. {_task(session, only)}"
    parts = [f"# Answer the review\n\n{task}", work.overview(session, attachments), *ledger(session)]
    parts += proof.proof_section(session)
    positions = {"The case for the work": session.messages[0], "The reviewer's position": session.current_review}
    for title, message in positions.items():
        if message and message.body.strip():
            parts.append(Passage(f"## {title}", [message.body]))
    if instruction.strip():
        parts.append(Passage("## How the person wants it done", [instruction]))
    return fitted(parts, attachments.record)


def _task(session: Session, only: Sequence[str]) -> str:
    if only:
        return (
            f"A person has handed you these findings: {', '.join(only)}. Work on those and answer those, and no "
            "others. Your answers go into the person's draft."
        )
    task = f"Your answer opens round {session.round + 1}."
    if session.round + 1 >= session.max_rounds:
        task += " It is the last, so a person decides what stays in dispute."
    if waived := ", ".join(finding.id for finding in session.open_findings if session.waiver(finding)):
        task += f" A person has waived these findings, so leave them alone and give them no answer: {waived}."
    return task


# The brief for a reviewer that is asked about one finding.


def question_instructions() -> str:
    return guidance("question")


def question_prompt(session: Session, attachments: work.Attachments, finding_id: str, question: str) -> str:
    finding = guards.require_finding(session, finding_id)
    parts: list[Part] = [
        f"# Answer a question on {finding.id}\n\nThe repository is {attachments.folder}.",
        work.overview(session, attachments),
        rules.rules_section(attachments.rules),
        *ledger(session, about=finding),
        *proof.proof_section(session),
    ]
    if (place := finding.place) and place.excerpt:
        numbered = [f"{number} {line}" for number, line in enumerate(place.excerpt, place.excerpt_start)]
        parts.append(Passage(f"## The lines around {finding.id}, as they were reviewed", numbered))
    parts.append(Passage(f"## The question on {finding.id}", [question]))
    return fitted(parts, attachments.record)
