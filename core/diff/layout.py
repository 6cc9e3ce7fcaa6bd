"""A whole change as one numbered list of items: file headings, rows, and findings under their lines.

A file's length is known without its patch, so a thousand files are laid out and only those in view are parsed.
A file of three rows, with a finding on the second, takes these items:

    index   0        1      2      3        4      5
    item    heading  row 0  row 1  finding  row 2  gap

Side by side, or without its whitespace, a file needs fewer items than it has rows. The spare ones are skipped.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, groupby
from typing import NamedTuple

from ..model.finding import Finding, Place
from ..quotes.evidence import Side
from . import highlights, patch_views
from .changes import PLAN_NAME, FileChange, PatchSet
from .options import DiffOptions, passes_filter
from .patch import NEW_SIDE, OLD_SIDE, FilePatch, Row, RowKind
from .patch_views import Pair, Pairs

HEADING = -1  # the row number of a file's heading
_HUGE_ROWS = 10_000
_FIRST_PAINT_BYTES = 30_000
_parsed = lru_cache(maxsize=16)(FilePatch)  # by content, since a new round leaves most files as they were
_without_whitespace = lru_cache(maxsize=16)(patch_views.without_whitespace_changes)
_expanded = lru_cache(maxsize=16)(patch_views.with_context)
_cached_pairs = lru_cache(maxsize=16)(Pairs)
_USUAL = DiffOptions()


class Card(NamedTuple):
    """A finding, at its place among a file's rows."""

    after_row: int
    in_diff: bool  # False if no row shows its line
    finding: Finding
    place: Place | None


class Section:
    """One file with its findings. Without a file, it holds the findings that are in no changed file."""

    def __init__(self, file: FileChange | None, waived: Collection[str] = ()) -> None:
        self.file, self._waived = file, waived
        self.findings: list[Finding] = []
        self.rows = file.rows if file else 0  # the items that are kept for them
        self.folded = False
        self.start = 0  # the index of its heading
        self.cards: list[Card] | None = None  # made when first needed, since that takes parsing the patch

    @property
    def open_findings(self) -> int:
        return sum(map(self.needs_answer, self.findings))

    def needs_answer(self, finding: Finding) -> bool:
        return finding.state == "open" and finding.id not in self._waived

    @property
    def length(self) -> int:
        heading = gap = 1
        return heading + self.rows + len(self.findings) + gap


class Item(NamedTuple):
    section: Section
    row: int  # HEADING, a row of the patch or a pair of them, or one past the last for the gap
    card: Card | None = None


