"""The arguments that several commands share. Importing this loads nothing slow."""

import functools
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import click.shell_completion

from ..core import limits
from ..core.errors import Refusal
from ..core.files import read_file, read_stream
from ..core.text import one_line

if TYPE_CHECKING:
    from ..core.consensus.runs import Consensus

Callback = Callable[..., Any]


class Command(click.Command):
    """A command whose epilog is a list of examples."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.epilog:
            with formatter.section("Examples"):
                formatter.write("".join(f"  {line}\n" for line in inspect.cleandoc(self.epilog).split("\n")))


def subcommand(name: str, examples: str) -> Callable[[Callback], click.Command]:
    """What the function returns is the exit code."""
    return click.command(name, cls=Command, epilog=examples)


def stacked(*decorators: Callable[[Callback], Callback]) -> Callable[[Callback], Callback]:
    return lambda function: functools.reduce(lambda inner, outer: outer(inner), reversed(decorators), function)


def _complete_id(ctx: click.Context, param: click.Parameter, typed: str) -> list[click.shell_completion.CompletionItem]:
    from ..core import api
    from ..core.negotiation import wording

    try:
        views, _ = api.listing(api.locate(Path()).root, 50)
    except Refusal:
        return []
    item = click.shell_completion.CompletionItem
    return [item(v.id, help=one_line(wording.headline(v.session))) for v in views if v.id.startswith(typed)]


FILE = click.Path(path_type=Path, allow_dash=True, readable=False)

session_id = click.argument("id", required=False, shell_complete=_complete_id)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON on stdout.")
no_tui = click.option("--no-tui", is_flag=True, help="Print plain text, and never open the dashboard.")
running = stacked(no_tui, click.option("--detach", is_flag=True, help="Start the turn and return at once."), as_json)
reviewer = click.option(
    "--reviewer",
    type=click.Choice(["auto", "codex", "claude"], case_sensitive=False),
    help="The agent. auto is Codex if it is installed, else Claude.",
)
plan = click.option("--plan", type=FILE, metavar="FILE", help="A plan, in place of code. - is stdin.")
message = stacked(
    click.option("-m", "--message", metavar="TEXT", help="Your message to the reviewer."),
    click.option("-F", "--file", type=FILE, metavar="FILE", help="Read the message from a file. - is stdin."),
)
scope = stacked(
    click.option("--base", metavar="REF", help="Review what is new since the merge-base with REF."),
    click.option("--uncommitted", is_flag=True, help="Review only what is not committed."),
    click.option("--whole-tree", is_flag=True, help="Review every file."),
    plan,
    click.option("--exclude", metavar="GLOB", multiple=True, help="Keep these files out of the patch. Repeatable."),
    click.option("--focus", metavar="TEXT", help="What the reviewer should look at most."),
    click.option(
        "--max-rounds", type=click.IntRange(1, limits.ROUNDS), metavar="N", help="Rounds before a deadlock (4)."
    ),
)


def agent(function: Callback) -> Callback:
    """The flags that choose an agent. They reach the function as one `choice`."""

    @reviewer
    @click.option("--model", metavar="NAME", help="The agent's model, in place of its own default.")
    @click.option("--effort", metavar="LEVEL", help="Reasoning effort: low, medium, high or xhigh.")
    @click.option("--timeout", type=float, metavar="SECONDS", help="How long a turn may take (1800).")
    @functools.wraps(function)
    def with_choice(**given: Any) -> Any:
        from ..core import api

        choice = api.AgentChoice(**{name: given.pop(name) for name in api.AgentChoice.model_fields})
        api.settings(choice)  # a bad setting is refused now, before anything is posted
        return function(choice=choice, **given)

    return with_choice


def at_most_one(**flags: object) -> None:
    given = [f"--{name.replace('_', '-')}" for name, value in flags.items() if value not in (None, False)]
    if len(given) > 1:
        raise click.UsageError(f"{' and '.join(given)} can't be used together. Choose one.")


def is_stdin(path: Path | None) -> bool:
    return path == Path("-")


def read(path: Path, limit: int) -> str:
    if not is_stdin(path):
        return read_file(path, limit)
    if sys.stdin is None or sys.stdin.closed:
        raise click.UsageError("Stdin is closed, or was read already: only one FILE can be -.")
    return read_stream(sys.stdin.buffer, "Stdin", limit)


def message_text(message: str | None, file: Path | None) -> str:
    at_most_one(message=message, file=file)
    return read(file, limits.MESSAGE_CHARS) if file else message or ""


def plan_source(plan: Path | None) -> tuple[str | None, Path | None]:
    """A plan's text if it came on stdin, or else its file, which later rounds read again."""
    return (read(plan, limits.PLAN_CHARS), None) if plan and is_stdin(plan) else (None, plan)


def consensus_run(id: str | None) -> "Consensus | None":
    """The run that an ID names, if it is as long as a run's. A session's is shorter."""
    if id is None or len(id) != 12:
        return None
    from ..core.consensus import runs

    return runs.find(id)


def author() -> str:
    """Who is typing. Claude Code marks the commands that it runs."""
    return "claude" if os.environ.get("CLAUDECODE") else "person"
