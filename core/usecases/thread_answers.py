"""On a pull request's session, the replies in a finding's thread are the proposer's answer to it."""

from collections.abc import Iterable
from pathlib import Path

from .. import sources
from ..base import limits
from ..base.text import count
from ..diff.changes import Capture, line_sum
from ..errors import Refusal
from ..forges import gh, pull_requests, threads
from ..forges.threads import Comment
from ..model.answer import CompletedReply, Reply
from ..model.finding import Finding
from ..model.session import THREAD, Response, Session
from ..model.source import PullRequest
from ..store.database import Store

_COLLABORATORS = ("OWNER", "MEMBER", "COLLABORATOR")


def completed(store: Store, session: Session, pull: PullRequest, message: Reply, bundle: Capture) -> CompletedReply:
    """A reply that has no responses, with those of the threads. `bundle` is what the next round would judge."""
    replies, strangers = _new_replies(session, pull)
    changed = _changed_by_the_author(store, session, bundle)
    responses = [_response(it, replies[it.id], changed) for it in session.open_findings if replies.get(it.id)]
    cautions = []
    if responses:
        answers = ", ".join(f"{response.finding} {response.disposition}" for response in responses)
        cautions.append(f"Answered from the threads of #{pull.number}: {answers}.")
    if strangers:
        cautions.append(f"Ignored {count(strangers, 'comment')} by neither the author nor a collaborator.")
    reply = message.model_copy(update={"responses": responses, "author": THREAD if responses else message.author})
    if reply.stance is None and bundle.snapshot.is_new_after(session.snapshot):
        reply.disposition = "revised"
    if reply.stance is None and not reply.body.strip():
        nothing = f"#{pull.number} has no new content, and no new reply in our threads, since round {session.round}."
        next_step = "Reply again when it has, or answer here with --fixed or --pushback."
        raise Refusal("nothing_to_review", " ".join([nothing, *cautions, next_step]))
    return CompletedReply(reply, cautions)


def _changed_by_the_author(store: Store, session: Session, bundle: Capture) -> set[str]:
    """Not a file that only a rebase or a merge has touched."""
    changed = {path for file, _ in bundle.since for path in file.paths}
    if bundle.snapshot.base_commit == session.snapshot.base_commit:
        return changed
    before = {(file.path, line_sum(patch)) for file, patch in sources.of(store, session).stored_patches(session.round)}
    return changed - {edit.path for edit in bundle.edits if (edit.path, edit.line_sum) in before}


def _new_replies(session: Session, pull: PullRequest) -> tuple[dict[str, list[Comment]], int]:
    """Those that count, by finding, and how many do not."""
    folder = Path(session.repo_root)
    author = pull_requests.read(pull, folder).author.removesuffix("[bot]")  # as GraphQL names an app
    taken = {id for message in session.messages for response in message.responses for id in response.comment_ids}
    replies: dict[str, list[Comment]] = {}
    strangers = 0
    for finding, thread in threads.of_findings(gh.Api(pull.host, folder), pull, session.session_id).items():
        for comment in thread.comments:
            if comment.marker or comment.full_database_id in taken:
                continue
            if comment.author_association in _COLLABORATORS or (comment.author and comment.author.login == author):
                replies.setdefault(finding, []).append(comment)
            else:
                strangers += 1
    return replies, strangers


def _response(finding: Finding, comments: list[Comment], changed: set[str]) -> Response:
    """What a note has no room for waits for the next round."""
    while len(_note(comments)) > limits.MESSAGE_CHARS and len(comments) > 1:
        comments = comments[:-1]
    file = finding.place.file if finding.place else finding.file
    return Response(
        finding=finding.id,
        disposition="fixed" if file in changed else "pushback",
        note=_note(comments),
        comment_ids=[comment.full_database_id for comment in comments],
    )


def _note(comments: Iterable[Comment]) -> str:
    return "\n\n".join(f"{it.author.login if it.author else 'ghost'} wrote:\n{it.body.strip()}" for it in comments)
