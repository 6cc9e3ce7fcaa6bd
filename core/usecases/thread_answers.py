"""Turning the comments in a finding's thread on a pull request into the proposer's response."""

from collections.abc import Iterable
from pathlib import Path

from .. import forges, sources
from ..base import limits
from ..base.text import count
from ..diff.changes import Capture, line_sum
from ..errors import Refusal
from ..forges.forge import ThreadComment
from ..model.answer import CompletedReply, Reply
from ..model.finding import THREAD, Finding
from ..model.round import Response
from ..model.session import Session
from ..model.source import PullRequest
from ..store.database import Store


def complete_reply(store: Store, session: Session, pull: PullRequest, reply: Reply, capture: Capture) -> CompletedReply:
    """Fill in a reply that has no responses from the new comments in our threads.

    `capture` is the content that the next round would judge. If that is unchanged, and nobody
    has said anything, this refuses.
    """
    comments, ignored = _new_comments(session, pull)
    changed = _files_changed_by_the_author(store, session, capture)
    answered = [finding for finding in session.open_findings if finding.id in comments]
    responses = [_response(finding, comments[finding.id], changed) for finding in answered]
    reply = reply.model_copy(update={"responses": responses})
    cautions = []
    if responses:
        reply.author = THREAD
        answers = ", ".join(f"{response.finding} {response.disposition}" for response in responses)
        cautions.append(f"Answered from the threads of #{pull.number}: {answers}.")
    if ignored:
        cautions.append(f"Ignored {count(ignored, 'comment')} by neither the author nor a collaborator.")
    if reply.stance is None and capture.snapshot.is_new_after(session.snapshot):
        reply.disposition = "revised"
    if reply.stance is None and not reply.body.strip():
        problem = f"#{pull.number} has no new content, and no new reply in our threads, since round {session.round}."
        advice = "Reply again when it has, or answer here with --fixed or --pushback."
        raise Refusal("nothing_to_review", " ".join([problem, *cautions, advice]))
    return CompletedReply(reply, cautions)


def _new_comments(session: Session, pull: PullRequest) -> tuple[dict[str, list[ThreadComment]], int]:
    """Return the comments that no round has used yet, by finding, and the number that were ignored.

    Only the pull request's author and the repository's collaborators can answer a finding.
    """
    forge = forges.connect(Path(session.repo_root))
    author = forge.read_pull_request(pull).author
    used = {id for message in session.messages for response in message.responses for id in response.comment_ids}
    comments: dict[str, list[ThreadComment]] = {}
    ignored = 0
    for finding_id, thread in forges.finding_threads(forge, pull, session.session_id).items():
        for comment in thread.comments:
            if comment.marker or comment.id in used:
                continue
            if comment.is_by_collaborator or comment.author == author:
                comments.setdefault(finding_id, []).append(comment)
            else:
                ignored += 1
    return comments, ignored


def _files_changed_by_the_author(store: Store, session: Session, capture: Capture) -> set[str]:
    """Return the files that changed since the last round, other than by a rebase or a merge."""
    changed = {path for file, _ in capture.since for path in file.paths}
    if capture.snapshot.base_commit == session.snapshot.base_commit:
        return changed
    patches = sources.of(store, session).stored_patches(session.round)
    reviewed = {(file.path, line_sum(patch)) for file, patch in patches}
    return changed - {edit.path for edit in capture.edits if (edit.path, edit.line_sum) in reviewed}


def _response(finding: Finding, comments: list[ThreadComment], changed: set[str]) -> Response:
    """Make a response from a thread's comments. Any that don't fit are left for the next round."""
    while len(_note(comments)) > limits.MESSAGE_CHARS and len(comments) > 1:
        comments = comments[:-1]
    file = finding.place.file if finding.place else finding.file
    return Response(
        finding=finding.id,
        disposition="fixed" if file in changed else "pushback",
        note=_note(comments),
        comment_ids=[comment.id for comment in comments],
    )


def _note(comments: Iterable[ThreadComment]) -> str:
    return "\n\n".join(f"{comment.author or 'ghost'} wrote:\n{comment.body.strip()}" for comment in comments)
