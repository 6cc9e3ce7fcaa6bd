"""Write the texts of a pull request review: its body, its inline comments, and the replies in earlier threads.

The sessions given here are already fit to publish. `usecases/post/` chooses which texts are due.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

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

_ROOM = limits.ISSUE_CHARS - 25_000  # for a comment's own text. The rest is for its marker and what was said since
_LONGEST_SUGGESTION = 20_000
_SHORTEST_CUT = 50
_RULINGS = {"resolved": "is fixed", "withdrawn": "is withdrawn", "upheld": "still stands"}

Remarks = list[tuple[str, Step]]  # each with its label
_Record = TypeVar("_Record", Finding, Session)


class InlineComment(NamedTuple):
    finding: str
    anchor: Anchor
    body: str


class PullRequestReview(NamedTuple):
    commit: str
    event: ReviewEvent
    has_summary: bool  # the model's
    body: str
    comments: list[InlineComment]
    fallback_body: str  # also has the findings of `comments`, in case GitHub rejects those


# The review's body


def headline(standing: Standing, is_the_reviewers_own: bool) -> str:
    """Give the verdict. If a person has changed the findings or gives a verdict of their own, only count them."""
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
    render = partial(_finding_in_a_thread, session, anchor, is_reworded or finding.raised_by == PERSON)
    return markdown.paragraphs([_cut_to_fit(finding, render, _ROOM - len(suggestion)), suggestion])


def _finding_in_a_thread(session: Session, anchor: Anchor | None, is_own_words: bool, finding: Finding) -> str:
    first_line, _, rest = finding.body.partition("\n")
    body = rest if first_line.strip() == finding.title else finding.body  # as in a person's comment
    parts = [f"**{finding.id} {finding.severity}: {inline(finding.title, is_own_words)}**"]
    facts = [proof_wording.as_judged(session, finding), wording.same_place(finding)]
    if anchor is None:  # the thread that it joins may show older code
        facts.insert(0, wording.location(finding))
    if not finding.is_comment:
        facts.append(wording.raised_by(session, finding))
    parts += [inline(" · ".join(filter(None, facts))), own_words(body) if is_own_words else quoted(body)]

    shown_lines = anchor.last - anchor.first + 1 if anchor else 1
    place, quote = finding.place, finding.quote or ""
    is_what_github_shows = shown_lines == finding.quoted_line_count
    if is_what_github_shows and shown_lines == 1 and place and place.line:
        is_what_github_shows = quote.strip() == place.cited_line.strip()
    has_a_replacement = bool(quote) and finding.replacement is not None
    if not is_what_github_shows and (has_a_replacement or finding.is_comment) and quote:
        parts.append(quoted_code(quote))
    parts.append(markdown.fix_and_proof(session, finding, "this code" if is_what_github_shows else "the quote"))
    return markdown.paragraphs(parts)


def _suggestion_block(lines: list[str]) -> str:
    return fenced(inert("\n".join(lines)), "suggestion") if lines else "```suggestion\n```"


def _cut_to_fit(record: _Record, render: Callable[[_Record], str], room: int) -> str:
    """Render a record, halving the length of its strings until the result fits.

    Cutting the finished Markdown instead could drop the end of a fence, and expose what was inside.
    """
    text, length = render(record), room
    while len(text) > room and length > _SHORTEST_CUT:
        length //= 2
        text = render(rewrite_record(record, partial(clip, limit=length)))
    return text


# What has happened to a finding


def entries(finding: Finding) -> list[Step]:
    """List a finding's steps and rulings in the order they were made, so that new ones come last."""
    return sorted([*finding.argument, *finding.decisions], key=lambda entry: entry.round)


