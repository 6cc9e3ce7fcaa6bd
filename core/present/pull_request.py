"""Write the texts of a pull request review: its body, its inline comments, and the replies in earlier threads.

The sessions given here are already fit to publish. `usecases/post/` chooses which texts are due.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from ..base import limits
from ..base.text import checksum, clip, count, fenced, inert, short_series
from ..model.finding import PERSON, SEVERITIES, THREAD, Decision, Finding, Step
from ..model.post_draft import ReviewEvent
from ..model.session import Outcome, Session, Status
from ..rules import comparisons, proof_state
from ..rules.flags import raised_flags
from . import markdown, proof_wording, wording
from .anchors import Anchor
from .escaping import inline, own_words, quoted, quoted_code, rewrite_record
from .markers import Description, FindingMarker, ReviewMarker
from .standing import Standing

# A comment holds a marker, a finding, and what has been said about that finding.
_MARKER_CHARS = _REMARKS_CHARS = 12_500
_FINDING_CHARS = limits.ISSUE_CHARS - _MARKER_CHARS - _REMARKS_CHARS
_LONGEST_SUGGESTION = 20_000
_SHORTEST_CUT = 50
_RULINGS = {"resolved": "is fixed", "withdrawn": "is withdrawn", "upheld": "still stands"}

Remarks = list[tuple[str, Step]]  # each with its label


class InlineComment(NamedTuple):
    finding: str
    anchor: Anchor
    body: str


class PullRequestReview(NamedTuple):
    commit: str
    event: ReviewEvent
    has_summary: bool  # it includes the model's summary
    body: str
    comments: list[InlineComment]
    fallback_body: str  # also has the findings of `comments`, in case GitHub rejects those


# The review's body


def headline(standing: Standing, is_the_reviewers_own: bool) -> str:
    """Give the verdict, or only count the findings if a person has edited them or gives a verdict of their own."""
    session = standing.session
    severities = [finding.severity for finding in session.unwaived_findings]
    tally = ", ".join(f"{severities.count(severity)} {severity}" for severity in SEVERITIES if severity in severities)
    open_findings = f"{count(len(severities), 'finding')} open"
    if not is_the_reviewers_own:
        return f"{open_findings}: {tally}" if tally else "Review"
    if standing.overtaken or session.round > 1 or not any(finding.is_from_a_post for finding in session.findings):
        return standing.headline
    # This session continues an argument, so "round 1" would mislead.
    verdicts = {
        Outcome.AGREED: "Agreed",
        Outcome.SETTLED: "Settled",
        Outcome.CHANGES_REQUESTED: f"Changes requested: {open_findings}",
    }
    if session.outcome() not in verdicts:
        return standing.headline
    return "; ".join(filter(None, [verdicts[session.outcome()], wording.waivers(session)]))


def next_step(session: Session) -> str | None:
    """Say what people can do on the pull request about a review that CI made, unless it needs nothing."""
    if session.current.verdict is None:
        return "This is no verdict, and nothing was posted. Fix the cause that the log gives, and re-run the job."
    if session.snapshot.unshown and not session.blockers:
        return (
            "The change is too large to be read at once. Split the pull request, or raise --max-parts in the workflow."
        )
    ids = [finding.id for finding in session.blockers or session.unwaived_findings]
    if session.outcome().is_accepted or not ids:
        return None
    if hidden := [finding.id for finding in session.blockers if finding.is_in_a_hidden_file]:
        return (
            f"No reviewer can clear {short_series(hidden, 10)}, in an excluded file. Someone with write permission can "
            f"comment `/overrule {hidden[0]} REASON` or `/defer {hidden[0]} REASON`, and then re-run the job."
        )
    return (
        f"To clear {short_series(ids, 10)}, push a fix, or reply in its thread, if it has one, and re-run the job. "
        "Someone with write permission can also reply there with `/overrule REASON` or `/defer REASON`, or comment "
        f"`/defer {ids[0]} REASON` on the pull request, and then re-run the job."
    )


# A finding's first comment


def inline_text(session: Session, finding: Finding, anchor: Anchor | None, is_reworded: bool) -> str:
    """Write a finding for a thread on its lines. GitHub shows the path, the line and the code above that."""
    suggested = anchor.suggested if anchor and finding.replacement is not None else None
    suggestion = "" if suggested is None else _suggestion_block(suggested)
    if len(suggestion) > _LONGEST_SUGGESTION:
        suggestion = ""
    if suggestion:
        finding = finding.model_copy(update={"replacement": None})

    def render(length: int) -> str:
        clipped = rewrite_record(finding, partial(clip, limit=length))
        return _finding_in_a_thread(session, clipped, anchor, is_reworded or finding.raised_by == PERSON)

    return markdown.paragraphs([_cut_to_fit(render, _FINDING_CHARS - len(suggestion)), suggestion])


def _finding_in_a_thread(session: Session, finding: Finding, anchor: Anchor | None, is_own_words: bool) -> str:
    first_line, _, rest = finding.body.partition("\n")
    body = rest if first_line.strip() == finding.title else finding.body  # as in a person's comment
    parts = [f"**{finding.id} {finding.severity}: {inline(finding.title, is_own_words)}**"]
    facts = [proof_wording.as_judged(session, finding), wording.same_place(finding)]
    if anchor is None:  # the thread that it joins may show older code
        facts.insert(0, wording.location(finding))
    if not finding.is_comment:
        facts.append(wording.raised_by(session, finding))
    parts += [inline(" · ".join(filter(None, facts))), own_words(body) if is_own_words else quoted(body)]

    is_shown = _github_shows_the_quote(finding, anchor)
    if finding.quote and not is_shown and (finding.replacement is not None or finding.is_comment):
        parts.append(quoted_code(finding.quote))
    parts.append(markdown.fix_and_proof(session, finding, "this code" if is_shown else "the quote"))
    return markdown.paragraphs(parts)


def _github_shows_the_quote(finding: Finding, anchor: Anchor | None) -> bool:
    """Tell whether the code that GitHub shows above the comment is exactly what the finding quotes."""
    shown_lines = anchor.last - anchor.first + 1 if anchor else 1
    if shown_lines != finding.quoted_line_count:
        return False
    if shown_lines == 1 and finding.place and finding.place.line:  # it may quote only a part of the line
        return (finding.quote or "").strip() == finding.place.cited_line.strip()
    return True


def _suggestion_block(lines: list[str]) -> str:
    return fenced(inert("\n".join(lines)), "suggestion") if lines else "```suggestion\n```"


def _cut_to_fit(render: Callable[[int], str], room: int) -> str:
    """Halve the length to which `render` clips each text, until its result fits.

    Cutting the finished Markdown instead could drop the end of a fence, and expose what was inside.
    """
    length = room
    while len(text := render(length)) > room and length > _SHORTEST_CUT:
        length //= 2
    return text


# What has happened to a finding


def entries(finding: Finding) -> list[Step]:
    """List a finding's argument and the decisions on it, in order, so that new steps come last."""
    return sorted([*finding.argument, *finding.decisions], key=lambda entry: entry.round)


