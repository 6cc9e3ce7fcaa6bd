"""The commands that start a review and run its rounds."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ...core.base import agent_table, limits
from ...core.base.text import one_line
from ...core.store.database import Store
from .. import options, terminal
from ..terminal import paint

if TYPE_CHECKING:
    from ...core.model.session import AgentChoice
    from ...core.model.source import Subject
    from ...core.usecases.continuing import Plan
    from ...core.usecases.scope import Preview, Scope
    from ...core.views import View

# What to review. These are read by `_scope` and `_session_settings`.
_scope_options = options.combined(
    click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False)),
    click.option("--base", metavar="REF", help="Review what is new since the merge-base with REF."),
    click.option("--uncommitted", is_flag=True, help="Review only what is not committed."),
    click.option("--whole-tree", is_flag=True, help="Review every file."),
    click.option("--staged", is_flag=True, help="Review what is staged, against HEAD or --base."),
    click.option("--commit", metavar="REF", help="Review one commit, against its first parent."),
    click.option("--range", metavar="A..B", help="Review B, against its merge-base with A."),
    click.option("--pr", "pull_request", metavar="N|URL", help="Review a GitHub pull request."),
    click.option("--plan", type=options.FILE, metavar="FILE", help="Review a plan instead of code. - is stdin."),
    click.option("--exclude", metavar="GLOB", multiple=True, help="Keep these files out of the patch. Repeatable."),
    click.option(
        "--spec", metavar="FILE|'#12'|ID", help="Check the work against a file, a GitHub issue or an agreed plan."
    ),
    click.option("--focus", metavar="TEXT", help="What the reviewer should look at most."),
    click.option(
        "--max-rounds", type=click.IntRange(1, limits.ROUNDS), metavar="N", help="Rounds before a deadlock. Default: 4."
    ),
)
_message_options = options.combined(
    click.option("-m", "--message", metavar="TEXT", help="Your message to the reviewer."),
    click.option("-F", "--file", type=options.FILE, metavar="FILE", help="Read the message from a file. - is stdin."),
)
_detach_option = click.option("--detach", is_flag=True, help="Start the turn and return at once.")
_output_options = options.combined(options.no_tui, _detach_option, options.as_json)
_text_output_options = options.combined(options.ignored_no_tui, _detach_option, options.as_json)

# How the agents work. Like `options.agent`, these are read by `options.agent_choice`.
_proposer_option = click.option(
    "--proposer",
    type=click.Choice(agent_table.PROPOSERS, case_sensitive=False),
    help="The agent that answers the findings under auto. Default: claude.",
)
_budget_option = click.option(
    "--token-budget",
    type=click.IntRange(0),
    metavar="N",
    help="Start no more calls once the session has used N tokens. 0 is no limit.",
)
_round_options = options.combined(
    click.option(
        "--prove/--no-prove", default=None, help="Run the reviewer's reproductions, and the tests, in a sandbox."
    ),
    click.option("--test", metavar="COMMAND", help="With --prove: the tests to run on each round."),
    click.option(
        "--max-parts",
        type=click.IntRange(1, limits.PARTS),
        metavar="N",
        help=f"How many parts of a long change a round reads, at one call each. Default: {limits.DEFAULT_PARTS}.",
    ),
    _budget_option,
)


@options.subcommand(
    "review",
    "negotiator review                              # this branch; run it again after you edit",
    "negotiator review --staged src/api             # what is staged, in one folder",
    "negotiator review --commit HEAD",
    "negotiator review --range main..origin/retries # a colleague's branch",
    "negotiator review --pr 42",
    "negotiator review --base v2.1 --focus 'the migration'",
    "negotiator review --reviewer codex,claude      # a panel: both must approve",
    "negotiator review --prove --test pytest        # run the claims, in a sandbox",
    "negotiator review --plan docs/plan.md",
    "negotiator review --spec docs/plan.md          # is every step there?",
    "negotiator review --dry-run                    # what would be reviewed",
)
@_scope_options
@_message_options
@click.option("--dry-run", is_flag=True, help="List what would be reviewed, estimate its tokens, and start nothing.")
@click.option("--auto", is_flag=True, help="Let an agent answer the findings. It edits files.")
@click.option("--new", is_flag=True, help="Start a new session. It inherits the open blocking findings.")
@click.option("--fresh", is_flag=True, help="As --new, and don't tell the reviewer of earlier rulings.")
@_proposer_option
@_round_options
@_output_options
@options.agent
def review_command(
    store: Store, message: str | None, file: Path | None, dry_run: bool, auto: bool, **flags: Any
) -> int:
    """Review this branch, or take its review's next step.

    Run it, edit, and run it again. It continues the branch's session if the source, base, paths, excludes and
    reviewers are the same, and calls no model if nothing has changed. With PATHs, only those are reviewed.

    Exits with 0 if agreed, 10 if changes are requested, 11 if deadlocked, 1 if the turn failed, 2 if refused.
    """
    from ...core.rules import guards
    from ...core.usecases import budget, continuing, scheduling, start
    from .. import progress

    # Take a snapshot of the work, and choose the step. Nothing is stored or spent yet.
    scope, choice = _scope(flags), options.agent_choice(flags)
    opening = options.read_message(message, file)
    request = continuing.Request(choice, opening, new=flags["new"], fresh=flags["fresh"], **_session_settings(flags))
    work = _with_spec(store, start.preview(store, scope, choice), flags["spec"])
    plan = continuing.plan(store, work, request)
    if dry_run:
        from ..dry_run import print_plan

        print_plan(store, plan, flags["as_json"], auto)
        return 0
    if auto:
        guards.require_editable_for_auto(plan.work.subject)
    is_being_read = plan.view and plan.view.running and plan.view.running.role == "reviewer"
    if plan.view and is_being_read and plan.facts.is_edited and not flags["detach"]:
        # That turn reads the work as it was, so its approval would say nothing about the edits since.
        terminal.note(plan.announcement)
        view = progress.wait_for_turns(store, plan.view)
        if not (auto or view.session.outcome().is_accepted):
            return _follow(store, view, flags)
        plan = continuing.plan(store, start.preview(store, scope, choice).with_spec(work.subject.spec), request)

    view = _take_step(store, plan, auto)
    # The reviewer's turn runs in a detached process (core/worker.py), which writes its verdict to the store.
    if auto:
        view = scheduling.start_auto(store, view.id, choice, just_captured=plan.step.sends_the_work)
    elif plan.step.starts_a_turn:
        view = scheduling.start_review(store, view.id, choice, just_captured=plan.step.sends_the_work)
    elif choice.token_budget is not None:
        view = budget.record(store, view, choice.token_budget, request.author)
    return _follow(store, view, flags)


def _take_step(store: Store, plan: Plan, auto: bool) -> View:
    """Say what is about to happen and why, store the step, and say what the reviewer will be told."""
    from ...core import settings
    from ...core.present import wording
    from ...core.rules import guards
    from ...core.usecases import continuing, specs

    choice = plan.request.choice
    continuing.require_allowed(store, plan)
    is_left_to_auto = auto and plan.step.only_reports and plan.view and not guards.why_auto_stops(plan.view.session)
    if plan.view and is_left_to_auto:
        terminal.note(paint(f"Continuing session {plan.view.id}, since it has findings to answer.", bold=True))
    else:
        terminal.note(paint(plan.announcement, bold=True))
    terminal.warn(*plan.cautions)
    if plan.step.starts_a_session:
        _announce_review(plan.work, choice)
        if source := specs.suggested_source(store, plan.work):
            terminal.note(paint(one_line(wording.suggested_spec(source, "--spec")), "cyan"))
    elif plan.view and not plan.step.only_reports:
        _announce_proof(plan.view, settings.combine(plan.view.session, choice))
    if is_left_to_auto or (auto and not plan.step.only_reports):
        saved = [plan.continued.choice] if plan.continued else []
        _announce_auto(plan.work.subject, *saved, choice)

    view = continuing.carry_out(store, plan, warn=terminal.warn)
    session = view.session
    if plan.step.starts_a_session and (earlier_rulings := wording.remembered(session)):
        terminal.note(f"{earlier_rulings} `--fresh` leaves that out.")
    if not plan.step.only_reports and (inheritance := wording.inheritance(session)):
        terminal.note(paint(inheritance, "yellow"))
        was_on = choice.prove or (plan.view and plan.step.opens_a_round and plan.view.session.choice.prove)
        if session.choice.prove and not (was_on or plan.step.starts_a_session):
            _announce_proof(view, session.choice)
    if plan.step.starts_a_session:
        _announce_first_proof(plan.work, view)
    return view


def _scope(flags: dict[str, Any]) -> Scope:
    """Turn the values of `_scope_options` into a description of what to review."""
    from ...core.usecases.scope import Scope

    options.require_at_most_one(**{name: flags[name] for name in ("base", "uncommitted", "whole_tree", "plan")})
    plan_text, plan_file = _read_plan(flags["plan"])
    scope = Scope(
        base_ref=flags["base"],
        plan=plan_text,
        plan_file=plan_file,
        exclude=list(flags["exclude"]),
        paths=list(flags["paths"]),
        index=options.hook_index(),
        **{name: flags[name] for name in ("staged", "commit", "range", "pull_request")},
    )
    if flags["uncommitted"]:
        return replace(scope, extent="uncommitted")
    if flags["whole_tree"]:
        return replace(scope, extent="whole_tree")
    return scope


def _with_spec(store: Store, work: Preview, reference: str | None) -> Preview:
    if reference is None:
        return work
    from ...core.usecases import specs

    if Path(reference) == options.STDIN:
        return specs.attach_text(work, options.read_file(options.STDIN, limits.SPEC_CHARS))
    return specs.attach(store, work, reference)


def _session_settings(flags: dict[str, Any]) -> dict[str, Any]:
    return {"max_rounds": flags["max_rounds"], "focus": flags["focus"], "author": options.author()}


def _follow(store: Store, view: View, flags: dict[str, Any], drafting: bool = False) -> int:
    """Follow the turn that has just started, as `_output_options` ask, and return the exit code."""
    from ..progress import follow_session

    output = {name: flags[name] for name in ("as_json", "no_tui", "detach")}
    return follow_session(store, view, drafting=drafting, **output)


def _read_plan(path: Path | None) -> tuple[str | None, Path | None]:
    """Return (text, None) for a plan on stdin, and otherwise (None, path), so later rounds can read the file again."""
    if path == options.STDIN:
        return options.read_file(path, limits.PLAN_CHARS), None
    return None, path


def _announce_review(preview: Preview, choice: AgentChoice) -> None:
    """Say what will be reviewed and by whom. An empty change, or one that can't be proved, is refused first."""
    from ...core.usecases import proofs, start
    from .. import report

    start.require_content(preview)
    proofs.require_code_if_asked(preview.subject, choice)
    terminal.note(
        f"Reviewing {one_line(preview.describe(choice))}.",
        *report.skipped_files(preview.snapshot.skipped),
        *report.warning_lines(preview.warnings),
    )


