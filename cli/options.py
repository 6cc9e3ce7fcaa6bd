"""The arguments that several commands share: first their declarations, then the functions that read them.

This module is loaded on every run, so it imports the slow parts of core only inside functions.
"""

from __future__ import annotations

import inspect
import os
import re
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.shell_completion import CompletionItem

from ..core.base import agent_table, files, limits
from ..core.base.text import one_line
from ..core.errors import Refusal
from ..core.git import location
from ..core.store.database import Store
from . import terminal

if TYPE_CHECKING:
    from ..core.model.session import AgentChoice
    from ..core.views import ConsensusRun, View

_Function = Callable[..., Any]
_Decorator = Callable[[_Function], _Function]

# These options only tune a command, so a user may repeat one to override the value in a shell alias.
_OVERRIDABLE = ("model", "effort", "timeout", "max_rounds", "max_parts", "token_budget", "format", "limit")


# Declaring commands and options


class Command(click.Command):
    """A command that shows its epilog as a list of examples, and refuses a repeated option.

    Click would silently keep only the last value.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            _, _, given = self.make_parser(ctx).parse_args(list(args))
            for option, times in Counter(given).items():
                takes_one_value = isinstance(option, click.Option) and not (option.is_flag or option.multiple)
                if times > 1 and takes_one_value and option.name not in _OVERRIDABLE:
                    raise click.UsageError(f"{option.opts[-1]} is given {times} times, and takes one value.", ctx)
        return super().parse_args(ctx, args)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.epilog:
            with formatter.section("Examples"):
                for line in inspect.cleandoc(self.epilog).split("\n"):
                    formatter.write(f"  {line}\n")


def subcommand(name: str, *examples: str, hidden: bool = False) -> Callable[[_Function], click.Command]:
    """Declare a command, with examples for its help. Its function is given the store, and then its options."""
    declare = click.command(name, cls=Command, epilog="\n".join(examples), hidden=hidden)
    return lambda function: declare(click.pass_obj(function))


def combined(*decorators: _Decorator) -> _Decorator:
    """Return one decorator that does the same as these, written one above the other."""

    def decorate(function: _Function) -> _Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def split_finding_ids(*given: str) -> list[str]:
    """Return the ids in these words, each of which may hold several with commas between them."""
    ids = " ".join(given).replace(",", " ").split()
    if given and not ids:  # an empty variable in a script must not come to mean every finding
        raise click.BadParameter("Name at least one finding, as in F1,F3.")
    return ids


def finding_ids(*names: str, help: str | None = None, hidden: bool = False) -> _Decorator:
    """Declare an option that takes the ids of findings, repeated or with commas between them."""

    def split(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> list[str]:
        return split_finding_ids(*given)

    return click.option(*names, metavar="F1,F3", multiple=True, callback=split, help=help, hidden=hidden)


def findings_with_notes(name: str, metavar: str, help: str) -> _Decorator:
    """Declare a repeatable option that takes `F1,F3=NOTE`. Its value is a list of each id with its note."""

    def split(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> list[tuple[str, str]]:
        pairs = []
        for value in given:
            ids, _, note = value.partition("=")
            pairs += [(id, note) for id in split_finding_ids(ids)]
            if other := re.search(r",\s*(F\d+)=", note):
                terminal.warn(f"All that follows the first = is one note. To answer {other[1]}, repeat {name}.")
        return pairs

    return click.option(name, metavar=metavar, multiple=True, callback=split, help=help)


class ReviewerNames(click.ParamType[str]):
    """The type of `--reviewer`: one or more of NAME[:MODEL], with commas between them."""

    name = "reviewers"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            return ",".join(agent_table.parse_panel(value))
        except ValueError as error:
            self.fail(f"{value!r}. {error}.", param, ctx)

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        earlier, comma, typed = incomplete.rpartition(",")
        names = agent_table.NAMES if comma else (agent_table.AUTO, *agent_table.NAMES)
        matching = [name for name in names if name.startswith(typed.lower())]
        return [CompletionItem(f"{earlier}{comma}{name}") for name in matching]


def _complete_session_id(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    from ..core.present import wording
    from ..core.usecases import queries

    try:
        views, _ = queries.listing(ctx.obj, location.locate(Path()).root, 50)
    except Refusal:
        return []
    matching = [view for view in views if view.id.startswith(typed)]
    return [CompletionItem(view.id, help=one_line(wording.headline(view.session))) for view in matching]


STDIN = Path("-")
FILE = click.Path(path_type=Path, allow_dash=True, readable=False)
ROLE = click.Choice(["proposer", "reviewer"], case_sensitive=False)

session_id = click.argument("id", required=False, shell_complete=_complete_session_id)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON on stdout.")
no_tui = click.option("--no-tui", is_flag=True, help="Print plain text, and never open the dashboard.")
ignored_no_tui = click.option(  # for the commands that never open the dashboard, and take the flag all the same
    "--no-tui", is_flag=True, expose_value=False, help="Has no effect: this command never opens the dashboard."
)
reviewer = click.option(
    "--reviewer",
    type=ReviewerNames(),
    metavar="NAME[:MODEL],…",
    help=f"{', '.join(agent_table.NAMES)}, or several as a panel. auto is the first that is installed.",
)
agent = combined(  # read these with `agent_choice`
    reviewer,
    click.option("--model", metavar="NAME", help="The agent's model, in place of its own default."),
    click.option("--effort", metavar="LEVEL", help="Reasoning effort: low, medium, high or xhigh."),
    click.option("--timeout", type=float, metavar="SECONDS", help="How long each reading may take. Default: 1800."),
)


# Reading the arguments


def agent_choice(flags: dict[str, Any]) -> AgentChoice:
    """Collect the flags that choose and tune agents. A bad setting is refused now, before anything is stored."""
    from ..core import settings
    from ..core.model.session import AgentChoice

    choice = AgentChoice(**{name: flags.get(name) for name in AgentChoice.model_fields})
    settings.load(choice)
    return choice


def find_session(store: Store, id: str | None, to_answer: bool = False) -> View:
    """Return the session that the ID argument names, or the current branch's session if there is no ID."""
    from ..core.usecases import queries

    view = queries.find(store, id, to_answer=to_answer)
    warn_of_other_review(store, id, view)
    return view


