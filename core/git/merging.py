"""Replaying edits on another version of their file, as a rebase or a merge does.

As in an `Edit`, a version is "MODE ID" or `ABSENT`. All the files are merged together, since a process for each would
take most of the time.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..diff.changes import ABSENT, REGULAR_FILE_MODES, Edit, content_line_sum
from .diffs import applicable_patch
from .repository import Repository, TreeEntry, TreeListing
from .trees import FetchedBlobs

_UNMERGED_MODE, _MERGED_MODE = REGULAR_FILE_MODES


class Merge(NamedTuple):
    """A request to apply the change from `base` to `theirs` to `ours`."""

    ours: str
    base: str
    theirs: str


class Replay(NamedTuple):
    """A request to apply some edits, in order, to the version `start`."""

    start: str
    edits: tuple[Edit, ...]


class Merger:
    """A three-way merger of file versions."""

    def __init__(self, repo: Repository) -> None:
        self._repo, self._blobs = repo, FetchedBlobs(repo)

    def load(self, versions: Iterable[str]) -> None:
        """Read many versions in one batch, which is faster than one by one."""
        self._blobs.load({TreeEntry.of(version).id for version in versions if version != ABSENT})

    def line_sum(self, old: str, new: str) -> int | None:
        """Return the `Edit.line_sum` of the change between two versions, or None if either's content is gone."""
        before, after = self._read(old), self._read(new)
        if before is None or after is None:
            return None
        return content_line_sum(after) - content_line_sum(before)

    def reproduced(self, replays: Mapping[str, Replay], wanted: Mapping[str, str]) -> list[str]:
        """List the paths whose replay gives the wanted version.

        Where lines repeat, merging all the edits at once and rebasing each in turn can give different
        results, so both are tried.
        """
        at_once = {path: Replay(start, _squash(edits)) for path, (start, edits) in replays.items()}
        results = self.replay(at_once)
        missed = [path for path in replays if results.get(path) != wanted[path]]
        results |= self.replay({path: replays[path] for path in missed if replays[path] != at_once[path]})
        return [path for path in replays if results.get(path) == wanted[path]]

    def replay(self, replays: Mapping[str, Replay]) -> dict[str, str]:
        """Return the version that each path's replay gives. One that conflicts, or lacks content, is left out."""
        versions = {path: replay.start for path, replay in replays.items()}
        for step in range(max((len(replay.edits) for replay in replays.values()), default=0)):
            edits = {path: replays[path].edits[step] for path in versions if step < len(replays[path].edits)}
            merges = {path: Merge(versions.pop(path), edit.old, edit.new) for path, edit in edits.items()}
            merged = self._merge(set(merges.values()))
            versions |= {path: merged[merge] for path, merge in merges.items() if merge in merged}
        return versions

    def _merge(self, merges: Collection[Merge]) -> dict[Merge, str]:
        """Return the result of each merge of versions that is clean."""
        merged = {merge: version for merge in merges if (version := _trivial_result(merge)) is not None}
        of_files = [merge for merge in merges if merge not in merged and all(map(_is_regular_file, merge))]
        self.load(version for merge in of_files for version in merge)
        readable = [merge for merge in of_files if all(self._read(version) is not None for version in merge)]
        ids = merge_blobs(self._repo, [Merge(*(TreeEntry.of(version).id for version in merge)) for merge in readable])
        for merge, id in zip(readable, ids, strict=True):
            if id:
                mode = _trivial_result(Merge(*(TreeEntry.of(version).mode for version in merge)))  # there are only two
                merged[merge] = f"{mode} {id}"
        return merged

    def _read(self, version: str) -> bytes | None:
        return b"" if version == ABSENT else self._blobs.get(TreeEntry.of(version).id)


def merge_blobs(repo: Repository, merges: Sequence[Merge]) -> list[str | None]:
    """Do many merges of blob ids in one run of git. Return each result's id, or None where there is a conflict.

    `git merge-tree` can't do this before git 2.38, and `git merge-file` takes one file. So each merge is a numbered
    file in a private index, to which a patch is applied with `--3way`. The patch also changes each file's mode, so
    that a file which git left alone can't be taken for a result.
    """
    if not merges:
        return []
    names = [str(number).encode() for number in range(len(merges))]

    def files(mode: str, ids: Iterable[str]) -> TreeListing:
        return {name: TreeEntry(mode, id) for name, id in zip(names, ids, strict=True)}

    ours, base, theirs = zip(*merges, strict=True)
    before, after = repo.make_tree(files(_UNMERGED_MODE, base)), repo.make_tree(files(_MERGED_MODE, theirs))
    patch = applicable_patch(repo, before, after, "--full-index")  # with an ambiguous id, git would match by context
    index = repo.make_index(files(_UNMERGED_MODE, ours))
    apply = ("apply", "--cached", "--3way", "--whitespace=nowarn", "--no-ignore-whitespace")
    # The user's default merge driver could run any program, and could settle a conflict unseen.
    repo.run_without_attributes("-c", "merge.default=", *apply, stdin=patch, allow=(1,), index=index)
    rows = map(bytes.split, repo.ls_files("--stage", index=index))
    merged = {name: id.decode() for mode, id, stage, name in rows if (mode.decode(), stage) == (_MERGED_MODE, b"0")}
    return [merged.get(name) for name in names]


def _trivial_result(merge: Merge) -> str | None:
    """Return the result of a merge in which one side changed nothing, or both made the same change."""
    if merge.ours in (merge.base, merge.theirs):
        return merge.theirs
    return merge.ours if merge.theirs == merge.base else None


def _is_regular_file(version: str) -> bool:
    return version != ABSENT and TreeEntry.of(version).mode in REGULAR_FILE_MODES


def _squash(edits: Sequence[Edit]) -> tuple[Edit, ...]:
    """Combine each edit with the previous edit, if it starts from that edit's result."""
    squashed: list[Edit] = []
    for edit in edits:
        if squashed and squashed[-1].new == edit.old:
            edit = edit._replace(old=squashed.pop().old)
        squashed.append(edit)
    return tuple(squashed)
