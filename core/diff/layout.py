"""A whole change as one numbered list of items: file headings, rows, and findings under their lines.

A file's length is known without its patch, so a thousand files are laid out and only those in view are parsed.
A file of three rows, with a finding on the second, takes these items:

    index   0        1      2      3        4      5
    item    heading  row 0  row 1  finding  row 2  gap
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from ..negotiation.session import Finding, Place
from .changes import PLAN_NAME, FileChange, PatchSet
from .patch import NEW_SIDE, FilePatch, RowKind

HEADING = -1  # the row number of a file's heading
_HUGE_ROWS = 10_000
_FIRST_PAINT_BYTES = 30_000
_parsed = lru_cache(maxsize=16)(FilePatch)  # by content, since a new round leaves most files as they were


class Card(NamedTuple):
    """A finding, at its place among a file's rows."""

    after_row: int
    in_diff: bool  # False if no row shows its line
    finding: Finding
    place: Place | None


class Section:
    """One file with its findings. Without a file, it holds the findings that are in no changed file."""

    def __init__(self, file: FileChange | None) -> None:
        self.file = file
        self.findings: list[Finding] = []
        self.start = 0  # the index of its heading
        self.cards: list[Card] | None = None  # made when first needed, since that takes parsing the patch

    @property
    def rows(self) -> int:
        return self.file.rows if self.file else 0

    @property
    def length(self) -> int:
        heading = gap = 1
        return heading + self.rows + len(self.findings) + gap


class Item(NamedTuple):
    section: Section
    row: int  # HEADING, a row of the patch, or one past the last for the gap
    card: Card | None = None


