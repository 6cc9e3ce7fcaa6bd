"""The text of a tree's files. Names are looked up in the tree, so none can lead out of it."""

from functools import cached_property

from ..base import limits
from ..base.text import clip
from ..negotiation.evidence import Side
from .diffs import raw_entries
from .repository import Repository, TreeEntry, display

_REGULAR_FILE_MODES = ("100644", "100755")
_RULE_FILES = ("review.md", "agents.md", "claude.md")  # in order of preference, in any letter case


def text_lines(content: bytes) -> list[str]:
    return content.decode("utf-8-sig", errors="replace").removesuffix("\n").split("\n")


class TreeFiles:
    """A tree as the new side, and its base, if it has one, as the old."""

    def __init__(self, repo: Repository, tree: str, base: str | None) -> None:
        self._repo, self._tree, self._base = repo, tree, base
        self._lines_by_blob: dict[str, list[str] | None] = {}

    def has(self, file: str | None, side: Side) -> bool:
        return self._entry(file, side) is not None

    def lines(self, file: str | None, side: Side) -> list[str] | None:
        entry = self._entry(file, side)
        if entry is None or entry.mode not in _REGULAR_FILE_MODES:
            return None
        if entry.id not in self._lines_by_blob:
            self._lines_by_blob[entry.id] = self._read(entry.id)
        return self._lines_by_blob[entry.id]

    def _entry(self, file: str | None, side: Side) -> TreeEntry | None:
        if not file:
            return None
        return (self._new_entries if side == "new" else self._old_entries).get(file)

    def _read(self, blob: str) -> list[str] | None:
        if int(self._repo.line("cat-file", "-s", blob)) > limits.FILE_BYTES:
            return None
        return text_lines(self._repo.run("cat-file", "blob", blob))

    @cached_property
    def _new_entries(self) -> dict[str, TreeEntry]:
        return self._repo.entries(self._tree)

    @cached_property
    def _old_entries(self) -> dict[str, TreeEntry]:
        if self._base is None:
            return {}
        # A renamed file's deleted lines are cited under its new name.
        renames = raw_entries(self._repo, self._base, self._tree, "-M", "--diff-filter=R")
        under_new_names = {display(entry.path): TreeEntry(entry.old_mode, entry.old_id) for entry in renames}
        return self._repo.entries(self._base) | under_new_names


def review_rules(repo: Repository, base: str) -> tuple[str, str] | None:
    """The name and text of the repository's review rules at the base, where the change can't edit them."""
    top_level = repo.entries(base, recursive=False)
    for wanted in _RULE_FILES:
        for name, entry in top_level.items():
            if name.lower() == wanted and entry.mode in _REGULAR_FILE_MODES:
                lines = text_lines(repo.run("cat-file", "blob", entry.id))
                if text := "\n".join(line.removesuffix("\r") for line in lines).strip():
                    return name, clip(text, limits.RULES_CHARS)
    return None
