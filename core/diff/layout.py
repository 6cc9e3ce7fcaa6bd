"""A whole change as one list of items: file headings, rows, and findings under their lines.

A file's length is known without its patch, so we can lay out a thousand files and parse only those
in view. A file of three rows, with a finding on the second, takes these items:

    index   0        1      2      3        4      5
    item    heading  row 0  row 1  finding  row 2  gap

Side by side, or without whitespace changes, a file needs fewer items than it has rows. The spare
items keep their indexes, and are skipped.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache, partial
from itertools import groupby
from typing import NamedTuple

from ..model.finding import Finding, Place, Side
from ..model.guide import Group
from . import patch_views
from .changes import PLAN_NAME, FileChange, PatchSet
from .highlights import LONGEST_REPLACEMENT
from .options import DiffOptions, passes_filter
from .patch import NEW_SIDE, OLD_SIDE, FilePatch, Row, RowKind
from .patch_views import Pair, Pairs

HEADING = -1  # the row number of a file's heading
_HUGE_ROWS = 10_000
_FIRST_PAINT_BYTES = 30_000
_DEFAULTS = DiffOptions()

# These caches outlive a layout, because a new round leaves most patches as they were.
_cached_patch = lru_cache(maxsize=16)(FilePatch)
_cached_without_whitespace = lru_cache(maxsize=16)(patch_views.without_whitespace_changes)
_cached_with_context = lru_cache(maxsize=16)(patch_views.with_context)
_cached_pairs = lru_cache(maxsize=16)(Pairs)


def _parse(patches: PatchSet, options: DiffOptions, snapshot_side: Side, file: FileChange) -> FilePatch:
    patch = _cached_patch(patches.patch(file))
    if options.ignore_whitespace:
        patch = _cached_without_whitespace(patch)
    context = options.context.get(file.path)
    if context and patch_views.why_no_context(file) is None:
        patch = _cached_with_context(patch, context, snapshot_side)
    return patch


def _parse_start(patches: PatchSet, options: DiffOptions, file: FileChange) -> FilePatch:
    patch = FilePatch(patches.patch(file, _FIRST_PAINT_BYTES))
    return patch_views.without_whitespace_changes(patch) if options.ignore_whitespace else patch


class Card(NamedTuple):
    """A finding, placed among a file's rows."""

    after_row: int
    in_diff: bool  # False if no row shows the finding's line
    finding: Finding
    place: Place | None


class Section:
    """One file with its findings. A section without a file holds all the remaining findings."""

    def __init__(self, file: FileChange | None, waived: Collection[str]) -> None:
        self.file, self._waived = file, waived
        self.findings: list[Finding] = []
        self.rows = file.rows if file else 0  # how many items are reserved for the patch
        self.folded = False
        self.opens_group: Group | None = None  # set on the first file that is shown of each group
        self.start = 0  # the index of the heading
        self.cards: list[Card] | None = None  # filled in on first use, since that parses the patch

    @property
    def open_findings(self) -> int:
        return sum(map(self.needs_answer, self.findings))

    def needs_answer(self, finding: Finding) -> bool:
        return finding.state == "open" and finding.id not in self._waived

    @property
    def length(self) -> int:
        return self.rows + len(self.findings) + 2  # with the heading and the gap


def _in_groups(sections: list[Section], groups: Iterable[Group]) -> list[Section]:
    by_path = {section.file.path: section for section in sections if section.file}
    ordered = []
    for group in groups:
        if members := [by_path[path] for path in group.files if path in by_path]:
            members[0].opens_group = group
            ordered += members
    return ordered


class Item(NamedTuple):
    section: Section
    row: int  # HEADING, the number of a row or of a pair of rows, or `section.rows` for the gap
    card: Card | None = None


