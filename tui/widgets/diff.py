"""The diff pane, which shows each finding under the line that it is about."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events

from ...core.diff import layout
from ...core.diff.changes import SUBMODULE_MODE, FileChange, PatchSet
from ...core.diff.layout import HEADING, Item, Layout, Section
from ...core.diff.options import DiffOptions
from ...core.diff.patch import RowKind
from ...core.model.discussion import Thread
from ...core.model.finding import Finding, Place, Side
from ...core.model.job import QuestionJob
from ...core.model.session import Session
from ...core.present import source_wording
from .. import actions
from ..actions import Handler, Handlers
from ..appearance import Appearance
from ..render import files, findings, lines, overview
from ..render.files import PatchRenderer
from ..render.lines import Line, RenderTheme
from ..render.threads import ShownThread
from .diff_threads import DiffThreads
from .rows import Position, Rows

_cached_renderer = lru_cache(maxsize=16)(PatchRenderer)  # a renderer remembers what it has lexed
_ROOMY_LINES = 12
_NO_PATCHES = PatchSet(1, "whole", [], {})


class Diff(Rows):
    """A pane whose items are file headings, diff rows and finding cards. It is empty until `show`."""

    cursor_kind = "line"

    def __init__(self, appearance: Appearance, session: Session, fold_file: Callable[[FileChange, bool], None]) -> None:
        super().__init__(appearance, "diff", "Plan" if session.kind == "plan" else "Diff")
        self.session = session
        self.items = Layout(_NO_PATCHES, [])
        self.activity = findings.Activity()
        self.search: re.Pattern[str] | None = None
        self.side: Side = "new"  # the cursor's column in a side-by-side diff
        self.title_suffix = ""
        self._fold_file = fold_file
        self._questions: Sequence[QuestionJob] = []
        self._questions_by_index: dict[int, list[QuestionJob]] = {}
        self._threads = DiffThreads()
        self._selection: tuple[int, int] | None = None  # the item where it began, and the cursor's
        # Open findings start unfolded, and settled ones folded. The user has flipped these ids.
        self._toggled: set[str] = set()
        # The place to return to when the user leaves the view of their own edits.
        self._before_my_edits: tuple[Layout, Position, int | None] | None = None

    def show(self, session: Session, patches: PatchSet, options: DiffOptions) -> None:
        """Lay out the diff again, and keep the user's place in it.

        A change of options adds or removes lines, so the cursor is then held at its height on the
        screen. After any other change, the top line is held.
        """
        waived = {finding.id for finding in session.waived_findings}
        old, new = self.items, Layout(patches, session.findings, options, waived)
        top = self.first_in_view if old.length else self.top
        cursor, lines_above = self.cursor, None
        if old.length and options != old.options:
            in_view = [position for position, _ in self.window]
            if cursor in in_view:
                lines_above = in_view.index(cursor)

        if options.my_edits and not old.options.my_edits:
            self._before_my_edits = old, cursor, lines_above
        elif old.options.my_edits and not options.my_edits and self._before_my_edits:
            old, cursor, lines_above = self._before_my_edits
            top = cursor

        self.top = Position(new.corresponding_index(top.item, old), top.line)
        self.cursor = Position(new.corresponding_index(cursor.item, old, self.side), cursor.line)
        self.session, self.items, self._selection = session, new, None
        self._threads.place(new, session.round)
        self._place_questions()
        if lines_above is not None:
            self.top = self._ruler.step(self.cursor, -lines_above)
        elif options.my_edits and top == Position(0):
            # Stay at the top, where a newly edited file may have appeared.
            self.top = top
            self._scroll_to_cursor()
        self.after_move()

    def show_questions(self, questions: Sequence[QuestionJob]) -> None:
        if questions != self._questions:
            self._questions = questions
            self._place_questions()

    def _place_questions(self) -> None:
        """Put each question of this round under its line or, if that is not shown, under its file's heading."""
        self._questions_by_index = {}
        for job in self._questions:
            section = self.items.section_at(job.place) if job.place and job.round == self.items.round else None
            if job.place and section:
                index = self.items.index_of_place(job.place) or section.start
                self._questions_by_index.setdefault(index, []).append(job)
        self.redraw()

    def show_threads(self, shown: Sequence[ShownThread]) -> None:
        if shown != self._threads.shown:
            self._threads.shown = shown
            self._threads.place(self.items, self.session.round)
            self.redraw()

    def handlers(self) -> Handlers:
        can_fold = self.finding_at_cursor or self.is_on_heading or self._thread_card_at_cursor()
        why_not = None if can_fold else "The cursor is on no finding or heading."
        no_line = None if self.place_at_cursor else "A range starts on a line that this round reviewed."
        one_column = None if self.items.options.side_by_side else "The diff is not side by side."
        return {
            actions.FOLD: Handler(self._fold, why_not),
            actions.SELECT_DOWN: Handler(partial(self._select, 1), no_line),
            actions.SELECT_UP: Handler(partial(self._select, -1), no_line),
            actions.OLD_SIDE: Handler(partial(self._choose_side, "old"), one_column),
            actions.NEW_SIDE: Handler(partial(self._choose_side, "new"), one_column),
        } | super().handlers()

    @property
    def length(self) -> int:
        return self.items.length or 1

    def nearest_shown(self, index: int, step: int) -> int:
        self.items.first_paint = not self.appearance.theme.detailed
        return self.items.nearest_shown(index, step) if self.items.length else index

    # The cursor

    @property
    def item_at_cursor(self) -> Item | None:
        return self.items.item(min(self.cursor.item, self.length - 1)) if self.items.length else None

    @property
    def file_at_cursor(self) -> FileChange | None:
        return item.section.file if (item := self.item_at_cursor) else None

    @property
    def finding_at_cursor(self) -> Finding | None:
        item = self.item_at_cursor
        return item.card.finding if item and item.card else None

    @property
    def is_on_heading(self) -> bool:
        item = self.item_at_cursor
        return bool(item and item.section.file and item.row == HEADING and not item.card)

    @property
    def is_reading_code(self) -> bool:
        return self.has_focus and not self.finding_at_cursor

    @property
    def is_on_a_submodule(self) -> bool:
        file, place = self.file_at_cursor, self.place_at_cursor
        if not (file and place):
            return False
        return (file.old_mode if place.side == "old" else file.new_mode) == SUBMODULE_MODE

    @property
    def place_at_cursor(self) -> Place | None:
        """Return the line under the cursor, as a finding of the current round would cite it."""
        return self._place_of(self.item_at_cursor)

    def _place_of(self, item: Item | None) -> Place | None:
        if item is None or self.items.round != self.session.round:
            return None
        place = self.items.place(item, self.side)
        if place and self.session.kind == "plan":
            return place.model_copy(update={"file": None})
        return place

    @property
    def selected_places(self) -> list[Place]:
        """List the selected lines, or else the one under the cursor. A range with both sides means its new lines."""
        first, last = sorted(self._selection or (self.cursor.item, self.cursor.item))
        if not self.items.length or last >= self.items.length:
            return []
        places = [place for index in range(first, last + 1) if (place := self._place_of(self.items.item(index)))]
        return [place for place in places if place.side == "new"] or places

    def _select(self, step: int) -> None:
        """Extend the selection to the next line of the hunk, past any findings."""
        start = self._selection[0] if self._selection else self.cursor.item
        index = self.items.nearest_shown(self.cursor.item + step, step)
        while self.items.item(index).card:
            index = self.items.nearest_shown(index + step, step)
        if self._place_of(self.items.item(index)):
            self._selection = start, index
            self.redraw()
            self.go(index)
            self.report_move()

    @property
    def has_threads(self) -> bool:
        return bool(self._threads.by_index)

    def cursor_line_matters(self, index: int) -> bool:
        return index in self._threads.by_index

    @property
    def thread_at_cursor(self) -> Thread | None:
        """Return the thread whose card the cursor is on, or else the thread of the finding at the cursor."""
        if shown := self._thread_card_at_cursor():
            return shown.thread
        finding, discussion = self.finding_at_cursor, self.session.discussion
        return discussion.thread_of(finding.id) if finding and discussion else None

    def _thread_card_at_cursor(self) -> ShownThread | None:
        above = [shown for start, shown in self._thread_starts(self.cursor.item) if start <= self.cursor]
        return above[-1] if above else None

    def _thread_starts(self, index: int) -> list[tuple[Position, ShownThread]]:
        """Find the first line of each of an item's threads, which are drawn last."""
        cards = list(self._threads.cards(self.items, index, self.item_width, self.appearance.theme))
        if not cards:
            return []
        starts, line = [], self.height_of(index) - sum(len(card) for _, card in cards)
        for shown, card in cards:
            starts.append((Position(index, line), shown))
            line += len(card)
        return starts

    @property
    def place_to_ask_about(self) -> Place | None:
        """Return the line under the cursor, unless it has a finding. On a hunk's header, return its first line."""
        item, place = self.item_at_cursor, self.place_at_cursor
        row = self.items.row(item) if item else None
        if row and row.kind == RowKind.HUNK:
            return self._place_of(self.items.item(self.items.nearest_shown(self.cursor.item + 1, 1)))
        if place is None or self.is_on_a_submodule:
            return None
        cited = [finding.places.get(self.items.round) for finding in self.session.open_findings]
        has_a_finding = any(other and (other.name, other.side) == (place.name, place.side) for other in cited)
        return None if has_a_finding else place

    @property
    def pointer_column(self) -> int:
        """Return the divider's column if the cursor is on the new side of a side-by-side diff."""
        item = self.item_at_cursor
        if not (item and item.section.file and self.items.has_two_columns(item.section.file)):
            return 0
        row = self.items.row_number(item, self.side)
        if row is None or not self._renderer(item.section.file, item.row).is_code(row):
            return 0
        pair = self.items.pair(item.section.file, item.row)
        is_on_new_side = pair.old is None or (self.side == "new" and pair.new is not None)
        return 1 + files.left_width(self.item_width) if is_on_new_side else 0

    def _choose_side(self, side: Side) -> None:
        self.side = side
        self.refresh()

    def on_click(self, event: events.Click) -> None:
        """Move the cursor to the clicked column. A double click folds a finding or a file."""
        event.prevent_default()
        offset, on_text = event.get_content_offset(self), self.clicked_position(event)
        if offset and on_text and self.items.options.side_by_side:
            self.side = "old" if offset.x <= files.left_width(self.item_width) else "new"
        super().on_click(event)
        if on_text and event.chain == 2:
            self._fold()

    # Drawing

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        if not self.items.length:
            text = files.empty_diff_message(self.session, self.items, self.appearance.keymap.hint)
            return lines.wrapped(lines.prose(text, theme.muted), width)
        item = self.items.item(index)
        drawn = self._draw_item(item, width, theme)
        if self._selection and min(self._selection) <= index <= max(self._selection) and not item.card:
            drawn = [list(Segment.apply_style(line, post_style=theme.selected)) for line in drawn]
        for job in self._questions_by_index.get(index, ()):
            drawn = drawn + findings.question_card(job, item.row != HEADING, width, theme)
        for _, card in self._threads.cards(self.items, index, width, theme):
            drawn = drawn + card
        return drawn

    def _draw_item(self, item: Item, width: int, theme: RenderTheme) -> list[Line]:
        section, row, card = item
        if card:
            unfolded = section.needs_answer(card.finding) != (card.finding.id in self._toggled)
            return findings.card(self.session, card, unfolded, self.activity, width, theme)
        if row == HEADING:
            band = overview.group_band(section.opens_group, width, theme) if section.opens_group else []
            return band + files.heading(*self._heading(section, theme), width, theme)
        if section.file is None or row >= section.rows:
            return []
        renderer = self._renderer(section.file, row)
        if self.items.has_two_columns(section.file):
            return renderer.draw_pair(self.items.pair(section.file, row), width, theme, self.search)
        return renderer.draw(row, width, theme, self.search)

    def _heading(self, section: Section, theme: RenderTheme) -> tuple[Text, Text]:
        """Return the title of a section, and the details to show at its right."""
        file = section.file
        if file is None:
            return Text(files.outside_diff_heading(self.session, self.items), theme.bold), Text()
        notes = files.heading_notes(section, self.items, theme)
        if self.session.kind == "plan":
            detail = files.facts(file, theme) if self.items.span == "since" else Text()
            return lines.inline((self.session.plan_path or "The plan", theme.bold)), notes + detail
        name = f"▸ {source_wording.file_name(file)}" if section.folded else source_wording.file_name(file)
        return Text(name, theme.bold), notes + files.facts(file, theme)

    def _renderer(self, file: FileChange, row: int) -> PatchRenderer:
        as_document = self.session.kind == "plan" and self.items.span == "whole"
        edit_key = self.appearance.keymap.hint(actions.EDIT)
        return _cached_renderer(file.path, self.items.patch_to_draw(file, row), as_document, edit_key)

    def scrollbar_marks(self, theme: RenderTheme) -> Iterable[tuple[int, Style]]:
        for index, finding in self.items.open_findings():
            yield index, findings.colour(self.session, finding, theme)

    def after_move(self) -> None:
        if self._selection and self._selection[1] != self.cursor.item:
            self._selection = None
            self.redraw()
        items, file = self.items, self.file_at_cursor
        labels = [self.tab, *files.view_labels(self.session, items), self.title_suffix]
        subtitle = ""
        if file and self.session.kind == "code":
            number = items.section_number(self.cursor.item) + 1
            subtitle = f"{lines.path_end(file.path, 48)} · {number}/{items.files_shown:,}"
        self.set_titles(" · ".join(filter(None, labels)), subtitle)

    # Jumps

    def reveal(self, finding: Finding) -> None:
        """Scroll to a finding, and show as much of the code above it as fits."""
        if (index := self.items.index_of_finding(finding.id)) is not None:
            room_left = self.lines_in_view - self.height_of(index)
            least = 4 if self.lines_in_view >= _ROOMY_LINES else 2  # the line above the card may wrap
            self.go(index, lines_above=max(least, min(self.lines_in_view // 2, room_left)))

    def reveal_place(self, place: Place) -> bool:
        """Scroll to a line, and tell whether the diff shows it."""
        index = self.items.index_of_place(place)
        if index is not None:
            self.go(index, lines_above=self.lines_in_view // 3)
        return index is not None

    def reveal_answer(self, job: QuestionJob) -> bool:
        """If the cursor is still on a question's line, scroll as little as shows its answer. Tell whether it is."""
        index = self.cursor.item
        if job not in self._questions_by_index.get(index, ()):
            return False
        height = self.height_of(index)
        start = height - len(findings.question_card(job, True, self.item_width, self.appearance.theme))
        self._reveal_lines(Position(index, max(0, start - 1)), height)
        return True

    def start_at(self, finding: Finding) -> None:
        """Reveal a finding without counting that as a move by the user."""
        touched = self.touched
        self.reveal(finding)
        self.touched = touched

    def shows(self, finding: Finding) -> bool:
        """Tell whether the cursor is on the finding, or its title is in view."""
        index = self.items.index_of_finding(finding.id)
        visible = [position for position, _ in self.window if position.item == index]
        return any(position.line == 0 or position == self.cursor for position in visible)

    def reveal_last_exchange(self, finding: Finding) -> None:
        """Scroll to the latest remarks on the finding at the cursor, or to their start if they are long."""
        index, theme = self.cursor.item, self.appearance.theme
        height = self.height_of(index)
        exchange_height = findings.height_of_last_exchange(self.session, finding, self.item_width, theme)
        self._reveal_lines(Position(index, max(0, height - exchange_height)), height)

    def _reveal_lines(self, start: Position, height: int) -> None:
        end_in_view = self._ruler.step(Position(start.item, height - 1), 1 - self.lines_in_view)
        self.top = max(self.top, min(start, end_in_view))
        self.cursor = max(self.cursor, self.top)
        self._repaint()

    def on_resize(self) -> None:
        if self.finding_at_cursor and self.cursor.line == 0:
            self.start_at(self.finding_at_cursor)

    def has_reached(self, finding: Finding, step: int) -> bool:
        """Tell whether the finding is in view, and the cursor is on it or past it in direction `step`."""
        index = self.items.index_of_finding(finding.id)
        return index is not None and self.in_view(index) and (self.cursor.item - index) * step >= 0

    def next_file(self, step: int) -> None:
        if self.items.length:
            self.go(layout.next_file(self.items, self.cursor.item, step), lines_above=0)

    def next_hunk(self, step: int) -> None:
        index = layout.next_hunk(self.items, self.cursor.item, step) if self.items.length else None
        if index is not None:
            self.go(index, lines_above=1)

    def next_thread(self, step: int) -> None:
        """Go to the next or previous thread, wrapping around."""
        indexes, cursor = sorted(self._threads.by_index)[::step], self.cursor

        def starts_in(chosen: Iterable[int]) -> Iterator[Position]:  # lazily, since each has to be drawn
            return (start for index in chosen for start, _ in self._thread_starts(index)[::step])

        from_here = starts_in(index for index in indexes if (index - cursor.item) * step >= 0)
        ahead = (start for start in from_here if (start > cursor if step > 0 else start < cursor))
        if start := next(chain(ahead, starts_in(indexes)), None):
            self.go(start.item, lines_above=self.lines_in_view // 3)
            self._shift(0, start)
            self.report_move()

    def next_match(self, step: int) -> bool:
        """Go to the next match of the search, unfolding its file. Tell whether there was a match."""
        if not (self.search and self.items.length):
            return False
        start = self.cursor.item
        section = self.items.item(start).section
        # Going forward from a folded file, a match hidden in that file comes before any other.
        if step < 0 or not layout.hides_match(self.items, section, self.search):
            index = layout.next_match(self.items, start, step, self.search)
            section = self.items.item(index or 0).section
        if section.file and layout.hides_match(self.items, section, self.search):
            self._fold_file(section.file, False)
            section = self.items.section_of(section.file.path) or section
            start = section.start if step > 0 else section.start + section.length - 1
            index = layout.next_match(self.items, start, step, self.search)
        if index is not None:
            self.go(index, lines_above=self.lines_in_view // 3)
            item = self.item_at_cursor
            if item and self.items.options.side_by_side and (row := self.items.row(item, "new")):
                self.side = "new" if self.search.search(row.text) else "old"
        return index is not None

    def go_to_unviewed(self) -> None:
        """Go to the next file that is not marked as viewed, wrapping around at the end."""
        sections, number = self.items.sections, self.items.section_number(self.cursor.item)
        for section in sections[number:] + sections[:number]:
            if section.file and section.file.path not in self.items.options.viewed:
                self.go(section.start, lines_above=2)
                self.report_move()
                return

    def _fold(self) -> None:
        item = self.item_at_cursor
        if shown := self._thread_card_at_cursor():
            start = next(start for start, other in self._thread_starts(self.cursor.item) if other is shown)
            self._threads.toggle(shown)
            self.redraw()
            self._shift(0, start)
        elif finding := self.finding_at_cursor:
            self._toggled ^= {finding.id}
            self.redraw()
            self.go(self.cursor.item)
        elif item and item.section.file and self.is_on_heading:
            self._fold_file(item.section.file, not item.section.folded)
