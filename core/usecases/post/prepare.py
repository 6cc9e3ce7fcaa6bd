"""Working out what a pull request lacks of a session. Nothing here writes to GitHub."""

from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path

from ... import sources
from ...base import limits
from ...base.text import clip, count
from ...diff import coverage
from ...diff.changes import line_sum
from ...errors import Refusal
from ...forges import gh, pull_requests, reviews, threads
from ...forges.pull_requests import PullRequestState
from ...gate import staleness
from ...model.finding import SEVERITIES
from ...model.session import THREAD, Session, Status
from ...present import conversation, pull_request
from ...present.pull_request import InlineComment, ThreadReply
from ...present.standing import Standing
from ...present.texts import rewrite_record, texts_in
from ...rules import next_steps
from ...rules.seen import Seen
from ...store.database import Store
from .. import known_secrets, queries
from ..transactions import acting_on
from . import head, privacy
from .prepared import Post
from .send import pending_review

_LIST_CHARS = 2_000


def prepare_post(store: Store, session_id: str, pr: str | None = None) -> Post:
    """`pr` is a pull request's number or URL, for a session on the same content that is not its own."""
    with acting_on(store, session_id) as view:
        session = conversation.without_asides(view.session)
        _require_a_verdict(session)
        if view.proving:
            wait = f"Post when it has ended, or stop it with `negotiator cancel {session_id}`."
            raise Refusal("turn_running", f"Proof is running, and its results belong in the review. {wait}")
        folder = sources.of(store, session).locate().root
        state = _pull_request(session, pr, folder)
        pull, api = state.pull_request, gh.Api(state.pull_request.host, folder)
        marker, own = pull_request.review_marker(session), reviews.own(api, pull)
        url, is_current = own.covering(marker), head.has_reviewed(store, session, state, api)
        if not (url or is_current):
            raise head.moved(session, state)
        posted = threads.of_findings(api, pull, session_id) if own.urls else {}
        without_paths = privacy.path_remover(session)
        public = rewrite_record(session, without_paths)
        review = None
        if url is None:
            patches = reviews.patches(api, pull)
            on_another_base = _on_another_base(store, session, patches)
            comments = []
            if not own.has_round(marker):
                comments = _comments(store, session, public, posted, patches, on_another_base, without_paths)
            standing = Standing(
                public, None, overtaken=staleness.overtaken(store, session) if session.accepted else None
            )
            scope = _scope(store, session, patches, on_another_base)
            review = pull_request.build_review(standing, state.head, comments, posted, scope)
        post = Post(session_id, Seen.of(session), pull, folder, review, _replies(public, posted), [], url)
        if not is_current:
            post.cautions.append(head.moved(session, state).message)
        if not post.is_empty:
            _refuse_secrets(session, post)
            if own.has_pending:
                post.cautions.append(pending_review(pull).message)
            if not state.is_open:
                post.cautions.append(f"#{pull.number} is no longer open.")
        return post


def _require_a_verdict(session: Session) -> None:
    if session.kind != "code":
        raise Refusal("bad_input", "Only a review of code can be posted. `negotiator export` gives this as Markdown.")
    if session.current_review is None:
        message = f"Round {session.round} has no review to post: {next_steps.for_its_state(session)}"
        raise Refusal("invalid_transition", message)


def _pull_request(session: Session, reference: str | None, folder: Path) -> PullRequestState:
    if reference is not None:
        return pull_requests.find(reference, folder)
    if session.pull_request is None:
        raise Refusal(
            "bad_usage",
            f"{session.session_id} is not a pull request's session. Name one that has the same content, as in "
            f"`negotiator post {session.session_id} --pr 7`.",
        )
    return pull_requests.read(session.pull_request, folder)


