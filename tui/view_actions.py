"""The actions that change the diff's layout, order, context, whitespace, filter and folds."""

from collections.abc import Callable, Sequence

from ..core.diff.changes import PLAN_NAME, FileChange, PatchSet
from ..core.diff.options import DiffOptions, DiffPreferences, passes_filter
from ..core.diff.patch_views import Context, why_no_context
from ..core.errors import Refusal
from ..core.model.guide import Group
from ..core.rules import guide
from . import actions
from .actions import Handler, Handlers
from .page import SessionPage
from .render.moves import Prompt
from .tasks import Tasks
from .widgets.diff import Diff

SIDE_BY_SIDE_MIN_COLUMNS = 100  # with fewer, most lines of code would wrap


class DiffViewActions:
    """Each action changes the shared model, and the `CodeBrowser` then shows the result."""

    def __init__(self, page: SessionPage, diff: Diff, whole: Callable[[], PatchSet]) -> None:
        """`whole` returns the whole change of the round that is shown."""
        self._page, self._model, self._view = page, page.model, page.model.diff_view
        self._diff, self._whole = diff, whole
        self._saving = Tasks(page.app, page.warn)

    # Options for the layout

    @property
    def is_too_narrow(self) -> bool:
        width = self._page.appearance.terminal_size().width
        return self._view.preferences.side_by_side and width < SIDE_BY_SIDE_MIN_COLUMNS

    def options(self, patches: PatchSet, my_edits: bool) -> DiffOptions:
        preferences, folded = self._view.preferences, self._view.folded
        groups = [] if my_edits else self._groups(patches)
        mechanical = guide.files_to_fold(self._model.session, groups)
        digests = self._digest_by_path(patches, my_edits) if preferences.viewed or folded or mechanical else {}
        viewed = preferences.viewed
        return DiffOptions(
            side_by_side=preferences.side_by_side and not self.is_too_narrow,
            ignore_whitespace=preferences.ignore_whitespace,
            file_filter=preferences.file_filter,
            viewed=frozenset(path for path, digest in digests.items() if digest in viewed),
            folded=frozenset(
                path for path, digest in digests.items() if folded.get(digest, digest in viewed or path in mechanical)
            ),
            context=dict(self._contexts(patches, my_edits)),
            my_edits=my_edits,
            groups=groups,
        )

    def _groups(self, patches: PatchSet) -> list[Group]:
        """Fit the guide to the files that are shown, which may be those of another round."""
        stored = self._model.session.guide
        if self._view.preferences.path_order or not guide.is_worth_following(stored):
            return []
        return guide.arrange([stored.groups], [file.path for file in patches.files]).in_reading_order

    def _digest_by_path(self, patches: PatchSet, my_edits: bool) -> dict[str, str]:
        """Return each file's patch digest, by path.

        Both spans of a round use the digest from the whole change, so a file that is marked as
        viewed in one span is also marked in the other.
        """
        whole = patches if my_edits else self._whole()
        in_whole = {file.path: file for file in whole.files}
        return {
            file.path: whole.digest(in_whole[file.path]) if file.path in in_whole else patches.digest(file)
            for file in patches.files
        }

    def _contexts(self, patches: PatchSet, my_edits: bool) -> dict[str, Context]:
        snapshot = self._model.session.round_at(patches.round).snapshot
        return self._view.context.setdefault((snapshot.digest, "edits" if my_edits else patches.span), {})

    # Actions

    def handlers(self) -> Handlers:
        diff, preferences, file = self._diff, self._view.preferences, self._diff.file_at_cursor
        no_file = "Move to a file first." if file is None else None
        plan_has_no_files = "A plan is one text, with no files." if self._model.session.kind == "plan" else None
        has_more = file is not None and file.path in diff.items.options.context
        no_more = None if has_more else "This file shows no more context than usual."
        no_guide = None if guide.is_worth_following(self._model.session.guide) else "This change has no guide."
        on_code = diff.is_reading_code
        on_heading = diff.has_focus and diff.is_on_heading
        return {
            actions.MORE_CONTEXT: Handler(
                self._more_context, why_no_context(file), in_footer=on_code and not on_heading
            ),
            actions.LESS_CONTEXT: Handler(self._less_context, no_more, in_footer=on_code),
            actions.VIEWED: Handler(self._mark_file_at_cursor, plan_has_no_files or no_file, in_footer=on_heading),
            actions.SIDE_BY_SIDE: Handler(
                self._toggle_side_by_side,
                in_footer=on_code and not self.is_too_narrow,
                label="one column" if preferences.side_by_side else "",
            ),
            actions.FILE_ORDER: Handler(
                self._toggle_order,
                no_guide,
                in_footer=on_heading,
                label="guide order" if preferences.path_order else "",
            ),
            actions.WHITESPACE: Handler(self._toggle_whitespace, in_footer=preferences.ignore_whitespace),
            actions.FILTER_FILES: Handler(
                self._toggle_filter,
                plan_has_no_files,
                in_footer=bool(preferences.file_filter),
                label="show all files" if preferences.file_filter else "",
            ),
        }

    def set_preferences(self, preferences: DiffPreferences) -> None:
        self._view.preferences = preferences
        self._model.notify()
        self._saving.start("save", self._view.save)

    def _toggle_side_by_side(self) -> None:
        preferences = self._view.preferences
        self.set_preferences(preferences._replace(side_by_side=not preferences.side_by_side))

    def _toggle_order(self) -> None:
        preferences = self._view.preferences
        self.set_preferences(preferences._replace(path_order=not preferences.path_order))

    def _toggle_whitespace(self) -> None:
        preferences = self._view.preferences
        self.set_preferences(preferences._replace(ignore_whitespace=not preferences.ignore_whitespace))

    async def _toggle_filter(self) -> None:
        if self._view.preferences.file_filter:
            self.set_preferences(self._view.preferences._replace(file_filter=""))
        else:
            await self._page.ask(Prompt("Show only some files", "Such as: src/api *.py !test"), self._set_filter)

    async def _set_filter(self, text: str, _: int) -> None:
        if not any(passes_filter(file.path, text) for file in self._diff.items.files):
            raise Refusal("bad_input", "No file of this diff matches that.")
        self.set_preferences(self._view.preferences._replace(file_filter=text.strip()))

    def _digests(self, files: Sequence[FileChange]) -> frozenset[str]:
        items = self._diff.items
        patches = items.patches._replace(files=list(files))
        return frozenset(self._digest_by_path(patches, items.options.my_edits).values())

    def toggle_viewed(self, files: Sequence[FileChange]) -> bool:
        """Mark the files as viewed, or unmark them if they all are. Tell whether they are marked now."""
        preferences, digests = self._view.preferences, self._digests(files)
        were_viewed = digests <= preferences.viewed
        for digest in digests:
            self._view.folded.pop(digest, None)
        viewed = preferences.viewed - digests if were_viewed else preferences.viewed | digests
        self.set_preferences(preferences._replace(viewed=viewed))
        return not were_viewed

    def _mark_file_at_cursor(self) -> None:
        file = self._diff.file_at_cursor
        if file and self.toggle_viewed([file]):
            self._diff.go_to_unviewed()

    def fold(self, file: FileChange, folded: bool) -> None:
        self._view.folded |= dict.fromkeys(self._digests([file]), folded)
        self._model.notify()

    async def _more_context(self) -> None:
        """Show more lines around the hunk at the cursor. On a file's heading, show the whole file."""
        items, item, session = self._diff.items, self._diff.item_at_cursor, self._model.session
        assert item and item.section.file
        file, contexts = item.section.file, self._contexts(items.patches, items.options.my_edits)
        around = items.lines_around(item)
        context = contexts.get(file.path)
        if context is None:
            path = None if session.kind == "plan" and file.path == PLAN_NAME else items.path_in_snapshot(file)
            context = Context(await self._view.file_lines(session, items.round, path))
            if self._diff.items.patches is not items.patches:  # a new round arrived meanwhile
                return
        contexts[file.path] = context.whole() if around is None else context.widened(around)
        self.fold(file, folded=False)
        if not item.section.folded and items.patch(file).lines_on(items.snapshot_side) >= len(context.lines):
            self._page.tell("That is the whole file.")

    def _less_context(self) -> None:
        items, file = self._diff.items, self._diff.file_at_cursor
        assert file
        del self._contexts(items.patches, items.options.my_edits)[file.path]
        self._model.notify()
