"""`negotiator review`: find the branch's session, and take its next step or start a new one.

`plan` only looks, so that a front end can first say what will happen. `carry_out` then stores the step. Neither runs an
agent: `scheduling.start_review` does that next, unless the step only reports.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from .. import settings, sources
from ..agents import installed
from ..errors import Refusal
from ..gate import excludes, staleness
from ..git.location import locate
from ..git.repository import open_repository
from ..model.answer import Reply
from ..model.draft import Draft
from ..model.finding import PERSON
from ..model.session import AgentChoice, Session
from ..model.source import Subject, branch_under_review
from ..rules import continuation, machine, verdicts
from ..rules.continuation import Facts, ReviewStep
from ..rules.discussion import new_responses
from ..rules.events import Extend, Recapture
from ..rules.inheritance import Bequest
from ..store import sessions
from ..store.database import Store
from ..views import PreparedReply, View
from . import discussion, inheritance, personal, proofs, queries, rebuilding, replies, scheduling, start
from .scope import Preview
from .transactions import apply_with_snapshot, between_turns

_SESSIONS_SEARCHED = 50


@dataclass(frozen=True)
class Request:
    """The options of a review, other than what to review."""

    choice: AgentChoice = field(default_factory=AgentChoice)
    message: str = ""
    focus: str | None = None
    max_rounds: int | None = None
    new: bool = False
    fresh: bool = False
    author: str = PERSON


@dataclass(frozen=True)
class Plan:
    """The step that a review is about to take."""

    step: ReviewStep
    work: Preview
    request: Request
    view: View | None = None  # the branch's session, even if the step starts another
    facts: Facts = field(default_factory=Facts)
    draft: Draft | None = None

    @property
    def continued(self) -> Session | None:
        """Return the session that the step continues, or None if it starts one."""
        if self.view is None or self.step.starts_a_session:
            return None
        return self.view.session

    @property
    def announcement(self) -> str:
        """Say in a sentence what is about to happen, and why."""
        if self.view is None:
            return _ANNOUNCEMENTS[self.step]
        session = self.view.session
        if self.step == ReviewStep.START_AGAIN and self.facts.lacks_proof:
            return f"Starting a new session, since {session.session_id} was not run with this --prove or --test."
        return _ANNOUNCEMENTS[self.step].format(id=session.session_id, round=session.round, next=session.round + 1)

    @property
    def cautions(self) -> list[str]:
        """List what the user may expect of this step, but that it will not do."""
        if self.view is None:
            return []
        session, cautions = self.view.session, []
        if self.step.starts_a_session:
            if self.draft and self.draft.can_be_sent(session):
                cautions.append(f"Your draft is not sent. It stays in session {session.session_id}.")
            return cautions
        if self.step == ReviewStep.REPORT_REBASED and session.outcome().is_accepted:
            cautions.append(
                "No reviewer has read it on its new base. `check --change` allows that, and `check` does not."
            )
        if _new_message(session, self.request) and not self.step.opens_a_round:
            cautions.append("Your message is not sent, since this opens no round.")
        if self.draft and self.draft.is_overtaken(session):
            cautions.append(
                f"Your draft answers round {self.draft.round}, so it is not sent. "
                f"Look it over in `negotiator open {session.session_id}`."
            )
        return cautions


_ANNOUNCEMENTS = {
    ReviewStep.START: "Starting a new session, since this work has no open review with these options.",
    ReviewStep.START_AS_ASKED: "Starting a new session, as you asked.",
    ReviewStep.START_AFTER_MERGE: "Starting a new session, since the work of {id} has been merged.",
    ReviewStep.START_AGAIN: "Starting a new session, since the verdict of {id} does not cover this.",
    ReviewStep.JOIN: "Joining session {id}, since a turn is running there.",
    ReviewStep.RUN_TURN: "Running round {round} of session {id}, since it has no verdict yet.",
    ReviewStep.SEND_CHANGES: "Continuing session {id} with round {next}, since the work has changed.",
    ReviewStep.SEND_ANSWERS: "Continuing session {id} with round {next}, since there are answers to send.",
    ReviewStep.REVIEW_NEW_WORK: "Continuing session {id} with round {next}, on only the work that is new.",
    ReviewStep.SHOW_THE_REST: "Continuing session {id} with round {next}, since some files have not been shown yet.",
    ReviewStep.RULE_ON_INHERITED: "Continuing session {id} with round {next}, since another has open findings.",
    ReviewStep.ONE_MORE_ROUND: "Allowing session {id} one more round, since the work has changed after its deadlock.",
    ReviewStep.REPORT: "Showing session {id} and calling no model, since nothing has changed after round {round}.",
    ReviewStep.REPORT_REBASED: "Showing session {id} and calling no model, since the work was only rebased.",
    ReviewStep.REPORT_DEADLOCK: "Showing session {id}, which is deadlocked. Ask the person to run this, or decide it.",
}


# Choosing the step


def plan(store: Store, work: Preview, request: Request) -> Plan:
    """Choose the next step for this work. Nothing is stored."""
    view = branch_session(store, work, request.choice, request.author) if work.can_be_reviewed else None
    if view is None:
        return Plan(ReviewStep.START, work, request)
    session = view.session
    has_new_settings = request.focus not in (None, session.focus) or request.max_rounds not in (None, session.round_cap)
    draft = personal.draft(store, view.id)
    if request.new or request.fresh or has_new_settings or work.subject.brings_a_new_spec_to(session):
        return Plan(ReviewStep.START_AS_ASKED, work, request, view, draft=draft)
    facts = _gather_facts(store, view, work, request, draft)
    step = continuation.next_step(session, facts)
    if step != ReviewStep.START_AFTER_MERGE:  # otherwise this is still the work that the session's spec is for
        work = work.with_spec(session.spec)
    if step == ReviewStep.START_AGAIN:
        request = _with_options_of(session, request)
    return Plan(step, work, request, view, facts, draft)


def _with_options_of(session: Session, request: Request) -> Request:
    """Keep a session's options in the one that replaces it, since the user asked only to go on.

    A new session's budget has a rule of its own, and its parts have been cut already.
    """
    not_kept = {"token_budget": request.choice.token_budget, "max_parts": request.choice.max_parts}
    choice = settings.combine(session, request.choice).model_copy(update=not_kept)
    return replace(request, choice=choice, focus=session.focus, max_rounds=session.round_cap)


def branch_session(store: Store, work: Preview, choice: AgentChoice, author: str | None = None) -> View | None:
    """Return the branch's latest session with the same source, base, paths, excludes and reviewers, if it is open."""
    subject = excludes.attribute_globs(store, work.subject, author or installed.caller())
    reviewers = set(settings.load(choice).reviewers)
    lineage = locate(Path(subject.repo_root)).lineage
    with store.reading() as db:
        if subject.judges_commits:  # those can be reviewed from any branch
            ids = sessions.in_work_tree(db, subject.repo_root, _SESSIONS_SEARCHED)
        else:
            ids = sessions.on_branch(db, subject.repo_root, lineage, None, _SESSIONS_SEARCHED)

    bases_tried = set()  # it takes git to tell whether a base has moved, so only the latest session of each is asked
    for id in ids:
        with store.reading() as db:
            session = sessions.load(db, id)
        if session.mode == "advise" or session.is_superseded or set(session.reviewers) != reviewers:
            continue
        if not _has_same_scope(session, subject) or session.snapshot.steps_back != work.snapshot.steps_back:
            continue
        if not inheritance.is_on_branch_of(session, subject, work.snapshot, lineage):
            continue
        if session.snapshot.base_commit != work.snapshot.base_commit and session.base_branch in bases_tried:
            continue
        bases_tried.add(session.base_branch)
        if _is_the_same_change(store, session, work):
            return None if session.is_closed else queries.get(store, id)
    return None