def warn_of_other_review(store: Store, id: str | None, chosen: View | ConsensusRun) -> None:
    """Warn if no ID was given, and the newest session (often a consult) was chosen over a review that is open."""
    from ..core.rules import guards
    from ..core.usecases import queries
    from ..core.views import View

    if id is not None or not isinstance(chosen, View):
        return
    if review := queries.passed_over(store, chosen.session):
        terminal.warn(
            f"No ID was given, so this is {chosen.id}. The review {review.session_id} is still open, and "
            f"{guards.status_clause(review)}. Give its ID if you meant that one."
        )


def split_leading_id(words: tuple[str, ...], *names: str) -> tuple[str | None, list[str]]:
    """Split an optional session ID from the required arguments after it, which `names` describe.

    Click itself supports an optional argument only at the end.
    """
    if len(words) == len(names):
        return None, list(words)
    if len(words) == len(names) + 1 and not re.fullmatch(r"F\d+", words[0]):
        return words[0], list(words[1:])
    message = f"Give {' and '.join(names)}, after an ID if you like."
    if len(words) > len(names) > 1:
        message += " Put words that belong together in quotes."
    raise click.UsageError(message)


def require_at_most_one(**flags: object) -> None:
    given = [f"--{name.replace('_', '-')}" for name, value in flags.items() if value not in (None, False)]
    if len(given) > 1:
        raise click.UsageError(f"{' and '.join(given)} can't be used together. Choose one.")


def read_message(message: str | None, file: Path | None) -> str:
    """Return the text that was given with either -m or -F."""
    require_at_most_one(message=message, file=file)
    if file:
        return read_file(file, limits.MESSAGE_CHARS)
    return message or ""


def read_file(path: Path, limit: int) -> str:
    """Return the text of a FILE argument, where `-` is stdin."""
    if path != STDIN:
        return files.read_file(path, limit)
    if sys.stdin is None or sys.stdin.closed:
        raise click.UsageError("Stdin is closed, or was read already: only one FILE can be -.")
    return files.read_stream(sys.stdin.buffer, "Stdin", limit)


def hook_index() -> Path | None:
    """Return the temporary index that `git commit -a` names to its hooks, if we are running in such a hook."""
    path = os.environ.get("GIT_INDEX_FILE")
    return Path(path) if path else None


def author() -> str:
    """Return who is running this command: an agent's name, or "person"."""
    from ..core.agents import installed

    return installed.caller()
