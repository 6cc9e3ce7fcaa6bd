"""Formatting a session as plain text. Most functions return a list of lines.

Messages are printed as they were written, and are never wrapped, cut or indented.
"""

import shlex

from ..core.base import ci
from ..core.base.text import clip, duration, one_line
from ..core.model import names
from ..core.model.draft import Draft
from ..core.model.finding import Finding, Run, in_triage_order
from ..core.model.job import ProposeJob, ProveJob, QuestionJob
from ..core.model.round import Message
from ..core.model.session import Outcome, Session, Status
from ..core.model.source import Skipped, files_in
from ..core.model.turn import Turn
from ..core.present import cost, overview, proof_wording, pull_request, source_wording, wording
from ..core.present.standing import Standing
from ..core.rules import guards, guide, proof_state, run_output
from ..core.rules.guards import NextAction
from ..core.usecases import queries
from ..core.views import View
from . import terminal
from .terminal import paint

_STATUS_COLOURS = {
    Status.AGREED: "green",
    Status.ADVISED: "cyan",
    Status.DEADLOCKED: "red",
    Status.AWAITING_PROPOSER: "yellow",
}
_SEVERITY_COLOURS = {"blocker": "red", "major": "red", "minor": "yellow", "nit": None}
_PROOF_COLOURS = {"reproduced": "red", "fixed": "green", "not_reproduced": "cyan", "could_not_run": "yellow"}
_TEST_COLOURS = {"failed": "red", "passed": "green", "could_not_run": "yellow"}
_REQUIREMENT_COLOURS = {"met": "green", "missing": "red"}
_EXCERPT_LINES = 8
_EXCERPT_LINE_CHARS = 300


# The session


def print_session(view: View, as_json: bool) -> None:
    if as_json:
        terminal.say_json(view.as_json())
    else:
        terminal.say(*session_text(view), *next_steps(view))


def print_draft(view: View, draft: Draft | None, as_json: bool) -> None:
    """Print the answers that the proposer agent left in the draft, or why its turn failed."""
    if as_json:
        terminal.say_json(view.as_json_with(draft))
    elif view.turn and view.turn.ended_badly:
        terminal.say(*failed_turn(view.turn), *next_steps(view))
    else:
        terminal.say(paint("In your draft, and not sent", bold=True))
        for response in draft.responses.values() if draft else ():
            line = f"{response.finding} {response.disposition}: {response.note}"
            terminal.say(paint(one_line(line.removesuffix(": "))))
        terminal.say("", how_to_send_draft(view))


def session_text(view: View, transcript: bool = False, standing: Standing | None = None) -> list[str]:
    """Format the verdict, the reviewer's latest message and the findings.

    A `transcript` has every message, and every finding in full. `standing` says whether the files have changed
    since the verdict.
    """
    session = view.session
    facts = [view.id, source_wording.subject(session), wording.reviewers(session)]
    facts += cost.facts(view.usage, session.choice.token_budget)
    first_line, warnings = headline(session), wording.warnings(session)
    if standing and standing.file_caveats:
        first_line = paint(standing.headline, "yellow", bold=True)
        warnings = standing.file_caveats + warnings

    blocks = [[first_line, paint(one_line(" · ".join(facts)), dim=True)], warning_lines(warnings)]
    blocks += _message_blocks(session, transcript)
    if session.status != Status.AWAITING_REVIEWER:
        blocks.append(_checklist(session))
        if session.round == 1 or transcript:
            blocks.append(_guide(session))
    blocks += _finding_blocks(session, transcript)
    if transcript:
        blocks += [_line_question(job) for job in view.line_questions if job.answer]
    tests = proof_state.judged_tests(session)
    tests_are_a_finding = session.tests_finding in session.blockers and not transcript
    if tests and tests.exit_code is not None and not tests_are_a_finding:
        blocks.append(_test_run(tests))
    if session.final_status and session.round > 1:
        blocks.append(wording.round_summaries(session))
    blocks += [skipped_files(session.snapshot.skipped), _latest_turn(view)]

    lines: list[str] = []
    for block in blocks:
        if lines and block:
            lines.append("")
        lines += block
    return lines


