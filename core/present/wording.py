"""How a session and its findings are put into words, so that every front end says the same."""

from typing import NamedTuple

from ..base import agent_table
from ..base.agent_table import Reviewer
from ..base.text import count, short_series
from ..model import names
from ..model.finding import ARGUMENT, DECISIONS, PERSON, PROOF, SCRIPTED, TESTS, Decision, Finding, Step, StepAction
from ..model.round import Message
from ..model.session import Outcome, Session, Status
from ..model.source import Snapshot, Subject
from ..rules import flags, guards, ledger, proof_state
from . import proof_wording, source_wording

# The session


def headline(session: Session) -> str:
    """Say in one line where the session stands, with any warnings and waivers that qualify an acceptance."""
    rounds = count(session.round, "round")
    match session.outcome():
        case Outcome.AGREED:
            text = f"Agreed after {rounds}{_warnings_and_unshown(session)}"
        case Outcome.SETTLED:
            text = f"Settled after {rounds}{_warnings_and_unshown(session)}"
        case Outcome.PARTLY_APPROVED:
            unshown = count(len(session.snapshot.unshown), "file")
            text = f"Not agreed yet: round {session.round} approved what it read, with {unshown} not shown"
        case Outcome.ADVISED:
            text = f"Advice given, with {count(len(session.findings), 'finding')}"
        case Outcome.DEADLOCKED:
            disputed, findings = session.disputed, count(len(session.findings), "finding")
            text = f"Deadlocked after {rounds}: {len(disputed)} of {findings} in dispute"
            if decided := sum(session.decision(finding) is not None for finding in disputed):
                text += f", {decided} ruled on"
        case Outcome.CHANGES_REQUESTED:
            still_open = count(len(session.unwaived_findings), "finding")
            text = f"Changes requested in round {session.round} of {session.max_rounds}: {still_open} open"
        case Outcome.AWAITING_REVIEW:
            text = f"Awaiting review in round {session.round} of {session.max_rounds}"
        case Outcome.ABANDONED:
            return "Closed without a verdict"
    if waived := waivers(session):
        text += f"; {waived}"
    if session.is_superseded:
        heirs = [finding.taken_over_by for finding in session.objections]
        text += f"; taken over by {short_series(sorted({heir.session_id for heir in heirs if heir}))}"
    return f"{text} (closed)" if session.is_closed else text


def _warnings_and_unshown(session: Session) -> str:
    text = ""
    if raised := flags.raised_flags(session):
        text += f", with {count(len(raised), 'warning')}"
    if unshown := session.snapshot.unshown:
        text += f": {count(len(unshown), 'file')} not shown"
    return text


def waivers(session: Session, round: int | None = None) -> str:
    """Name the waivers that a round's verdict rests on, such as "F1 and F2 overruled, F4 deferred"."""
    ids_by_waiver: dict[str, list[str]] = {}
    for finding in session.waived_in(round or session.round):
        ids_by_waiver.setdefault(str(session.waiver(finding)), []).append(finding.id)
    return ", ".join(f"{short_series(ids)} {waiver}" for waiver, ids in ids_by_waiver.items())


def remembered(session: Session) -> str | None:
    if not session.precedents:
        return None
    return f"The reviewer is told of {count(len(session.precedents), 'earlier ruling')} on this work."


def earlier_waivers(session: Session) -> str | None:
    """Qualify a verdict whose reviewer was asked not to report again the faults that a person waived earlier."""
    number = sum(precedent.ending != "withdrawn" for precedent in session.precedents)
    return f"told of {count(number, 'finding')} that a person waived earlier" if number else None


def warnings(session: Session) -> list[str]:
    lines = [f"Round {flag.round}: {flag.message} ({flag.code})" for flag in flags.raised_flags(session)]
    return lines + notices(session)


