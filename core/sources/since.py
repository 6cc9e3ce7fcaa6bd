"""What is new in a later round of code: the change since the round before, and any line that no round has shown."""

from ..diff import coverage
from ..diff.changes import Capture, Patches
from ..git.diffs import Comparison, changed_paths
from ..git.repository import Repository
from ..git.trees import TreeFiles
from ..model.finding import Place
from ..model.session import Session
from ..model.source import Exclusions, Snapshot
from . import history


def with_what_is_new(repo: Repository, session: Session, round: int, shown: Patches, bundle: Capture) -> Capture:
    """`bundle` is that of `round`, and `shown` the whole patch of the round before."""
    before = session.round_at(round - 1).snapshot  # the list starts at round 1
    tree, base_commit = bundle.snapshot.digest, bundle.snapshot.base_commit or ""
    in_files = [finding for finding in session.findings if history.is_in_a_file(finding, round - 1)]
    cited = {finding.places[round - 1].file or "" for finding in in_files}
    # After a rebase, files that only the base branch touched are no part of the argument, and are not read.
    own = _paths(shown) | _paths(bundle.whole)
    never_shown = _unshown(repo, before, shown)
    changed = Comparison(repo, before.digest, tree, session.exclusions, only=(own | cited) - never_shown).patches()
    files = TreeFiles(repo, tree, base_commit, [file for file, _ in bundle.whole])
    places = history.follow_findings(in_files, round - 1, changed, files)
    since = [(file, patch) for file, patch in changed if file.paths & own]
    rebased = set(changed_paths(repo, before.base_commit or "", base_commit))
    dropped = _dropped_from_the_base(repo, before, bundle, rebased, session.exclusions)
    since = _with_unseen(since, shown, bundle.whole, never_shown | rebased, dropped)
    return history.with_history(bundle, since, places)


def _paths(patches: Patches) -> set[str]:
    return {path for file, _ in patches for path in file.paths}


def _unshown(repo: Repository, snapshot: Snapshot, shown: Patches) -> set[str]:
    """The changed files that a round had no patch for."""
    if not snapshot.skipped:
        return set()
    return set(changed_paths(repo, snapshot.base_commit or "", snapshot.digest)) - _paths(shown)


def _dropped_from_the_base(
    repo: Repository, before: Snapshot, bundle: Capture, rebased: set[str], exclude: Exclusions
) -> list[str]:
    """The files whose patch does something against the new base that it does not do against the old one."""
    needed = [(file, patch) for file, patch in bundle.whole if file.paths & rebased]
    if not needed:
        return []
    on_the_old_base = Comparison(repo, before.base_commit or "", bundle.snapshot.digest, exclude, only=_paths(needed))
    return coverage.unseen_files(needed, on_the_old_base.patches())


def _with_unseen(since: Patches, shown: Patches, whole: Patches, doubtful: set[str], dropped: list[str]) -> Patches:
    """A later round looks at what is new. That takes in a file's whole patch, if it has lines that no round showed.

    So it is where a file is no longer skipped, or where a merge was resolved by dropping the base branch's lines.
    """
    by_path = {file.path: (file, patch) for file, patch in since}
    shown_by_path = {file.path: patch for file, patch in shown}
    for file, patch in whole:
        if file.paths & doubtful:
            step, step_patch = by_path.get(file.path, (file, b""))
            earlier = shown_by_path.get(file.path) or shown_by_path.get(step.old_path, b"")
            was_shown = (earlier or step_patch) and coverage.follows_from(patch, earlier, step_patch)
            if file.path in dropped or not was_shown:
                by_path[file.path] = file, patch
    return [by_path[path] for path in sorted(by_path)]


def places_of_new_comments(repo: Repository, session: Session, bundle: Capture) -> dict[str, Place]:
    """In a snapshot that takes the place of this round's. They have no place in an earlier round to follow."""
    comments = [finding for finding in session.findings if session.is_new_comment(finding)]
    if not comments:
        return {}
    snapshot, cited = bundle.snapshot, {finding.places[session.round].file or "" for finding in comments}
    own = cited | _paths(bundle.whole)
    changed = Comparison(repo, session.snapshot.digest, snapshot.digest, session.exclusions, only=own).patches()
    files = TreeFiles(repo, snapshot.digest, snapshot.base_commit, [file for file, _ in bundle.whole])
    return history.follow_findings(comments, session.round, changed, files)
