"""Posting a round of a session as a review on a pull request.

`prepare_post` works out what the pull request lacks, and writes nothing. Once a person has
approved the result, `send_post` sends exactly that. Both ask the forge what is already there, so
posting again finishes an interrupted post, and never repeats anything.
"""

import fcntl
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .. import forges, sources
from ..base import limits, paths
from ..base.text import clip, count, series
from ..diff import coverage
from ..diff.changes import line_sum
from ..errors import Refusal
from ..forges import PostedReviews
from ..forges.forge import Forge, ForgeError, PullRequestState, ReviewThread
from ..gate import staleness
from ..git.repository import open_repository
from ..model.finding import SEVERITIES, THREAD
from ..model.session import Session, Status
from ..model.source import PullRequest
from ..present import pull_request, wording
from ..present.escaping import rewrite_record, texts_in
from ..present.pull_request import InlineComment, PullRequestReview, ThreadReply, without_marker
from ..present.source_wording import review_command
from ..present.standing import Standing
from ..rules import guards
from ..rules.flags import raised_flags
from ..rules.seen import Seen
from ..store.database import Store
from . import known_secrets, queries
from .transactions import acting_on

_PATH_LIST_CHARS = 2_000

_Patches = Mapping[str, str]  # the forge's own patch for each path


@dataclass(frozen=True)
class Post:
    """The review and replies to post on a pull request or, once `is_sent`, those that were posted."""

    session_id: str
    seen: Seen  # the session as it was when the post was prepared
    forge: Forge
    pull_request: PullRequest
    review: PullRequestReview | None
    replies: list[ThreadReply]
    cautions: list[str]
    url: str | None  # of the round's review, once that is on the forge
    is_sent: bool = False

    @property
    def round(self) -> int:
        return self.seen.round

    @property
    def is_empty(self) -> bool:
        return self.review is None and not self.replies

    @property
    def summary(self) -> str:
        parts = []
        if self.review and self.review.comments:
            parts.append(f"a review with {count(len(self.review.comments), 'inline comment')}")
        elif self.review:
            parts.append("a review")
        if self.replies:
            parts.append(f"a reply in {count(len(self.replies), 'thread')}")
        return series(parts or ["nothing"])

    @property
    def question(self) -> str:
        return f"Post {self.summary} on {self.pull_request.url}?"

    @property
    def texts(self) -> list[tuple[str, str]]:
        """List each text of the post, as a heading that says where it goes, and its Markdown."""
        texts = []
        if self.review:
            texts.append((f"Review of {self.review.commit[:12]}", self.review.body))
            for comment in self.review.comments:
                texts.append((f"On {comment.anchor.path}:{comment.anchor.last}", comment.body))
        for reply in self.replies:
            purpose = ", to resolve it" if reply.settles else ""
            texts.append((f"In {reply.marker.finding}'s thread{purpose}", reply.body))
        return [(heading, without_marker(body)) for heading, body in texts]

    def with_caution(self, caution: str) -> "Post":
        return replace(self, cautions=[*self.cautions, caution])

    def as_json(self) -> dict[str, Any]:
        return {
            "session_id": self.session_id,
            "round": self.round,
            "pull_request": self.pull_request.url,
            "posted": self.is_sent and not self.is_empty,
            "url": self.url,
            "review": self.forge.review_payload(self.review) if self.review else None,
            "replies": [
                {"finding": reply.marker.finding, "body": reply.body, "settles": reply.settles}
                for reply in self.replies
            ],
            "cautions": self.cautions,
        }


# Preparing


def prepare_post(store: Store, session_id: str, pr: str | None = None) -> Post:
    """Work out which review and replies the pull request lacks.

    `pr` is the number or URL of a pull request, for a session that reviewed the same content
    from another source. A round is posted only on the very content that it judged.
    """
    with acting_on(store, session_id) as view:
        session = wording.without_private_steps(view.session)
        if session.kind != "code":
            advice = "`negotiator export` gives this as Markdown."
            raise Refusal("bad_input", f"Only a review of code can be posted. {advice}")
        guards.require_a_review_to_post(session)
        if view.proving:
            advice = f"Post when it has ended, or stop it with `negotiator cancel {session_id}`."
            raise Refusal("turn_running", f"Proof is running, and its results belong in the review. {advice}")
        forge = forges.connect(sources.reader_for(store, session).locate().root)
        state = _read_pull_request(forge, session, pr)
        pull = state.pull_request
        posted = PostedReviews(forge, pull)
        url = posted.url_covering(pull_request.review_marker(session))
        cautions = []
        if not _has_reviewed_head(store, session, forge, state):
            if url is None:
                raise _head_moved(session, state)
            cautions.append(_head_moved(session, state).message)
        threads = forges.finding_threads(forge, pull, session_id) if posted.urls else {}
        review = None
        if url is None:
            review = _build_review(store, session, state.head, forge.patches(pull), posted, threads)
        replies = _build_replies(session, threads)
        post = Post(session_id, Seen.of(session), forge, pull, review, replies, cautions, url)
        if not post.is_empty:
            _refuse_secrets(session, post)
            if posted.draft_url:
                post = post.with_caution(_pending_review(post, posted.draft_url).message)
            if not state.is_open:
                post = post.with_caution(f"#{pull.number} is no longer open.")
        return post


