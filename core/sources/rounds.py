"""What a round shows to its reviewers.

The first round shows the whole change. A later round shows what has changed since the round before, plus any lines
that no round has shown yet. `compare_with_previous` works out that change, without what a rebase or a merge brought
in, and follows the findings to their new lines. `divide` then adds the files that earlier prompts had no room for, and
cuts it all into parts.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from ..diff import coverage, parts
from ..diff.changes import ABSENT, PLAN_NAME, Capture, Patches
from ..diff.parts import PatchToShow
from ..diff.patch import FilePatch
from ..git.diffs import Comparison, changed_paths, raw_entries
from ..git.merging import Merger, Replay
from ..git.repository import Repository, TreeEntry, display
from ..git.trees import TreeFiles
from ..model.finding import Finding, Place
from ..model.session import Session
from ..model.source import PartLimits, Skipped, Snapshot
from ..quotes import lookup
from ..quotes.evidence import SnapshotFiles


class PreviousRound(NamedTuple):
    number: int
    snapshot: Snapshot
    whole: Patches
    renames: list[set[str]]  # the two paths of each rename, in this round or any before it


# The change since the previous round


def compare_with_previous(repo: Repository, session: Session, capture: Capture, previous: PreviousRound) -> Capture:
    """Add to a capture of code the change since the previous round, and the new places of the findings."""
    old, new = previous.snapshot, capture.snapshot
    findings = [finding for finding in session.findings if cited_file(finding, previous.number)]
    cited = {cited_file(finding, previous.number) for finding in findings}
    # After a rebase, the files that only the base branch touched are not part of the change, so they are not read.
    in_change = _paths(previous.whole) | _paths(capture.whole)
    had_no_patch = _files_without_patch(repo, previous)
    to_compare = (in_change | cited) - had_no_patch
    changed = Comparison(repo, old.digest, new.digest, session.exclusions, only=to_compare).patches()
    places = follow_findings(findings, previous.number, changed, _tree_files(repo, capture))

    since = [(file, patch) for file, patch in changed if file.paths & in_change]
    if not in_change.isdisjoint(changed_paths(repo, old.base_commit or "", new.base_commit or "")):
        since = _since_across_a_rebase(repo, session, capture, previous, since, in_change - had_no_patch)
    since += [(file, patch) for file, patch in capture.whole if file.paths & had_no_patch]
    last_by_path = {file.path: (file, patch) for file, patch in since}
    return capture.with_since([last_by_path[path] for path in sorted(last_by_path)], places)


def _since_across_a_rebase(
    repo: Repository, session: Session, capture: Capture, previous: PreviousRound, changed: Patches, paths: set[str]
) -> Patches:
    """Return the author's own edits to these paths. `changed` has them mixed with those of the base branch.

    They are measured from what a clean rebase of the previous round would give, so they include any of the base
    branch's lines that a merge dropped. Where two patches are for one file, the later counts.
    """
    start, conflicts = _replay_onto(repo, previous, capture.snapshot.base_commit or "", paths)
    since = Comparison(repo, start, capture.snapshot.digest, session.exclusions, only=paths - conflicts).patches()

    # A file with a conflict gets its whole patch. If it has none, its change was given up, which `changed` shows.
    resolved = [(file, patch) for file, patch in changed if file.paths & conflicts]
    in_whole = {file.path for file in capture.files}
    since += [(file, patch) for file, patch in resolved if file.path not in in_whole]
    # A replay also conflicts where the base has taken in part of the change, which leaves nothing new to show.
    whole = [(file, patch) for file, patch in capture.whole if file.paths & conflicts]
    to_show = _paths(resolved) | set(coverage.unseen_files(whole, previous.whole))
    return since + [(file, patch) for file, patch in capture.whole if file.paths & to_show]


def _replay_onto(repo: Repository, previous: PreviousRound, base_commit: str, paths: set[str]) -> tuple[str, set[str]]:
    """Replay a round's change on another base. Return a tree of these paths, and the paths that conflict."""
    entries = raw_entries(repo, previous.snapshot.base_commit or "", previous.snapshot.digest)
    reviewed = {display(entry.path): entry for entry in entries}
    base_files = {name: entry for name, entry in repo.files(base_commit).items() if display(name) in paths}
    base_versions = {display(name): f"{mode} {id}" for name, (mode, id) in base_files.items()}
    replays = {}
    for file, _ in previous.whole:
        renames_over_a_file = file.old_path != file.path and file.path in base_versions
        if not renames_over_a_file:
            edit = reviewed[file.path].as_edit()._replace(old=reviewed[file.old_path].as_edit().old)
            replays[file.path] = Replay(base_versions.get(file.old_path, ABSENT), (edit,))
    versions = Merger(repo).replay(replays)

    files = {reviewed[path].path: TreeEntry.of(version) for path, version in versions.items() if version != ABSENT}
    # The base's files come last. So if one clashes with a replayed folder, its deletion still shows.
    replayed_paths = _paths(previous.whole)
    files |= {name: entry for name, entry in base_files.items() if display(name) not in replayed_paths}
    conflicts = {path for file, _ in previous.whole if file.path not in versions for path in file.paths}
    return repo.make_tree(files), conflicts


