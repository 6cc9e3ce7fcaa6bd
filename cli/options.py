"""The arguments that several commands share. Importing this loads nothing slow."""

import functools
import inspect
import os
import re
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from ..core import settings
from ..core.agents import callers
from ..core.base import agent_table, files, limits, reviewers
from ..core.base.text import one_line
from ..core.errors import Refusal
from ..core.git import location
from ..core.model.session import AgentChoice
from ..core.store.database import default_store
from ..core.usecases import queries
from ..core.views import ConsensusRun, View
from . import terminal

Callback = Callable[..., Any]


# These only tune a command, so a later one may override one that an alias gave.
_OVERRIDABLE = ("model", "effort", "timeout", "max_rounds", "max_parts", "format", "limit")


def _takes_one_value(option: click.Parameter) -> bool:
    return isinstance(option, click.Option) and not (option.is_flag or option.multiple or option.name in _OVERRIDABLE)


class Command(click.Command):
    """A command whose epilog is a list of examples, and that drops no option's value in silence."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            _, _, given = self.make_parser(ctx).parse_args(list(args))
            for option, times in Counter(given).items():
                if times > 1 and _takes_one_value(option):
                    raise click.UsageError(f"{option.opts[-1]} is given {times} times, and takes one value.", ctx)
        return super().parse_args(ctx, args)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.epilog:
            with formatter.section("Examples"):
                formatter.write("".join(f"  {line}\n" for line in inspect.cleandoc(self.epilog).split("\n")))


def subcommand(name: str, examples: str) -> Callable[[Callback], click.Command]:
    """What the function returns is the exit code."""
    return click.command(name, cls=Command, epilog=examples)


def stacked(*decorators: Callable[[Callback], Callback]) -> Callable[[Callback], Callback]:
    """One decorator that stands for several, written one above the other."""

    def decorate(function: Callback) -> Callback:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def findings(flag: str, help: str) -> Callable[[Callback], Callback]:
    """Declare an option that takes the ids of findings, repeated or with commas between them."""

    def split(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> list[str]:
        ids = " ".join(given).replace(",", " ").split()
        if given and not ids:  # an empty variable in a script must not come to mean every finding
            raise click.BadParameter("Name at least one finding, as in F1,F3.")
        return ids

    return click.option(flag, metavar="F1,F3", multiple=True, callback=split, help=help)


def _complete_id(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    from ..core.present import wording  # slow to import

    try:
        views, _ = queries.listing(default_store(), location.locate(Path()).root, 50)
    except Refusal:
        return []
    matching = [view for view in views if view.id.startswith(typed)]
    return [CompletionItem(view.id, help=one_line(wording.headline(view.session))) for view in matching]


class ReviewerNames(click.ParamType[str]):
    name = "reviewers"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            return ",".join(reviewers.names_in(value))
        except ValueError as error:
            self.fail(f"{value!r}. {error}.", param, ctx)

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        earlier, comma, typed = incomplete.rpartition(",")
        names = agent_table.NAMES if comma else (agent_table.AUTO, *agent_table.NAMES)
        return [CompletionItem(f"{earlier}{comma}{name}") for name in names if name.startswith(typed.lower())]


FILE = click.Path(path_type=Path, allow_dash=True, readable=False)

session_id = click.argument("id", required=False, shell_complete=_complete_id)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON on stdout.")
no_tui = click.option("--no-tui", is_flag=True, help="Print plain text, and never open the dashboard.")
attendance = stacked(no_tui, click.option("--detach", is_flag=True, help="Start the turn and return at once."), as_json)
reviewer = click.option(
    "--reviewer",
    type=ReviewerNames(),
    metavar="NAME[:MODEL],…",
    help=f"{', '.join(agent_table.NAMES)}, or several as a panel. auto is the first that is installed.",
)
max_parts = click.option(
    "--max-parts",
    type=click.IntRange(1, limits.PARTS),
    metavar="N",
    help=f"How many parts of a long change a round reads ({limits.DEFAULT_PARTS}). Each is a call.",
)
proposer = click.option(
    "--proposer",
    type=click.Choice(agent_table.PROPOSERS, case_sensitive=False),
    help="The agent that answers the findings under auto (claude).",
)
proof = stacked(
    click.option(
        "--prove/--no-prove", default=None, help="Run the reviewer's reproductions, and the tests, in a sandbox."
    ),
    click.option("--test", metavar="COMMAND", help="With --prove: the tests to run on each round."),
)
plan = click.option("--plan", type=FILE, metavar="FILE", help="A plan, in place of code. - is stdin.")
message = stacked(
    click.option("-m", "--message", metavar="TEXT", help="Your message to the reviewer."),
    click.option("-F", "--file", type=FILE, metavar="FILE", help="Read the message from a file. - is stdin."),
)
scope = stacked(
    click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False)),
    click.option("--base", metavar="REF", help="Review what is new since the merge-base with REF."),
    click.option("--uncommitted", is_flag=True, help="Review only what is not committed."),
    click.option("--whole-tree", is_flag=True, help="Review every file."),
    click.option("--staged", is_flag=True, help="Review what is staged, against HEAD or --base."),
    click.option("--commit", metavar="REF", help="Review one commit, against its first parent."),
    click.option("--range", metavar="A..B", help="Review B, against its merge-base with A."),
    click.option("--pr", "pull_request", metavar="N|URL", help="Review a GitHub pull request."),
    plan,
    click.option("--exclude", metavar="GLOB", multiple=True, help="Keep these files out of the patch. Repeatable."),
    click.option("--focus", metavar="TEXT", help="What the reviewer should look at most."),
    click.option(
        "--max-rounds", type=click.IntRange(1, limits.ROUNDS), metavar="N", help="Rounds before a deadlock (4)."
    ),
)


def agent(function: Callback) -> Callback:
    """The flags that choose an agent. They reach the function as one `choice`, with the others of its fields."""

    @reviewer
    @click.option("--model", metavar="NAME", help="The agent's model, in place of its own default.")
    @click.option("--effort", metavar="LEVEL", help="Reasoning effort: low, medium, high or xhigh.")
    @click.option("--timeout", type=float, metavar="SECONDS", help="How long each call may take (1800).")
    @functools.wraps(function)
    def with_choice(**given: Any) -> Any:
        choice = AgentChoice(**{name: given.pop(name, None) for name in AgentChoice.model_fields})
        settings.load(choice)  # a bad setting is refused now, before anything is posted
        return function(choice=choice, **given)

    return with_choice


def at_most_one(**flags: object) -> None:
    given = [f"--{name.replace('_', '-')}" for name, value in flags.items() if value not in (None, False)]
    if len(given) > 1:
        raise click.UsageError(f"{' and '.join(given)} can't be used together. Choose one.")


def id_and(words: tuple[str, ...], *names: str) -> tuple[str | None, list[str]]:
    """The optional ID in front of a command's other arguments, which click can only have at the end."""
    has_one_more = len(words) == len(names) + 1 and not re.fullmatch(r"F\d+", words[0])
    if len(words) != len(names) and not has_one_more:
        advice = " Put words that belong together in quotes." if len(words) > len(names) > 1 else ""
        raise click.UsageError(f"Give {' and '.join(names)}, after an ID if you like.{advice}")
    return (words[0], list(words[1:])) if has_one_more else (None, list(words))


