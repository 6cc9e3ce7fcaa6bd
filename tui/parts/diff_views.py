"""The ways to read the diff: side by side, with more context, without whitespace, filtered, and folded."""

from collections.abc import Callable, Sequence

from ...core.diff.changes import PLAN_NAME, FileChange, PatchSet
from ...core.diff.options import DiffOptions, DiffPreferences, passes_filter
from ...core.diff.patch_views import Context, why_no_context
from ...core.errors import Refusal
from .. import actions
from ..actions import Handler, Handlers
from ..models.session import SessionModel
from ..page import Page
from ..tasks import Tasks
from ..widgets.diff import Diff

SIDE_BY_SIDE_FROM = 100  # columns. Narrower, most lines of code would wrap


class DiffViews:
    """Each action changes the shared model, and each screen's `CodeBrowser` then shows it."""

    def __init__(self, page: Page, model: SessionModel, diff: Diff, whole: Callable[[], PatchSet]) -> None:
        """`whole` gives the whole change of the round on show."""
        self._page, self._model, self._view = page, model, model.diff_view
        self._diff, self._whole = diff, whole
        self._saving = Tasks(page.app, page.app.tell_refusal)

    # What the diff is to be laid out with

    @property
    def is_too_narrow(self) -> bool:
        return self._view.choices.side_by_side and self._page.appearance.terminal_size().width < SIDE_BY_SIDE_FROM

    def options(self, patches: PatchSet, my_edits: bool) -> DiffOptions:
        choices, folded = self._view.choices, self._view.folded
        digests = self._digests(patches, my_edits) if choices.viewed or folded else {}
        return DiffOptions(
            side_by_side=choices.side_by_side and not self.is_too_narrow,
            ignore_whitespace=choices.ignore_whitespace,
            file_filter=choices.file_filter,
            viewed=frozenset(path for path, digest in digests.items() if digest in choices.viewed),
            folded=frozenset(path for path, digest in digests.items() if folded.get(digest, digest in choices.viewed)),
            context=dict(self._contexts(patches, my_edits)),
            my_edits=my_edits,
        )

    def _digests(self, patches: PatchSet, my_edits: bool) -> dict[str, str]:
        """By path. Both spans of a round go by the whole patch, so a file that is viewed in one is in the other."""
        whole = patches if my_edits else self._whole()
        in_whole = {file.path: file for file in whole.files}
        return {
            file.path: whole.digest(in_whole[file.path]) if file.path in in_whole else patches.digest(file)
            for file in patches.files
        }

    def _contexts(self, patches: PatchSet, my_edits: bool) -> dict[str, Context]:
        snapshot = self._model.session.snapshots[patches.round - 1]
        return self._view.context.setdefault((snapshot.digest, "edits" if my_edits else patches.span), {})

    # Actions

    def handlers(self) -> Handlers:
        diff, choices, item = self._diff, self._view.choices, self._diff.item_at_cursor
        file = item.section.file if item else None
        is_plan = self._model.session.kind == "plan"
        no_file = "Move to a file first." if file is None else None
        one_text = "A plan is one text, with no files." if is_plan else None
        has_more = file is not None and file.path in diff.items.options.context
        no_more = None if has_more else "This file shows no more context than usual."
        reading, on_heading = diff.is_reading_code, diff.has_focus and diff.is_on_heading
        return {
            actions.MORE_CONTEXT: Handler(self._more_context, why_no_context(file), reading and not on_heading),
            actions.LESS_CONTEXT: Handler(self._less_context, no_more, reading),
            actions.VIEWED: Handler(self._mark_file_at_cursor, one_text or no_file, on_heading),
            actions.SIDE_BY_SIDE: Handler(self._switch_side_by_side, in_footer=reading and not self.is_too_narrow),
            actions.WHITESPACE: Handler(self._switch_whitespace, in_footer=choices.ignore_whitespace),
            actions.FILTER_FILES: Handler(self._filter, one_text, in_footer=bool(choices.file_filter)),
        }

    def choose(self, choices: DiffPreferences) -> None:
        self._view.choices = choices
        self._model.announce()
        self._saving.start("save", self._view.save)

    def _switch_side_by_side(self) -> None:
        choices = self._view.choices
        self.choose(choices._replace(side_by_side=not choices.side_by_side))

    def _switch_whitespace(self) -> None:
        choices = self._view.choices
        self.choose(choices._replace(ignore_whitespace=not choices.ignore_whitespace))

    async def _filter(self) -> None:
        if self._view.choices.file_filter:
            self.choose(self._view.choices._replace(file_filter=""))
        else:
            await self._page.ask("Show only some files", self._set_filter, hint="Such as: src/api *.py !test")

    async def _set_filter(self, text: str) -> None:
        if not any(passes_filter(file.path, text) for file in self._diff.items.files):
            raise Refusal("bad_input", "No file of this diff matches that.")
        self.choose(self._view.choices._replace(file_filter=text.strip()))

    def _digests_of(self, files: Sequence[FileChange]) -> frozenset[str]:
        items = self._diff.items
        return frozenset(self._digests(items.patches._replace(files=list(files)), items.options.my_edits).values())

    def mark_viewed(self, files: Sequence[FileChange]) -> bool:
        """If they all are already, it takes the marks away. Returns whether they are viewed now."""
        choices, digests = self._view.choices, self._digests_of(files)
        were_viewed = digests <= choices.viewed
        for digest in digests:
            self._view.folded.pop(digest, None)
        self.choose(choices._replace(viewed=choices.viewed - digests if were_viewed else choices.viewed | digests))
        return not were_viewed

    def _mark_file_at_cursor(self) -> None:
        item = self._diff.item_at_cursor
        if item and item.section.file and self.mark_viewed([item.section.file]):
            self._diff.go_to_unviewed()

    def fold(self, file: FileChange, folded: bool) -> None:
        self._view.folded |= dict.fromkeys(self._digests_of([file]), folded)
        self._model.announce()

    async def _more_context(self) -> None:
        """From a file's heading, the whole file."""
        items, item, session = self._diff.items, self._diff.item_at_cursor, self._model.session
        assert item and item.section.file
        file, contexts = item.section.file, self._contexts(items.patches, items.options.my_edits)
        around = items.lines_around(item)
        context = contexts.get(file.path)
        if context is None:
            path = None if session.kind == "plan" and file.path == PLAN_NAME else items.path_in_snapshot(file)
            context = Context(await self._view.file_lines(session, items.round, path))
            if self._diff.items.patches is not items.patches:  # another round has come meanwhile
                return
        contexts[file.path] = context.whole() if around is None else context.widened(around)
        self.fold(file, folded=False)
        if not item.section.folded and items.patch(file).lines_on(items.snapshot_side) >= len(context.lines):
            self._page.app.tell("That is the whole file.")

    def _less_context(self) -> None:
        items, item = self._diff.items, self._diff.item_at_cursor
        assert item and item.section.file
        del self._contexts(items.patches, items.options.my_edits)[item.section.file.path]
        self._model.announce()