def headline(session: Session) -> str:
    colour = _STATUS_COLOURS.get(session.final_status or session.status)
    if session.outcome() == Outcome.SETTLED and not session.snapshot.unshown:
        colour = "green"
    return paint(wording.headline(session), colour, bold=True)


def warning_lines(warnings: list[str]) -> list[str]:
    return [paint(f"! {one_line(warning)}", "yellow") for warning in warnings]


def skipped_files(entries: list[Skipped], limit: int = 10) -> list[str]:
    lines = [paint(one_line(f"Skipped {entry.path}: {entry.reason}"), "yellow") for entry in entries[:limit]]
    if len(entries) > limit:
        lines.append(f"… and {files_in(entries[limit:]):,} more skipped; --json lists all.")
    return lines


def failed_turn(turn: Turn) -> list[str]:
    """Say why a turn failed, or that it was cancelled."""
    if turn.error is None:
        return [paint(turn.ending, "yellow")]
    lines = [paint(turn.ending, "red", bold=True), paint(turn.error.message)]
    if turn.error.raw_answer:
        lines += [paint("What came back:", bold=True), paint(turn.error.raw_answer)]
    return lines


def _latest_turn(view: View) -> list[str]:
    if turn := view.running:
        return [one_line(f"{turn.at_work}, {duration(turn.seconds)} so far.")]
    if turn := view.failed_turn:
        return [*failed_turn(turn), *map(one_line, wording.unfinished_round(view.session))]
    return []


def _message_blocks(session: Session, transcript: bool) -> list[list[str]]:
    blocks = [_message(message) for message in session.messages] if transcript else []
    if session.outcome() == Outcome.DEADLOCKED:
        for message in session.final_positions:
            blocks.append(_message(message, f"{message.role.capitalize()}'s final position: "))
    elif session.current_review and not transcript:
        blocks.append(_verdict(session, session.current_review))
    return blocks


def _message(message: Message, prefix: str = "") -> list[str]:
    return [_byline(message, prefix), paint(wording.position(message))]


def _byline(message: Message, prefix: str = "") -> str:
    heading = f"── {prefix}{one_line(wording.byline(message))}"
    if message.seconds:
        heading += f" · {duration(message.seconds)}"
    return paint(heading, bold=True)


def _verdict(session: Session, review: Message) -> list[str]:
    condensed = overview.condense(session, review)
    if condensed is None:
        return _message(review)
    lines = [_byline(review), paint(one_line(condensed.tally))]
    for reading in condensed.shown:
        lines += [
            "",
            paint(f"{one_line(overview.source_of(review, reading))}:"),
            paint(reading.summary.strip()),
        ]
    if condensed.others:
        lines.append(paint(f"{condensed.others_in_words}: negotiator show {session.session_id}", dim=True))
    return lines


def _checklist(session: Session) -> list[str]:
    if not (session.spec and session.requirements):
        return []
    lines = [paint(one_line(f"── Spec: {session.spec.name} · {overview.checklist_tally(session)}"), bold=True)]
    for requirement in session.requirements:
        row = overview.checklist_row(session, requirement)
        label = paint(f"{row.glyph} {row.state:<7}", _REQUIREMENT_COLOURS.get(row.state, "yellow"))
        lines.append(f"{label}  {paint(row.quote)}" + paint(f"  ({row.where})" if row.where else "", dim=True))
        if row.note and row.state != "met":
            lines.append(paint(f"           {row.note}", dim=True))
    return lines


def _guide(session: Session) -> list[str]:
    if not guide.is_worth_following(session.guide):
        return []
    lines = [paint("── Read it in this order", bold=True)]
    for number, group in enumerate(session.guide.in_reading_order, 1):
        facts = paint(f"({overview.group_facts(group)})", "red" if group.risk == "high" else None)
        why = f". {group.why}" if group.why else ""
        lines.append(f"{number}. {paint(group.title)} {facts}{paint(why)}")
        lines.append(paint(one_line(f"   {overview.group_files(group)}"), dim=True))
    return lines