def _announce_first_proof(preview: Preview, view: View) -> None:
    """Say what a new session will run. That is known only once it is stored, since inheriting can turn proof on."""
    if notice := preview.proof_notice(view.session.choice):
        terminal.note(notice)


def _announce_auto(subject: Subject, *choices: AgentChoice) -> None:
    """Say which agent is about to edit the user's files."""
    from ...core.present import wording
    from ...core.usecases import scheduling

    proposer = scheduling.require_proposer(*choices)
    notice = wording.auto_notice(subject, proposer.name)
    terminal.note(paint(f"{notice} `negotiator cancel` stops it.", "yellow"))


def _announce_proof(view: View, choice: AgentChoice) -> None:
    """Say what a later round will run in the sandbox. If that is impossible, refuse before anything is stored."""
    from ...core.usecases import proofs

    if notice := proofs.round_proof_notice(view.session, choice):
        terminal.note(notice)


@options.subcommand(
    "consult",
    "negotiator consult 'Is this migration safe to run while the old code is live?'",
    "negotiator consult 'What would you cut?' --plan docs/plan.md",
)
@click.argument("question")
@_scope_options
@_output_options
@options.agent
def consult_command(store: Store, question: str, **flags: Any) -> int:
    """Get one opinion on a change, a plan or a question.

    With no change and no plan, the question is the plan. A reply turns the advice into a negotiation.
    """
    from ...core.usecases import scheduling, start

    choice = options.agent_choice(flags)
    preview = _with_spec(store, start.preview_consult(store, _scope(flags), question, choice), flags["spec"])
    _announce_review(preview, choice)
    view = start.start(store, preview, question, mode="advise", choice=choice, **_session_settings(flags))
    _announce_first_proof(preview, view)
    return _follow(store, scheduling.start_review(store, view.id, just_captured=True), flags)