class Layout:
    def __init__(
        self, patches: PatchSet, findings: list[Finding], options: DiffOptions = _USUAL, waived: Collection[str] = ()
    ) -> None:
        """`waived` are the ids of findings that don't count as open."""
        self.patches, self.options, self._waived = patches, options, waived
        self.round, self.span, self.files = patches.round, patches.span, patches.files
        self.snapshot_side: Side = "old" if options.my_edits else "new"
        self.first_paint = False  # while it is set, rows are drawn from the start of a huge file alone
        self.patch = lru_cache(maxsize=16)(self._parse)
        self._patch_start = lru_cache(maxsize=1)(self._parse_start)
        self.sections = self._sections([finding for finding in findings if finding.round <= self.round])
        self._section_of = {finding.id: section for section in self.sections for finding in section.findings}
        self.files_shown = sum(section.file is not None for section in self.sections)
        for section in self.sections:
            if section.file and section.file.path in options.folded:
                section.rows, section.folded = 0, True
            elif section.file and section.file.path in options.context:
                section.rows = len(self.patch(section.file))
        *self._starts, self.length = accumulate((section.length for section in self.sections), initial=0)
        for section, start in zip(self.sections, self._starts, strict=True):
            section.start = start

    def _sections(self, findings: list[Finding]) -> list[Section]:
        """No filter leaves out a file that has an open finding."""
        by_path = {self.path_in_snapshot(file): Section(file, self._waived) for file in self.files}
        elsewhere = Section(None, self._waived)
        for finding in findings:
            place = finding.places.get(self.round)
            section = by_path.get(place.file or PLAN_NAME, elsewhere) if place else elsewhere
            section.findings.append(finding)
        sections = []
        for section in by_path.values():
            if self.passes_filter(section) or section.open_findings:
                sections.append(section)
            else:
                elsewhere.findings += section.findings
        return [*sections, elsewhere] if elsewhere.findings else sections

    def passes_filter(self, section: Section) -> bool:
        wanted = self.options.file_filter
        return not wanted or section.file is None or passes_filter(section.file.path, wanted)

    def path_in_snapshot(self, file: FileChange) -> str:
        return file.old_path if self.options.my_edits else file.path

    # A file's rows

    def _parse(self, file: FileChange) -> FilePatch:
        patch = _parsed(self.patches.patch(file))
        if self.options.ignore_whitespace:
            patch = _without_whitespace(patch)
        if (more := self.options.context.get(file.path)) and patch_views.why_no_context(file) is None:
            patch = _expanded(patch, more, self.snapshot_side)
        return patch

    def _parse_start(self, file: FileChange) -> FilePatch:
        patch = FilePatch(self.patches.patch(file, _FIRST_PAINT_BYTES))
        return patch_views.without_whitespace_changes(patch) if self.options.ignore_whitespace else patch

    def patch_to_draw(self, file: FileChange, row: int) -> FilePatch:
        """For the first paint, only the start of a huge file is parsed, if the row is there."""
        if self.first_paint and file.rows > _HUGE_ROWS and row < len(self._patch_start(file)):
            return self._patch_start(file)
        return self.patch(file)

    def has_two_columns(self, file: FileChange) -> bool:
        """A file that has only one side gets the whole width."""
        return self.options.side_by_side and file.status not in ("added", "deleted")

    def pair(self, file: FileChange, number: int) -> Pair:
        """The rows that an item shows. In one column, both are the same."""
        if self.has_two_columns(file):
            return _cached_pairs(self.patch_to_draw(file, number)).at(number)
        return Pair(number, number)

    def _number_of(self, file: FileChange, row: int) -> int:
        """That of the item which shows a row."""
        return _cached_pairs(self.patch(file)).number_of(row) if row >= 0 and self.has_two_columns(file) else row

    def _skipped_at(self, item: Item) -> range:
        section, number, card = item
        if card or section.file is None or not 0 <= number < section.rows:
            return range(0)
        patch = self.patch_to_draw(section.file, number)
        if number >= len(patch):
            return range(len(patch), section.rows)
        return _cached_pairs(patch).skipped_at(number) if self.has_two_columns(section.file) else range(0)

    def nearest_shown(self, index: int, step: int) -> int:
        """This item or, if it is skipped, the first one way or the other that is not."""
        if self.options.side_by_side or self.options.ignore_whitespace:
            while skipped := self._skipped_at(item := self.item(index)):
                index += (skipped.stop if step > 0 else skipped.start - 1) - item.row  # no finding lies between
        return index

    def row_number(self, item: Item, side: Side = "new") -> int | None:
        """The row that an item shows: of a pair, that on this side if it has one."""
        section, number, card = item
        if card or section.file is None or not 0 <= number < section.rows or self._skipped_at(item):
            return None
        old, new = self.pair(section.file, number)
        return old if new is None or (side == "old" and old is not None) else new

    def row(self, item: Item, side: Side = "new") -> Row | None:
        number = self.row_number(item, side)
        return self.patch(item.section.file).row(number) if item.section.file and number is not None else None

    # Findings, and the index of each item

    def _cards(self, section: Section) -> list[Card]:
        if section.cards is None:
            cards = (self._card(section, finding) for finding in section.findings)
            section.cards = sorted(cards, key=lambda card: card.after_row)
        return section.cards

    def _card(self, section: Section, finding: Finding) -> Card:
        place = finding.places.get(self.round)
        if section.file is None or section.folded or place is None or place.line is None:
            return Card(HEADING, False, finding, place)
        if place.side == "old" and self.span == "since":  # its number is the base's, which this span does not show
            return Card(HEADING, False, finding, place)
        patch = self.patch(section.file)
        row, in_diff = patch.find(place.line, "old" if self.options.my_edits else place.side)
        if self.options.my_edits and in_diff and 0 < len(patch.run_at(row)) <= highlights.LONGEST_REPLACEMENT:
            last_of_the_fix = max(self._number_of(section.file, it) for it in patch.run_at(row))
            return Card(last_of_the_fix, in_diff, finding, place)
        return Card(self._number_of(section.file, row), in_diff, finding, place)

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
        if row == HEADING:
            return section.start
        if section.file and row < section.rows:
            row = self._number_of(section.file, row)
        cards_above = sum(card.after_row < row for card in self._cards(section))
        return section.start + 1 + row + cards_above

    def index_of_finding(self, finding_id: str) -> int | None:
        section = self._section_of.get(finding_id)
        if section is None:
            return None
        ids = [card.finding.id for card in self._cards(section)]
        return self._index_of_card(section, ids.index(finding_id))

    # Lines of the files

    def line(self, item: Item) -> int:
        """The line of the round's snapshot that an item is at or near."""
        if item.card and item.card.place and item.card.place.line:
            return item.card.place.line
        section = item.section
        if section.file is None or not (patch := self.patch(section.file)):
            return 1
        row = self.row(item) or patch.row(0 if item.row == HEADING else len(patch) - 1)
        return max(1, row.old if self.options.my_edits else row.new)

    def place(self, item: Item, side: Side = "new") -> Place | None:
        """The item's line, if it is a line of this round's snapshot or of its base."""
        file, row = item.section.file, self.row(item, side)
        if file is None or row is None:
            return None
        if self.options.my_edits:
            return Place(file=file.old_path, line=row.old) if row.kind in OLD_SIDE else None
        if row.kind in NEW_SIDE:
            return Place(file=file.path, line=row.new)
        if row.kind == RowKind.REMOVED and self.span == "whole":
            return Place(file=file.path, line=row.old, side="old")
        return None

    def lines_around(self, item: Item) -> range | None:
        """Of the snapshot: those of the item's hunk, or a finding's own line if no hunk has it."""
        section, number, card = item
        if card and not card.in_diff and card.place and card.place.line and card.place.side == "new":
            return range(card.place.line, card.place.line + 1)
        if section.file is None or number == HEADING or not (patch := self.patch(section.file)):
            return None
        return patch.lines_of_hunk(min(number, len(patch) - 1), self.snapshot_side)

    def section_of(self, path: str) -> Section | None:
        return next((section for section in self.sections if section.file and section.file.path == path), None)

    def corresponding_index(self, index: int, earlier: "Layout", side: Side = "new") -> int:
        """Where an item of an earlier layout is in this one, or the nearest thing to it."""
        if index >= earlier.length:
            return 0
        item = earlier.item(index)
        if item.card and (same_finding := self.index_of_finding(item.card.finding.id)) is not None:
            return same_finding
        earlier_file = item.section.file
        section = self.section_of(earlier_file.path) if earlier_file else None
        if earlier_file is None or section is None or section.file is None:
            return 0
        if item.row == HEADING or section.folded:
            return section.start
        number = earlier.row_number(item, side)
        if number is None:
            return section.start + section.length - 1
        patch, earlier_patch = self.patch(section.file), earlier.patch(earlier_file)
        if patch is not earlier_patch:
            row = earlier_patch.row(number)
            if self.options.my_edits != earlier.options.my_edits:
                number, _ = patch.find(earlier.line(item), self.snapshot_side)
            elif self.options.my_edits:  # only the snapshot's side stays as it is, from one save to the next
                rows_to_its_line = earlier_patch.find(row.old, "old")[0] - number
                number = min(max(0, patch.find(row.old, "old")[0] - rows_to_its_line), len(patch) - 1)
            elif row.kind == RowKind.REMOVED and (self.round, self.span) == (earlier.round, earlier.span):
                number, _ = patch.find(row.old, "old")
            else:
                number, _ = patch.find(row.new)
        return self.index_of_row(section, number)

    def open_findings(self) -> Iterator[tuple[int, Finding]]:
        """Roughly the index of each. In a file that has not been parsed yet, that is its middle."""
        for section in self.sections:
            if section.cards:
                placed = [(card.after_row, card.finding) for card in section.cards]
            else:
                placed = [(section.rows // 2, finding) for finding in section.findings]
            for row, finding in placed:
                if section.needs_answer(finding):
                    yield section.start + row + 2, finding


# Going from one item of a layout to the next file, hunk or match.


_RowsIn = Callable[[Section, FileChange], Iterable[int]]  # in their order


def search_pattern(text: str) -> re.Pattern[str]:
    """Plain text, in any letter case unless it has a capital."""
    return re.compile(re.escape(text), re.IGNORECASE if text == text.lower() else re.NOFLAG)


def next_file(layout: Layout, index: int, step: int) -> int:
    """The next heading one way or the other. Going back from inside a file, that is the file's own."""
    number = layout.section_number(index)
    if step > 0 or index == layout.sections[number].start:
        number += step
    return layout.sections[min(max(number, 0), len(layout.sections) - 1)].start


def next_hunk(layout: Layout, index: int, step: int) -> int | None:
    def hunks(section: Section, file: FileChange) -> Iterable[int]:
        return () if section.folded else layout.patch(file).hunk_rows()

    return _seek(layout, index, step, hunks, wrap=False)


def next_match(layout: Layout, index: int, step: int, pattern: re.Pattern[str]) -> int | None:
    """In a row or a path. It goes on from the other end. A match inside a folded file gives its heading."""

    def matches(section: Section, file: FileChange) -> Iterator[int]:
        if pattern.search(file.path) or hides_match(layout, section, pattern):
            yield HEADING
        if not section.folded:
            yield from layout.patch(file).rows_matching(pattern)

    return _seek(layout, index, step, matches, wrap=True)


def hides_match(layout: Layout, section: Section, pattern: re.Pattern[str]) -> bool:
    if not (section.file and section.folded):
        return False
    return next(layout.patch(section.file).rows_matching(pattern), None) is not None


def _seek(layout: Layout, start: int, step: int, rows_in: _RowsIn, wrap: bool) -> int | None:
    """The nearest of these rows after `start`, or with a step of -1 before it."""
    first, total = layout.section_number(start), len(layout.sections)
    for sections_passed in range(total + 1):  # the first is searched again last, for its other half
        number = first + sections_passed * step
        if not wrap and not 0 <= number < total:
            break
        section = layout.sections[number % total]
        if section.file is None:
            continue
        rows = rows_in(section, section.file)
        in_order = rows if step > 0 else reversed(list(rows))
        index = _nearest(layout, section, section.file, in_order, step, beyond=None if sections_passed else start)
        if index is not None:
            return index
    return None


def _nearest(
    layout: Layout, section: Section, file: FileChange, rows: Iterable[int], step: int, beyond: int | None
) -> int | None:
    def shown_with(row: int) -> range:
        """Side by side, the rows of one run are not in their own order."""
        in_a_run = 0 <= row < len(layout.patch(file)) and layout.has_two_columns(file)
        return (in_a_run and layout.patch(file).run_at(row)) or range(row, row + 1)

    if beyond is not None:
        here = shown_with(layout.item(beyond).row)
        rows = (row for row in rows if (row >= here.start if step > 0 else row < here.stop))
    for _, together in groupby(rows, key=shown_with):
        indexes = [layout.index_of_row(section, row) for row in together]
        if ahead := [index for index in indexes if beyond is None or (index - beyond) * step > 0]:
            return min(ahead) if step > 0 else max(ahead)
    return None