def _line_question(job: QuestionJob) -> list[str]:
    heading = f"── Asked on {job.about} · round {job.round}"
    return [
        paint(one_line(heading), bold=True),
        paint(job.question),
        paint(f"{names.title(job.reviewer)}: {job.answer}"),
    ]


# Findings


def _finding_blocks(session: Session, transcript: bool) -> list[list[str]]:
    """Format the findings that are still argued in full, followed by one block with the titles of the rest."""
    if transcript:
        return [finding_in_full(session, finding, transcript) for finding in session.findings]
    if session.status == Status.AWAITING_REVIEWER:
        return []
    argued = [
        finding for finding in session.open_findings if finding in session.disputed or not session.waiver(finding)
    ]
    blocks = [finding_in_full(session, finding) for finding in in_triage_order(argued)]
    titles = [finding_title(session, finding) for finding in session.findings if finding not in argued]
    return [*blocks, titles]


def finding_title(session: Session, finding: Finding) -> str:
    label, title = wording.label(session, finding), one_line(finding.title)
    state = wording.ending(session, finding)
    if finding in session.unwaived_findings:
        label = paint(label, _SEVERITY_COLOURS[finding.severity], bold=True)
        return f"{label}  {paint(title, bold=True)}  ({state})"

    label = paint(label, "green" if finding.state == "resolved" else "cyan")
    if finding.evidence == "unverified":
        state += f", {wording.evidence(finding)}"
    if proof := proof_state.latest_proof(session, finding):
        state += f"; proof: {proof_wording.label(finding, proof)}"
    return f"{label}  {paint(title)}  ({state})"


def finding_in_full(session: Session, finding: Finding, transcript: bool = False) -> list[str]:
    evidence = None if finding.is_from_tests else wording.evidence(finding)
    facts = [wording.location(finding), evidence, *wording.origin(session, finding)]
    colour = "red" if finding.evidence == "unverified" else "cyan"
    lines = [paint(one_line(" · ".join(fact for fact in facts if fact)), colour)]
    if finding.quote:
        lines += [paint(line, dim=True) for line in _code_lines(finding.quote)]
    if argument := _argument(session, finding, transcript):
        lines += paint("\n".join(argument)).split("\n")
    lines += _proof(session, finding, in_full=transcript)
    return [finding_title(session, finding), *_indent(lines)]


def _argument(session: Session, finding: Finding, transcript: bool) -> list[str]:
    """Return the finding's text, its suggested fix, and what each side has said about it."""
    texts = [] if finding.body == finding.title else [finding.body]
    if finding.suggestion:
        separator = "\n" if "\n" in finding.suggestion else " "  # keeps several lines aligned
        texts.append(f"Suggestion:{separator}{finding.suggestion}")
    if finding.quote and finding.replacement is not None:
        texts.append("In place of the quote:")
        texts += _code_lines(finding.replacement) if finding.replacement else ["(nothing)"]
    every_round = transcript or session.final_status == Status.DEADLOCKED
    for remark in wording.remarks(session, finding):
        if every_round or remark.step.round == session.round:
            texts.append(remark.in_words(session))
    return texts


def _code_lines(text: str) -> list[str]:
    return [f"│ {line}" for line in text.replace("\r\n", "\n").split("\n")]


