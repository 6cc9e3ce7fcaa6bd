"""Posting a round on a pull request."""

from ..service.post import Post, prepare_post, send_post
