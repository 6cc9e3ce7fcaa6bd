"""A session as plain text. Messages are printed as written: never wrapped, cut or indented."""

import shlex

from ..core.base.text import duration, one_line, tokens
from ..core.diff.changes import FileChange
from ..core.model.finding import Finding
from ..core.model.job import ProposeJob
from ..core.model.session import Message, Session, Status
from ..core.model.source import Skipped, files_in
from ..core.model.turn import Turn
from ..core.present import conversation, phrases, proof_wording, source_wording, wording
from ..core.present.standing import Standing
from ..core.rules import panel
from ..core.rules.actions import NextAction
from ..core.rules.proof import states
from ..core.views import View
from . import proof_report
from .terminal import paint

_SEVERITY = {"blocker": "red", "major": "red", "minor": "yellow", "nit": None}
_STATUS = {Status.AGREED: "green", Status.ADVISED: "cyan", Status.DEADLOCKED: "red", Status.AWAITING_PROPOSER: "yellow"}
_COMMANDS = {
    NextAction.REVIEW: ["turn {id}"],
    NextAction.REVIEW_WITH_OTHER: ["turn {id} --reviewer {fallback}"],
    NextAction.REVIEW_WITH_FEWER: ["turn {id} --reviewer {fewer}    # goes on without the rest, and is flagged"],
    NextAction.SHOW_THE_REST: ["reply {id} -d revised --max-parts {parts}    # reads what was not shown"],
    NextAction.WAIT: ["wait {id}"],
    NextAction.CANCEL: ["cancel {id}"],
    NextAction.ANSWER: ["reply {id} --fixed {finding}", "reply {id} --pushback {finding}='why'", "open {id}"],
    NextAction.REPLY: ["reply {id} -d pushback -m 'why'    # makes it a negotiation"],
    NextAction.AUTO: ["auto {id}"],
    NextAction.HAND: ["auto {id} {handing}"],
    NextAction.DECIDE: ["decide {id} --for proposer|reviewer -m 'why'"],
    NextAction.EXTEND: ["extend {id}"],
}


def headline(session: Session) -> str:
    colour = (
        "green" if session.settled and not session.snapshot.unshown else _STATUS.get(session.outcome or session.status)
    )
    return paint(wording.headline(session), colour, bold=True)


def session_text(view: View, transcript: bool = False, standing: Standing | None = None) -> list[str]:
    """The result: the verdict, the reviewer's last word and the findings. Or, as a transcript, all of it."""
    session = view.session
    facts = [view.id, source_wording.subject(session), wording.reviewers(session)]
    if view.usage.total:
        facts.append(tokens(view.usage.total))
    caveats = standing.file_caveats if standing else []
    first_line = paint(standing.headline, "yellow", bold=True) if standing and caveats else headline(session)
    warnings = [paint(f"! {one_line(text)}", "yellow") for text in caveats + wording.warnings(session)]
    blocks = [[first_line, paint(one_line(" · ".join(facts)), dim=True)], warnings]
    blocks += _messages(session, transcript)
    blocks += _findings(session, transcript)
    tests = states.tests_as_judged(session)
    is_shown_as_a_finding = session.tests_finding in session.blockers and not transcript
    if tests and tests.exit_code is not None and not is_shown_as_a_finding:
        blocks.append(proof_report.tests(tests))
    if session.outcome and session.round > 1:
        blocks.append(wording.round_summaries(session))
    blocks += [skipped(session.snapshot.skipped), _turn(view)]
    lines: list[str] = []
    for block in filter(None, blocks):
        lines += ["", *block] if lines else block
    return lines


def _messages(session: Session, transcript: bool) -> list[list[str]]:
    blocks = [_message(message) for message in session.messages] if transcript else []
    if session.is_in_dispute:
        for final in session.final_positions:
            blocks.append(_message(final, f"{final.role.capitalize()}'s final position: "))
    elif session.current_review and not transcript:
        blocks.append(_message(session.current_review))
    return blocks


def _findings(session: Session, transcript: bool) -> list[list[str]]:
    if transcript:
        return [finding_in_full(session, finding, transcript) for finding in session.findings]
    if session.status == Status.AWAITING_REVIEWER:
        return []
    in_full = [it for it in session.open_findings if it in session.disputed or not session.waiver(it)]
    in_brief = [title(session, finding) for finding in session.findings if finding not in in_full]
    return [*(finding_in_full(session, finding) for finding in panel.together(in_full)), in_brief]


def _message(message: Message, title: str = "") -> list[str]:
    took = f" · {duration(message.seconds)}" if message.seconds else ""
    return [paint(f"── {title}{one_line(wording.byline(message))}{took}", bold=True), paint(wording.position(message))]


