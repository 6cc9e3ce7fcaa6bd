"""Accepted edits with a line that a later review has objected to, whatever that review was of."""

from collections.abc import Iterator, Mapping

from ...diff.edits import marked_lines
from ...negotiation import evidence, verdicts
from ...negotiation.evidence import Side
from ...store.edits import Citation, Reviewed
from .record import Record

_MARKS: dict[Side, bytes] = {"new": b"+", "old": b"-"}


def objections(record: Record, reviews_by_path: Mapping[str, list[Reviewed]]) -> dict[Reviewed, Citation]:
    """To the edits that a pass would rest on. One is answered if the pass rests on a later round of its session too."""
    used = sorted({it for reviews in reviews_by_path.values() for it in reviews}, key=lambda it: it.order)
    if not used:
        return {}
    last_round_used = {reviewed.session_id: reviewed.round for reviewed in used}
    citations = record.citations(after=used[0].order)
    found: dict[Reviewed, Citation] = {}
    for reviews in reviews_by_path.values():
        for citation in (it for name in _names(record, reviews) for it in citations.get(name, [])):
            round = verdicts.last_word(record.session(citation.session_id), citation.digest)
            if round and round > last_round_used.get(citation.session_id, 0):
                found |= dict.fromkeys(_cited(record, citation, round, reviews), citation)
    return found


def _names(record: Record, reviews: list[Reviewed]) -> set[str]:
    """By which a finding may know the file of these edits."""
    own = {name for reviewed in reviews for name in (reviewed.edit.old_path, reviewed.edit.path)}
    return own | {reviewed.edit.cited_as for name in own for reviewed in record.reviews_of(name)}


def _cited(record: Record, citation: Citation, round: int, reviews: list[Reviewed]) -> Iterator[Reviewed]:
    session = record.session(citation.session_id)
    earlier = [reviewed for reviewed in reviews if reviewed.order < citation.order]
    if earlier and verdicts.stance(session, round) == "objected":
        lines = verdicts.lines_objected_to(session, round, citation.file)
        yield from (reviewed for reviewed in earlier if lines & _changed_lines(record, reviewed))


def _changed_lines(record: Record, reviewed: Reviewed) -> set[tuple[Side, str]]:
    patches = {file.path: patch for file, patch in record.patches_of(reviewed.session_id, reviewed.round)}
    return {
        (side, evidence.comparable(line.decode(errors="replace")))
        for side, mark in _MARKS.items()
        for line in marked_lines(patches.get(reviewed.edit.path, b""), mark)
    }
