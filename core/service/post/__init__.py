"""Posting a round on a pull request: one step prepares what a person approves, and the next sends just that."""

from .prepare import prepare_post
from .prepared import Post
from .send import send_post

__all__ = ["Post", "prepare_post", "send_post"]
