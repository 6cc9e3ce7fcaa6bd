"""Posting a round of a session as a review on a pull request.

`target.py` reads the pull request. `composing.py` works out what it lacks, given the person's edits, and writes
nothing. Once a person has approved the result, `sending.py` sends exactly that. It asks the forge again what is
already there, so posting again finishes an interrupted post, and never repeats anything.
"""

from ...model.post_draft import PostDraft
from ...store.database import Store
from .. import personal
from .composing import compose
from .post import Post
from .sending import PreviewOutdated, send_post
from .target import Target

__all__ = ["Post", "PreviewOutdated", "Target", "compose", "prepare_post", "send_post"]


def prepare_post(store: Store, session_id: str, pr: str | None = None, draft: PostDraft | None = None) -> Post:
    """Return what is due with these edits, or with the saved ones. Refuse if that can't be sent."""
    target = Target(store, session_id, pr)
    post = compose(target, draft or personal.post_draft(store, session_id))
    post.require_sendable()
    return post
