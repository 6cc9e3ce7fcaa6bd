"""`negotiator check`: load the facts, let the gate decide, and explain its result."""

from pathlib import Path

from ..base import ci
from ..gate.decision import judge
from ..gate.explain import CheckResult, Remedy, explain, explain_on_a_runner
from ..gate.load import StoredRecords, read_content
from ..git.location import locate
from ..git.repository import open_repository
from ..model.session import Session
from ..store import sessions
from ..store.database import Store
from . import queries


def check(
    store: Store,
    folder: Path,
    *,
    staged: bool = False,
    index: Path | None = None,
    commit: str | None = None,
    base_ref: str | None = None,
    strict: bool = False,
    change: bool = False,
) -> CheckResult:
    """Judge the work tree, the staged files or a commit. `index` is the index that git gave a hook."""
    queries.recover_interrupted_edit(store)
    with open_repository(locate(folder)) as repo:
        records = StoredRecords(store, repo)
        content = read_content(records, staged=staged, index=index, commit_ref=commit, base_ref=base_ref)
        result = judge(content, records, by_change=change, strict=strict)
        if result.passed:
            return explain(content, result, Remedy())
        if ci.is_on_a_runner() and (session := _latest_review_of_a_pull_request(records)):
            return explain_on_a_runner(content, result, session)
        from .advice import find_remedy  # this imports all that a review needs, which a pass need not wait for

        return explain(content, result, find_remedy(content, result, by_change=change, strict=strict))


def _latest_review_of_a_pull_request(records: StoredRecords) -> Session | None:
    with records.store.reading() as db:
        latest = [sessions.load(db, id) for id in sessions.in_work_tree(db, str(records.repo.root), 1)]
    return latest[0] if latest and latest[0].pull_request else None
