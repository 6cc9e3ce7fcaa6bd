"""The rule of `check --change`: each file's change must have been accepted, by one session or by several."""

from dataclasses import replace

from ..base.text import count, short_series
from ..present import source_wording, wording
from ..store.database import Store
from ..store.edits import Reviewed
from . import change_remedies, differences, exact, remedies
from .accounts import Accounts, account_for
from .content import Content
from .judgement import Judgement
from .review_history import ReviewHistory


def judge(store: Store, content: Content) -> Judgement:
    history = ReviewHistory(content.repo)
    accounts = account_for(content, history)
    objection = exact.standing_objection(store, content)
    if not accounts.versions.changed:
        return objection if objection and _led_here(content, history, objection) else _no_change(content)
    if objection:
        return objection
    if accounts.objections:
        return _objected(history, accounts)
    judgement = (
        _not_accepted(history, accounts) if accounts.missing else _accounted_for(store, content, history, accounts)
    )
    if not judgement.is_clean and not accounts.earlier_objections:
        as_a_whole = exact.by_its_verdicts(store, content)
        if as_a_whole and as_a_whole.passed and (as_a_whole.is_clean or not judgement.passed):
            return as_a_whole
    if judgement.passed or judgement.next_steps:
        return judgement
    return change_remedies.review(store, content, history, accounts).added_to(judgement)


def _led_here(content: Content, history: ReviewHistory, objection: Judgement) -> bool:
    """Whether that review was of the way to this content. A revert of later work gives the same files too."""
    start = history.session(objection.session_id or "").snapshot.base_commit or ""
    return start == content.repo.empty_tree or content.repo.is_ancestor(start, content.base.commit)


def _no_change(content: Content) -> Judgement:
    base = content.base
    nothing = f"There is no change against {source_wording.base(base.ref)}"
    if content.base_ref is not None or content.base_is_on_a_remote:
        return Judgement(True, f"{nothing}.", skipped=content.left_out)
    unknown = "but that is on no remote's branch, so nothing shows that it was reviewed"
    return Judgement(False, f"{nothing}, {unknown}. Give --base the last commit that you trust.")


def _objected(history: ReviewHistory, accounts: Accounts) -> Judgement:
    id = max(accounts.objections.values(), key=lambda reviewed: reviewed.order).session_id
    files = sorted(path for path, reviewed in accounts.objections.items() if reviewed.session_id == id)
    message = f"Session {id} requested changes to {count(len(files), 'file')} of this content."
    return remedies.read(history.session(id)).added_to(Judgement(False, message, id, files))


def _not_accepted(history: ReviewHistory, accounts: Accounts) -> Judgement:
    missing = accounts.missing
    unshown = [history.accepted_unshown(path, accounts.versions.now(path)) for path in missing]
    if all(unshown) and (reviewed := unshown[0]):
        session = history.session(reviewed.session_id)
        is_current = session.round == reviewed.round
        remedy = remedies.show_the_rest(session) if is_current else remedies.Remedy("", [])
        message = (
            f"Session {session.session_id} accepted this, but no reviewer was shown {count(len(missing), 'file')}."
        )
        return remedy.added_to(Judgement(False, message, session.session_id, missing))
    of_all = f"{len(missing):,} of {count(len(accounts.versions.changed), 'changed file')}"
    if objections := accounts.earlier_objections:
        id = objections[0].session_id
        message = f"The change to {of_all} is not accepted: session {id} has objected to a part that was."
        return Judgement(False, message, id, missing)
    if all(path in accounts.skipped_by for path in missing):
        session = history.session(accounts.skipped_by[missing[0]])
        message = exact.unread_files(session, missing)
        return Judgement(False, message, session.session_id, missing, session.snapshot.skipped)
    return Judgement(False, f"No review has accepted the change to {of_all}.", changed=missing)


def _accounted_for(store: Store, content: Content, history: ReviewHistory, accounts: Accounts) -> Judgement:
    used = differences.rounds_used(accounts)
    for reviewed in used:
        if fix := differences.fix_left_out(history, accounts, reviewed):
            remedy = remedies.read(history.session(reviewed.session_id))
            lack = f"Session {reviewed.session_id} agreed only after a fix, and this content lacks it."
            message = f"{lack} Add it, or have the whole change reviewed."
            return remedy.added_to(Judgement(False, message, reviewed.session_id, fix))
    reviews = {reviewed for account in accounts.by_path.values() for reviewed in account.reviews}
    skipped = {entry.path: entry for entry in [*filter(None, map(history.skipped, reviews)), *content.left_out]}
    latest_rounds = {reviewed.session_id: reviewed.round for reviewed in reversed(used)}
    ids = list(dict.fromkeys(reviewed.session_id for reviewed in used))
    judgement = Judgement(
        passed=True,
        reason=f"Every change was accepted, in {_sessions(ids)}.",
        session_id=ids[0],
        skipped=[skipped[path] for path in sorted(skipped)],
        flags=[flag for id, round in latest_rounds.items() for flag in history.flags(id, round)],
        unconfirmed=[line for id, round in latest_rounds.items() for line in history.unconfirmed(id, round)],
        sessions=ids,
        rebased=differences.was_rebased(content, history, accounts, used),
        left_out=differences.left_out(history, accounts, used),
        reviewed_as=differences.reviewed_as(history, accounts),
    )
    return replace(judgement, reason=judgement.reason + _remarks(store, content, history, judgement, used))


def _remarks(store: Store, content: Content, history: ReviewHistory, judgement: Judgement, used: list[Reviewed]) -> str:
    text = "".join(dict.fromkeys(sentence for reviewed in used for sentence in _rulings_behind(history, reviewed)))
    if judgement.rebased:
        text += " It has been rebased or merged since, and its own patch is the same."
    if judgement.left_out:
        text += f" Left out since the review: {short_series(judgement.left_out)}."
    return text + exact.caveat_about_the_base(content) + exact.caveat_about_consults(store, content)


def _rulings_behind(history: ReviewHistory, reviewed: Reviewed) -> list[str]:
    session, sentences = history.session(reviewed.session_id), []
    if waived := wording.waivers(session, reviewed.round):
        sentences.append(f" That includes a person's ruling in session {session.session_id}: {waived}.")
    if told := wording.earlier_waivers(session):
        sentences.append(f" The reviewer of session {session.session_id} was {told}.")
    return sentences


def _sessions(ids: list[str]) -> str:
    return f"session {ids[0]}" if len(ids) == 1 else f"sessions {short_series(ids)}"