def notices(session: Session) -> list[str]:
    """List what the proposer should know, apart from the flags."""
    lines = list(session.ignored_settings) if session.round == 1 else []
    if session.discussion:
        lines += session.discussion.ignored
    is_ours_to_answer = session.other_author is None
    if is_ours_to_answer and flags.is_stalled(session):
        lines.append(
            f"Round {session.round} stalled: neither the work nor any finding changed. "
            "It takes a fix, a new argument or a person's ruling to move on."
        )
    if session.status == Status.AWAITING_PROPOSER and proof_state.tests_fail_without_the_change(session):
        lines.append(guards.TESTS_STOP_AUTO)
    responses = session.responses_in(session.round)
    if is_ours_to_answer and responses and not session.is_closed:
        unanswered = ledger.unanswered(session, responses)
        if ids := [finding.id for finding in unanswered if finding.blocking and finding.round < session.round]:
            lines.append(f"Blocking, and not answered in round {session.round}: {', '.join(ids)}.")
    unconfirmed = proof_state.unconfirmed_checks(session, session.round)
    return lines + [proof_wording.describe_unconfirmed(check) for check in unconfirmed]


def suggested_spec(earlier: Session, option: str) -> str:
    """Point out a session whose plan or spec the work could be checked against. `option` is what takes its id."""
    id = earlier.session_id
    if earlier.kind == "code" and earlier.spec:
        return f"Session {id} has a spec ({earlier.spec.name}), and this one does not. To check it, give {option} {id}."
    return f"The {source_wording.subject(earlier)} was agreed in session {id}. To check against it, give {option} {id}."


def auto_notice(subject: Subject, agent: str | None = None) -> str:
    """Warn that an agent is about to edit the user's files."""
    name = "An agent"
    if agent:
        name = names.title(agent)
    elif default := agent_table.proposer():
        name = default.title
    staging = " Its edits are staged." if subject.source.kind == "staged" else ""
    return f"{name} will answer the findings, and will edit files in {subject.repo_root}.{staging} It never commits."


# Reviewers


def reviewers(session: Session) -> str:
    return names.titles(session.reviewers)


def short_name(session: Session, reviewer: str) -> str:
    """Name a reviewer by its agent or, if the panel has that agent twice, by its model."""
    agent, model = Reviewer.named(reviewer)
    same_agent = [other for other in session.reviewers if Reviewer.named(other).agent == agent]
    return model if model and len(same_agent) > 1 else names.title(agent)


def caveat(author: str) -> str | None:
    """Return what must be said about an author even where there is no room for its name."""
    return "scripted" if author == SCRIPTED else None


def has_had_a_panel(session: Session) -> bool:
    panels = ({reading.reviewer for reading in round.readings} for round in session.rounds)
    return session.is_panel or any(len(panel) > 1 for panel in panels)


# Rounds and their messages


def byline(message: Message, person: str = "You") -> str:
    stance = (message.verdict or message.disposition or "opening").replace("_", " ")
    author = person if message.author == PERSON else names.titles(authors(message))
    return f"{author} · round {message.round} · {stance}"


def authors(message: Message) -> list[str]:
    return list(dict.fromkeys(reading.reviewer for reading in message.readings)) or [message.author]


def position(message: Message) -> str:
    """Return all that a message says, word for word."""
    lines = [message.body.rstrip("\n")] if message.body.strip() else []
    for response in message.responses:
        lines.append(_with_note(f"{response.finding} {response.disposition}", response.note))
    return "\n".join(lines) or "(no message)"


def _with_note(text: str, note: str) -> str:
    return f"{text}: {note}" if note else text


def unfinished_round(session: Session) -> list[str]:
    """Say what the finished readings of an open round have found. It is no verdict, but objections must be seen."""
    pending_readings = session.current.pending_readings
    if not pending_readings:
        return []
    lines = [f"The round keeps {count(len(pending_readings), 'finished reading')} until the rest are in."]
    for pending in pending_readings:
        for finding in (*pending.ruled, *pending.raised):
            if finding.blocking and finding.state == "open":
                lines.append(f"{names.title(pending.reading.reviewer)} objects so far: {finding.title}")
    return lines


