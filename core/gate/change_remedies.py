"""The least review that gets content past `check --change`."""

from contextlib import suppress
from dataclasses import replace

from .. import sources
from ..errors import Refusal
from ..git.diffs import Comparison, changed_paths
from ..model.session import Session, Status
from ..store import sessions
from ..store.database import Store
from . import remedies
from .accounts import Accounts, account_for
from .content import Content
from .remedies import Remedy
from .review_history import ReviewHistory


def review(store: Store, content: Content, history: ReviewHistory, accounts: Accounts) -> Remedy:
    return remedies.review(
        content, _go_on(store, content, history, accounts) or _start(store, content, history, accounts)
    )


def _go_on(store: Store, content: Content, history: ReviewHistory, accounts: Accounts) -> str | None:
    """An argument that is under way comes before a new one, if its next round would cover what is missing."""
    repo = content.repo
    session = next(remedies.branch_sessions(store, repo, remedies.BRANCH_SOURCES), None)
    if session is None or session.status not in (Status.AWAITING_PROPOSER, Status.AWAITING_REVIEWER):
        return None
    with suppress(Refusal):  # what it reads may be gone
        source, is_waiting = sources.of_code(store, session), session.status == Status.AWAITING_REVIEWER
        repo.unpack(source.stored_content(session.round))
        version = source.read_this_round_again(repo) if is_waiting else source.read(repo)
        has_the_files = set(accounts.missing).isdisjoint(changed_paths(repo, version.tree, content.tree))
        if has_the_files and _would_show(session, accounts.missing):
            start = version.base or source.next_base(repo, version)
            if _leads_on_from(start, content, history, accounts.missing):
                return remedies.next_round(store, content, session, is_new=version.tree != session.snapshot.digest)
    return None


def _would_show(session: Session, paths: list[str]) -> bool:
    return all(map(session.exclusions.is_within_paths, paths))


def _leads_on_from(start: str, content: Content, history: ReviewHistory, missing: list[str]) -> bool:
    """Whether a review from this commit would join up with what is accepted already."""
    repo = content.repo
    if start == content.base.commit:
        return True
    changed = set(changed_paths(repo, start, content.tree))
    if not changed.issuperset(missing):
        return False
    until_then = account_for(replace(content, tree=start), history)
    gaps = {*until_then.missing, *(path for path, account in until_then.by_path.items() if account.how == "within")}
    return changed.isdisjoint(gaps)


def _start(store: Store, content: Content, history: ReviewHistory, accounts: Accounts) -> str:
    repo, missing = content.repo, accounts.missing
    exclude = content.usual_excludes
    last_commit = repo.resolve(f"{content.commit}^") if content.commit else repo.head
    is_merging = content.commit is None and len(repo.parents) > 1
    if last_commit and not is_merging and not _was_reviewed(store, content):
        with suppress(Refusal):  # it is too large, as the review will say
            has_something_to_review = Comparison(repo, last_commit, content.tree, exclude).wanted
            if has_something_to_review and _leads_on_from(last_commit, content, history, missing):
                return remedies.review_the_last_step(content, exclude)
    if (
        len(missing) < len(accounts.versions.changed)
        and remedies.can_be_named(missing)
        and remedies.is_at_the_root(repo)
    ):
        with suppress(Refusal):
            if Comparison(repo, content.base.commit, content.tree, exclude, only=missing).wanted:
                return remedies.review_all(content, paths=missing)
    return remedies.review_all(content)


def _was_reviewed(store: Store, content: Content) -> bool:
    """If so, a review of its last step has not been enough."""
    with store.reading() as db:
        verdicts = sessions.verdicts_on(db, str(content.repo.common_dir), content.tree)
    return any(not is_advice for _, is_advice in verdicts)
