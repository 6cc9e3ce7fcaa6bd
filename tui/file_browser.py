"""The tree of files beside the diff. Its cursor and the diff's cursor follow each other."""

from functools import partial

from ..core.diff.layout import Layout
from ..core.diff.options import TreeNode
from . import actions
from .actions import Handler, Handlers
from .code_browser import CodeBrowser
from .page import SessionPage
from .widgets.lists import FileTree
from .widgets.rows import CursorMove


class FileBrowser:
    def __init__(self, page: SessionPage, code: CodeBrowser) -> None:
        self._view, self._diff, self._views = page.model.diff_view, code.diff, code.views
        self._shown: tuple[Layout, frozenset[str]] | None = None
        self.tree = FileTree(page.appearance, self._fold)

    def show(self) -> None:
        diff, folded = self._diff, self._view.preferences.folded_folders
        was_selected = self.tree.selected
        if self._shown != (diff.items, folded):
            self._shown = diff.items, folded
            self.tree.show(diff.session, diff.items, folded)
        selected = self.tree.selected
        is_gone = was_selected and not (selected and selected.path == was_selected.path)
        if is_gone or not self.tree.has_focus:
            self.tree.point_at(diff.file_at_cursor.path if diff.file_at_cursor else None)

    def cursor_moved(self, move: CursorMove) -> None:
        node = self.tree.selected
        if move.rows is self.tree and node:
            self._diff.go(self.tree.sections_of(node)[0].start, lines_above=0)

    def with_own_handlers(self, others: Handlers) -> Handlers:
        """Add the tree's actions while it has the focus, and show only those in the footer."""
        if not self.tree.has_focus:
            return others
        node = self.tree.selected
        no_file = None if node else "Move to a changed file first."
        own = {
            actions.VIEWED: Handler(self._toggle_viewed, no_file),
            actions.FILTER_FILES: others[actions.FILTER_FILES]._replace(in_footer=True),
            actions.FILE_ORDER: others[actions.FILE_ORDER]._replace(in_footer=True),
        }
        if node and node.is_folder:
            own[actions.FOLD_FOLDER] = Handler(partial(self._fold, node), label="fold group" if node.group else "")
        return {action: handler._replace(in_footer=False) for action, handler in others.items()} | own

    def _fold(self, folder: TreeNode) -> None:
        preferences = self._view.preferences
        folded = preferences.folded_folders ^ {folder.path}
        self._views.set_preferences(preferences._replace(folded_folders=folded))

    def _toggle_viewed(self) -> None:
        node = self.tree.selected
        assert node
        files = [section.file for section in self.tree.sections_of(node) if section.file]
        if self._views.toggle_viewed(files) and not node.is_folder:
            self.tree.go(self.tree.cursor.item + 1)
            self.tree.report_move()