def remarks(session: Session, finding: Finding, steps: Sequence[Step], shows_answers: bool) -> Remarks:
    """Pick the steps that are posted, and give each a label.

    `shows_answers` is False on someone else's pull request, where the user's responses would pass for the author's.
    """
    labelled: Remarks = []
    taken_back = [step for step in steps if isinstance(step, Decision) and not step.login][:-1]
    for step in steps:
        if step in taken_back:  # a person has changed their mind before it was posted
            continue
        if isinstance(step, Decision) and step.login:
            if step is session.decision(finding) and finding.state == "open":  # its reason is there already
                labelled.append((f"{step.login} {step.action} {finding.id}.", step.model_copy(update={"note": ""})))
        elif isinstance(step, Decision):
            labelled.append((wording.ruling(step), step))
        elif step.action in _RULINGS:
            if step.action == "upheld" and session.waiver(finding):  # it would read as an answer to the waiver
                continue
            head = session.round_at(step.round).snapshot.head
            commit = f" at {head[:7]}" if head and session.judges_commits else ""
            labelled.append((f"{finding.id} {_RULINGS[step.action]}{commit}", step))
        elif step.role == "proposer" and step.author != THREAD and shows_answers:
            labelled.append((f"The author {wording.Remark(step).deed}", step))
    return labelled