def _is_the_same_change(store: Store, session: Session, work: Preview) -> bool:
    """Tell whether the session's next round would review this work, from the base that was asked for."""
    last, current = session.snapshot, work.snapshot
    if session.kind == "plan" or session.pull_request:
        return True
    if last.head == current.head:
        return last.base_commit == current.base_commit
    reader = sources.code_reader_for(store, session)
    is_detached = branch_under_review(work.subject, current) is None
    if is_detached and not inheritance.continues_on_a_detached_head(
        session, work.capture, reader.stored_patches(session.round)
    ):
        return False
    with suppress(Refusal):  # its base is gone
        return reader.would_have_base_of(work.capture)
    return False


def _has_same_scope(session: Session, subject: Subject) -> bool:
    if subject.kind == "plan" and subject.plan_path is None:  # nothing shows that it is the same plan
        return False

    def scope(of: Subject) -> tuple[object, ...]:
        return of.source.kind, of.plan_path, of.paths, of.excluded_by, of.denied

    return scope(session) == scope(subject)


def _gather_facts(store: Store, view: View, work: Preview, request: Request, draft: Draft | None) -> Facts:
    session = view.session
    last, current = session.snapshot, work.snapshot
    is_rebased = session.kind == "code" and current.base_commit != last.base_commit
    is_edited = current.work_digest != last.work_digest
    if is_rebased:
        since = sources.reader_for(store, session).capture(replies.next_part_limits(session)).snapshot.since
        is_edited = bool(since and since.files)

    proof = proofs.settings_for_review(session, settings.combine(session, request.choice))
    last_proof = proofs.last_proof(view)
    discussion_reader = None
    if session.pull_request and not view.running:
        discussion_reader = discussion.DiscussionReader.of(store, session)
    facts = Facts(
        is_running=view.running is not None,
        is_edited=is_edited,
        is_rebased=is_rebased,
        is_merged=_is_merged(session, work),
        has_answers=bool(_new_message(session, request) or (draft and draft.can_be_sent(session))),
        lacks_posted_findings=discussion_reader is not None
        and rebuilding.lacks_posted_findings(store, session, discussion_reader),
        lacks_proof=proof is not None and (last_proof is None or proof.test not in (None, last_proof.test)),
        has_untested_content=proof is not None and current.work_digest != last.work_digest,
        is_by_a_person=request.author == PERSON,
    )
    if is_edited or not session.current.verdict:  # the rest is slower to find out, and would change nothing
        return facts
    has_bequests = bool(inheritance.find(store, session, work.capture))
    if discussion_reader:  # it may have new replies, or may have lost a waiver that an agreement rested on
        session = machine.apply(session, discussion_reader.event_for(session))
    return facts._replace(
        has_answers=facts.has_answers or bool(discussion_reader and new_responses(session)),
        has_bequests=has_bequests,
        is_overtaken=session.outcome().is_accepted and _is_overtaken(store, session, is_rebased),
    )


