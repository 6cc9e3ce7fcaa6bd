"""The commands that look at sessions, wait for them and end them."""

import shutil
from pathlib import Path

import click

from ...core.base.text import clip, flattened, one_line
from ...core.git import location
from ...core.store import summaries
from ...core.store.database import Store
from .. import options, terminal
from ..terminal import paint


@options.subcommand("open", "negotiator open", "negotiator open k3f")
@options.session_id
def open_command(store: Store, id: str | None) -> None:
    """Open a session in the dashboard.

    A unique prefix of an ID is enough. The default is the newest session of this work tree and branch.
    """
    from ...core.usecases import queries
    from .. import progress

    target = queries.find_any(store, id)
    options.warn_of_other_review(store, id, target)
    progress.open_dashboard(store, target)


@options.subcommand("show", "negotiator show", "negotiator show k3f --json")
@options.session_id
@options.as_json
def show_command(store: Store, id: str | None, as_json: bool) -> None:
    """Print a session, with all that was said."""
    from .. import report

    view = options.find_session(store, id)
    standing = None
    if view.session.outcome().is_accepted:  # only accepted work is compared with the files as they are now
        from ...core.usecases import export

        if as_json:
            terminal.say_encoded_json(export.export(store, view, "json", masked=False))
            return
        standing = export.standing(store, view)
    if as_json:
        terminal.say_json(view.as_json())
    else:
        terminal.say(*report.session_text(view, transcript=True, standing=standing), *report.next_steps(view))


@options.subcommand("list", "negotiator list", "negotiator list --deferred", "negotiator list --all --json")
@click.option("--deferred", is_flag=True, help="List the deferred findings that no review has seen fixed.")
@click.option("--all", "everywhere", is_flag=True, help="Include every repository, not only this one.")
@click.option(
    "--limit", type=click.IntRange(0, 10**9), metavar="N", help="At most N; 0 is all. Default: 50, or all with --json."
)
@click.option("--status-line", is_flag=True, help="One line for a prompt or tmux: what needs you, in any worktree.")
@options.as_json
def list_command(
    store: Store, deferred: bool, everywhere: bool, limit: int | None, status_line: bool, as_json: bool
) -> None:
    """List sessions, or deferred findings.

    The sessions that need you come first.
    """
    if status_line:
        if deferred or as_json or limit is not None:
            raise click.UsageError("--status-line goes only with --all. Leave out the other options.")
        _say_status_line(store, everywhere)
        return
    if limit is None and not as_json:
        limit = 50
    root = None if everywhere else location.locate(Path()).root
    if deferred:
        _list_deferred(store, root, limit, as_json)
    else:
        _list_sessions(store, root, limit, as_json)


def _say_status_line(store: Store, everywhere: bool) -> None:
    if not store.file.exists():  # drawing a prompt should not create the store
        return
    here = None if everywhere else location.locate_repository(Path())
    with store.reading() as db:
        if here and summaries.is_all_finished(db, here):  # the usual case, which needs none of the slow imports
            return
    from ...core.present import states
    from ...core.rules.attention import State
    from ...core.usecases import inbox

    now = inbox.read_now(store, here)
    first_items = [(branch.first.state, branch.key.name) for branch in now.branches]
    waiting = [(state, name) for state, name in first_items if state.needs_the_user]
    if line := states.status_line(waiting, running=sum(item.state == State.RUNNING for item in now.items)):
        terminal.say(line)


def _list_deferred(store: Store, root: Path | None, limit: int | None, as_json: bool) -> None:
    from ...core.present import public_json, wording
    from ...core.usecases import queries

    deferred = queries.deferred(store, root)
    shown = deferred[: limit or None]
    if as_json:
        terminal.say_json([public_json.deferral(session, finding) for session, finding in shown])
        return
    if not deferred:
        where = " here (--all looks in every repository)" if root else ""
        terminal.say(f"Nothing is deferred{where}.", "`negotiator decide F1 --defer` leaves a finding for later.")

    for session, finding in shown:
        row = f"{session.session_id}  {finding.id} {finding.severity}"
        if place := wording.location(finding):
            row += paint(f"  {one_line(place)}", "cyan")
        row += paint(f"  {one_line(finding.title)}", bold=True)
        if root is None:
            row += paint(f"  {one_line(session.repo_root)}", dim=True)
        terminal.say(row)
        decision = session.decision(finding)
        if decision and decision.note:
            terminal.say(f"        {flattened(decision.note)}")
    _say_how_many_more(len(deferred) - len(shown))


