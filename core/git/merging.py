"""Replaying edits on another version of their file, as a rebase or a merge does."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..diff.changes import ABSENT, Edit, content_line_sum
from .repository import Repository
from .trees import FetchedBlobs


class _FileState(NamedTuple):
    mode: str
    content: bytes


_NO_FILE = _FileState("", b"")


class Merger:
    """A three-way merger of file versions. As in an `Edit`, a version is "MODE ID" or `ABSENT`."""

    def __init__(self, repo: Repository) -> None:
        self._repo, self._blobs = repo, FetchedBlobs(repo)

    def load(self, versions: Iterable[str]) -> None:
        """Read many versions in one batch, which is faster than one by one."""
        self._blobs.load({version.split()[1] for version in versions if version != ABSENT})

    def line_sum(self, old: str, new: str) -> int | None:
        """Return the `Edit.line_sum` of the change between two versions, or None if either's content is gone."""
        before, after = self._read(old), self._read(new)
        if before is None or after is None:
            return None
        return content_line_sum(after.content) - content_line_sum(before.content)

    def reproduces(self, start: str, edits: Sequence[Edit], wanted: str) -> bool:
        """Tell whether applying the edits to the version `start` gives the version `wanted`.

        Where lines repeat, merging all the edits at once and rebasing each in turn can give different
        results, so both are tried. A conflict, or content that is gone, counts as no match.
        """
        self.load(version for edit in edits for version in (edit.old, edit.new))
        sequences = dict.fromkeys([_squash(edits), tuple(edits)])
        result = self._read(wanted)
        return result is not None and any(self._replay(start, sequence) == result for sequence in sequences)

    def _replay(self, start: str, edits: Sequence[Edit]) -> _FileState | None:
        file = self._read(start)
        for edit in edits:
            old, new = self._read(edit.old), self._read(edit.new)
            if file is None or old is None or new is None:
                return None
            file = new if file == old else self._merge(file, old, new)
        return file

    def _merge(self, ours: _FileState, base: _FileState, theirs: _FileState) -> _FileState | None:
        if _NO_FILE in (ours, base, theirs):
            return None
        content = self._repo.merge_contents(ours.content, base.content, theirs.content)
        if content is None:
            return None
        return _FileState(ours.mode if theirs.mode == base.mode else theirs.mode, content)

    def _read(self, version: str) -> _FileState | None:
        if version == ABSENT:
            return _NO_FILE
        mode, id = version.split()
        content = self._blobs.get(id)
        return None if content is None else _FileState(mode, content)


def _squash(edits: Sequence[Edit]) -> tuple[Edit, ...]:
    """Combine each edit with the previous edit, if it starts from that edit's result."""
    squashed: list[Edit] = []
    for edit in edits:
        if squashed and squashed[-1].new == edit.old:
            edit = edit._replace(old=squashed.pop().old)
        squashed.append(edit)
    return tuple(squashed)