def _is_overtaken(store: Store, session: Session, is_rebased: bool) -> bool:
    if verdicts.standing_verdict(session, session.round) != "accepted":  # an earlier release accepted it too easily
        return True
    return not is_rebased and staleness.overtaken(store, session) is not None


def _is_merged(session: Session, work: Preview) -> bool:
    """Tell whether a squash or a rebase has merged one of the session's rounds. Any other merge moves the base."""
    if work.merged_commit is None:
        return False
    with open_repository(locate(Path(session.repo_root))) as repo:
        merged_tree = repo.resolve(work.merged_commit, "tree")
    return any(round.snapshot.digest == merged_tree for round in session.rounds)


def _new_message(session: Session, request: Request) -> str:
    """Return the request's message, unless it has been sent before, as by a script that repeats its command."""
    message = request.message.strip()
    # A draft's message is sent above it.
    was_sent = any(f"\n\n{round.proposal.body.strip()}".endswith(f"\n\n{message}") for round in session.rounds)
    return "" if was_sent or not message else request.message


def require_allowed(store: Store, chosen: Plan) -> None:
    """Refuse a step that its author may not take, before it is announced."""
    request, session = chosen.request, chosen.continued
    if session is None:
        start.require_content(chosen.work)
    if chosen.view and chosen.step == ReviewStep.START_AGAIN:  # it goes on with that review, so the same limits hold
        scheduling.check_choice(chosen.view, request.choice, request.author)
    if chosen.step.starts_a_turn and request.author != PERSON:  # a person may inherit anything
        choice = settings.combine(session, request.choice) if session else request.choice
        inheritance.require_allowed(chosen.work.subject, find_bequests(store, chosen), choice, request.author)


