"""The gate's one entrance: read the content, apply one of the two rules, and then --strict."""

from dataclasses import replace
from pathlib import Path

from ..base.text import count, series, short_series
from ..git.location import locate
from ..git.repository import open_repository
from ..model.source import files_in
from ..store.database import Store
from ..usecases import queries
from . import change as by_change
from . import content as contents
from . import exact, failed_runs, remedies, withheld
from .content import Content
from .judgement import Judgement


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
) -> Judgement:
    """Judge the work tree, what is staged (in `index`, if git gave a hook another), or a commit.

    It must have been accepted as these very bytes or, with `change`, file by file.
    """
    queries.settle_interrupted_edit(store)
    with open_repository(locate(folder)) as repo:
        content = replace(contents.read(repo, staged, index, commit, base_ref), strict=strict)
        widened = contents.with_unpushed_commits(content)
        judgement = _judge(store, content, widened, change)
        content = widened or content
        judgement = withheld.with_advice(content, judgement, change)
        if judgement.passed and judgement.sessions:  # it rests on none where nothing has changed
            judgement = failed_runs.objection(store, content, judgement) or judgement
        if not judgement.passed or judgement.is_clean:
            return judgement
        return _strictly(content, judgement) if strict else _naming_skipped_objections(store, content, judgement)


def _judge(store: Store, content: Content, widened: Content | None, change: bool) -> Judgement:
    """Apply one of the rules. `widened` is the content with the unpushed commits of a local default branch."""
    if change:
        return by_change.judge(store, widened or content)
    judgement = exact.judge(store, widened or content)
    if widened and not judgement.passed and (own_work := exact.by_its_verdicts(store, content)) and own_work.passed:
        with_those_commits = by_change.judge(store, widened)  # they may have had reviews of their own
        if with_those_commits.passed:
            return with_those_commits
    return judgement


def _naming_skipped_objections(store: Store, content: Content, passed: Judgement) -> Judgement:
    """Name any open objection to a file that a person has since excluded."""
    skipped = {entry.path for entry in passed.skipped}
    for session in remedies.branch_sessions(store, content.repo, remedies.BRANCH_SOURCES) if skipped else []:
        cited = {finding.place.file for finding in session.blockers if finding.place}
        if not exact.is_accepted(session) and (files := sorted(skipped & cited)):
            remark = f"Session {session.session_id} has a blocking finding open in {short_series(files)}"
            return replace(passed, reason=f"{passed.reason} {remark}, which this pass skips.")
    return passed


def _strictly(content: Content, passed: Judgement) -> Judgement:
    since = ["a rebase or merge since"] if passed.rebased else []
    if passed.left_out:
        since.append(f"{count(len(passed.left_out), 'file')} left out since")
    numbers = {"skipped file": files_in(passed.skipped), "warning": len(passed.flags) + len(passed.unconfirmed)}
    doubts = [count(number, noun) for noun, number in numbers.items() if number or not since] + since
    what = f"Session {passed.session_id} accepted this content" if len(passed.sessions) == 1 else "It would pass"
    failed = replace(passed, passed=False, reason=f"{what}, but with {series(doubts)}, and --strict allows none.")
    if passed.skipped or passed.flags or passed.unconfirmed:  # another review may well have the same
        return failed
    return remedies.review(content, remedies.review_all(content)).added_to(failed)