def _read_pull_request(forge: Forge, session: Session, reference: str | None) -> PullRequestState:
    if reference is not None:
        return forge.find_pull_request(reference)
    if session.pull_request is None:
        raise Refusal(
            "bad_usage",
            f"{session.session_id} is not a pull request's session. Name one that has the same "
            f"content, as in `negotiator post {session.session_id} --pr 7`.",
        )
    return forge.read_pull_request(session.pull_request)


def _has_reviewed_head(store: Store, session: Session, forge: Forge, state: PullRequestState) -> bool:
    """Compare by tree, so that committing after the review, or rewording a commit, is no change."""
    if session.judges_commits and session.snapshot.head == state.head:
        return True
    with open_repository(sources.reader_for(store, session).locate()) as repo:
        tree = repo.resolve(state.head, "tree")
    return session.snapshot.digest == (tree or forge.commit_tree(state.pull_request, state.head))


def _head_moved(session: Session, state: PullRequestState) -> Refusal:
    pull, id = state.pull_request, session.session_id
    new_review = f"`{review_command('--pr', pull.url)}`"
    # An agreed session that is limited to some paths reopens only if the change is within them.
    may_stay_agreed = session.status == Status.AGREED and session.paths
    if pull != session.pull_request:
        advice = f"Push exactly what was reviewed and post again, or review its head with {new_review}."
    elif guards.allows_a_reply(session) and not may_stay_agreed:
        advice = f"Send the new head for review with `negotiator reply {id}`, then post that round."
    else:
        advice = f"Review the new head with {new_review}, then post that."
    return Refusal(
        "head_moved",
        f"The head of #{pull.number} is {state.head[:12]}, and that is not the content that "
        f"round {session.round} of {id} judged. {advice}",
    )


def _build_review(
    store: Store, session: Session, commit: str, patches: _Patches, posted: PostedReviews, threaded: Collection[str]
) -> PullRequestReview:
    """Build the round's review. `threaded` holds the ids of the findings that have a thread."""
    differing, uncovered = _differing_patches(store, session, patches)
    comments = []
    if not posted.has_round(pull_request.review_marker(session)):
        comments = _inline_comments(store, session, threaded, patches, differing)
    public = rewrite_record(session, _path_remover(session))
    overtaken = staleness.overtaken(store, session) if session.outcome().is_accepted else None
    notes = _scope_notes(store, session, patches, uncovered)
    return pull_request.build_review(Standing(public, None, overtaken=overtaken), commit, comments, threaded, notes)


def _differing_patches(store: Store, session: Session, patches: _Patches) -> tuple[list[str], list[str]]:
    """Find the files whose patch on the forge is not the reviewed one, as with another base.

    Return all of their paths, and then the paths where the forge has edits that were not reviewed.
    """
    differing, uncovered = [], []
    for file, reviewed in sources.reader_for(store, session).stored_patches(session.round):
        if not patches.get(file.path):
            continue
        on_forge = f"\n{patches[file.path]}\n".encode()
        if line_sum(on_forge) != line_sum(reviewed):
            differing.append(file.path)
            if not coverage.edits_within(on_forge, reviewed):
                uncovered.append(file.path)
    return differing, uncovered


def _inline_comments(
    store: Store, session: Session, threaded: Collection[str], patches: _Patches, differing: Collection[str]
) -> list[InlineComment]:
    """Make a comment for each finding that has no thread yet, starting with the most severe."""
    remove_paths = _path_remover(session)
    public = rewrite_record(session, remove_paths)
    public_findings = {finding.id: finding for finding in public.findings}
    findings = [finding for finding in session.unwaived_findings if finding.id not in threaded]
    findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
    comments = []
    with sources.reader_for(store, session).files(cites_files=True) as files:
        for finding in findings:
            anchor = pull_request.find_anchor(finding, session.round, patches, files, differing)
            if anchor is None:
                continue
            # A suggestion is committed as it is, so one with a local path is dropped, not altered.
            if any(remove_paths(line) != line for line in anchor.suggested or []):
                anchor = anchor._replace(suggested=None)
            comments.append(pull_request.inline_comment(public, public_findings[finding.id], anchor))
    return comments[: limits.INLINE_COMMENTS]


