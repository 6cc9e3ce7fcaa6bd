"""Each file's version at the base, and in the content that is judged."""

from ..diff.changes import ABSENT
from ..git.diffs import raw_entries
from ..git.repository import Repository
from ..git.trees import FetchedBlobs
from ..quotes.evidence import significant_lines


class Versions:
    def __init__(self, repo: Repository, base: str, tree: str) -> None:
        self._repo, self._tree, self._blobs = repo, tree, FetchedBlobs(repo)
        self.changed = {edit.path: edit for edit in (entry.as_edit() for entry in raw_entries(repo, base, tree))}

    def now(self, path: str) -> str:
        if path in self.changed:
            return self.changed[path].new
        entry = self._repo.entries(self._tree).get(path)
        return f"{entry.mode} {entry.id}" if entry else ABSENT

    def lines(self, path: str) -> set[str]:
        """The `telling_lines` of a file as it is now."""
        version = self.now(path)
        content = None if version == ABSENT else self._blobs.get(version.split()[1])
        return significant_lines((content or b"").decode(errors="replace").split("\n"))

    def at_the_base(self, path: str) -> str:
        return self.changed[path].old if path in self.changed else self.now(path)
