"""The text of a snapshot's files. Names are looked up in its trees, so none can lead out of them."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property

from ..base.text import text_lines
from ..diff.changes import FileChange
from ..errors import Refusal
from ..quotes.evidence import Side
from .repository import Repository
from .trees import Blobs, Tree, why_not_text


class TreeFiles:
    """A tree as the new side, and its base, if it has one, as the old. Only files that are asked about are read.

    `changes` are the files of the patch between the two, and `earlier` is the round before's tree.
    """

    def __init__(
        self,
        repo: Repository,
        tree: str,
        base: str | None,
        changes: Iterable[FileChange] = (),
        earlier: str | None = None,
    ) -> None:
        self._repo, self._tree, self._base, self._earlier_tree = repo, tree, base, earlier
        self._old_names = {file.path: file.old_path for file in changes}
        self._renames = {old: new for new, old in self._old_names.items() if old != new}
        self._blobs = Blobs(repo)
        self._lines_by_content: dict[bytes, list[str]] = {}

    def lines(self, file: str | None, side: Side) -> list[str] | None:
        if side == "new" or not file:
            return self._lines(self._new, file)
        if self._new.is_regular_file(file) and self._new.content(file) is None:
            return None  # or each of its lines would pass for a deleted one
        return self._lines(self._old, file)

    def earlier_lines(self, file: str | None) -> list[str] | None:
        return self._lines(self._earlier, file)

    def names(self) -> Collection[str]:
        return self._new.entries.keys() | self._old.entries.keys()

    def changed(self) -> list[str | None]:
        return list(self._old_names)

    def is_known(self, file: str) -> bool:
        if file in self._new.entries or file in self._old.entries:
            return True
        target = self._new.resolve(file)
        return target != file and target in self._new.entries and not file.startswith((".", "/"))

    def own_name(self, file: str) -> str | None:
        if file not in self._new.entries and file in self._renames:
            return self._renames[file]
        target = self._new.resolve(file)
        is_new_link = self._base and self._new.entries.get(file) != self._old.entries.get(file)  # the patch shows it
        return target if target and self._new.is_regular_file(target) and not is_new_link else file

    def leads_outside(self, file: str) -> bool:
        return not file.startswith(("/", "../")) and self._new.resolve(file) is None

    def is_unreadable(self, file: str | None) -> bool:
        if not file:
            return False
        contents = [tree.content(file) for tree in (self._new, self._old) if file in tree.entries]
        if not contents:
            return self._new.is_in_a_submodule(file) or self._is_in_the_work_tree(file)
        return any(content is None or why_not_text(content) for content in contents)

    def with_clues(self, files: list[str | None], clues: list[list[str]]) -> list[str | None]:
        trees = (self._new, self._old, self._earlier)
        for tree in trees:
            tree.load(filter(None, files))
        wanted = [[word.encode() for word in words] for words in clues]

        def has_clues(file: str) -> bool:
            contents = [content for tree in trees if (content := tree.content(file))]
            return any(all(any(word in content for content in contents) for word in words) for words in wanted)

        return [file for file in files if file and has_clues(file)]

    def _lines(self, tree: Tree, file: str | None) -> list[str] | None:
        content = tree.content(file) if file else None
        if content is None:
            return None
        if content not in self._lines_by_content:
            self._lines_by_content[content] = text_lines(content)
        return self._lines_by_content[content]

    def _is_in_the_work_tree(self, file: str) -> bool:
        """An agent can read some files that the snapshot lacks, such as a dependency's. We never do."""
        if not self._repo.reads_the_work_tree:
            return False
        path = self._repo.root / file
        with suppress(OSError, ValueError, RuntimeError):  # a name that is too long, has a NUL, or loops
            return path.resolve() == path and path.is_relative_to(self._repo.root) and path.is_file()
        return False

    @cached_property
    def _new(self) -> Tree:
        return Tree(self._repo.entries(self._tree), self._blobs)

    @cached_property
    def _old(self) -> Tree:
        """A renamed file's deleted lines are cited under its new name."""
        entries = self._repo.entries(self._base) if self._base else {}
        under_new_names = {new: entries[old] for old, new in self._renames.items() if old in entries}
        return Tree(entries | under_new_names, self._blobs)

    @cached_property
    def _earlier(self) -> Tree:
        entries = {}
        if self._earlier_tree:
            with suppress(Refusal):  # it shares folders with that round's base, which may be gone
                entries = self._repo.entries(self._earlier_tree)
        return Tree(entries, self._blobs)