def round_summaries(session: Session) -> list[str]:
    """Say for each round what it changed, in the work and in the ledger."""
    steps = []  # each is a round's number, an action and a finding's id
    for finding in session.findings:
        steps.append((finding.round, "inherited" if finding.inherited_from else "raised", finding.id))
        steps += [(step.round, step.action, finding.id) for step in finding.history[1:]]
    lines = []
    for round in session.rounds:
        changes = [edits(round.snapshot)]
        for action in ("inherited", "resolved", "withdrawn", "upheld", "raised", "overruled", "deferred"):
            if ids := dict.fromkeys(id for number, taken, id in steps if (number, taken) == (round.number, action)):
                changes.append(f"{action} {', '.join(ids)}")
        lines.append(f"Round {round.number}: {'; '.join(changes)}")
    return lines


def edits(snapshot: Snapshot) -> str:
    """Say how large the first snapshot is, or how much a later one changed."""
    if snapshot.since is None:
        return source_wording.size(snapshot.whole)
    return f"changed {source_wording.size(snapshot.since)}" if snapshot.since.files else "nothing changed"


# Findings

_EVIDENCE = {
    "verified": "quote found",
    "relocated": "quote found elsewhere",
    "unverified": "QUOTE NOT FOUND",
    "unchecked": "quote could not be checked",
    None: "no quote",
}
_GLYPHS = {"open": "●", "resolved": "✓", "withdrawn": "○", "waived": "◇", "taken over": "→"}


def state(session: Session, finding: Finding) -> str:
    """Return the state that picks a finding's glyph and colour."""
    if finding.state != "open":
        return finding.state
    if finding.taken_over_by:
        return "taken over"
    return "waived" if session.waiver(finding) else "open"


def label(session: Session, finding: Finding) -> str:
    """Name a finding with its glyph and severity, such as "● F1 major"."""
    return f"{_GLYPHS[state(session, finding)]} {finding.id} {finding.severity}"


def evidence(finding: Finding) -> str:
    return "quote found in the spec" if finding.requirement else _EVIDENCE[finding.evidence]


def location(finding: Finding) -> str:
    """Say where the finding's code is now."""
    place = finding.place
    if place is None:
        return ""
    where = place.file or "plan"
    if line := place.line or finding.line:
        where += f":{line}"
        if finding.is_comment and finding.quoted_line_count > 1:
            where += f"-{line + finding.quoted_line_count - 1}"
    if place.outdated:
        return f"{where} (outdated)"
    return f"{where} (deleted line)" if place.side == "old" else where


def standing(session: Session, finding: Finding) -> str:
    """Say in a word or two where a finding stands."""
    if finding.state != "open":
        return finding.state
    if session.decision(finding):
        return session.waiver(finding) or "upheld by a person"
    if finding in session.disputed and session.outcome() == Outcome.DEADLOCKED:
        return "not yet answered" if finding.round == session.round else "disputed"
    last = finding.argument[-1]
    return "open" if last.action == "raised" else _past_tense(last)


def ending(session: Session, finding: Finding) -> str:
    """Say how a finding ended or, if it is open, where it stands."""
    if finding.state != "open":
        # The rounds of the session that posted it are not counted here.
        return finding.state if finding.is_from_a_post else f"{finding.state} in round {finding.closed_in}"
    if not session.decision(finding) and session.outcome().is_accepted:
        return "left open"
    return standing(session, finding)


def origin(session: Session, finding: Finding) -> list[str]:
    """Say who raised a finding, where it was inherited from and which others are at its place, where those apply."""
    return [fact for fact in (raised_by(session, finding), inherited(finding), same_place(finding)) if fact]


def raised_by(session: Session, finding: Finding) -> str | None:
    if finding.raised_by == PERSON and finding.is_comment:
        return "raised by a person"
    if finding.is_from_tests:
        return "raised by the tests"
    if finding.is_comment or has_had_a_panel(session):
        return f"raised by {names.title(finding.raised_by)}"
    return None


def inherited(finding: Finding) -> str | None:
    """Say which session a finding came from, and which has taken it over since."""
    facts = []
    if finding.is_from_a_post:
        facts.append("posted by an earlier review")
    elif origin := finding.inherited_from:
        facts.append(f"inherited from {origin.session_id} {origin.finding}")
    if heir := finding.taken_over_by:
        facts.append(f"taken over by {heir.session_id} {heir.finding}")
    return ", ".join(facts) or None