def _indent(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


# Reproductions and tests


def proof_results(view: View, turn: Turn) -> list[str]:
    """Format what a run of `negotiator prove` found, and name the findings that it did not run."""
    session, job = view.session, turn.job
    assert isinstance(job, ProveJob)
    lines = []
    for finding in job.findings_run(session):
        lines.append(paint(f"{finding.id}  {one_line(finding.title)}", bold=True))
        lines += _indent(_proof(session, finding, in_full=bool(job.findings)))
    if job.ran_the_tests:
        lines += _test_run(session.test_runs[-1])
    waived = [finding.id for finding in session.open_findings if finding.reproduction and session.waiver(finding)]
    unprovable = [finding.id for finding in session.blockers if not finding.reproduction and not finding.is_from_tests]
    optional = [finding for finding in job.findings_run(session) if not job.must_pass(finding)]
    not_passing = [finding.id for finding in optional if not proof_state.passes(session, finding)]
    notes = {
        "Not passing, but not blocking either": not_passing,
        "Overruled or deferred, and so not run": waived,
        "Blocking, with no reproduction to run": unprovable,
    }
    for reason, ids in notes.items():
        if ids and not job.findings:
            lines.append(paint(f"{reason}: {', '.join(ids)}.", dim=True))
    if turn.ended_badly:
        lines += failed_turn(turn)
    return lines


def _proof(session: Session, finding: Finding, in_full: bool) -> list[str]:
    """Format a finding's reproduction: its command and an excerpt, or `in_full` its files and all its output."""
    script = finding.reproduction
    if script is None:
        why = proof_wording.why_no_reproduction(finding)
        return [paint(why, dim=True)] if why else []
    proof = proof_state.latest_proof(session, finding)
    colour = _PROOF_COLOURS[proof.state] if proof else None
    heading = paint(f"{proof_wording.glyph(proof)} Proof: {proof_wording.label(finding, proof)}.", colour, bold=True)
    if proof:
        heading += f" {paint(one_line(proof_wording.meaning(proof)))}"
    lines = [heading]
    if clauses := proof_wording.comparison_clauses(session, finding, proof):
        lines.append(", ".join(paint(text, "yellow" if is_a_caution else None) for text, is_a_caution in clauses))

    if not in_full:
        if script.command.strip():
            lines.append(paint(f"$ {one_line(script.command)}"))
        if proof:
            lines += _excerpt(proof.run, script.expect)
        return lines

    for file in script.files:
        lines += file_text(file.path, file.content)
    lines += [paint(f"$ {script.command}"), paint(f"Expected: {one_line(script.expect)}")]
    if proof:
        for run in proof_wording.runs_to_show(proof):
            lines.append(proof_wording.run_title(run))
            if run.output:
                lines += _quoted(run.output)
    for title, run, meaning in proof_wording.compared_runs(session, finding):
        lines.append(paint(one_line(f"{title}. {meaning}")))
        if run.output:
            lines += _quoted(run.output)
    return lines


def file_text(path: str, content: str) -> list[str]:
    return [paint(one_line(path), "cyan"), *_quoted(content)]


def _test_run(run: Run) -> list[str]:
    return [paint(proof_wording.tests_in_full(run), _TEST_COLOURS[run.result]), *_indent(_excerpt(run))]


def _excerpt(run: Run, expected: str = "") -> list[str]:
    """Return the lines of a failed run's output that hold the expected text, or else its last lines."""
    if run.result == "passed":
        return []
    lines = run.output.splitlines()
    if run.result == "failed":
        lines = run_output.lines_with_the_expected(run.output, expected) or lines
    last_lines = [line for line in lines if line.strip()][-_EXCERPT_LINES:]
    return [_quoted(clip(line, _EXCERPT_LINE_CHARS))[0] for line in last_lines]


def _quoted(text: str) -> list[str]:
    lines = _code_lines(text)
    if text.endswith("\n"):
        lines.pop()
    return [paint(line, dim=True) for line in lines]


# What to run next


def next_steps(view: View) -> list[str]:
    """Return a blank line and the commands that would move the session on, or nothing if there are none."""
    if ci.is_on_a_runner() and view.session.pull_request and not view.running:  # its id ends with the job
        step = pull_request.next_step(view.session)
        return ["", paint(step)] if step else []
    suggested = view.next_actions().suggested
    review = queries.review_command(view.session) if suggested else None
    commands = []
    if guards.why_not_postable(view.session) is None and not view.running:
        commands.append(f"negotiator post {view.id}")
    for action in suggested:
        commands += _commands_for(action, view, review)
    if not commands:
        return []
    if view.session.awaits_its_author:  # nothing is left to do but to read what they push
        commands.reverse()
    first, *others = commands
    lines = [f"Next: {first}"]
    needs_a_call = view.session.status in (Status.AWAITING_REVIEWER, Status.AWAITING_PROPOSER) and not view.running
    if needs_a_call and view.budget_to_suggest:
        extend = f"negotiator extend {view.id} --token-budget {view.budget_to_suggest}"
        lines = [f"Next: {extend}    # since the budget is spent", f"then: {first}"]
    lines += [f"  or: {other}" for other in others]
    return ["", *(paint(line, dim=True) for line in lines)]


def _commands_for(action: NextAction, view: View, review: str | None) -> list[str]:
    """List the commands that take an action. `review` is the `negotiator review` that continues the session here."""
    actions, session = view.next_actions(), view.session
    fallback = actions.fallback.name if actions.fallback else None
    fewer = shlex.quote(",".join(actions.fewer))
    parts = session.snapshot.division.max_parts_to_suggest if session.snapshot.division else None
    turn, reply, auto = (f"negotiator {command} {view.id}" for command in ("turn", "reply", "auto"))
    show_the_rest = review or f"{reply} -d revised --max-parts {parts}"
    extend = f"negotiator extend {view.id}"
    if review and session.outcome() == Outcome.DEADLOCKED:
        extend = f"{review}    # after a fix: allows one more round"
    commands = {
        NextAction.REVIEW: [review or turn],
        NextAction.REVIEW_WITH_OTHER: [f"{turn} --reviewer {fallback}"],
        NextAction.REVIEW_WITH_FEWER: [f"{turn} --reviewer {fewer}    # goes on without the rest, and is flagged"],
        NextAction.SHOW_THE_REST: [f"{show_the_rest}    # reads what was not shown"],
        NextAction.WAIT: [f"negotiator wait {view.id}"],
        NextAction.CANCEL: [f"negotiator cancel {view.id}"],
        NextAction.ANSWER: _commands_to_answer(session, review),
        NextAction.REPLY: [f"{reply} -d pushback -m 'why'    # makes it a negotiation"],
        NextAction.AUTO: [auto],
        NextAction.HAND: [f"{auto} {_flags_to_retry(view.failed_turn)}"],
        NextAction.DECIDE: [f"negotiator decide {view.id} --overrule -m 'why'    # or --defer"],
        NextAction.EXTEND: [extend],
    }
    return commands[action]


def _commands_to_answer(session: Session, review: str | None) -> list[str]:
    finding = session.unwaived_findings[0].id if session.unwaived_findings else None
    reply, dashboard = f"negotiator reply {session.session_id}", f"negotiator open {session.session_id}"
    if session.pull_request:
        send_fixes = f"{review or reply}    # reads its new head, and the replies in its threads"
    elif review:
        send_fixes = f"{review}    # after you have fixed them"
    else:
        send_fixes = f"{reply} --fixed {finding}"
    if session.other_author:  # the findings are the author's to answer
        return [f"{dashboard}    # to drop or reword findings, and add your own", send_fixes]
    return [send_fixes, f"{reply} --pushback {finding}='why'", dashboard]


def _flags_to_retry(turn: Turn | None) -> str:
    """Return the flags that would run a failed `auto --only` again."""
    if turn is None or not isinstance(turn.job, ProposeJob):
        return ""
    flags = ["--only", ",".join(turn.job.only)]
    if turn.job.instruction:
        flags += ["-m", turn.job.instruction]
    return shlex.join(flags)


def how_to_send_draft(view: View) -> str:
    review, reply = queries.review_command(view.session), f"negotiator reply {view.id}"
    if review:
        command = review
    elif view.session.status == Status.AWAITING_REVIEWER:
        command = f"negotiator turn {view.id}"
    elif view.session.status == Status.DEADLOCKED:
        command = f"negotiator extend {view.id} && {reply}"
    else:
        command = reply
    return paint(f"Next: {command}", dim=True)