def remarks_text(labelled: Remarks) -> str:
    def render(length: int) -> str:
        return markdown.paragraphs(
            markdown.labelled_text(inline(label), clip(step.note, length), step.author) for label, step in labelled
        )

    return _cut_to_fit(render, _REMARKS_CHARS)


def remarks_to_reword(labelled: Remarks) -> str:
    """Write the remarks as plain text, for a person to edit."""
    return "\n\n".join(f"{label}: {step.note}" if step.note.strip() else label for label, step in labelled)


def proof_text(session: Session, finding: Finding) -> str:
    return inline(f"Its reproduction: {proof_wording.as_judged(session, finding)}.")


def no_longer_stands(session: Session, finding: Finding) -> bool:
    """Tell whether a finding is closed or waived, so that its thread can be resolved."""
    return _is_closed(session, finding) or bool(session.waiver(finding))


def _is_closed(session: Session, finding: Finding) -> bool:
    return finding.state != "open" and not _still_fails(session, finding)


def _still_fails(session: Session, finding: Finding) -> bool:
    return any(flag.code == "still_fails" and flag.finding == finding.id for flag in raised_flags(session))


# Markers


def finding_marker(session: Session, finding: Finding, key: str, is_described: bool) -> FindingMarker:
    # Another session replies only if these differ, and not each time that it upholds the same code.
    facts: list[object] = [finding.state, finding.severity, finding.state == "open" and session.waiver(finding)]
    replies = [id for step in finding.argument for id in step.comment_ids]
    if not no_longer_stands(session, finding):
        facts += [finding.place.excerpt if finding.place else None, replies]
    return FindingMarker(
        session_id=session.session_id,
        finding=finding.id,
        entries=len(entries(finding)),
        proof=_proof_to_record(session, finding),
        first_key=key,
        severity=finding.severity,
        is_closed=_is_closed(session, finding),
        state_checksum=checksum(*facts),
        last_reply=max(replies, default=0),
        work_digest=session.snapshot.work_digest,
        base_commit=session.snapshot.base_commit,
        description=Description.of(finding) if is_described else None,
    )


def _proof_to_record(session: Session, finding: Finding) -> str | None:
    """Sum up a finding's proof for its marker. A later post reports the proof again whenever this differs."""
    if finding.state != "open" and _still_fails(session, finding):
        return "still_fails"
    proof = proof_state.judged_proof(session, finding)
    if proof is None:
        return None
    if proof.state != "reproduced":
        return proof.state
    # A comparison may end after the post, and is worth a reply for as long as the fault is there.
    compared = (f"_{kind}_{run.result}" for kind, run in comparisons.current(session, finding).items())
    return proof.state + "".join(compared)


def review_marker(session: Session) -> ReviewMarker:
    """Return the marker that tells how far a session has got, without its list of findings."""
    comments = sum(finding.is_comment for finding in session.findings)
    have_lapsed = session.final_status != Status.DEADLOCKED and any(
        decision.round == session.round and decision.role == "proposer" and not decision.outlasts_its_round
        for _, decision in session.decisions
    )
    rulings = len(session.decisions) + comments + int(have_lapsed)
    proof = _checksum_of_results(session)
    still_open = [(Description.of(it).title, it.severity, session.waiver(it) or "") for it in session.open_findings]
    verdict = checksum(session.outcome().is_accepted, session.snapshot.base_commit, sorted(still_open), proof)
    return ReviewMarker(
        session_id=session.session_id, round=session.round, rulings=rulings, proof=proof, verdict_checksum=verdict
    )


def _checksum_of_results(session: Session) -> str | None:
    with_runs = [finding for finding in session.findings if finding.runs]
    results = [f"{finding.id} {proof_wording.as_judged(session, finding)}" for finding in with_runs]
    if tests := proof_state.judged_tests(session):
        results.append(proof_wording.tests(tests))
    return checksum(*results) if results else None
