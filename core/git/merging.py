"""Making edits again on another version of their file, as a rebase or a merge does."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..diff.changes import ABSENT, Edit, content_line_sum
from ..errors import Refusal
from .repository import Repository
from .trees import FetchedBlobs


class _File(NamedTuple):
    mode: str
    content: bytes


_NO_FILE = _File("", b"")


class Merger:
    """It takes versions as an `Edit` has them. Where some content is gone, or there is a conflict, it has no result."""

    def __init__(self, repo: Repository) -> None:
        self._repo, self._blobs = repo, FetchedBlobs(repo)

    def load(self, versions: Iterable[str]) -> None:
        """Read many at once, which is quicker than one by one."""
        self._blobs.load({version.split()[1] for version in versions if version != ABSENT})

    def line_sum(self, old: str, new: str) -> int | None:
        """That of the patch between two versions."""
        before, after = self._read(old), self._read(new)
        return content_line_sum(after.content) - content_line_sum(before.content) if before and after else None

    def reproduces(self, start: str, edits: Sequence[Edit], wanted: str) -> bool:
        """Among lines that repeat, a merge of all the edits and a rebase of each in turn can come out differently."""
        self.load(version for edit in edits for version in (edit.old, edit.new))
        ways = dict.fromkeys([_joined(edits), tuple(edits)])
        result = self._read(wanted)
        return result is not None and any(self._replayed(start, way) == result for way in ways)

    def _replayed(self, start: str, edits: Sequence[Edit]) -> _File | None:
        file = self._read(start)
        for edit in edits:
            old, new = self._read(edit.old), self._read(edit.new)
            if file is None or old is None or new is None:
                return None
            file = new if file == old else self._merged(file, old, new)
        return file

    def _merged(self, ours: _File, base: _File, theirs: _File) -> _File | None:
        if _NO_FILE in (ours, base, theirs):
            return None
        paths = [self._repo.scratch / name for name in ("ours", "base", "theirs")]
        for path, file in zip(paths, (ours, base, theirs), strict=True):
            path.write_bytes(file.content)
        try:
            content = self._repo.run("merge-file", "--quiet", "--stdout", *map(str, paths))
        except Refusal:
            return None
        return _File(ours.mode if theirs.mode == base.mode else theirs.mode, content)

    def _read(self, version: str) -> _File | None:
        if version == ABSENT:
            return _NO_FILE
        mode, id = version.split()
        content = self._blobs.get(id)
        return None if content is None else _File(mode, content)


def _joined(edits: Sequence[Edit]) -> tuple[Edit, ...]:
    """One that starts where the last ended makes one with it."""
    joined: list[Edit] = []
    for edit in edits:
        if joined and joined[-1].new == edit.old:
            edit = edit._replace(old=joined.pop().old)
        joined.append(edit)
    return tuple(joined)