class Layout:
    def __init__(self, patches: PatchSet, findings: list[Finding]) -> None:
        self.patches = patches
        self.round, self.span, self.files = patches.round, patches.span, patches.files
        by_path = {file.path: Section(file) for file in self.files}
        elsewhere = Section(None)
        self._section_of: dict[str, Section] = {}  # by the finding's id
        for finding in findings:
            if finding.round <= self.round:
                place = finding.places.get(self.round)
                section = by_path.get(place.file or PLAN_NAME, elsewhere) if place else elsewhere
                section.findings.append(finding)
                self._section_of[finding.id] = section
        self.sections = list(by_path.values())
        if elsewhere.findings:
            self.sections.append(elsewhere)
        *self._starts, self.length = accumulate((section.length for section in self.sections), initial=0)
        for section, start in zip(self.sections, self._starts, strict=True):
            section.start = start
        self.patch = lru_cache(maxsize=16)(self._parse)
        self._patch_start = lru_cache(maxsize=1)(self._parse_start)

    def _parse(self, file: FileChange) -> FilePatch:
        return _parsed(self.patches.patch(file))

    def _parse_start(self, file: FileChange) -> FilePatch:
        return FilePatch(self.patches.patch(file, _FIRST_PAINT_BYTES))

    def patch_for_first_paint(self, file: FileChange, row: int) -> FilePatch:
        """Of a huge file only the start is parsed, if the row is there."""
        if file.rows > _HUGE_ROWS and row < len(self._patch_start(file)):
            return self._patch_start(file)
        return self.patch(file)

    def _cards(self, section: Section) -> list[Card]:
        if section.cards is None:
            cards = (self._card(section, finding) for finding in section.findings)
            section.cards = sorted(cards, key=lambda card: card.after_row)
        return section.cards

    def _card(self, section: Section, finding: Finding) -> Card:
        place = finding.places.get(self.round)
        if section.file is None or place is None or place.line is None:
            return Card(HEADING, False, finding, place)
        if place.side == "old" and self.span == "since":  # its number is the base's, which this span does not show
            return Card(HEADING, False, finding, place)
        row, in_diff = self.patch(section.file).find(place.line, place.side)
        return Card(row, in_diff, finding, place)

    def _index_of_card(self, section: Section, number: int) -> int:
        """Before it come the heading, the rows through its own, and the earlier cards."""
        rows_above = self._cards(section)[number].after_row + 1
        return section.start + 1 + rows_above + number

    def section_number(self, index: int) -> int:
        return bisect_right(self._starts, index) - 1

    def item(self, index: int) -> Item:
        section = self.sections[self.section_number(index)]
        if index == section.start:
            return Item(section, HEADING)
        cards = self._cards(section)
        cards_above = bisect_left(range(len(cards)), index, key=lambda number: self._index_of_card(section, number))
        if cards_above < len(cards) and self._index_of_card(section, cards_above) == index:
            return Item(section, cards[cards_above].after_row, cards[cards_above])
        return Item(section, index - section.start - 1 - cards_above)

    def index_of_row(self, section: Section, row: int) -> int:
        cards_above = sum(card.after_row < row for card in self._cards(section))
        return section.start + 1 + row + cards_above

    def index_of_finding(self, finding_id: str) -> int | None:
        section = self._section_of.get(finding_id)
        if section is None:
            return None
        ids = [card.finding.id for card in self._cards(section)]
        return self._index_of_card(section, ids.index(finding_id))

    def line(self, item: Item) -> int:
        """The line of the file, on the new side, that an item is at or near."""
        if item.card and item.card.place and item.card.place.line:
            return item.card.place.line
        file = item.section.file
        if file is None or file.rows == 0:
            return 1
        nearest_row = max(0, min(item.row, file.rows - 1))
        return max(1, self.patch(file).row(nearest_row).new)

    def place(self, item: Item) -> Place | None:
        """The item's line, if it is a line of this round's snapshot or of its base."""
        file = item.section.file
        if item.card or file is None or not 0 <= item.row < item.section.rows:
            return None
        row = self.patch(file).row(item.row)
        if row.kind in NEW_SIDE:
            return Place(file=file.path, line=row.new)
        if row.kind == RowKind.REMOVED and self.span == "whole":
            return Place(file=file.path, line=row.old, side="old")
        return None

    def index_like(self, index: int, earlier: "Layout") -> int:
        """Where an item of an earlier layout is in this one, or the nearest thing to it."""
        if index >= earlier.length:
            return 0
        item = earlier.item(index)
        if item.card and (same_finding := self.index_of_finding(item.card.finding.id)) is not None:
            return same_finding
        earlier_file = item.section.file
        for section in self.sections:
            if section.file and earlier_file and section.file.path == earlier_file.path:
                same_rows = section.file._replace(id=0) == earlier_file._replace(id=0)
                if same_rows or item.row == HEADING:
                    return self.index_of_row(section, item.row)
                row, _ = self.patch(section.file).find(earlier.line(item))
                return self.index_of_row(section, row)
        return 0

    def next_file(self, index: int, step: int) -> int:
        """The next heading one way or the other. Going back from inside a file, that is the file's own."""
        number = self.section_number(index)
        if step > 0 or index == self.sections[number].start:
            number += step
        return self.sections[min(max(number, 0), len(self.sections) - 1)].start

    def next_hunk(self, index: int, step: int) -> int | None:
        return self._seek(index, step, lambda file: self.patch(file).hunk_rows(), wrap=False)

    def next_match(self, index: int, step: int, pattern: re.Pattern[str]) -> int | None:
        """In a row or a path. It goes on from the other end."""

        def matches(file: FileChange) -> Iterator[int]:
            if pattern.search(file.path):
                yield HEADING
            yield from self.patch(file).rows_matching(pattern)

        return self._seek(index, step, matches, wrap=True)

    def _seek(self, start: int, step: int, rows_in: Callable[[FileChange], Iterable[int]], wrap: bool) -> int | None:
        """The nearest of these rows after `start`, or with a step of -1 before it."""
        first, total = self.section_number(start), len(self.sections)
        for sections_passed in range(total + 1):  # the first is searched again last, for its other half
            number = first + sections_passed * step
            if not wrap and not 0 <= number < total:
                break
            section = self.sections[number % total]
            if section.file is None:
                continue
            rows = rows_in(section.file)
            for row in rows if step > 0 else reversed(list(rows)):
                index = self.index_of_row(section, row)
                if sections_passed or (index - start) * step > 0:
                    return index
        return None

    def open_findings(self) -> Iterator[tuple[int, Finding]]:
        """Roughly the index of each. In a file that has not been parsed yet, that is its middle."""
        for section in self.sections:
            if section.cards:
                placed = [(card.after_row, card.finding) for card in section.cards]
            else:
                placed = [(section.rows // 2, finding) for finding in section.findings]
            for row, finding in placed:
                if finding.state == "open":
                    yield section.start + row + 2, finding


def search_pattern(text: str) -> re.Pattern[str]:
    """Plain text, in any letter case unless it has a capital."""
    return re.compile(re.escape(text), re.IGNORECASE if text == text.lower() else re.NOFLAG)