def find_bequests(store: Store, chosen: Plan) -> list[Bequest]:
    """List the findings that a round on the plan's work would inherit."""
    return inheritance.find(store, chosen.continued or chosen.work.subject, chosen.work.capture)


# Taking the step


def carry_out(store: Store, chosen: Plan, warn: replies.Warn | None = None) -> View:
    """Store the plan's step, and return the session that it leaves."""
    request, view = chosen.request, chosen.view
    if view is None or chosen.step.starts_a_session:
        return start.start(
            store,
            chosen.work,
            request.message,
            max_rounds=request.max_rounds,
            focus=request.focus,
            choice=request.choice,
            author=request.author,
            fresh=request.fresh,
        )
    if view.session.pull_request and not chosen.step.opens_a_round:  # a reply reads the pull request itself
        discussion.refresh(store, view.session)
        view = queries.get(store, view.id)
    if chosen.step == ReviewStep.RUN_TURN and view.session.judges_commits:
        _move_round_to_the_head(store, view.session)
    elif chosen.step.opens_a_round:
        view = replies.reply(
            store,
            view.id,
            _reply(view.session, request, chosen.draft, chosen.facts),
            plan=_revised_plan(chosen, view.session),
            answering=view.session.round,
            warn=warn,
            choice=request.choice,
            allow_a_round=chosen.step == ReviewStep.ONE_MORE_ROUND,
        )
    return_to(store, view.id)
    return view


def _move_round_to_the_head(store: Store, session: Session) -> None:
    """Have an unanswered round read the commit that was asked for now, since a turn by itself would not."""
    reader = sources.code_reader_for(store, session)
    if capture := reader.recapture(replies.next_part_limits(session), follows_the_head=True):
        with between_turns(store, session.session_id) as db:
            event = Recapture(capture.snapshot, session.round, capture.places)
            apply_with_snapshot(db, session.session_id, event, capture)


def _revised_plan(chosen: Plan, session: Session) -> str | None:
    """Return the draft's revision of a plan, which it holds if the plan's file could not be edited."""
    if chosen.draft is None or chosen.draft.plan is None or not chosen.draft.can_be_sent(session):
        return None
    if chosen.facts.is_edited:
        reply = f"negotiator reply {session.session_id}"
        message = (
            f"Both the plan's file and your draft revise it. `{reply}` sends the draft's, or with --plan the file."
        )
        raise Refusal("bad_input", message, session.status)
    return chosen.draft.plan


def return_to(store: Store, session_id: str) -> None:
    """Make a session that has been continued its branch's latest, even if another was started since."""
    with store.writing() as db:
        sessions.make_newest(db, session_id)


def preview_one_more_round(
    store: Store, session: Session, draft: Draft, head: str | None, author: str
) -> PreparedReply:
    """Prepare the reply that sends changed work past a deadlock, for a front end that has the session in hand."""
    extended = machine.apply(session, Extend(1, author, keeps_waivers=True))
    reply = _reply(session, Request(author=author), draft, Facts(is_edited=True))
    prepared = replies.preview_reply(store, extended, reply, draft.plan, head)
    if not prepared.capture.snapshot.is_new_after(session.snapshot):
        advice = "Fix it first, or allow another round to argue further."
        raise Refusal("nothing_to_review", f"The work has not changed since round {session.round}. {advice}")
    return prepared


def _reply(session: Session, request: Request, draft: Draft | None, facts: Facts) -> Reply:
    """Put the draft and the message together, with the stance that fits them and the state of the work."""
    reply = Reply(body=_new_message(session, request), author=request.author)
    if draft and draft.can_be_sent(session):
        reply = draft.added_to(reply, session)
    is_edited = facts.is_edited
    if reply.disposition is None and reply.stance == "pushback" and is_edited:
        reply.disposition = "mixed"
    elif reply.stance is None and reply.body and not is_edited:
        reply.disposition = "pushback"
    elif reply.stance is None and not (session.pull_request and (is_edited or facts.has_answers)):
        reply.disposition = "revised"  # on a pull request, the replies in its threads give the stance
    return reply
