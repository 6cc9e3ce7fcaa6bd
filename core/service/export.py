"""A session's record, in a format that is chosen by name."""

import json
from collections.abc import Callable

from .. import sources
from ..base import limits
from ..errors import Refusal
from ..exports import markdown, public_json
from ..negotiation.session import Finding, Session
from ..records.standing import Standing
from ..views import View
from . import gate, queries

_FORMATS = ("markdown", "json", "sarif")
_COMMENT_CHARS = limits.ISSUE_CHARS - len("\n")  # a line end follows it


def export(view: View, format: str, *, fit: bool = False, warn: Callable[[str], None] | None = None) -> str:
    """`format` is markdown, json or sarif. With `fit`, Markdown is no longer than a GitHub comment may be."""
    if format not in _FORMATS:
        raise Refusal("bad_input", f"There is no export format {format!r}. Use one of: {', '.join(_FORMATS)}.")
    if fit and format != "markdown":
        raise Refusal("bad_input", "Only Markdown can be fitted to a comment. Leave out --fit, or --format.")
    now = standing(view)
    warn = warn or (lambda _: None)
    for caveat in now.caveats:
        warn(caveat)
    if format == "json":
        return json.dumps(public_json.compared(view.as_json(), now.changed, now.caveats_on_the_files), indent=2)
    if format == "sarif":
        from ..exports import sarif  # it reads the package's metadata, which is slow to import

        return json.dumps(sarif.log(now, queries.files(view.id, view.session.round, "whole")), indent=2)
    text, note = markdown.fitted(now, _COMMENT_CHARS) if fit else (markdown.review(now), None)
    if note:
        warn(note)
    if len(text) > _COMMENT_CHARS:
        warn(
            f"This has {len(text) + 1:,} characters, and GitHub takes {limits.ISSUE_CHARS:,} in a comment. "
            f"`negotiator export {view.id} --fit` leaves out what matters least."
        )
    return text


def standing(view: View) -> Standing:
    """Whether the record is a verdict on the work as it is now. What was accepted is compared with the files."""
    session, turn = view.session, view.running or view.setback
    unfinished = turn if turn and not turn.handed else None  # that one writes only to the draft
    try:
        changed = sources.of(session).changed_files() if session.accepted else ()
        overtaken = gate.overtaken(session) if session.accepted and not changed else None
        return Standing(session, unfinished, changed, overtaken=overtaken)
    except Refusal as refusal:
        return Standing(session, unfinished, unchecked=refusal.code)


def export_finding(session: Session, it: Finding) -> str:
    """As Markdown."""
    return markdown.finding_in_full(session, it)