def inheritance(session: Session) -> str | None:
    """Say which findings the current round has inherited, if any."""
    findings = session.inherited_findings
    if not findings:
        return None
    origins = []
    for origin in filter(None, (finding.inherited_from for finding in findings)):
        if origin.is_from_a_post:
            origins.append("the pull request")
        elif origin.session_id == session.session_id:
            origins.append("earlier in this session")
        else:
            origins.append(origin.session_id)
    ids = short_series([finding.id for finding in findings], 10)
    return f"Inherited from {short_series(list(dict.fromkeys(origins)))}, and open until ruled on: {ids}."


def same_place(finding: Finding) -> str | None:
    return f"same place as {', '.join(finding.same_place)}" if finding.same_place else None


def rulings(session: Session, finding: Finding) -> list[tuple[str, str]]:
    """Return a description and the reason for each decision on a finding."""
    stands = session.decision(finding)
    return [(ruling(decision, lapsed=decision is not stands), decision.note) for decision in finding.decisions]


def ruling(decision: Decision, lapsed: bool = False) -> str:
    name = decision.login or ("A person" if decision.author == PERSON else names.title(decision.author))
    if decision.is_undo:
        return f"{name} {_UNDID}"
    return f"{name} {_past_tense(decision)} it{_LAPSED if lapsed else ''}"


# A finding's history as a conversation

_UNDID = "undid that ruling"
_LAPSED = " (no longer stands)"
_PAST_TENSE: dict[StepAction, str] = {
    "fixed": "said fixed",
    "pushback": "pushed back",
    "reinstated": "upheld",
    "applied": "applied the replacement",
    "undone": "undid the replacement",
    "handed": "handed it to the agent",
    "saved": "saved the reproduction as a test",
}


def _past_tense(step: Step) -> str:
    return _PAST_TENSE.get(step.action, step.action)


class Remark(NamedTuple):
    """A step of a finding's history, as a conversation shows it."""

    step: Step
    lapsed: bool = False  # it is a decision that no longer stands

    @property
    def name(self) -> str:
        """Name the step's author for the user."""
        login = self.step.login if isinstance(self.step, Decision) else None
        return login or names.title(self.step.author)

    @property
    def deed(self) -> str:
        if isinstance(self.step, Decision) and self.step.is_undo:
            return _UNDID
        return _past_tense(self.step) + (_LAPSED if self.lapsed else "")

    def label(self, session: Session) -> str:
        """Say when, who and what, for a written record. The steps of the argument keep their own names there."""
        deed = self.step.action if self.step.action in ARGUMENT else self.deed
        return f"Round {self.step.round}, {speaker(session, self.step)}, {deed}"

    def in_words(self, session: Session) -> str:
        return _with_note(self.label(session), self.step.note)


def remarks(session: Session, finding: Finding) -> list[Remark]:
    """List all that was said and done about a finding after it was raised."""
    stands = session.decision(finding)
    return [Remark(step, lapsed=step.action in DECISIONS and step is not stands) for step in finding.history[1:]]


def speaker(session: Session, step: Step) -> str:
    """Name who took a step. In the argument the side is enough, unless there has been a panel."""
    if step.author in (TESTS, PROOF):
        return "a run"
    if isinstance(step, Decision) and step.login:
        return step.login
    if step.role == "reviewer" and step.author != PERSON and step.action != "reinstated":
        return names.title(step.author) if has_had_a_panel(session) else "reviewer"
    if step.role == "proposer" and step.action in ARGUMENT:
        return "proposer"
    return "a person" if step.author == PERSON else names.title(step.author)


def without_private_steps(session: Session) -> Session:
    """Return a copy that is fit to publish, without what is only between the person and their agents.

    That leaves out questions, how each fix came to be made, runs on unsent edits, precedents, and our copy
    of other people's threads.
    """
    public = session.model_copy(deep=True, update={"precedents": []})
    if public.discussion:
        public.discussion.threads = []
    for finding in public.findings:
        finding.history = [step for step in finding.history if step.action in ARGUMENT + DECISIONS]
        finding.runs = proof_state.judged_runs(session, finding.runs)
        finding.applied = None
    test_runs = proof_state.judged_runs(session, session.test_runs)
    for round in public.rounds:
        round.test_runs = [run for run in test_runs if run.round == round.number]
    return public
