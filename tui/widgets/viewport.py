"""Finding one's way in a long list of items, of which only those in view are ever drawn.

An item may wrap to any number of lines, so a position is an item and a line of it, never a line of the whole.
Textual's scroll views need the height of the whole, which would mean wrapping every item first.
"""

from collections.abc import Callable, Sized
from typing import NamedTuple

LAST_LINE = 10**9  # of an item, however many it has


class Position(NamedTuple):
    item: int
    line: int = 0


class Ruler:
    """It measures only the items that it passes.

    >>> items = ["a", "bcd", "ef"]  # of one, three and two lines
    >>> ruler = Ruler(lambda: len(items), items.__getitem__)
    >>> ruler.step(Position(0), 4), ruler.step(Position(2), -1), ruler.step(Position(1), 99)
    (Position(item=2, line=0), Position(item=1, line=2), Position(item=2, line=1))
    >>> [tuple(position) for position in ruler.window(Position(2), height=3)]
    [(1, 2), (2, 0), (2, 1)]
    """

    def __init__(
        self,
        count: Callable[[], int],
        lines_of: Callable[[int], Sized],
        nearest_shown: Callable[[int, int], int] = lambda item, step: item,
    ) -> None:
        """`nearest_shown` passes over items that are skipped, one way or the other. The first and last never are."""
        self._count, self._lines_of, self._nearest_shown = count, lines_of, nearest_shown

    def _height(self, item: int) -> int:
        return len(self._lines_of(item))

    def step(self, start: Position, lines: int = 0) -> Position:
        """The position so many lines further, as far as there are any."""
        last_item = self._count() - 1
        if last_item < 0:
            return Position(0)
        item = self._nearest_shown(min(start.item, last_item), -1)
        line = min(start.line, self._height(item) - 1) + lines
        while line < 0 and item > 0:
            item = self._nearest_shown(item - 1, -1)
            line += self._height(item)
        while line >= self._height(item) and item < last_item:
            line -= self._height(item)
            item = self._nearest_shown(item + 1, 1)
        return Position(item, max(0, min(line, self._height(item) - 1)))

    def is_last(self, position: Position) -> bool:
        return self.step(position, 1) == position

    def window(self, top: Position, height: int) -> list[Position]:
        """The positions in view. `top` is pulled back where it would leave the end of the pane empty."""
        positions = self._onward(self.step(top), height)
        if positions and len(positions) < height:
            return self._onward(self.step(positions[0], len(positions) - height), height)
        return positions

    def _onward(self, start: Position, most: int) -> list[Position]:
        positions: list[Position] = []
        item, first_line = start
        while len(positions) < most and item < self._count():
            item = self._nearest_shown(item, 1)
            stop = min(self._height(item), first_line + most - len(positions))
            positions += [Position(item, line) for line in range(first_line, stop)]
            item, first_line = item + 1, 0
        return positions

    def share_before(self, position: Position) -> float:
        """Roughly how much of the whole lies above a position, from 0 to 1. Each item counts the same."""
        return (position.item + position.line / self._height(position.item)) / self._count()