def _scope_notes(store: Store, session: Session, patches: _Patches, uncovered: list[str]) -> list[str]:
    """Name the parts of the pull request that a reader would wrongly take as reviewed."""
    notes = []
    if session.paths:
        notes.append(f"Only these paths were reviewed: {clip(', '.join(session.paths), _PATH_LIST_CHARS)}.")
    files = queries.files(store, session.session_id, session.round, "whole")
    reviewed = {path for file in files for path in file.paths}
    skipped = tuple(f"{entry.path.rstrip('/')}/" for entry in session.snapshot.skipped)
    missed = [path for path in patches if path not in reviewed and not f"{path}/".startswith(skipped)]
    missed = list(filter(session.exclusions.is_within_paths, missed))
    # If a pull request's own session missed no file, the patches differ only in their encoding.
    if missed or session.pull_request is None:
        missed += uncovered
    if missed:
        names = clip(", ".join(missed), _PATH_LIST_CHARS)
        notes.append(f"The review had another base, and left out changes to {count(len(missed), 'file')}: {names}.")
    return notes


def _build_replies(session: Session, threads: Mapping[str, ReviewThread]) -> list[ThreadReply]:
    public = rewrite_record(session, _path_remover(session))
    threaded = [finding for finding in public.findings if finding.id in threads]
    replies = [pull_request.thread_reply(public, finding, threads[finding.id].latest_marker) for finding in threaded]
    return [reply for reply in replies if reply]


# Keeping local paths and secrets out


def _path_remover(session: Session) -> Callable[[str], str]:
    """Return a function that makes the project's paths relative, and hides our other folders."""
    root = Path(session.repo_root)
    state = _folder_pattern(paths.home())
    private_checkout = rf"{state}/[\w/-]+[./]checkout/{re.escape(root.name)}"
    project = f"(?:{private_checkout}|{_folder_pattern(root)})"
    start, end = r"(?<![\w.~-])", r"(?![\w-]|\.\w)"
    home = _folder_pattern(Path.home())

    def remove_paths(text: str) -> str:
        text = re.sub(f"{start}{project}/", "", text)
        text = re.sub(f"{start}{project}{end}", ".", text)
        text = re.sub(f"{start}{state}{end}", "$NEGOTIATOR_HOME", text)
        return re.sub(f"{start}{home}{end}", "~", text)

    return remove_paths


def _folder_pattern(folder: Path) -> str:
    """Match a folder with or without its links resolved, but never "/", which may be a container's home."""
    spellings = [re.escape(str(path)) for path in (folder, folder.resolve()) if path.name]
    return f"(?:{'|'.join(spellings)})" if spellings else "(?!)"


def _refuse_secrets(session: Session, post: Post) -> None:
    secrets = known_secrets.gather_for_session(session, gh_token=post.forge.token(post.pull_request.host))
    if leak := secrets.describe_first_leak(_texts_to_check(session, post)):
        id = session.session_id
        raise Refusal(
            "holds_secret",
            f"Nothing was posted: {leak}. Read it with `negotiator show {id}`, and replace that "
            "secret if the reviewer should not have seen it. To post the review with the secret "
            f"masked, run `negotiator export {id} --fit | {post.forge.comment_command(post.pull_request)}`.",
        )


def _texts_to_check(session: Session, post: Post) -> Iterator[tuple[str, str]]:
    """Yield each text with the name of its place.

    Texts are checked both as they were written and as they would be sent, because escaping them
    for Markdown can alter a secret so that it no longer matches.
    """
    for finding in session.findings:
        own_steps = [step for step in finding.history if step.author != THREAD]
        published = finding.model_copy(update={"places": {}, "history": own_steps})
        for text in texts_in(published):
            yield finding.id, text
    for message in session.final_positions:
        if message.role == "reviewer" or session.final_status == Status.DEADLOCKED:
            yield f"the {message.role}'s message", message.body
    for text in texts_in([[finding.decisions for finding in session.findings], raised_flags(session)]):
        yield "a ruling or a warning", text
    for _, text in post.texts:
        yield "the review", text
    if post.review:
        yield "the review", post.review.fallback_body


# Sending