class Layout:
    """The items of one span of one round. `waived` has the ids of findings that don't count as open."""

    def __init__(
        self, patches: PatchSet, findings: list[Finding], options: DiffOptions = _DEFAULTS, waived: Collection[str] = ()
    ) -> None:
        self.patches, self.options = patches, options
        self.round, self.span, self.files = patches.round, patches.span, patches.files
        self.snapshot_side: Side = "old" if options.my_edits else "new"
        self.first_paint = False  # see `patch_to_draw`
        # To cache a method would make a cycle, and each replaced layout would stay until a garbage collection.
        self.patch = lru_cache(maxsize=16)(partial(_parse, patches, options, self.snapshot_side))
        self._patch_start = lru_cache(maxsize=1)(partial(_parse_start, patches, options))
        raised_so_far = [finding for finding in findings if finding.round <= self.round]
        self.sections = self._build_sections(raised_so_far, waived)
        self.files_shown = sum(section.file is not None for section in self.sections)
        self._section_by_finding = {finding.id: section for section in self.sections for finding in section.findings}
        self.length = 0
        for section in self.sections:
            if section.file and section.file.path in options.folded:
                section.rows, section.folded = 0, True
            elif section.file and section.file.path in options.context:
                section.rows = len(self.patch(section.file))
            section.start = self.length
            self.length += section.length

    def _build_sections(self, findings: list[Finding], waived: Collection[str]) -> list[Section]:
        """Group the findings by file, and apply the filter. A file with an open finding always stays."""
        by_path = {self.path_in_snapshot(file): Section(file, waived) for file in self.files}
        elsewhere = Section(None, waived)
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
        if self.options.groups:
            sections = _in_groups(sections, self.options.groups)
        return [*sections, elsewhere] if elsewhere.findings else sections

    def passes_filter(self, section: Section) -> bool:
        file_filter = self.options.file_filter
        return not file_filter or section.file is None or passes_filter(section.file.path, file_filter)

    def path_in_snapshot(self, file: FileChange) -> str:
        return file.old_path if self.options.my_edits else file.path

    def section_of(self, path: str) -> Section | None:
        return next((section for section in self.sections if section.file and section.file.path == path), None)

    # A file's rows

    def patch_to_draw(self, file: FileChange, row: int) -> FilePatch:
        """Return a file's patch. For the first paint of a huge file, its start is often enough."""
        if self.first_paint and file.rows > _HUGE_ROWS and row < len(self._patch_start(file)):
            return self._patch_start(file)
        return self.patch(file)

    def has_two_columns(self, file: FileChange) -> bool:
        """Tell whether a file is drawn side by side. An added or deleted file gets the whole width."""
        return self.options.side_by_side and file.status not in ("added", "deleted")

    def pair(self, file: FileChange, number: int) -> Pair:
        """Return the left and right rows of an item. In a single column, they are the same row."""
        if self.has_two_columns(file):
            return _cached_pairs(self.patch_to_draw(file, number)).at(number)
        return Pair(number, number)

    def _pair_number(self, file: FileChange, row: int) -> int:
        """Return the `Item.row` of the item that shows a row of the patch."""
        if row >= 0 and self.has_two_columns(file):
            return _cached_pairs(self.patch(file)).number_of(row)
        return row

    def _skipped_at(self, item: Item) -> range:
        """Return the run of skipped row numbers that contains an item, or an empty range."""
        section, number, card = item
        if card or section.file is None or not 0 <= number < section.rows:
            return range(0)
        patch = self.patch_to_draw(section.file, number)
        if number >= len(patch):
            return range(len(patch), section.rows)
        if self.has_two_columns(section.file):
            return _cached_pairs(patch).skipped_at(number)
        return range(0)

    def nearest_shown(self, index: int, step: int) -> int:
        """Return the first index that is not skipped, going from `index` in the direction of `step`."""
        if not (self.options.side_by_side or self.options.ignore_whitespace):
            return index
        item = self.item(index)
        while skipped := self._skipped_at(item):
            next_row = skipped.stop if step > 0 else skipped.start - 1
            index += next_row - item.row  # no finding lies among skipped items
            item = self.item(index)
        return index

    def row_number(self, item: Item, side: Side = "new") -> int | None:
        """Return the row of the patch that an item shows. For a pair of rows, prefer the given side."""
        section, number, card = item
        if card or section.file is None or not 0 <= number < section.rows or self._skipped_at(item):
            return None
        old, new = self.pair(section.file, number)
        if new is None or (side == "old" and old is not None):
            return old
        return new

    def row(self, item: Item, side: Side = "new") -> Row | None:
        number = self.row_number(item, side)
        if item.section.file is None or number is None:
            return None
        return self.patch(item.section.file).row(number)

    # Findings

    def _cards(self, section: Section) -> list[Card]:
        if section.cards is None:
            cards = (self._place_card(section, finding) for finding in section.findings)
            section.cards = sorted(cards, key=lambda card: card.after_row)
        return section.cards

    def _place_card(self, section: Section, finding: Finding) -> Card:
        file, place = section.file, finding.places.get(self.round)
        found = self._find_row(section, place) if place else None
        if file is None or found is None:
            return Card(HEADING, False, finding, place)
        row, in_diff = found
        patch = self.patch(file)
        rows_above = [row]
        if self.options.my_edits and in_diff and 0 < len(patch.run_at(row)) <= LONGEST_REPLACEMENT:
            rows_above = list(patch.run_at(row))  # the card goes below the user's whole fix
        return Card(max(self._pair_number(file, row) for row in rows_above), in_diff, finding, place)

    def _find_row(self, section: Section, place: Place) -> tuple[int, bool] | None:
        """Return the row at or before a place and whether it shows that line, or None if the rows can't show it."""
        if section.file is None or section.folded or place.line is None:
            return None
        if place.side == "old" and self.span == "since":  # this span does not show the base's lines
            return None
        return self.patch(section.file).find(place.line, "old" if self.options.my_edits else place.side)

    def open_findings(self) -> Iterator[tuple[int, Finding]]:
        """Yield each open finding with its rough index. In an unparsed file, that is the middle."""
        for section in self.sections:
            if section.cards:
                placed = [(card.after_row, card.finding) for card in section.cards]
            else:
                placed = [(section.rows // 2, finding) for finding in section.findings]
            for row, finding in placed:
                if section.needs_answer(finding):
                    yield section.start + row + 2, finding

    # From an index to an item, and back

    def section_number(self, index: int) -> int:
        return bisect_right(self.sections, index, key=lambda section: section.start) - 1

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
            row = self._pair_number(section.file, row)
        cards_above = sum(card.after_row < row for card in self._cards(section))
        return section.start + 1 + row + cards_above

    def index_of_finding(self, finding_id: str) -> int | None:
        section = self._section_by_finding.get(finding_id)
        if section is None:
            return None
        ids = [card.finding.id for card in self._cards(section)]
        return self._index_of_card(section, ids.index(finding_id))

    def section_at(self, place: Place) -> Section | None:
        name = place.file or PLAN_NAME
        return next((it for it in self.sections if it.file and self.path_in_snapshot(it.file) == name), None)

    def index_of_place(self, place: Place) -> int | None:
        """Return the index of the row that shows a line of the round's snapshot or its base, if a row does."""
        section = self.section_at(place)
        found = self._find_row(section, place) if section else None
        if section is None or found is None:
            return None
        row, in_diff = found
        return self.index_of_row(section, row) if in_diff else None

    def _index_of_card(self, section: Section, cards_above: int) -> int:
        rows_above = self._cards(section)[cards_above].after_row + 1
        return section.start + 1 + rows_above + cards_above

    def corresponding_index(self, index: int, earlier: "Layout", side: Side = "new") -> int:
        """Find an item of an earlier layout in this one, so that the cursor can keep its place.

        Prefer the same finding, then the same line of the same file, and otherwise the top.
        """
        if index >= earlier.length:
            return 0
        item = earlier.item(index)
        same_finding = self.index_of_finding(item.card.finding.id) if item.card else None
        if same_finding is not None:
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
        if patch is earlier_patch:
            return self.index_of_row(section, number)
        row = earlier_patch.row(number)
        if self.options.my_edits != earlier.options.my_edits:
            number, _ = patch.find(earlier.line(item), self.snapshot_side)
        elif self.options.my_edits:  # from one save to the next, only the old side stays the same
            offset = number - earlier_patch.find(row.old, "old")[0]
            number = min(max(0, patch.find(row.old, "old")[0] + offset), len(patch) - 1)
        elif row.kind == RowKind.REMOVED and (self.round, self.span) == (earlier.round, earlier.span):
            number, _ = patch.find(row.old, "old")
        else:
            number, _ = patch.find(row.new)
        return self.index_of_row(section, number)

    # From an item to lines of the snapshot

    def line(self, item: Item) -> int:
        """Return the line of the round's snapshot that is nearest to an item."""
        if item.card and item.card.place and item.card.place.line:
            return item.card.place.line
        patch = self.patch(item.section.file) if item.section.file else None
        if not patch:
            return 1
        row = self.row(item) or patch.row(0 if item.row == HEADING else len(patch) - 1)
        return max(1, row.old if self.options.my_edits else row.new)

    def place(self, item: Item, side: Side = "new") -> Place | None:
        """Return an item's exact line, if that is a line of the round's snapshot or of its base."""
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
        """Return the snapshot's lines in an item's hunk, or the line of a finding outside any hunk."""
        section, number, card = item
        if card and not card.in_diff and card.place and card.place.line and card.place.side == "new":
            return range(card.place.line, card.place.line + 1)
        if section.file is None or number == HEADING:
            return None
        patch = self.patch(section.file)
        return patch.lines_of_hunk(min(number, len(patch) - 1), self.snapshot_side) if patch else None


# Jumping to the next file, hunk or match. A `step` of 1 goes forwards, and -1 goes backwards.


def next_file(layout: Layout, index: int, step: int) -> int:
    """Return the index of the next heading. Going back from inside a file, that is the file's own."""
    number = layout.section_number(index)
    if step > 0 or index == layout.sections[number].start:
        number += step
    return layout.sections[min(max(number, 0), len(layout.sections) - 1)].start


def next_hunk(layout: Layout, index: int, step: int) -> int | None:
    def hunks(section: Section, file: FileChange) -> Iterable[int]:
        return () if section.folded else layout.patch(file).hunk_rows()

    return _seek(layout, index, step, hunks, wrap=False)


def search_pattern(text: str) -> re.Pattern[str]:
    """Compile a search for literal text, which ignores case unless the text has a capital letter."""
    return re.compile(re.escape(text), re.IGNORECASE if text == text.lower() else re.NOFLAG)


def next_match(layout: Layout, index: int, step: int, pattern: re.Pattern[str]) -> int | None:
    """Find the next row or path that matches, wrapping around. In a folded file, stop at the heading."""

    def matches(section: Section, file: FileChange) -> Iterator[int]:
        if pattern.search(file.path) or hides_match(layout, section, pattern):
            yield HEADING
        if not section.folded:
            yield from layout.patch(file).rows_matching(pattern)

    return _seek(layout, index, step, matches, wrap=True)


def hides_match(layout: Layout, section: Section, pattern: re.Pattern[str]) -> bool:
    """Tell whether a file is folded and has a row that matches."""
    if not (section.file and section.folded):
        return False
    return next(layout.patch(section.file).rows_matching(pattern), None) is not None


def _seek(
    layout: Layout, start: int, step: int, target_rows: Callable[[Section, FileChange], Iterable[int]], wrap: bool
) -> int | None:
    """Return the index of the nearest target row past `start`. `target_rows` lists a file's in order."""
    first, total = layout.section_number(start), len(layout.sections)
    for passed in range(total + 1):  # the first section is searched again at the end, for its other half
        number = first + passed * step
        if not wrap and not 0 <= number < total:
            break
        section = layout.sections[number % total]
        if section.file is None:
            continue
        rows = target_rows(section, section.file)
        if step < 0:
            rows = reversed(list(rows))
        index = _first_shown(layout, section, section.file, rows, step, past=None if passed else start)
        if index is not None:
            return index
    return None


def _first_shown(
    layout: Layout, section: Section, file: FileChange, rows: Iterable[int], step: int, past: int | None
) -> int | None:
    """Return the index of whichever row comes first on the screen, counting only indexes past `past`.

    Side by side, the rows of a run of changes appear out of order, so they are compared as a group.
    """

    def group_of(row: int) -> range:
        if 0 <= row < len(layout.patch(file)) and layout.has_two_columns(file):
            return layout.patch(file).run_at(row) or range(row, row + 1)
        return range(row, row + 1)

    if past is not None:
        current = group_of(layout.item(past).row)
        rows = (row for row in rows if (row >= current.start if step > 0 else row < current.stop))
    for _, group in groupby(rows, key=group_of):
        indexes = [layout.index_of_row(section, row) for row in group]
        if ahead := [index for index in indexes if past is None or (index - past) * step > 0]:
            return min(ahead) if step > 0 else max(ahead)
    return None