@options.subcommand(
    "reply",
    "negotiator reply --fixed F1 --pushback F2='Callers own the jitter.'",
    "negotiator reply -d revised -m 'Reworked the locking.'",
)
@options.session_id
@click.option(
    "-d",
    "--disposition",
    type=click.Choice(["revised", "pushback", "mixed"], case_sensitive=False),
    help="Your overall stance. By default it follows from --fixed and --pushback.",
)
@_message_options
@options.findings_with_notes("--fixed", "F1,F3[=NOTE]", help="Findings that you fixed. Repeatable.")
@options.findings_with_notes("--pushback", "F2,F4=REASON", help="Findings that you dispute. Repeatable.")
@click.option(
    "--draft", "with_draft", is_flag=True, help="Refuse if your draft is empty. A draft is sent even without this."
)
@click.option("--plan", type=options.FILE, metavar="FILE", help="The revised plan, if it is not in the original file.")
@click.option("--head", metavar="REF", help="In a review of a commit or a range: the commit that has the fixes.")
@_round_options
@_text_output_options
@options.agent
def reply_command(
    store: Store, id: str | None, with_draft: bool, plan: Path | None, detach: bool, as_json: bool, **flags: Any
) -> int:
    """Answer the reviewer, and run the next round.

    Your answers are added to your draft, from `apply`, `auto --only` or the dashboard, and both are sent.
    The round takes a new snapshot of the same source: the work tree, the index, a REF or a pull request.
    On a pull request, with no --fixed or --pushback, the replies in its threads are the answers.
    """
    from ...core.model.answer import Reply
    from ...core.model.round import Response
    from ...core.usecases import personal, replies, scheduling
    from .. import progress

    choice = options.agent_choice(flags)
    view = options.find_session(store, id, to_answer=True)
    responses = []
    for answer in ("fixed", "pushback"):
        for finding, note in flags[answer]:
            responses.append(Response(finding=finding, disposition=answer, note=note))
    body = options.read_message(flags["message"], flags["file"])
    reply = Reply(body=body, disposition=flags["disposition"], responses=responses, author=options.author())
    _announce_proof(view, choice)
    plan_text, plan_file = _read_plan(plan)
    if with_draft:
        personal.require_draft_to_send(store, view.session)
    if draft := personal.draft_to_send(store, view.session):
        reply = draft.added_to(reply, view.session)
        if not plan:
            plan_text = draft.plan

    replies.reply(
        store,
        view.id,
        reply,
        plan=plan_text,
        plan_file=plan_file,
        head=flags["head"],
        answering=view.session.round,
        warn=terminal.warn,
        choice=choice,
    )
    view = scheduling.start_review(store, view.id, choice, just_captured=True)
    return progress.follow_session(store, view, as_json=as_json, no_tui=True, detach=detach)


