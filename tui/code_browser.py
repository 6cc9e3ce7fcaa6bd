"""The diff and the list of findings, which follow each other, with the actions that move through them."""

import asyncio
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..core.diff.changes import PatchSet
from ..core.diff.layout import search_pattern
from ..core.diff.options import why_no_edits
from ..core.errors import Refusal
from ..core.model import names
from ..core.model.finding import Finding, Place
from ..core.model.session import Status
from ..core.model.source import Span
from ..core.rules import guards
from ..core.usecases import queries
from . import actions
from .actions import Handler, Handlers
from .models.session import Patches
from .page import SessionPage
from .render.findings import Activity
from .render.moves import Prompt
from .render.threads import shown_threads
from .tasks import in_background
from .view_actions import SIDE_BY_SIDE_MIN_COLUMNS, DiffViewActions
from .widgets.diff import Diff
from .widgets.lists import FindingList
from .widgets.overview import Overview
from .widgets.rows import CursorMove


class CodeBrowser:
    def __init__(self, page: SessionPage, on_move: Callable[[], None]) -> None:
        """`on_move` is called when the diff's cursor, its round or the selected finding has changed."""
        model = page.model
        self._page, self._model, self._on_move = page, model, on_move
        self._patches = model.state.patches  # the diff of the round that is shown
        self._span: Span = "whole"
        self._marked: frozenset[str] = frozenset()
        self._being_written: frozenset[str] = frozenset()
        self.diff = Diff(page.appearance, model.session, lambda file, folded: self.views.fold(file, folded))
        self.findings = FindingList(page.appearance)
        self.views: DiffViewActions = DiffViewActions(page, self.diff, whole=lambda: self._patches["whole"])
        page.panes.on_fit = self._show_diff  # the width decides whether the diff can be side by side
        self._show_diff()
        self._show_findings()
        self._go_to_most_severe()

    @property
    def selected(self) -> Finding | None:
        return self.findings.selected

    @property
    def marked(self) -> frozenset[str]:
        """Return the ids of the findings that the user has marked, and that are still open."""
        if not self._marked:
            return self._marked
        return self._marked & {finding.id for finding in self._model.session.open_findings}

    def set_marks(self, ids: frozenset[str]) -> None:
        self._marked = ids
        self._model.notify()

    def set_being_written(self, ids: frozenset[str]) -> None:
        """Leave these findings' drafts off their cards, since a text box shows them."""
        self._being_written = ids
        self._model.notify()

    @property
    def unanswered(self) -> list[Finding]:
        """List the findings that need an answer, except those that an agent has or that a queued move will answer."""
        pending = self._pending_moves()
        return [finding for finding in self._model.draft.unanswered(self._model.session) if finding.id not in pending]

    def why_busy(self, finding: Finding) -> str | None:
        """Say why a finding can't be answered now, if a move that has not ended is about to write its answer."""
        pending = self._pending_moves().get(finding.id)
        if pending is None:
            return None
        key = self._page.keymap.hint(actions.STOP_TURN)
        return f"{finding.id} is {pending}, which will put an answer in your draft. {key} stops that."

    def _pending_moves(self) -> dict[str, str]:
        turn = self._model.view.running
        pending = dict.fromkeys(turn.handed, f"with {names.title(turn.agent)}") if turn else {}
        for move in self._page.services.move_queue.waiting_in(self._model.id):
            pending |= dict.fromkeys(move.finding_ids, f"queued to {move.verb}")
        return pending

    @property
    def finding_in_view(self) -> str | None:
        """Return the id of the finding whose card the user is reading."""
        finding = self.diff.finding_at_cursor
        if finding and self.diff.has_focus and self.diff.cursor.line == 0:
            return finding.id
        return None

    def handlers(self) -> Handlers:
        items, edits = self.diff.items, self._model.edits
        search_key = self._page.keymap.hint(actions.SEARCH)
        no_findings = None if self.findings.listed else "There is no finding to go to."
        first_round = None if items.round > 1 else "Round 1 has no round before it to compare with."
        one_round = None if self._model.session.round > 1 else "There has been only one round."
        no_search = None if self.diff.search else f"Search first, with {search_key}."
        one_file = None if len(items.sections) > 1 else "This diff has no other file."
        has_edits = edits.shown or bool(edits.latest and edits.latest.patches.files)
        on_code = self.diff.is_reading_code
        return {
            actions.NEXT_FINDING: Handler(partial(self._step_finding, 1), no_findings),
            actions.PREVIOUS_FINDING: Handler(partial(self._step_finding, -1), no_findings),
            actions.MY_EDITS: Handler(
                self._toggle_my_edits,
                why_no_edits(self._model.session),
                in_footer=has_edits,
                label="hide my edits" if edits.shown else "",
            ),
            actions.SWITCH_SPAN: Handler(
                self._toggle_span,
                first_round,
                in_footer=not edits.shown,
                label="show whole change" if items.span == "since" else "",
            ),
            **self.views.handlers(),
            actions.EDIT: Handler(
                self._open_editor, guards.why_not_editable(self._model.session), in_footer=not on_code
            ),
            actions.SEARCH: Handler(self._ask_for_search),
            actions.NEXT_MATCH: Handler(partial(self._step_match, 1), no_search),
            actions.PREVIOUS_MATCH: Handler(partial(self._step_match, -1), no_search),
            actions.NEXT_HUNK: Handler(partial(self._step_hunk, 1)),
            actions.PREVIOUS_HUNK: Handler(partial(self._step_hunk, -1)),
            actions.NEXT_FILE: Handler(
                partial(self._step_file, 1), one_file, in_footer=on_code and self.diff.is_on_heading
            ),
            actions.PREVIOUS_FILE: Handler(partial(self._step_file, -1), one_file),
            actions.PREVIOUS_ROUND: Handler(partial(self._step_round, -1), one_round),
            actions.NEXT_ROUND: Handler(partial(self._step_round, 1), one_round),
        }

    # Showing the model

    def show(self) -> None:
        """Bring both panes up to date. A user who is looking at an earlier round stays there."""
        model, diff = self._model, self.diff
        session_changed = diff.session != model.session
        is_newly_reviewed = diff.session.last_message("reviewer") != model.session.last_message("reviewer")
        model.edits.follow(model.session, model.state.patches["whole"].files, model.draft.plan)
        if model.edits.needs_refresh:
            in_background(self._page.app, model.edits.refresh)
        was_on_latest_round = self._patches["whole"].round == diff.session.round
        if model.edits.shown or was_on_latest_round:
            self._patches = model.state.patches
        self._show_diff()
        if session_changed or diff.activity != self._activity:
            self._show_findings()
        has_moved = diff.touched or model.edits.shown or diff.items.round != model.session.round
        if is_newly_reviewed and not has_moved:
            self._go_to_most_severe()

    def _go_to_most_severe(self) -> None:
        if finding := self.findings.most_severe:
            self.findings.select(finding)
            self.diff.start_at(finding)

    def is_on_screen(self, finding: Finding) -> bool:
        panes = self._page.panes
        if panes.is_visible(self.diff) and self.diff.shows(finding):
            return True
        return panes.is_visible(self.findings) and self.findings.in_view(self.findings.cursor.item)

    def _show_patches(self, patches: Patches, span: Span) -> None:
        self._patches, self._span = patches, span
        if self._model.edits.shown:
            self._model.edits.shown = False
            self._model.notify()
        self._show_diff()

    def _show_diff(self) -> None:
        diff, session, edits = self.diff, self._model.session, self._model.edits
        my_edits = edits.latest if edits.shown else None
        patches: PatchSet = my_edits.patches if my_edits else self._patches[self._span]
        options = self.views.options(patches, my_edits is not None)
        one_column = session.kind == "plan" and patches.span == "whole"
        self._page.panes.stack(options.side_by_side and not one_column)
        diff.title_suffix = self._title_suffix()
        if diff.items.patches is not patches or (diff.session, diff.items.options) != (session, options):
            diff.show(session, patches, options)
        diff.show_questions(self._model.view.line_questions)
        diff.show_threads(shown_threads(session, self._model.post_draft))
        diff.after_move()

    def _title_suffix(self) -> str:
        edits = self._model.edits
        if edits.shown and edits.latest is None:
            return "your edits can't be read" if edits.error else "looking for your edits…"
        if self._model.draft.plan and not edits.shown:
            return f"{self._page.keymap.hint(actions.MY_EDITS)} shows your revision"
        if self.views.is_too_narrow:
            return f"side by side needs {SIDE_BY_SIDE_MIN_COLUMNS} columns"
        is_ours_to_answer = (
            self._model.session.status == Status.AWAITING_PROPOSER and not self._model.session.other_author
        )
        if is_ours_to_answer and (unanswered := self.unanswered):
            return f"{len(unanswered):,} to answer"
        return ""

    @property
    def _activity(self) -> Activity:
        model = self._model
        saved = model.state.saved_draft.responses  # show an answer only once it is saved
        drafted = {id: response for id, response in saved.items() if id not in self._being_written}
        running = model.view.claims_under_way.findings
        return Activity(
            drafted, model.edits.touched, running, self.marked, self._pending_moves(), model.post_draft.findings
        )

    def _show_findings(self) -> None:
        self.diff.activity = self._activity
        self.diff.redraw()
        self.findings.show(self._model.session, self.diff.activity)

    # Navigation

    def select(self, finding: Finding) -> None:
        self.findings.select(finding)
        self._reveal(finding)
        self._on_move()

    def _reveal(self, finding: Finding) -> None:
        if finding.round > self.diff.items.round:
            self._show_patches(self._model.state.patches, self._span)
        self.diff.reveal(finding)

    def cursor_moved(self, move: CursorMove) -> None:
        if move.rows is self.findings and self.selected:
            self._reveal(self.selected)
        elif move.rows is self.diff and self.diff.finding_at_cursor:
            self.findings.select(self.diff.finding_at_cursor)
        if move.chosen:
            self._page.panes.show(self.diff)
        self._on_move()
        self._page.footer.refresh_if_changed()

    def _after_jump(self) -> None:
        if self._page.panes.one_at_a_time or isinstance(self._page.focused, Overview):
            self._page.panes.show(self.diff)
        self._on_move()

    def go_to_selected(self) -> None:
        if self.selected:
            self.select(self.selected)
            self._after_jump()

    def go_to_place(self, place: Place, unfold: bool) -> bool:
        """Go to a line of the latest round's whole change, and tell whether the diff shows it."""
        patches = self._model.state.patches
        if self.diff.items.patches is not patches["whole"]:
            self._show_patches(patches, "whole")
        section = self.diff.items.section_at(place)
        if section is None or section.file is None:
            return False
        if place.line is None:
            self.diff.go(section.start, lines_above=0)
        elif unfold and section.folded:
            self.views.fold(section.file, False)
        is_shown = place.line is None or self.diff.reveal_place(place)
        self._on_move()
        return is_shown

    def _step_finding(self, step: int) -> None:
        """Go to the selected finding or, if the cursor has reached that, to the next or previous one."""
        listed, index = self.findings.listed, self.findings.cursor.item
        if self.is_on_screen(listed[index]) and self.diff.has_reached(listed[index], step):
            self.findings.select(listed[(index + step) % len(listed)])
        self.go_to_selected()

    def _step_hunk(self, step: int) -> None:
        self.diff.next_hunk(step)
        self._after_jump()

    def _step_file(self, step: int) -> None:
        self.diff.next_file(step)
        self._after_jump()

    def _toggle_span(self) -> None:
        self._show_patches(self._patches, "since" if self._span == "whole" else "whole")
        self._after_jump()

    def _toggle_my_edits(self) -> None:
        edits = self._model.edits
        edits.shown = not edits.shown
        self._model.notify()
        self._after_jump()
        if edits.shown:
            in_background(self._page.app, self._refresh_edits_or_warn)

    async def _refresh_edits_or_warn(self) -> None:
        await self._model.edits.refresh()
        if error := self._model.edits.error:
            self._page.warn(error)

    async def _step_round(self, step: int) -> None:
        shown = self.diff.items
        wanted = min(max(1, shown.round + step), self._model.session.round)
        span: Span = "since" if shown.round == 1 else self._span
        self._show_patches(await self._model.load_patches(wanted), span)
        self._after_jump()

    async def _ask_for_search(self) -> None:
        hint = self._page.keymap.hint
        keys = f"{hint(actions.NEXT_MATCH)} and {hint(actions.PREVIOUS_MATCH)}"
        prompt = Prompt("Search the diff", f"Text or a path. Then {keys} go from match to match.")
        await self._page.ask(prompt, self._search)

    async def _search(self, text: str, _: int) -> None:
        self.diff.search = search_pattern(text)
        self.diff.redraw()
        self._step_match(1)

    def _step_match(self, step: int) -> None:
        if not self.diff.next_match(step):
            self._page.tell("No match in this diff.")
        self._after_jump()

    # Opening the editor

    async def _open_editor(self) -> None:
        """Open the editor at the line under the cursor, wherever that line has moved since."""
        items, item, session = self.diff.items, self.diff.item_at_cursor, self._model.session
        place = item.card.place if item and item.card else None
        name = reviewed_name = place.file if place else None
        if item and item.section.file and session.kind == "code":
            name = item.section.file.path
            reviewed_name = items.path_in_snapshot(item.section.file)
        reviewed = Place(file=reviewed_name, line=items.line(item) if item else 1, side=place.side if place else "new")

        # The view of the user's edits has current line numbers, unless it shows staged edits.
        line = None
        if item and items.options.my_edits and session.source.kind != "staged":
            row = items.row(item)
            line = max(1, row.new) if row else None

        if name is None and session.plan_path:
            path = Path(session.plan_path)
        elif name is None and session.kind == "plan":
            await self._edit_plan_in_draft(reviewed, line)
            return
        else:
            path = _require_work_tree_file(session.repo_root, name)
        line = line or await self._find_line_in_file(reviewed, path)
        await self._page.services.editor.edit_file(path, line)

    async def _edit_plan_in_draft(self, reviewed: Place, line: int | None) -> None:
        model = self._model
        under_review = await asyncio.to_thread(queries.plan, model.store, model.session)
        plan = model.draft.plan or under_review
        line = line or await self._find_line(reviewed, plan)
        apply_edit = partial(model.rewrite_plan, under_review)
        await self._page.services.editor.edit_text(plan, apply_edit, model.show_and_save_draft, line)
        if model.draft.plan:
            self._page.tell("The revised plan is in your draft, and goes with your reply.")

    async def _find_line_in_file(self, reviewed: Place, path: Path) -> int:
        try:
            content = await asyncio.to_thread(path.read_bytes)  # `read_text` would end a line at a lone CR
        except OSError:  # the editor will report the error
            return reviewed.line or 1
        return await self._find_line(reviewed, content.decode("utf-8-sig", errors="replace"))

    async def _find_line(self, reviewed: Place, text: str) -> int:
        session, round = self._model.session, self.diff.items.round
        return await self._model.call(lambda commands: commands.current_line(session, round, reviewed, text))


def _require_work_tree_file(root: str, name: str | None) -> Path:
    path = Path(root, name or "")
    if not (os.path.isfile(path) and path.resolve().is_relative_to(root)):  # noqa: PTH113 - it never raises
        raise Refusal("bad_input", f"{name or 'That'} is not a file in the work tree. Move to a line of one.")
    return path
