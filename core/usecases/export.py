"""Export a session as Markdown, JSON or SARIF."""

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
from ..present import markdown, public_json, sarif
from ..present.escaping import rewrite_record, rewrite_texts, texts_in
from ..present.standing import Standing
from ..secret_rules.matching import MASK
from ..store.database import Store
from ..views import View
from . import known_secrets, queries

_FORMATS = ("markdown", "json", "sarif")
_COMMENT_CHARS = limits.ISSUE_CHARS - len("\n")  # leaves room for the final newline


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

    `fit` shortens Markdown to the size of a GitHub comment. Turn `masked` off only for output that
    stays on this machine.
    """
    if format not in _FORMATS:
        raise Refusal("bad_input", f"There is no export format {format!r}. Use one of: {', '.join(_FORMATS)}.")
    if fit and format != "markdown":
        raise Refusal("bad_input", "Only Markdown can be fitted to a comment. Leave out --fit, or --format.")
    current = standing(store, view)
    record = public_json.compared(view.as_json(), current.changed, current.file_caveats)
    # Mask before rendering, because escaping and clipping would disguise a secret.
    content = record if format == "json" else [current.session, current.changed]
    mask = _masker(view.session, content, warn) if masked else str
    for caveat in current.caveats:
        warn(mask(caveat))
    if format == "json":
        return json.dumps(rewrite_texts(record, mask), indent=2)
    changed = [mask(path) for path in current.changed]
    current = replace(current, session=rewrite_record(current.session, mask), changed=changed)
    if format == "sarif":
        files = queries.files(store, view.id, view.session.round, "whole")
        return json.dumps(sarif.log(current, files), indent=2)
    return _markdown(current, fit, warn)


def _markdown(current: Standing, fit: bool, warn: Callable[[str], None]) -> str:
    if fit:
        text, note = markdown.fitted_review(current, _COMMENT_CHARS)
        if note:
            warn(note)
    else:
        text = markdown.full_review(current)
    if len(text) > _COMMENT_CHARS:
        warn(
            f"This has {len(text) + 1:,} characters, and GitHub takes {limits.ISSUE_CHARS:,} in a comment. "
            f"`negotiator export {current.session.session_id} --fit` leaves out what matters least."
        )
    return text


def _masker(session: Session, content: object, warn: Callable[[str], None]) -> Callable[[str], str]:
    """Return a function that masks the known secrets in `content`, and warn if there are any."""
    leaks = known_secrets.gather_for_session(session).find(texts_in(content))
    if leaks.origins:
        warn(f"Masked {short_series(leaks.origins)}. Each place now says {MASK}.")
    return leaks.mask


def standing(store: Store, view: View) -> Standing:
    """Work out whether the session's verdict still applies, by comparing accepted work with the files."""
    session, turn = view.session, view.running or view.failed_turn
    # A turn that was handed findings writes only to the draft, so it doesn't affect the verdict.
    unfinished = turn if turn and not turn.handed else None
    if not session.outcome().is_accepted:
        return Standing(session, unfinished)
    try:
        changed = sources.reader_for(store, session).changed_files()
        overtaken = None if changed else staleness.overtaken(store, session)
        return Standing(session, unfinished, changed, overtaken=overtaken)
    except Refusal as refusal:
        return Standing(session, unfinished, unchecked=refusal.code)


def export_finding(session: Session, finding: Finding, *, warn: Callable[[str], None] = lambda _: None) -> str:
    """Return one finding as Markdown, with every known secret masked."""
    mask = _masker(session, finding, warn)
    return markdown.finding_in_full(rewrite_record(session, mask), rewrite_record(finding, mask))
