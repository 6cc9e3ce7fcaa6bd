"""Going from one item of a layout to the next file, hunk or match."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from .changes import FileChange
from .layout import HEADING, Layout, Section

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
