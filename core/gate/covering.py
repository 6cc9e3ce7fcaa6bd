"""Whether a review's patch held all of a change."""

from .. import sources
from ..diff import coverage
from ..errors import Refusal
from ..git.diffs import Comparison, changed_paths, files_not_shown_as_text
from ..git.repository import Repository
from ..model.session import Session
from ..model.source import Exclusions, Skipped
from ..store.database import Store


def skipped_if_covered(
    store: Store, repo: Repository, session: Session, fork: str, rules_commit: str | None = None
) -> list[Skipped] | None:
    """List the files that differ from `fork` and that no patch shows, or return None if the session missed a line.

    `rules_commit` is for a session of an earlier release, which did not record its own.
    """
    snapshot = session.snapshot
    if snapshot.base_commit == fork and not session.paths:
        return []
    source = sources.of_code(store, session)
    exclude = session.exclusions._replace(rules_commit=session.rules_commit or rules_commit)
    try:
        repo.unpack(source.stored_content(session.round))
        if session.paths and not all(
            map(session.exclusions.is_within_paths, changed_paths(repo, fork, snapshot.digest))
        ):
            return None
        change = Comparison(repo, fork, snapshot.digest, exclude)
        needed = change.patches()
    except Refusal:  # it is too large to compare, or holds a file that the session skipped and so did not keep
        return None
    if coverage.unseen_files(needed, source.stored_patches(session.round)):
        return None
    return change.skipped + files_not_shown_as_text(needed)


def would_cover(repo: Repository, reviewed_from: str, fork: str, tree: str, exclude: Exclusions) -> bool:
    """Whether a review of a tree that is at hand, from one base, would stand for another."""
    if reviewed_from == fork:
        return True
    needed, shown = (Comparison(repo, start, tree, exclude).patches() for start in (fork, reviewed_from))
    return not coverage.unseen_files(needed, shown)