@options.subcommand(
    "turn",
    "negotiator turn                      # again, after a failure",
    "negotiator turn --reviewer claude    # give it to another agent, or to fewer of a panel",
)
@options.session_id
@_round_options
@_text_output_options
@options.agent
def turn_command(store: Store, id: str | None, detach: bool, as_json: bool, **flags: Any) -> int:
    """Run the reviewer's turn, or join the running one.

    Exits with 0 if the reviewer answered, whatever its verdict.
    """
    from ...core.usecases import scheduling
    from .. import progress

    choice = options.agent_choice(flags)
    view = options.find_session(store, id)
    _announce_proof(view, choice)
    view = scheduling.start_review(store, view.id, choice)
    exit_code = progress.follow_session(store, view, as_json=as_json, no_tui=True, detach=detach)
    return exit_code if exit_code == terminal.FAILED else 0


@options.subcommand(
    "auto",
    "negotiator auto             # take over the session that awaits you",
    "negotiator auto --only F1,F3 -m 'Keep the public signature.'",
    "negotiator review --auto",
)
@options.session_id
@options.finding_ids("--only", help="Work on these findings, leave the answers in your draft, and stop.")
@click.option("-m", "--message", metavar="INSTRUCTION", help="With --only: how you want it done.")
@_proposer_option
@_round_options
@_output_options
@options.agent
def auto_command(store: Store, id: str | None, only: list[str], message: str | None, **flags: Any) -> int:
    """Let an agent fix or dispute findings until the session ends.

    It edits files in the work tree, and never commits. It stops at agreement, deadlock or the first failure;
    `negotiator cancel` stops it sooner. --model and --effort are the reviewer's. It exits as `review` does. With
    --only, it exits with 0 once the answers are in your draft.
    """
    from ...core.rules import guards
    from ...core.usecases import scheduling

    choice = options.agent_choice(flags)
    if message is not None and not only:
        raise click.UsageError("An instruction goes with chosen findings. Name them, as in --only F1,F3.")
    view = options.find_session(store, id, to_answer=True)
    guards.require_editable_for_auto(view.session)
    if only:
        _announce_auto(view.session, view.session.choice, choice)
        view = scheduling.hand(store, view.id, only, message or "", choice, author=options.author())
        return _follow(store, view, flags, drafting=True)
    _announce_proof(view, choice)
    _announce_auto(view.session, view.session.choice, choice)
    return _follow(store, scheduling.start_auto(store, view.id, choice), flags)


