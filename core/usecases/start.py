"""Starting a session, in two steps.

`preview` takes a snapshot of the work and stores nothing, so that a front end can first show what will be reviewed.
`start` then stores that preview as round 1. Neither runs an agent: `scheduling.start_review` does that next.
"""

from .. import settings
from ..base import clock, limits
from ..errors import Refusal
from ..gate import excludes
from ..git.location import locate
from ..model.finding import PERSON
from ..model.round import Proposal, Round
from ..model.session import AgentChoice, Mode, Precedent, Session
from ..present import source_wording
from ..rules import guards, precedents
from ..store import sessions, snapshots
from ..store.database import Store
from ..views import View
from . import budget, discussion, inheritance, proofs, queries, rebuilding
from .scope import Preview, Scope, read_scope
from .transactions import between_turns

_SESSIONS_SEARCHED_FOR_PRECEDENTS = 100


def preview(store: Store, scope: Scope, choice: AgentChoice | None = None, mode: Mode = "negotiate") -> Preview:
    """Take a snapshot of what the user asked to review, without the files that the reviewers are denied."""
    queries.recover_interrupted_edit(store)
    return read_scope(scope, choice or AgentChoice(), mode)


def start(
    store: Store,
    work: Preview,
    opening: str = "",
    *,
    mode: Mode = "negotiate",
    max_rounds: int | None = None,
    focus: str | None = None,
    choice: AgentChoice | None = None,
    author: str = PERSON,
    fresh: bool = False,
) -> View:
    """Store a new session that awaits its first review, with `opening` as the proposer's message.

    It inherits the findings that earlier reviews left open, here or on its pull request. Unless `fresh` is set, the
    reviewer will also be told how other findings on the same files ended.
    """
    limits.check_text("The message", opening, limits.MESSAGE_CHARS)
    limits.check_text("The focus", focus or "", limits.MESSAGE_CHARS)
    require_content(work)
    choice = choice or AgentChoice()
    chosen = settings.load(choice, team=work.team)
    proofs.require_code_if_asked(work.subject, choice)
    token_budget = budget.for_new_session(store, work.subject, choice.token_budget, author)
    choice = choice.model_copy(update={"token_budget": token_budget})

    bequests = [] if mode == "advise" else inheritance.find(store, work.subject, work.capture)
    inheritance.require_allowed(work.subject, bequests, choice, author)

    proposal = Proposal(body=opening, author=author, at=clock.now())
    earlier_endings = [] if fresh or mode == "advise" else _find_precedents(store, work)
    subject = excludes.attribute_globs(store, work.subject, author)
    round_cap = chosen.max_rounds if max_rounds is None else max_rounds
    guards.require_round_limit(round_cap)
    session = Session(
        **subject.model_dump(),
        session_id="",  # it is chosen as the session is stored
        mode=mode,
        round_cap=round_cap,
        max_rounds=round_cap,
        rounds=[Round(number=1, snapshot=work.snapshot, proposal=proposal)],
        reviewers=chosen.reviewers,
        choice=chosen.pin_panel(choice),
        focus=focus,
        precedents=earlier_endings,
        team_test=work.team.test,
    )
    reader = discussion.DiscussionReader.of(store, session) if session.pull_request else None
    if reader:  # this comes first, so that no failure can leave a session that lacks the posted findings
        session = rebuilding.with_posted_findings(store, session, work.capture, reader, bequests)
    with store.writing() as db:
        session.session_id = sessions.unused_id(db)
        sessions.create(db, session)
        snapshots.save(db, session.session_id, 1, work.capture)
    if bequests:
        inheritance.catch_up(store, session.session_id, author)
        if reader:  # the findings that it has just inherited may have threads too
            event = reader.event_for(queries.get(store, session.session_id).session, starts_the_session=True)
            with between_turns(store, session.session_id) as db:
                sessions.apply(db, session.session_id, event)
    return queries.get(store, session.session_id)


def require_content(work: Preview) -> None:
    if not work.can_be_reviewed:
        raise Refusal("nothing_to_review", source_wording.nothing_to_review(work.subject, work.snapshot))


def _find_precedents(store: Store, work: Preview) -> list[Precedent]:
    subject = work.subject
    changed = {path for file in work.files for path in file.paths}
    with store.reading() as db:
        ids = sessions.with_precedents(db, subject.git_dir or "", subject.branch, _SESSIONS_SEARCHED_FOR_PRECEDENTS)
        return precedents.choose(subject, changed, (sessions.load(db, id) for id in ids))


def preview_or_whole_tree(store: Store, scope: Scope, choice: AgentChoice, mode: Mode) -> Preview:
    """Preview a scope, but fall back to the whole tree if the user named nothing and nothing has changed."""
    work = preview(store, scope, choice, mode)
    if scope.base_ref is not None or scope.names_code or work.files or work.snapshot.skipped:
        return work
    return preview(store, Scope(scope.folder, extent="whole_tree", exclude=scope.exclude), choice, mode)


def preview_consult(store: Store, scope: Scope, question: str, choice: AgentChoice) -> Preview:
    """Preview a consult. If there is no change and no plan, the question itself is reviewed as a plan."""
    if not question.strip():
        raise Refusal("bad_input", "The question is empty. Say what you want an opinion on.")
    if scope.names_plan or scope.names_code or locate(scope.folder).git_dir:
        work = preview(store, scope, choice, "advise")
        if work.files or scope.names_code:
            return work
    return preview(store, Scope(scope.folder, plan=question, exclude=scope.exclude), choice)


def is_new(store: Store, work: Preview) -> bool:
    """Tell whether this content differs from the current round of every session in this work tree."""
    with store.reading() as db:
        return not sessions.is_current_content(db, work.subject.repo_root, work.snapshot.digest)