def title(session: Session, finding: Finding) -> str:
    is_open = finding in session.unwaived_findings
    if is_open:
        mark, colour = "●", _SEVERITY[finding.severity]
    else:
        mark, colour = ("◇", "cyan") if finding.state == "open" else ("✓", "green")
    label = f"{mark} {finding.id} {finding.severity}"
    state = wording.ending(session, finding)
    if finding.evidence == "unverified" and not is_open:
        state += f", {wording.evidence(finding)}"
    if not is_open and (proof := states.latest(session, finding)):
        state += f"; proof: {proof_wording.label(finding, proof)}"
    return f"{paint(label, colour, bold=is_open)}  {paint(one_line(finding.title), bold=is_open)}  ({state})"


def finding_in_full(session: Session, finding: Finding, transcript: bool = False) -> list[str]:
    evidence = None if finding.is_from_tests else wording.evidence(finding)
    facts = [wording.location(finding), evidence, *wording.origin(session, finding)]
    where = one_line(" · ".join(filter(None, facts)))
    lines = [paint(where, "red" if finding.evidence == "unverified" else "cyan")]
    if finding.quote:
        lines += [paint(line, dim=True) for line in _code(finding.quote)]
    argument = [] if finding.body == finding.title else [finding.body]
    if finding.suggestion:
        space = "\n" if "\n" in finding.suggestion else " "  # so that its lines stay aligned
        argument.append(f"Suggestion:{space}{finding.suggestion}")
    if finding.quote and finding.replacement is not None:
        argument += ["In place of the quote:", *(_code(finding.replacement) if finding.replacement else ["(nothing)"])]
    every_round = transcript or session.outcome == Status.DEADLOCKED
    remarks = [it for it in conversation.of(session, finding) if every_round or it.step.round == session.round]
    argument += [remark.in_words(session) for remark in remarks]
    lines += paint("\n".join(argument)).split("\n") if argument else []
    lines += proof_report.of_a_finding(session, finding, in_full=transcript)
    return [title(session, finding), *(f"  {line}" for line in lines)]


def _code(text: str) -> list[str]:
    return [f"│ {line}" for line in text.replace("\r\n", "\n").split("\n")]


def file_line(file: FileChange) -> str:
    counts = "binary" if file.additions is None else f"+{file.additions} −{file.deletions}"
    return f"  {file.status:<9}{counts:>13}  {phrases.file_name(file)}"


def skipped(entries: list[Skipped], most: int = 10) -> list[str]:
    lines = [paint(one_line(f"Skipped {entry.path}: {entry.reason}"), "yellow") for entry in entries[:most]]
    if len(entries) > most:
        lines.append(f"… and {files_in(entries[most:]):,} more skipped; --json lists all.")
    return lines


def _turn(view: View) -> list[str]:
    if turn := view.running:
        return [one_line(f"{turn.at_work}, {duration(turn.seconds)} so far.")]
    return (
        [*failed_turn(view.failed_turn), *map(one_line, wording.unfinished_round(view.session))]
        if view.failed_turn
        else []
    )


def failed_turn(turn: Turn) -> list[str]:
    if turn.error is None:
        return [paint(turn.ending, "yellow")]
    lines = [paint(turn.ending, "red", bold=True), paint(turn.error.message)]
    if turn.error.raw_answer:
        lines += [paint("What came back:", bold=True), paint(turn.error.raw_answer)]
    return lines


def next_steps(view: View) -> list[str]:
    """The commands that would move the session on, after a blank line."""
    actions, open_findings = view.next_actions(), view.session.unwaived_findings
    values = {
        "id": view.id,
        "finding": open_findings[0].id if open_findings else None,
        "handing": _flags_to_hand_again(view.failed_turn),
        "fewer": shlex.quote(",".join(actions.fewer)),
        "parts": division.max_parts_to_suggest if (division := view.session.snapshot.division) else None,
        "fallback": actions.fallback.name if actions.fallback else None,
    }
    commands = [command.format(**values) for action in actions.suggested for command in _COMMANDS[action]]
    if source_wording.why_not_postable(view.session) is None and not view.running:
        from_threads = [f"reply {view.id}    # reads its new head, and the replies in its threads"]
        commands = [f"post {view.id}", *(from_threads if NextAction.ANSWER in actions.suggested else []), *commands]
    if not commands:
        return []
    first, *others = commands
    lines = [f"Next: negotiator {first}", *(f"  or: negotiator {command}" for command in others)]
    return ["", *(paint(line, dim=True) for line in lines)]


def _flags_to_hand_again(turn: Turn | None) -> str | None:
    if turn is None or not isinstance(turn.job, ProposeJob):
        return None
    instruction = ["-m", turn.job.instruction] if turn.job.instruction else []
    return shlex.join(["--only", ",".join(turn.job.only), *instruction])


def send_the_draft(view: View) -> str:
    if view.session.status == Status.AWAITING_REVIEWER:
        return paint(f"Next: negotiator turn {view.id}", dim=True)
    extend = f"negotiator extend {view.id} && " if view.session.status == Status.DEADLOCKED else ""
    return paint(f"Next: {extend}negotiator reply {view.id} --draft", dim=True)
