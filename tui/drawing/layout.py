"""A whole change as one numbered list of items: file headings, rows, and findings under their lines.

A file's length is known without its patch, so a thousand files are laid out and only those in view are read.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from ...core import api
from ...core.negotiation.session import Finding, Place, Session
from ...core.snapshots import plans
from ...core.snapshots.patches import FileChange, Span
from .patch import Patch

_HUGE_ROWS = 10_000
_OPENING_BYTES = 30_000
_parsed = lru_cache(maxsize=16)(Patch)  # a new round leaves most files as they were, with their colours


class Card(NamedTuple):
    after: int  # the row that it follows
    in_diff: bool
    finding: Finding
    place: Place | None


@dataclass
class Section:
    file: FileChange | None  # None for the findings that are in no changed file
    findings: list[Finding] = field(default_factory=list)
    cards: list[Card] | None = None

    @property
    def rows(self) -> int:
        return self.file.rows if self.file else 0

    @property
    def length(self) -> int:
        return 1 + self.rows + len(self.findings) + 1


class Item(NamedTuple):
    section: Section
    row: int  # -1 is the heading, and one past the last is the gap below
    card: Card | None = None


class Layout:
    def __init__(self, session: Session, round: int, span: Span) -> None:
        self.round, self.span = round, span
        self.files = api.files(session.session_id, round, span)
        self._document = session.kind == "plan" and span == "whole"
        by_path = {file.path: Section(file) for file in self.files}
        elsewhere = Section(None)
        self._homes: dict[str, Section] = {}
        for finding in (finding for finding in session.findings if finding.round <= round):
            place = finding.places.get(round)
            self._homes[finding.id] = by_path.get((place.file or plans.NAME) if place else "", elsewhere)
            self._homes[finding.id].findings.append(finding)
        self.sections = [*by_path.values(), *([elsewhere] if elsewhere.findings else [])]
        *self.starts, self.length = accumulate((section.length for section in self.sections), initial=0)
        self._starts = {id(section): start for section, start in zip(self.sections, self.starts, strict=True)}
        self.patch = lru_cache(maxsize=16)(self._read)
        self._opening = lru_cache(maxsize=1)(self._read_opening)

    def _read(self, file: FileChange) -> Patch:
        patch = _parsed(file.path, api.patch(file), self._document)
        patch.rows += ["\\"] * (file.rows - len(patch.rows))  # the snapshot was replaced, and a reload is on its way
        return patch

    def _read_opening(self, file: FileChange) -> Patch:
        return Patch(file.path, api.patch(file, _OPENING_BYTES), self._document)

    def patch_for_first_paint(self, file: FileChange, row: int) -> Patch:
        """Of a huge file only the start is read, if that is all that shows."""
        at_the_start = file.rows > _HUGE_ROWS and row < len(self._opening(file).rows)
        return self._opening(file) if at_the_start else self.patch(file)

    def _cards(self, section: Section) -> list[Card]:
        if section.cards is None:
            section.cards = sorted((self._card(section, it) for it in section.findings), key=lambda card: card.after)
        return section.cards

    def _card(self, section: Section, finding: Finding) -> Card:
        place = finding.places.get(self.round)
        # A deleted line is numbered as in the base, which the change since a round does not show.
        if not (section.file and place and place.line) or (place.side, self.span) == ("old", "since"):
            return Card(-1, False, finding, place)
        return Card(*self.patch(section.file).find(place.line, place.side), finding, place)

    def section_number(self, index: int) -> int:
        return bisect_right(self.starts, index) - 1

    def item(self, index: int) -> Item:
        number = self.section_number(index)
        section, offset = self.sections[number], index - self.starts[number] - 1
        if offset < 0:
            return Item(section, -1)
        cards = self._cards(section)
        before = bisect_left(range(len(cards)), offset, key=lambda at: cards[at].after + 1 + at)
        if before < len(cards) and cards[before].after + 1 + before == offset:
            return Item(section, cards[before].after, cards[before])
        return Item(section, offset - before)

    def index_of_row(self, section: Section, row: int) -> int:
        return self._starts[id(section)] + 1 + row + sum(card.after < row for card in self._cards(section))

    def index_of_finding(self, finding_id: str) -> int | None:
        if (section := self._homes.get(finding_id)) is None:
            return None
        at, card = next((at, card) for at, card in enumerate(self._cards(section)) if card.finding.id == finding_id)
        return self._starts[id(section)] + 1 + card.after + 1 + at

    def line(self, item: Item) -> int:
        """The line of the file, as it is now, that an item is at or near."""
        file = item.section.file
        if item.card and item.card.place and item.card.place.line:
            return item.card.place.line
        return max(1, self.patch(file).numbers(max(0, min(item.row, file.rows - 1)))[1]) if file and file.rows else 1

    def carry(self, index: int, old: "Layout") -> int:
        """Where an item of an earlier layout is in this one, or the nearest thing to it."""
        if index >= old.length:
            return 0
        item = old.item(index)
        if item.card and (found := self.index_of_finding(item.card.finding.id)) is not None:
            return found
        was = item.section.file
        section = next((it for it in self.sections if it.file and was and it.file.path == was.path), None)
        if section is None or section.file is None or was is None:
            return 0
        same = section.file._replace(id=0) == was._replace(id=0) or item.row < 0
        return self.index_of_row(section, item.row if same else self.patch(section.file).find(old.line(item))[0])

    def seek(self, start: int, step: int, wanted: Callable[[str], object], wrap: bool) -> int | None:
        """The next item, one way or the other, whose row or path is wanted."""
        first, total = self.section_number(start), len(self.sections)
        for turn in range(total + 1):
            number = first + turn * step
            if not wrap and not 0 <= number < total:
                break
            for index in self._hits(self.sections[number % total], step, wanted):
                if turn or (index - start) * step > 0:
                    return index
        return None

    def _hits(self, section: Section, step: int, wanted: Callable[[str], object]) -> Iterator[int]:
        if section.file:
            texts = [f"\n{section.file.path}", *self.patch(section.file).rows]
            yield from (self.index_of_row(section, at - 1) for at in range(len(texts))[::step] if wanted(texts[at]))

    def marks(self) -> Iterator[tuple[int, Finding]]:
        """Roughly where each open finding is. Its file is not read for this."""
        for section, start in zip(self.sections, self.starts, strict=True):
            placed = [(card.after, card.finding) for card in section.cards or ()]
            rough = placed or [(section.rows // 2, finding) for finding in section.findings]
            yield from ((start + row + 2, finding) for row, finding in rough if finding.state == "open")


def pattern(sought: str) -> re.Pattern[str]:
    """Plain text, in any letter case unless it has a capital."""
    return re.compile(re.escape(sought), 0 if sought != sought.lower() else re.IGNORECASE)
