"""The checklist of a spec's requirements: what makes one usable, and how each round updates it.

Each missing requirement has a finding, which `ledger.py` keeps in step with the list. So the list itself only informs:
whatever a later answer leaves out of it, the finding stays open until it is ruled on.

A requirement has no id, and a reviewer may quote it differently in each round. So requirements are compared by their
words, and where that leaves doubt they count as different.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from ..base.text import clip, flattened
from ..diff.changes import PLAN_NAME
from ..errors import Refusal
from ..model.answer import NewFinding
from ..model.finding import Finding
from ..model.session import Session
from ..model.spec import Requirement

_WORST_FIRST = ("missing", "unclear", "met")
_TITLE_CHARS = 100
_RESTATED_SHARE = 0.8  # of a requirement's words. Splitting one in two drops words such as "and"

_LIST_MARKS = re.compile(r"^[ \t]*(?:(?:[-+*>#]+|\d+[.)]|\[[ x]\])[ \t]+)+", re.MULTILINE)
_WORD_OR_SIGN = re.compile(r"[^\W_]+|[-+<>=#%&$]|!(?==)")


@lru_cache(maxsize=1_024)
def _words(text: str) -> str:
    """Reduce a text to its words and signs, each with a space on either side.

    >>> _words("- [ ] 4. Refuse **`count < 0`**,\\n  in C++.").split()
    ['refuse', 'count', '<', '0', 'in', 'c', '+', '+']
    """
    return "".join(f" {word} " for word in _WORD_OR_SIGN.findall(_LIST_MARKS.sub("", text.casefold())))


def covers(session: Session, quote: str, other: str) -> bool:
    """Tell whether a quote takes in all of another, which does not also stand somewhere else in the spec."""
    outer, inner = _words(quote), _words(other)
    if outer == inner:
        return True
    if inner not in outer:
        return False
    spec = _words(session.spec.text if session.spec else "")
    return spec.count(inner) <= outer.count(inner) * max(1, spec.count(outer))


# One answer's list


def cleaned(reported: Sequence[Requirement]) -> list[Requirement]:
    """Return an answer's requirements without repeats or unsupported claims, or refuse a list that checks nothing."""
    by_words: dict[str, Requirement] = {}
    for requirement in map(_with_a_supported_state, reported):
        if words := _words(requirement.quote):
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
    return requirement.model_copy(update={"state": "unclear", "note": f"{reason} {requirement.note}".strip()})


def _rank(requirement: Requirement) -> tuple[bool, int]:
    return not requirement.is_in_the_spec, _WORST_FIRST.index(requirement.state)


def unconfirmed(requirements: Iterable[Requirement]) -> list[Requirement]:
    """List the entries that are neither shown to be met, nor answered for by a finding."""
    return [entry for entry in requirements if entry.state == "unclear" or not entry.is_in_the_spec]


# From round to round


def updated(session: Session, reported: Sequence[Requirement], edited: Collection[str]) -> list[Requirement]:
    """Return this round's list in the spec's order, with the earlier entries that the answer left out.

    `session` has the answer's rulings, and still has the checklist of the round before. `edited` has the paths that
    have changed since that round.
    """
    requirements = list(reported)
    quotes = [requirement.quote for requirement in reported if requirement.is_in_the_spec]
    for earlier in session.requirements:
        if earlier.is_in_the_spec and not _is_restated(session, earlier.quote, quotes):
            requirements.append(_carried_over(session, earlier, edited))
    return sorted(requirements, key=lambda requirement: (not requirement.is_in_the_spec, requirement.spec_line or 0))


def _is_restated(session: Session, earlier: str, quotes: list[str]) -> bool:
    """Tell whether new quotes take in an earlier one, whole or in pieces."""
    if any(covers(session, quote, earlier) for quote in quotes):
        return True
    words = _words(earlier).split()
    in_pieces = {word for quote in quotes if covers(session, earlier, quote) for word in _words(quote).split()}
    return sum(word in in_pieces for word in words) >= _RESTATED_SHARE * len(words)


def _carried_over(session: Session, requirement: Requirement, edited: Collection[str]) -> Requirement:
    finding, place = finding_for(session, requirement), requirement.place
    if requirement.state == "missing" and finding and finding.state != "open":
        return _unclear(requirement, f"Its finding was {finding.state}, and it was not checked again.")
    if requirement.state == "met" and place and (place.file or PLAN_NAME) in edited:
        return _unclear(requirement, "It was met, but its file has changed and it was not checked again.")
    return requirement


# The findings for missing requirements


def finding_for(session: Session, requirement: Requirement) -> Finding | None:
    """Return the finding that answers for all of a requirement. An open one comes before any that has ended."""
    return _finding_for(session, requirement.quote) if requirement.is_in_the_spec else None


def _finding_for(session: Session, quote: str) -> Finding | None:
    covering = [
        finding for finding in session.findings if finding.requirement and covers(session, finding.requirement, quote)
    ]
    return min(covering, key=lambda finding: finding.state != "open", default=None)


def may_stay_missing(session: Session, quote: str) -> bool:
    """Tell whether an earlier ruling lets the work go without a requirement.

    A withdrawal does so only while the checklist has it as missing. Otherwise it may have meant "it is there".
    """
    finding = _finding_for(session, quote)
    if finding is None:
        return False
    if finding.state != "withdrawn":
        return session.waiver(finding) is not None
    return any(entry.state == "missing" and covers(session, entry.quote, quote) for entry in session.requirements)


def evidence_of_a_fix(session: Session, finding: Finding, reported: Sequence[Requirement]) -> Requirement | None:
    """Return an entry that meets all of a finding's requirement, unless another entry casts doubt on some of it."""
    wanted = finding.requirement
    if wanted is None or any(entry.state != "met" and covers(session, wanted, entry.quote) for entry in reported):
        return None
    return next((entry for entry in reported if entry.state == "met" and covers(session, entry.quote, wanted)), None)


def new_finding(requirement: Requirement, spec_name: str) -> NewFinding:
    """Word the finding for a missing requirement. It cites no file, since the work as a whole lacks it."""
    asked = f"The spec ({spec_name}) asks for “{' '.join(requirement.quote.split())}”, and the work lacks that."
    return NewFinding(severity="major", title=title(requirement.quote), body=f"{asked}\n\n{requirement.note}".strip())


def title(quote: str) -> str:
    return f"Missing: {clip(flattened(quote), _TITLE_CHARS)}"
