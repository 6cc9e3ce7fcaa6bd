"""A session's record, in a format that is chosen by name."""

import json
from collections.abc import Callable
from dataclasses import replace

from .. import sources
from ..base import limits
from ..base.text import short_series
from ..errors import Refusal
from ..gate import staleness
from ..model.finding import Finding
from ..model.session import Session
from ..present import markdown, public_json
from ..present.standing import Standing
from ..present.texts import rewrite_record, rewrite_texts, texts_in
from ..secret_rules.matching import MASK
from ..store.database import Store
from ..views import View
from . import known_secrets, queries

_FORMATS = ("markdown", "json", "sarif")
_COMMENT_CHARS = limits.ISSUE_CHARS - len("\n")  # a line end follows it


def export(
    store: Store,
    view: View,
    format: str,
    *,
    fit: bool = False,
    masked: bool = True,
    warn: Callable[[str], None] = lambda _: None,
) -> str:
    """Return the record as markdown, json or sarif, with every known secret masked.

    With `fit`, Markdown is no longer than a GitHub comment may be. `masked` is off only to show it on this machine.
    """
    if format not in _FORMATS:
        raise Refusal("bad_input", f"There is no export format {format!r}. Use one of: {', '.join(_FORMATS)}.")
    if fit and format != "markdown":
        raise Refusal("bad_input", "Only Markdown can be fitted to a comment. Leave out --fit, or --format.")
    now = standing(store, view)
    record = public_json.compared(view.as_json(), now.changed, now.file_caveats)
    # Masking comes before rendering, whose escaping and clipping would disguise a secret.
    mask = _masker(view.session, record if format == "json" else [now.session, now.changed], warn) if masked else str
    for caveat in now.caveats:
        warn(mask(caveat))
    if format == "json":
        return json.dumps(rewrite_texts(record, mask), indent=2)
    now = replace(now, session=rewrite_record(now.session, mask), changed=[mask(path) for path in now.changed])
    if format == "sarif":
        from ..present import sarif  # it reads the package's metadata, which is slow to import

        return json.dumps(sarif.log(now, queries.files(store, view.id, view.session.round, "whole")), indent=2)
    text, note = markdown.fitted_review(now, _COMMENT_CHARS) if fit else (markdown.full_review(now), None)
    if note:
        warn(note)
    if len(text) > _COMMENT_CHARS:
        warn(
            f"This has {len(text) + 1:,} characters, and GitHub takes {limits.ISSUE_CHARS:,} in a comment. "
            f"`negotiator export {view.id} --fit` leaves out what matters least."
        )
    return text


def _masker(session: Session, content: object, warn: Callable[[str], None]) -> Callable[[str], str]:
    leaks = known_secrets.gather_for_session(session).find(texts_in(content))
    if leaks.origins:
        warn(f"Masked {short_series(leaks.origins)}. Each place now says {MASK}.")
    return leaks.mask


def standing(store: Store, view: View) -> Standing:
    """Whether the record is a verdict on the work as it is now. What was accepted is compared with the files."""
    session, turn = view.session, view.running or view.failed_turn
    unfinished = turn if turn and not turn.handed else None  # that one writes only to the draft
    try:
        changed = sources.of(store, session).changed_files() if session.accepted else ()
        overtaken = staleness.overtaken(store, session) if session.accepted and not changed else None
        return Standing(session, unfinished, changed, overtaken=overtaken)
    except Refusal as refusal:
        return Standing(session, unfinished, unchecked=refusal.code)


def export_finding(session: Session, finding: Finding, *, warn: Callable[[str], None] = lambda _: None) -> str:
    """Return one finding as Markdown, with every known secret masked."""
    mask = _masker(session, [finding, session.decisions], warn)
    return markdown.finding_in_full(rewrite_record(session, mask), rewrite_record(finding, mask))