def _list_sessions(store: Store, root: Path | None, limit: int | None, as_json: bool) -> None:
    from ...core.present import source_wording, states
    from ...core.usecases import inbox, queries
    from .. import report

    views, total = queries.listing(store, root, limit)
    if as_json:
        terminal.say_json([view.as_json() for view in views])
        return
    if not views:
        terminal.say("No sessions here yet. Start one with `negotiator review`, or see `negotiator list --all`.")

    subjects = {view.id: clip(one_line(source_wording.subject(view.session)), 40) for view in views}
    width = max(map(len, subjects.values()), default=0)
    by_id = {view.id: view for view in views}
    for item in inbox.as_items(store, views):
        view = by_id[item.id]
        when = view.last_active_at.astimezone().strftime("%b %d %H:%M")
        row = f"{view.id}  {when}  {subjects[view.id]:<{width}}  {states.GLYPHS[item.state]} "
        row += report.headline(view.session)
        if item.retirement and not view.running:
            row += f" ({item.retirement})"
        elif turn := view.running or view.failed_turn:
            row += f" (turn {turn.state})"
        if root is None:
            row += paint(f"  {one_line(view.session.repo_root)}", dim=True)
        terminal.say(_append_topic(row, source_wording.topic(view.session)))
    _say_how_many_more(total - len(views))


def _say_how_many_more(number: int) -> None:
    if number > 0:
        terminal.say(f"… and {number:,} more. --limit 0 lists all.")


def _append_topic(row: str, topic: str) -> str:
    """Return the row, followed by as much of the topic as fits in the terminal."""
    free_columns = shutil.get_terminal_size().columns - len(click.unstyle(row)) - 2
    if not topic or free_columns < 12:  # too few to be of use
        return row
    topic = clip(one_line(topic), min(free_columns, 60))
    return row + paint(f"  {topic}", dim=True)


@options.subcommand("wait", "negotiator review --detach && make test && negotiator wait")
@options.session_id
@options.ignored_no_tui
@options.as_json
def wait_command(store: Store, id: str | None, as_json: bool) -> int:
    """Wait for the running turn, and print the result.

    It exits as `review` does. With no turn running, it reports at once.
    """
    from ...core.usecases import queries
    from ...core.views import ConsensusRun
    from .. import progress

    target = queries.find_any(store, id)
    options.warn_of_other_review(store, id, target)
    if isinstance(target, ConsensusRun):
        return progress.follow_consensus(store, target, as_json=as_json)
    return progress.follow_session(store, target, as_json=as_json, no_tui=True)


@options.subcommand("cancel", "negotiator cancel")
@options.session_id
@options.as_json
def cancel_command(store: Store, id: str | None, as_json: bool) -> None:
    """Stop the running turn. It costs no round.

    ID may also be that of a consensus run.
    """
    from ...core.usecases import consensus, moves, queries
    from ...core.views import ConsensusRun

    target = queries.find_to_cancel(store, id)
    options.warn_of_other_review(store, id, target)
    if isinstance(target, ConsensusRun):
        turn = consensus.cancel_consensus(store, target.id).turn
        if as_json:
            terminal.say_json({"id": turn.id, "state": turn.state})
        else:
            terminal.say(f"The consensus run {turn.id}: {turn.state}.")
        return

    view = moves.cancel(store, target.id)
    if as_json:
        terminal.say_json(view.as_json())
    elif target.running and view.failed_turn:
        terminal.say(f"Cancelled the turn in {view.id}. It cost no round.")
    elif target.running or target.has_a_side_job_running:
        terminal.say(f"Stopped what was running in {view.id}.")
    else:
        terminal.say(f"No turn is running in {view.id}.")


@options.subcommand("close", "negotiator close k3f")
@options.session_id
@options.as_json
def close_command(store: Store, id: str | None, as_json: bool) -> None:
    """End a session, and keep its record."""
    from ...core.usecases import moves
    from .. import report

    view = moves.close(store, options.find_session(store, id).id)
    if as_json:
        terminal.say_json(view.as_json())
    else:
        terminal.say(f"{view.id}: {report.headline(view.session)}")


@options.subcommand("delete", "negotiator delete k3f")
@options.session_id
@click.option("-y", "--yes", is_flag=True, help="Don't ask for confirmation.")
@options.as_json
def delete_command(store: Store, id: str | None, yes: bool, as_json: bool) -> None:
    """Remove a session and its record for good.

    Only a person can delete one that has an open blocking finding.
    """
    from ...core.present import source_wording, wording
    from ...core.rules.seen import Seen
    from ...core.usecases import moves

    view = options.find_session(store, id)
    seen = None
    if id is None and not (yes or as_json) and terminal.interactive():
        summary = one_line(f"{source_wording.subject(view.session)}; {wording.headline(view.session)}")
        click.confirm(f"Delete {view.id} ({summary})?", abort=True)
        seen = Seen.of(view.session)
    moves.delete(store, view.id, seen)
    if as_json:
        terminal.say_json({"session_id": view.id, "deleted": True})
    else:
        terminal.say(f"Deleted {view.id}.")


COMMANDS = (open_command, show_command, list_command, wait_command, cancel_command, close_command, delete_command)