def is_stdin(path: Path | None) -> bool:
    return path == Path("-")


def read(path: Path, limit: int) -> str:
    if not is_stdin(path):
        return files.read_file(path, limit)
    if sys.stdin is None or sys.stdin.closed:
        raise click.UsageError("Stdin is closed, or was read already: only one FILE can be -.")
    return files.read_stream(sys.stdin.buffer, "Stdin", limit)


def message_text(message: str | None, file: Path | None) -> str:
    at_most_one(message=message, file=file)
    if file:
        return read(file, limits.MESSAGE_CHARS)
    return message or ""


def plan_source(plan: Path | None) -> tuple[str | None, Path | None]:
    """A plan's text if it came on stdin, or else its file, which later rounds read again."""
    return (read(plan, limits.PLAN_CHARS), None) if plan and is_stdin(plan) else (None, plan)


def hooks_index() -> Path | None:
    """`git commit -a` stages into a temporary index, which it names to its hooks."""
    named = os.environ.get("GIT_INDEX_FILE")
    return Path(named) if named else None


def author() -> str:
    """Who is typing."""
    return callers.calling_agent() or "person"


def session(id: str | None, to_answer: bool = False) -> "View":
    view = queries.find(default_store(), id, to_answer=to_answer)
    name_open_review(id, view)
    return view


def name_open_review(id: str | None, chosen: "View | ConsensusRun") -> None:
    """With no ID a command takes the newest session, which may be a side question that hides a review."""
    from ..core.present import wording  # slow to import

    if id is None and isinstance(chosen, View) and (review := queries.passed_over(default_store(), chosen.session)):
        terminal.warn(
            f"No ID was given, so this is {chosen.id}. The review {review.session_id} is still open, and "
            f"{wording.state_clause(review.status)}. Give its ID if you meant that one."
        )
