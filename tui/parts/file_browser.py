"""The tree of files, kept in step with the diff."""

from functools import partial

from ...core.diff import tree
from ...core.diff.layout import Layout
from .. import actions
from ..actions import Handler, Handlers
from ..models.session import SessionModel
from ..page import Page
from ..widgets.lists import FileTree
from ..widgets.rows import CursorMove
from .code_browser import CodeBrowser


class FileBrowser:
    def __init__(self, page: Page, model: SessionModel, code: CodeBrowser) -> None:
        self._view, self._diff, self._views = model.diff_view, code.diff, code.views
        self._shown: tuple[Layout, frozenset[str]] | None = None
        self.tree = FileTree(page.appearance, self._fold)

    def show(self) -> None:
        diff, folded = self._diff, self._view.choices.folded_folders
        was_selected = self.tree.selected
        if self._shown != (diff.items, folded):
            self._shown = diff.items, folded
            self.tree.show(diff.session, diff.items, folded)
        selected = self.tree.selected
        is_gone = was_selected and not (selected and selected.path == was_selected.path)
        if is_gone or not self.tree.has_focus:
            file = diff.item_at_cursor.section.file if diff.item_at_cursor else None
            self.tree.point_at(file.path if file else None)

    def cursor_moved(self, move: CursorMove) -> None:
        if move.rows is self.tree and (node := self.tree.selected):
            self._diff.go(self.tree.sections_of(node)[0].start, lines_above=0)

    def with_own_handlers(self, others: Handlers) -> Handlers:
        """While the tree has the focus, the footer is for its keys, and `V` marks what it has selected."""
        if not self.tree.has_focus:
            return others
        node = self.tree.selected
        no_file = None if node else "Move to a changed file first."
        own = {
            actions.VIEWED: Handler(self._mark_viewed, no_file),
            actions.FILTER_FILES: others[actions.FILTER_FILES]._replace(in_footer=True),
        }
        if node and node.is_folder:
            own[actions.FOLD_FOLDER] = Handler(partial(self._fold, node))
        return {action: handler._replace(in_footer=False) for action, handler in others.items()} | own

    def _fold(self, folder: tree.Node) -> None:
        choices = self._view.choices
        self._views.choose(choices._replace(folded_folders=choices.folded_folders ^ {folder.path}))

    def _mark_viewed(self) -> None:
        node = self.tree.selected
        assert node
        files = [section.file for section in self.tree.sections_of(node) if section.file]
        if self._views.mark_viewed(files) and not node.is_folder:
            self.tree.go(self.tree.cursor.item + 1)
            self.tree.report_move()