def _files_without_patch(repo: Repository, previous: PreviousRound) -> set[str]:
    snapshot = previous.snapshot
    if not snapshot.skipped:
        return set()
    return set(changed_paths(repo, snapshot.base_commit or "", snapshot.digest)) - _paths(previous.whole)


def _paths(patches: Patches) -> set[str]:
    return {path for file, _ in patches for path in file.paths}


# Following findings to their new lines


def cited_file(finding: Finding, round: int) -> str:
    """Return the file that a finding pointed to in a round, or an empty string if it pointed to none."""
    place = finding.places.get(round)
    return place.file if place and place.file else ""


def follow_findings(
    findings: Iterable[Finding], from_round: int, changed: Patches, files: SnapshotFiles
) -> dict[str, Place]:
    """Return each finding's place after these patches, keyed by the finding's id."""
    by_old_path = {file.old_path: (file.path, patch) for file, patch in changed}
    parse = cache(FilePatch)  # a file can have many findings
    places = {}
    for finding in findings:
        if old := finding.places.get(from_round):
            path, text = by_old_path.get(old.file or PLAN_NAME, (old.file, b""))
            places[finding.id] = lookup.follow(finding, old, path if old.file else None, parse(text), files)
    return places


def follow_new_comments(repo: Repository, session: Session, capture: Capture) -> Capture:
    """Place the round's comments and inherited findings in a capture that replaces its snapshot."""
    comments = [finding for finding in session.findings if finding.round == session.round]
    if not comments:
        return capture
    paths = {cited_file(comment, session.round) for comment in comments} | _paths(capture.whole)
    changed = Comparison(repo, session.snapshot.digest, capture.snapshot.digest, session.exclusions, only=paths)
    places = follow_findings(comments, session.round, changed.patches(), _tree_files(repo, capture))
    return capture._replace(places={**capture.places, **places})


def _tree_files(repo: Repository, capture: Capture) -> TreeFiles:
    return TreeFiles(repo, capture.snapshot.digest, capture.snapshot.base_commit, capture.files)


# Dividing a round into parts


def divide(capture: Capture, limits: PartLimits, previous: PreviousRound | None = None) -> Capture:
    """Cut what the round shows into parts, and list as skipped the files that the parts have no room for."""
    snapshot = capture.snapshot
    if previous is None or previous.snapshot.division is None:  # no prompt has had any of the patch yet
        to_show = [PatchToShow("whole", file, patch) for file, patch in capture.whole]
    else:
        to_show = list(_new_or_never_shown(capture, previous))
    skipped_paths = {entry.path for entry in snapshot.skipped}
    to_show = [entry for entry in to_show if entry.file.rows or entry.file.path not in skipped_paths]
    division, left_out = parts.divide(to_show, limits)
    skipped = last_for_each_path([*snapshot.skipped, *left_out])
    return capture._replace(snapshot=snapshot.model_copy(update={"division": division, "skipped": skipped}))


def last_for_each_path(skipped: Iterable[Skipped]) -> list[Skipped]:
    """Sort skipped files by path, keeping only the last reason given for each."""
    by_path = {entry.path: entry for entry in skipped}
    return [by_path[path] for path in sorted(by_path)]


def _new_or_never_shown(capture: Capture, previous: PreviousRound) -> Iterator[PatchToShow]:
    """Yield the whole patch of each file that the previous round skipped, and then the other files' latest changes.

    A file that was shown in part goes on from where it stopped, as long as its patch is the same.
    """
    first_unshown_row = {entry.path: entry.unshown_from or 0 for entry in previous.snapshot.skipped}
    no_longer_skipped = first_unshown_row.keys() - {entry.path for entry in capture.snapshot.skipped}
    never_shown = no_longer_skipped | {entry.path for entry in previous.snapshot.unshown}
    never_shown = _with_other_names(never_shown, previous.renames + [file.paths for file, _ in capture.since])
    old_patches = {file.path: patch for file, patch in previous.whole}
    shown_whole = set()
    for file, patch in capture.whole:
        if file.paths & never_shown:
            shown_whole.add(file.path)
            start = first_unshown_row.get(file.path, 0) if old_patches.get(file.path) == patch else 0
            yield PatchToShow("whole", file, patch, start=start)
    for file, patch in capture.since:
        if file.path not in shown_whole:
            yield PatchToShow("since", file, patch)


def _with_other_names(paths: set[str], renames: list[set[str]]) -> set[str]:
    """Add every other name that these files have had. One round's rename can be another's deletion and addition.

    >>> sorted(_with_other_names({"c"}, [{"a", "b"}, {"b", "c"}, {"x", "y"}]))
    ['a', 'b', 'c']
    """
    while others := {path for names in renames if names & paths for path in names} - paths:
        paths = paths | others
    return paths