def _comments(
    store: Store,
    session: Session,
    public: Session,
    threaded: Collection[str],
    patches: Mapping[str, str],
    on_another_base: Collection[str],
    without_paths: Callable[[str], str],
) -> list[InlineComment]:
    """The gravest findings that have no thread yet. `public` is the session without this machine's paths."""
    shown = {finding.id: finding for finding in public.findings}
    due = [finding for finding in session.unwaived_findings if finding.id not in threaded]
    comments = []
    with sources.of(store, session).files(cites_files=True) as files:
        for finding in sorted(due, key=lambda finding: SEVERITIES.index(finding.severity)):
            anchor = pull_request.find_anchor(finding, session.round, patches, files, on_another_base)
            if anchor is None:
                continue
            if any(without_paths(line) != line for line in anchor.suggested or []):
                anchor = anchor._replace(suggested=None)
            comments.append(pull_request.inline_comment(public, shown[finding.id], anchor))
    return comments[: limits.INLINE_COMMENTS]


def _on_another_base(store: Store, session: Session, patches: Mapping[str, str]) -> dict[str, bool]:
    """The files whose patch on GitHub is not the one that was reviewed, and whether it is all within that one."""
    differing = {}
    for file, shown in sources.of(store, session).stored_patches(session.round):
        theirs = f"\n{patches[file.path]}\n".encode() if patches.get(file.path) else shown
        if line_sum(theirs) != line_sum(shown):
            differing[file.path] = coverage.edits_within(theirs, shown)
    return differing


def _scope(
    store: Store, session: Session, patches: Mapping[str, str], on_another_base: Mapping[str, bool]
) -> list[str]:
    """What a reader would wrongly take as reviewed. `patches` are those of the pull request's files."""
    lines = [f"Only these paths were reviewed: {clip(', '.join(session.paths), _LIST_CHARS)}."] if session.paths else []
    known = {path for file in queries.files(store, session.session_id, session.round, "whole") for path in file.paths}
    skipped = tuple(f"{entry.path.rstrip('/')}/" for entry in session.snapshot.skipped)
    others = [path for path in patches if path not in known and not f"{path}/".startswith(skipped)]
    others = list(filter(session.exclusions.is_within_paths, others))
    if session.pull_request is None or others:  # for its own, GitHub's patch can differ only in how it is encoded
        others += [path for path, is_within in on_another_base.items() if not is_within]
    if others:
        names = clip(", ".join(others), _LIST_CHARS)
        lines.append(f"The review had another base, and left out changes to {count(len(others), 'file')}: {names}.")
    return lines


def _replies(session: Session, posted: Mapping[str, threads.Thread]) -> list[ThreadReply]:
    threaded = [finding for finding in session.findings if finding.id in posted]
    replies = [pull_request.thread_reply(session, it, posted[it.id].last_marker) for it in threaded]
    return [reply for reply in replies if reply]


def _refuse_secrets(session: Session, post: Post) -> None:
    known = known_secrets.gather_for_session(session, gh_token=post.api.token())
    if leak := known.describe_first_leak(_all_texts(session, post)):
        id = session.session_id
        raise Refusal(
            "holds_secret",
            f"Nothing was posted: {leak}. Read it with `negotiator show {id}`, and replace that secret if the "
            "reviewer should not have seen it. To post the review with the secret masked, run "
            f"`negotiator export {id} --fit | gh pr comment {post.pull_request.url} --body-file -`.",
        )


def _all_texts(session: Session, post: Post) -> Iterator[tuple[str, str]]:
    """As they were written, since escaping alters a secret, and as they would go out. Each is after its place."""
    for finding in session.findings:
        own_steps = [step for step in finding.history if step.author != THREAD]
        published = finding.model_copy(update={"places": {}, "history": own_steps})
        yield from ((finding.id, text) for text in texts_in(published))
    for message in session.final_positions:
        if message.role == "reviewer" or session.outcome == Status.DEADLOCKED:
            yield f"the {message.role}'s message", message.body
    for text in texts_in([session.decisions, session.flags]):
        yield "a ruling or a warning", text
    yield from (("the review", text) for _, text in post.texts)
    if post.review:
        yield "the review", post.review.fallback_body
