"""The checklist of a spec's requirements: what makes one usable, and how each round updates it.

Each missing requirement has a finding, which `ledger.py` keeps in step with the list. So the list itself only informs:
whatever a later answer leaves out of it, the finding stays open until it is ruled on.
"""

import re
from collections.abc import Iterable, Sequence

from ..base.text import clip, one_line
from ..errors import Refusal
from ..model.answer import NewFinding
from ..model.finding import Finding
from ..model.session import Session
from ..model.spec import Requirement

_WORST_FIRST = ("missing", "unclear", "met")
_TITLE_CHARS = 100


def covers(quote: str, other: str) -> bool:
    """Tell whether a quote has all of another in it, whatever their markup, case and line breaks.

    >>> covers("4. **Log** each\\nfailure.", "log each failure"), covers("Serve /v10", "Serve /v1")
    (True, False)
    """
    return _words(other) in _words(quote)


def _words(quote: str) -> str:
    # A step's number is left out, since a reviewer copies it in one round and not in the next.
    words = re.findall(r"[^\W_]+", re.sub(r"^\W*\d+[.)]\s", "", quote.casefold()))
    return f" {' '.join(words)} "


def cleaned(reported: Sequence[Requirement]) -> list[Requirement]:
    """Return an answer's requirements without repeats or unsupported claims, or refuse a list that checks nothing."""
    by_words: dict[str, Requirement] = {}
    for requirement in map(_with_a_supported_state, reported):
        words = _words(requirement.quote)
        if words.strip():
            by_words[words] = min(by_words.get(words, requirement), requirement, key=_rank)
    if not any(requirement.is_in_the_spec for requirement in by_words.values()):
        problem = "None of the quotes in `requirements` is in the spec." if by_words else "`requirements` is empty."
        raise Refusal("bad_answer", f"{problem} List each thing that the spec asks for, in its exact words.")
    return list(by_words.values())


def _with_a_supported_state(requirement: Requirement) -> Requirement:
    if requirement.state == "met" and not (requirement.place and requirement.place.line):
        return _unclear(requirement, "It was called met, with no real line to show for that.")
    return requirement


def _unclear(requirement: Requirement, reason: str) -> Requirement:
    note = requirement.note if requirement.note.startswith(reason) else f"{reason} {requirement.note}".strip()
    return requirement.model_copy(update={"state": "unclear", "note": note})


def _rank(requirement: Requirement) -> tuple[bool, int]:
    return not requirement.is_in_the_spec, _WORST_FIRST.index(requirement.state)


def updated(session: Session, reported: Sequence[Requirement]) -> list[Requirement]:
    """Return this round's list in the spec's order, with the earlier entries that the answer left out.

    `session` has the answer's rulings, and still has the checklist of the round before.
    """
    requirements = list(reported)
    quotes = [requirement.quote for requirement in reported if requirement.is_in_the_spec]
    for earlier in session.requirements:
        is_restated = any(covers(quote, earlier.quote) or covers(earlier.quote, quote) for quote in quotes)
        if earlier.is_in_the_spec and not is_restated:
            requirements.append(_carried_over(session, earlier))
    return sorted(requirements, key=lambda requirement: (not requirement.is_in_the_spec, requirement.spec_line or 0))


def _carried_over(session: Session, requirement: Requirement) -> Requirement:
    snapshot, finding = session.snapshot, finding_for(session, requirement)
    if requirement.state == "missing" and finding and finding.state == "resolved":
        return _unclear(requirement, "Its finding was ruled resolved, with no line to show for that.")
    if requirement.state == "met" and requirement.place and snapshot.since and snapshot.since.files:
        edited = {piece.path for part in snapshot.parts for piece in part} | {entry.path for entry in snapshot.skipped}
        if session.kind == "plan" or requirement.place.file in edited:
            return _unclear(requirement, "It was met, but its file has changed and it was not checked again.")
    return requirement


def unconfirmed(requirements: Iterable[Requirement]) -> list[Requirement]:
    """List the entries that are neither shown to be met, nor answered for by a finding."""
    return [entry for entry in requirements if entry.state == "unclear" or not entry.is_in_the_spec]


# The findings for missing requirements


def finding_for(session: Session, requirement: Requirement) -> Finding | None:
    """Return the finding that answers for all of a requirement. An open one comes before any that has ended."""
    if not requirement.is_in_the_spec:
        return None
    covering = [
        finding
        for finding in session.findings
        if finding.requirement and covers(finding.requirement, requirement.quote)
    ]
    return min(covering, key=lambda finding: finding.state != "open", default=None)


def new_finding(requirement: Requirement, spec_name: str) -> NewFinding:
    """Word the finding for a missing requirement. It cites no file, since the work as a whole lacks it."""
    asked = f"The spec ({spec_name}) asks for “{' '.join(requirement.quote.split())}”, and the work lacks that."
    return NewFinding(severity="major", title=title(requirement.quote), body=f"{asked}\n\n{requirement.note}".strip())


def title(quote: str) -> str:
    return f"Missing: {clip(one_line(' '.join(quote.split())), _TITLE_CHARS)}"