def remarks(session: Session, finding: Finding, steps: Sequence[Step], shows_answers: bool) -> Remarks:
    """Label those of these steps that are told on the pull request.

    `shows_answers` is off on someone else's, where the user's argument with their reviewer is not the author's.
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
            head = session.round_at(step.round).snapshot.head if session.judges_commits else None
            labelled.append((f"{finding.id} {_RULINGS[step.action]}{f' at {head[:7]}' if head else ''}", step))
        elif step.role == "proposer" and step.author != THREAD and shows_answers:
            labelled.append((f"The author {wording.Remark(step).deed}", step))
    return labelled


def remarks_text(labelled: Remarks) -> str:
    length = (limits.ISSUE_CHARS - _ROOM) // 2
    while True:
        texts = (markdown.labelled_text(inline(label), clip(it.note, length), it.author) for label, it in labelled)
        text = markdown.paragraphs(texts)
        if len(text) <= (limits.ISSUE_CHARS - _ROOM) // 2 or length <= _SHORTEST_CUT:
            return text
        length //= 2


def remarks_to_reword(labelled: Remarks) -> str:
    return "\n\n".join(f"{label}: {step.note}" if step.note.strip() else label for label, step in labelled)


def proof_text(session: Session, finding: Finding) -> str:
    return inline(f"Its reproduction: {proof_wording.as_judged(session, finding)}.")


def is_settled(session: Session, finding: Finding) -> bool:
    """Tell whether a finding gives its thread no reason to stay open."""
    return _is_closed(session, finding) or bool(session.waiver(finding))


def _is_closed(session: Session, finding: Finding) -> bool:
    return finding.state != "open" and not _still_fails(session, finding)


def _still_fails(session: Session, finding: Finding) -> bool:
    return any(flag.code == "still_fails" and flag.finding == finding.id for flag in raised_flags(session))


# Markers


def finding_marker(session: Session, finding: Finding, key: str, is_described: bool) -> FindingMarker:
    proof = proof_state.judged_proof(session, finding)
    state: str | None = proof.state if proof else None
    if finding.state != "open" and _still_fails(session, finding):
        state = "still_fails"
    if state == "reproduced":  # a comparison that ends after the post is news for as long as the fault is there
        state += "".join(f"_{kind}_{run.result}" for kind, run in comparisons.current(session, finding).items())

    # Another session replies only if these differ, and not each time that it upholds the same code.
    facts: list[object] = [finding.state, finding.severity, finding.state == "open" and session.waiver(finding)]
    replies = [id for step in finding.argument for id in step.comment_ids]
    if not is_settled(session, finding):
        facts += [finding.place.excerpt if finding.place else None, replies]
    return FindingMarker(
        session_id=session.session_id,
        finding=finding.id,
        entries=len(entries(finding)),
        proof=state,
        first_key=key,
        severity=finding.severity,
        is_closed=_is_closed(session, finding),
        state_checksum=checksum(*facts),
        last_reply=max(replies, default=0),
        work_digest=session.snapshot.work_digest,
        base_commit=session.snapshot.base_commit,
        description=Description.of(finding) if is_described else None,
    )


def review_marker(session: Session) -> ReviewMarker:
    """Return the marker that tells how far a session has got, without its list of findings."""
    comments = sum(finding.is_comment for finding in session.findings)
    have_lapsed = session.final_status != Status.DEADLOCKED and any(
        decision.round == session.round and decision.role == "proposer" and not decision.outlasts_its_round
        for _, decision in session.decisions
    )
    rulings = len(session.decisions) + comments + int(have_lapsed)
    proof = _checksum_of_results(session)
    standing = sorted((Description.of(it).title, it.severity, session.waiver(it) or "") for it in session.open_findings)
    verdict = checksum(session.outcome().is_accepted, session.snapshot.base_commit, standing, proof)
    return ReviewMarker(
        session_id=session.session_id, round=session.round, rulings=rulings, proof=proof, verdict_checksum=verdict
    )


def _checksum_of_results(session: Session) -> str | None:
    with_runs = [finding for finding in session.findings if finding.runs]
    results = [f"{finding.id} {proof_wording.as_judged(session, finding)}" for finding in with_runs]
    if tests := proof_state.judged_tests(session):
        results.append(proof_wording.tests(tests))
    return checksum(*results) if results else None
