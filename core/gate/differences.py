"""How accepted content differs from what its reviewers had before them, though each file is accounted for."""

from ..diff.changes import Edit
from ..git.diffs import raw_entries
from ..rules import verdicts
from ..store.edits import Reviewed
from . import fixes
from .accounts import Accounts
from .content import Content
from .fixes import Fix
from .review_history import ReviewHistory


def rounds_used(accounts: Accounts) -> list[Reviewed]:
    """One edit of each round that the accounts rest on, the latest first."""
    reviews = (reviewed for account in accounts.by_path.values() for reviewed in account.reviews)
    by_round = {(reviewed.session_id, reviewed.round): reviewed for reviewed in reviews}
    return sorted(by_round.values(), key=lambda reviewed: reviewed.order, reverse=True)


def reviewed_as(history: ReviewHistory, accounts: Accounts) -> str | None:
    """Return the tree of the one round that last accepted every changed file, if there is one."""
    rounds = {(it.reviews[-1].session_id, it.reviews[-1].round) for it in accounts.by_path.values()}
    if len(rounds) != 1:
        return None
    session_id, round = rounds.pop()
    return history.session(session_id).snapshots[round - 1].digest


def left_out(history: ReviewHistory, accounts: Accounts, used: list[Reviewed]) -> list[str]:
    """Files whose change those rounds accepted too, and that the content lacks."""

    def is_left_out(edit: Edit, order: int) -> bool:
        if edit.path.endswith("/"):
            return not any(path.startswith(edit.path) for path in accounts.versions.changed)
        if (version := accounts.versions.now(edit.path)) == edit.new:
            return False
        if account := accounts.by_path.get(edit.path):
            return all(reviewed.order < order for reviewed in account.reviews)
        was_undone = any(reviewed.order > order for reviewed in history.accepted(edit.path, version))
        return version == edit.old and not was_undone

    edits = ((edit, it.order) for it in used for edit in history.edits_of(it.session_id, it.round))
    return sorted({edit.path for edit, order in edits if is_left_out(edit, order)})


def fix_left_out(history: ReviewHistory, accounts: Accounts, accepted: Reviewed) -> list[str]:
    """Files that changed after a round objected and before this one accepted, where the content lacks that fix."""
    session = history.session(accepted.session_id)
    for round in range(1, accepted.round):
        if verdicts.standing_verdict(session, round) != "objected":
            continue
        fix, before = Fix(session.session_id, round, accepted.round), history.versions_in(session.session_id, round)
        for finding in verdicts.objections(session, round):
            own_file = place.file if (place := finding.places.get(round)) else None
            fault_is_left_out_too = own_file in before and own_file not in accounts.versions.changed
            if finding.state != "resolved" or fault_is_left_out_too:
                continue
            fixed_in = fixes.files(history, fix, finding)
            if lacking := [path for path in fixed_in if _lacks(history, accounts, accepted, fix, path)]:
                return lacking
    return []


def _lacks(history: ReviewHistory, accounts: Accounts, accepted: Reviewed, fix: Fix, path: str) -> bool:
    before, after = (history.versions_in(fix.session_id, round) for round in (fix.objected_in, fix.accepted_in))
    version = accounts.versions.now(path)
    if path not in after:  # the fix was to undo its change
        return version == before[path]
    reviews = accounts.by_path[path].reviews if path in accounts.by_path else []
    if version == after[path]:
        return False
    was_reviewed_since = any(reviewed.order >= accepted.order for reviewed in reviews)
    return not (was_reviewed_since and fixes.is_kept(history, accounts.versions, reviews, fix, path))


def was_rebased(content: Content, history: ReviewHistory, accounts: Accounts, used: list[Reviewed]) -> bool:
    """Whether the base has gained work that one of those rounds did not stand on."""
    if any(account.how == "replayed" for account in accounts.by_path.values()):
        return True
    repo, base = content.repo, content.base.commit
    snapshots = [history.session(reviewed.session_id).snapshots[reviewed.round - 1] for reviewed in used]
    heads = {snapshot.head for snapshot in snapshots if snapshot.head and snapshot.digest != content.tree}
    if heads <= {base} or base == repo.empty_tree:
        return False
    shared = repo.line("merge-base", "--octopus", base, *sorted(heads), allow=(1, 128))
    if shared == base:
        return False
    if not shared:  # a commit that was reviewed has been pruned since
        return True
    seen = {(edit.path, edit.new) for it in used for edit in history.edits_of(it.session_id, it.round)}
    gained = (entry.as_edit() for entry in raw_entries(repo, shared, base))
    return any((edit.path, edit.new) not in seen for edit in gained)