def send_post(store: Store, post: Post) -> Post:
    """Send a post that a person has approved.

    Return what was sent, which is less than `post` if some of it has arrived in the meantime.
    """
    if post.is_empty:
        return replace(post, is_sent=True)
    with _posting_lock():
        session = queries.get(store, post.session_id).session
        post.seen.require_unchanged(session)
        posted = _read_posted_reviews(post)
        if post.review and (url := posted.url_covering(post.review.marker)):
            post = replace(post, review=None, url=url)
        elif post.review:
            post = _send_review(post, post.review)
        try:
            post = _send_replies(post)
        except Refusal as refusal:
            command = f"negotiator post {post.session_id}"
            if post.pull_request != session.pull_request:
                command += f" --pr {post.pull_request.url}"
            advice = f"The review is posted, but not every reply: `{command}` adds the rest."
            raise Refusal(refusal.code, f"{refusal.message} {advice}") from None
        return replace(post, is_sent=True)


@contextmanager
def _posting_lock() -> Iterator[None]:
    """Let one post be sent at a time, or two could both find the review missing and add it.

    The forge's client inherits the lock, so it is still held if we are killed during a request.
    """
    try:
        lock = (paths.folder() / "post.lock").open("w")
    except OSError as error:
        raise paths.state_folder_error(error.strerror) from None
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.set_inheritable(lock.fileno(), True)
        try:
            yield
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)


def _read_posted_reviews(post: Post) -> PostedReviews:
    posted = PostedReviews(post.forge, post.pull_request)
    if posted.draft_url:
        raise _pending_review(post, posted.draft_url)
    return posted


def _pending_review(post: Post, draft_url: str) -> Refusal:
    return Refusal(
        "pending_review",
        f"You have a pending review on #{post.pull_request.number}, and {post.forge.name} takes no "
        f"other beside it. It is untouched. Submit or discard it at {draft_url}, then post again.",
    )


def _send_review(post: Post, review: PullRequestReview) -> Post:
    """Send the review, and return the post with the review as it was sent.

    If the review is rejected, send it once more with every finding in its body. One comment that
    the forge can't place fails the whole review, and the error does not say which.
    """
    _require_same_head(post, review)
    try:
        return replace(post, url=_create_review(post, review))
    except ForgeError as error:
        if not error.may_be_bad_content:
            raise
        rejection = f"{post.forge.name} answered {error.http_status} to the inline comments"
    _require_same_head(post, review)
    if review.comments:
        post = post.with_caution(f"{rejection}, so the findings are in the body.")
    fallback = review._replace(body=review.fallback_body, comments=[])
    return replace(post, review=fallback, url=_create_review(post, fallback))


def _require_same_head(post: Post, review: PullRequestReview) -> None:
    if post.forge.read_pull_request(post.pull_request).head != review.commit:
        problem = f"#{post.pull_request.number} was pushed to just now, so nothing was posted."
        raise Refusal("head_moved", f"{problem} Run `post` again.")


def _create_review(post: Post, review: PullRequestReview) -> str:
    try:
        return post.forge.create_review(post.pull_request, review)
    except ForgeError as error:
        try:
            posted = _read_posted_reviews(post)
        except ForgeError:
            # A ForgeError would make the caller send the fallback, which could be a second review.
            advice = "Can't tell whether the review arrived. Run `post` again: it adds only what is missing."
            raise Refusal(error.code, f"{error.message} {advice}") from None
        if url := posted.url_covering(review.marker):
            return url  # the review arrived despite the error
        raise


def _send_replies(post: Post) -> Post:
    """Send the replies that are still missing, and return the post with only those replies."""
    if not post.replies:
        return post
    threads = forges.finding_threads(post.forge, post.pull_request, post.session_id)
    sent, left_open = [], []
    for reply in post.replies:
        thread = threads.get(reply.marker.finding)
        if thread is None or not reply.marker.is_newer_than(thread.latest_marker):
            continue
        # The reply goes last, because its marker says that we are done with the thread. If a
        # person resolves or reopens the thread after that, posting again leaves it so.
        is_set = _try_to_set_resolved(post, thread, reply.settles)
        if reply.settles and not is_set:
            left_open.append(reply.marker.finding)
        post.forge.reply(post.pull_request, thread, reply.body)
        sent.append(reply)
    if left_open:
        names = ", ".join(left_open)
        post = post.with_caution(f"{post.forge.name} did not let this login resolve the threads of {names}.")
    return replace(post, replies=sent)


def _try_to_set_resolved(post: Post, thread: ReviewThread, is_resolved: bool) -> bool:
    """Resolve or reopen a thread, and tell whether that worked. It takes more rights than a reply."""
    if thread.is_resolved == is_resolved:
        return True
    if not thread.may_toggle:
        return False
    try:
        post.forge.set_resolved(post.pull_request, thread, is_resolved)
    except ForgeError:
        return False
    return True
