"""Where the diff pane shows a pull request's threads, and which of them are folded."""

from collections.abc import Iterator, Sequence

from ...core.diff.layout import HEADING, Layout
from ..render import threads
from ..render.lines import Line, RenderTheme
from ..render.threads import ShownThread


class DiffThreads:
    def __init__(self) -> None:
        self.shown: Sequence[ShownThread] = []
        self.by_index: dict[int, list[ShownThread]] = {}  # under each item of the diff
        self._toggled: set[str] = set()  # open threads start unfolded, and resolved ones folded

    def place(self, items: Layout, latest_round: int) -> None:
        """Put each thread under its finding or its line or, if that is not shown, under its file's heading."""
        self.by_index = {}
        if items.round != latest_round:
            return
        for shown in self.shown:
            if (index := _index_of(shown, items)) is not None:
                self.by_index.setdefault(index, []).append(shown)

    def cards(
        self, items: Layout, index: int, width: int, theme: RenderTheme
    ) -> Iterator[tuple[ShownThread, list[Line]]]:
        """Draw each thread under an item."""
        for shown in self.by_index.get(index, ()):
            item = items.item(index)
            is_in_place = bool(item.card) or item.row != HEADING
            is_unfolded = shown.thread.is_resolved == (shown.thread.id in self._toggled)
            card = threads.card(shown, is_in_place, is_unfolded, width, theme)
            if index + 1 < items.length and items.item(index + 1).card:
                card.append([])  # or a finding below, which may be private, would look like a part of the thread
            yield shown, card

    def toggle(self, shown: ShownThread) -> None:
        self._toggled ^= {shown.thread.id}


def _index_of(shown: ShownThread, items: Layout) -> int | None:
    thread = shown.thread
    if thread.findings:
        return items.index_of_finding(thread.findings[0])
    section = items.section_at(thread.place)
    if section is None:
        return None
    if shown.is_outdated:
        return section.start
    return items.index_of_place(thread.place) or section.start
