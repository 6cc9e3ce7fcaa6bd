"""Why a post can't be sent as it is: its event, its length, or a secret in it."""

from collections.abc import Iterator

from ...agents import installed
from ...base import ci, limits
from ...base.text import clip, flattened
from ...errors import Refusal
from ...model.finding import THREAD
from ...model.session import Session, Status
from ...present.escaping import texts_in
from ...present.markers import without_marker
from ...rules import authority
from ...rules.flags import raised_flags
from .post import Post
from .target import Target


def find(post: Post, edited: Session) -> Refusal | None:
    """Return the first obstacle. `edited` is the session as it is posted, but with its paths and before escaping."""
    if post.is_empty:
        return None
    try:
        _require_a_possible_event(post)
        _require_room(post)
        _require_no_secret(post, edited)
    except Refusal as refusal:
        return refusal
    return None


def pending_review(target: Target, draft_url: str) -> Refusal:
    return Refusal(
        "pending_review",
        f"You have a pending review on #{target.pull_request.number}, and {target.forge.name} takes no "
        f"other beside it. It is untouched. Submit or discard it at {draft_url}, then post again.",
    )


def _require_a_possible_event(post: Post) -> None:
    event, target = post.draft.event, post.target
    if event == "approve":
        authority.require_a_person(installed.caller(), "approve a pull request")
        if ci.is_on_a_runner():
            problem = "Only a person can approve a pull request, and this is a job in CI."
            raise Refusal("invalid_transition", f"{problem} Leave out --event, and require the job's check instead.")
    if event != "comment" and target.is_users_own:
        problem = f"#{target.pull_request.number} is your own, so {target.forge.name} takes no verdict on it from you."
        raise Refusal("bad_input", f"{problem} Post it as a comment.")


def _require_room(post: Post) -> None:
    for words in post.draft.words:
        limits.check_text(f"Your text “{clip(flattened(words.text), 30)}”", words.text, limits.POSTED_CHARS)
    for id, edits in post.draft.findings.items():
        if not edits.is_left_out:
            limits.check_text(f"Your wording of {id}", edits.text, limits.POSTED_CHARS)
    if any(len(body) > limits.ISSUE_CHARS for body in post.bodies):
        problem = f"Once it is escaped, your text is longer than {post.target.forge.name} takes."
        raise Refusal("too_large", f"{problem} Shorten it.")


def _require_no_secret(post: Post, edited: Session) -> None:
    target, id = post.target, edited.session_id
    leak = target.secrets.describe_first_leak(_texts_to_check(post, edited))
    if leak is None:
        return
    advice = (
        f"Read it with `negotiator show {id}`, and replace that secret if the reviewer should not have seen it. "
        "Then leave that text out with --without or --no-keep-summary, or reword it with `P` in the dashboard."
    )
    if ci.is_on_a_runner():
        advice = "Replace that secret, take it out of the pull request if it is there, and re-run the job."
    raise Refusal("holds_secret", f"Nothing was posted: {leak}. {advice}")


def _texts_to_check(post: Post, edited: Session) -> Iterator[tuple[str, str]]:
    """Yield each text with the name of its place.

    Texts are checked both as they were written and as they would be sent, because escaping them
    for Markdown can alter a secret so that it no longer matches.
    """
    for finding in edited.findings:
        own_steps = [step for step in finding.history if step.author != THREAD]
        published = finding.model_copy(update={"places": {}, "history": own_steps})
        for text in texts_in(published):
            yield finding.id, text
    for message in edited.final_positions if post.has_model_summary else ():
        if message.role == "reviewer" or edited.final_status == Status.DEADLOCKED:
            yield f"the {message.role}'s message", message.body
    for text in texts_in(raised_flags(edited)):
        yield "a warning", text
    for words in post.draft.words:
        yield "your summary or a reply", words.text
    for shown in post.texts:
        yield "the review", shown.markdown
    if post.review:
        yield "the review", without_marker(post.review.fallback_body)
