"""What a round puts in front of its reviewers: the change since the last round, and all that no round has shown."""

from collections.abc import Iterator
from typing import NamedTuple

from ..diff import parts
from ..diff.changes import Capture, Patches
from ..diff.parts import PatchToShow
from ..model.source import PartLimits, Snapshot


class LastRound(NamedTuple):
    snapshot: Snapshot
    whole: Patches
    renames: list[set[str]]  # the two paths of each, in any round so far


def divided(bundle: Capture, limits: PartLimits, last: LastRound | None = None) -> Capture:
    """The bundle with its parts, and with what they have no room for listed as skipped."""
    snapshot = bundle.snapshot
    skipped = {entry.path: entry for entry in snapshot.skipped}
    if last is None or last.snapshot.division is None:  # release 0.1 put no patch in a prompt
        wanted = [PatchToShow("whole", file, patch) for file, patch in bundle.whole]
    else:
        wanted = list(_new_or_never_shown(bundle, last))
    with_text = [entry for entry in wanted if entry.file.rows or entry.file.path not in skipped]
    division, left_out = parts.divide(with_text, limits)
    skipped |= {entry.path: entry for entry in left_out}
    update = {"division": division, "skipped": [skipped[path] for path in sorted(skipped)]}
    return bundle._replace(snapshot=snapshot.model_copy(update=update))


def _new_or_never_shown(bundle: Capture, last: LastRound) -> Iterator[PatchToShow]:
    """A file that the last round skipped is shown against the base: from where it stopped, if its patch is the same."""
    still_skipped = {entry.path for entry in bundle.snapshot.skipped}
    first_rows = {entry.path: entry.unshown_from or 0 for entry in last.snapshot.skipped}
    owed = (first_rows.keys() - still_skipped) | {entry.path for entry in last.snapshot.unshown}
    owed = _with_their_other_names(owed, [*last.renames, *(file.paths for file, _ in bundle.since)])
    as_it_was = {file.path: patch for file, patch in last.whole if file.path in first_rows}
    from_the_whole = [(file, patch) for file, patch in bundle.whole if file.paths & owed]
    for file, patch in from_the_whole:
        yield PatchToShow("whole", file, patch, start=first_rows[file.path] if as_it_was.get(file.path) == patch else 0)
    taken = {file.path for file, _ in from_the_whole}
    for file, patch in bundle.since:
        if file.path not in taken:
            yield PatchToShow("since", file, patch)


def _with_their_other_names(paths: set[str], renames: list[set[str]]) -> set[str]:
    """What was a rename in one round may be a deletion and an addition in a later one.

    >>> sorted(_with_their_other_names({"c"}, [{"a", "b"}, {"b", "c"}, {"x", "y"}]))
    ['a', 'b', 'c']
    """
    while others := {path for names in renames if names & paths for path in names} - paths:
        paths = paths | others
    return paths
