"""Whether a review's patch held all of a change."""

from ... import sources
from ...diff import coverage
from ...errors import Refusal
from ...git.diffs import Comparison, changed_paths, not_shown_as_text
from ...git.repository import Repository
from ...negotiation.session import Exclusions, Session, Skipped

_REMOVED = "lines were removed, which a review of the whole tree does not show"


def skipped_if_covered(repo: Repository, session: Session, fork: str, strict: bool = False) -> list[Skipped] | None:
    """What the session's content changes against `fork` and no patch shows. None if it missed a changed line."""
    snapshot = session.snapshot
    if snapshot.base_commit == fork and not session.paths:
        return []
    source = sources.of_code(session)
    try:
        repo.unpack(source.stored_content(session.round))
        if session.paths and not all(
            map(session.exclusions.is_within_paths, changed_paths(repo, fork, snapshot.digest))
        ):
            return None
        change = Comparison(repo, fork, snapshot.digest, session.exclusions)
        needed = change.patches()
    except Refusal:  # it is too large to compare, or holds a file that the session skipped and so did not keep
        return None
    skipped = change.skipped + not_shown_as_text(needed)
    # A whole tree shows no deletion, so it stands only for the history that it was made on.
    if snapshot.base_commit == repo.empty_tree and snapshot.head and repo.is_ancestor(fork, snapshot.head):
        shortened = [Skipped(path=file.path, reason=_REMOVED) for file, _ in needed if file.deletions]
        return None if strict and shortened else skipped + shortened
    return None if coverage.unseen(needed, source.stored_patches(session.round)) else skipped


def would_cover(repo: Repository, reviewed_from: str, fork: str, tree: str, exclude: Exclusions) -> bool:
    """Whether a review of a tree that is at hand, from one base, would stand for another."""
    if reviewed_from == fork:
        return True
    needed, shown = (Comparison(repo, start, tree, exclude).patches() for start in (fork, reviewed_from))
    return not coverage.unseen(needed, shown)
