"""`negotiator check`: load the facts, let the gate decide, and explain its result."""

from pathlib import Path

from ..gate.decision import judge
from ..gate.explain import CheckResult, Remedy, explain
from ..gate.load import StoredRecords, read_content
from ..git.location import locate
from ..git.repository import open_repository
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
        from .advice import find_remedy  # this imports all that a review needs, which a pass need not wait for

        return explain(content, result, find_remedy(content, result, by_change=change, strict=strict))