@options.subcommand(
    "extend", "negotiator extend", "negotiator extend k3f --rounds 2", "negotiator extend --token-budget 500000"
)
@options.session_id
@click.option(
    "--rounds", type=int, default=1, metavar="N", help="How many more rounds. Default: 1, or 0 with --token-budget."
)
@_budget_option
@options.as_json
def extend_command(store: Store, id: str | None, rounds: int, token_budget: int | None, as_json: bool) -> None:
    """Allow more rounds, or more tokens.

    With more rounds, a deadlock goes back to the proposer. Only a person can do this.
    """
    from ...core.usecases import budget, moves
    from .. import report

    view = options.find_session(store, id)
    rounds_were_given = click.get_current_context().get_parameter_source("rounds") != ParameterSource.DEFAULT
    allowed = []
    if rounds_were_given or token_budget is None:
        view = moves.extend(store, view.id, rounds)
        allowed.append(f"run to round {view.session.max_rounds}")
    if token_budget is not None:
        view = budget.change(store, view.id, token_budget)
        allowed.append(f"use {token_budget:,} tokens in all" if token_budget else "use any number of tokens")
    if as_json:
        terminal.say_json(view.as_json())
    else:
        terminal.say(f"{view.id} may now {' and '.join(allowed)}.", report.headline(view.session))


COMMANDS = (review_command, consult_command, reply_command, turn_command, auto_command, extend_command)
