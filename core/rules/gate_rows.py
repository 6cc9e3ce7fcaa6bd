"""Rows of the store's indexes, which let the gate search all sessions without loading each."""

from typing import NamedTuple

from ..diff.changes import Edit


class ReviewedEdit(NamedTuple):
    """One file's edit in a round that got a verdict."""

    edit: Edit
    session_id: str
    round: int
    order: int  # higher for a later verdict


class CitedFile(NamedTuple):
    """A file in which a session has a finding, paired with one of that session's verdicts."""

    file: str
    session_id: str
    digest: str  # the content that the verdict was on
    order: int  # higher for a later verdict


class RunResult(NamedTuple):
    """The result of running the test command, or a finding's reproduction, on some content."""

    session_id: str
    finding: str  # empty for the test command
    command: str
    round: int
    has_failed: bool
