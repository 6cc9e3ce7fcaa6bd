"""The `negotiator` command: it runs a subcommand, and turns every error into a message and an exit code."""

import gc
import io
import os
import sys

import click

from ..core.base.text import inert
from ..core.errors import Refusal, out_of_memory
from ..core.store.database import Store
from . import options, terminal
from .commands import findings, plan, review, sessions, setup, trust
from .terminal import paint

_SECTIONS = {
    "Review": review.COMMANDS,
    "Findings": findings.COMMANDS,
    "Sessions": sessions.COMMANDS,
    "Trust": trust.COMMANDS,
    "Plan": plan.COMMANDS,
    "Set up": setup.COMMANDS,
}
_COMMANDS = {str(command.name): command for section in _SECTIONS.values() for command in section}
_MAIN_COMMANDS = ("review", "reply", "decide", "check", "open", "list", "setup", "demo")
_DAILY_LOOP = (
    ("negotiator review", "Have this branch reviewed."),
    ("(edit your files)", "Fix what it found."),
    ("negotiator review", "Have the fixes checked. Repeat until it is agreed."),
)


def run_and_exit(store: Store) -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        exit_code = _run(store)
    except KeyboardInterrupt:
        exit_code = terminal.INTERRUPTED
    except OSError as error:  # the current folder is gone, or the output can't be written
        terminal.note(f"Error: {inert(str(error))}. Check the current folder, and the free disk space.")
        os._exit(terminal.REFUSED)  # a normal exit would try to write the output again
    gc.freeze()  # without this, exiting spends a tenth of a second collecting garbage
    sys.exit(exit_code)


def _run(store: Store) -> int:
    """Run the command that is named on the command line, and return its exit code."""
    as_json = "--json" in sys.argv[1:]
    try:
        return negotiator.main(prog_name="negotiator", standalone_mode=False, obj=store) or 0
    except Refusal as refusal:
        _print_refusal(refusal, as_json)
    except MemoryError:
        _print_refusal(out_of_memory(), as_json)
    except click.ClickException as error:
        if as_json:
            terminal.say_json(Refusal("bad_usage", error.format_message()).as_json())
        usage = io.StringIO()
        error.show(usage)
        terminal.note(inert(usage.getvalue().rstrip()))
    except click.Abort:
        return terminal.INTERRUPTED
    return terminal.REFUSED


def _print_refusal(refusal: Refusal, as_json: bool) -> None:
    if as_json:
        terminal.say_json(refusal.as_json())
    else:
        terminal.note(paint("Error: ", "red", bold=True) + paint(refusal.message))


class SectionedGroup(click.Group, options.Command):
    """A group whose help explains the main commands, and only names the rest."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name, command in _COMMANDS.items() if not command.hidden]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _COMMANDS.get(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("More commands"):
            rows = []
            for title, commands in _SECTIONS.items():
                names = [str(command.name) for command in commands if not command.hidden]
                rows.append((title, ", ".join(name for name in names if name not in _MAIN_COMMANDS)))
            formatter.write_dl(rows)
            formatter.write_paragraph()
            formatter.write_text("`negotiator COMMAND --help` explains a command, with examples.")

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write all that follows the description. Click would put the options before the commands."""
        with formatter.section("The daily loop"):
            formatter.write_dl(_DAILY_LOOP)
        with formatter.section("Main commands"):
            formatter.write_dl([(name, _COMMANDS[name].get_short_help_str(66)) for name in _MAIN_COMMANDS])
        self.format_commands(ctx, formatter)
        options.Command.format_options(self, ctx, formatter)


@click.command(
    "negotiator",
    cls=SectionedGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""
    negotiator    # the dashboard, with this repository's sessions
    eval "$(_NEGOTIATOR_COMPLETE=bash_source negotiator)"    # also zsh, fish
    """,
)
@click.version_option(package_name="review-negotiator", message="%(prog)s %(version)s")
@click.pass_context
def negotiator(ctx: click.Context) -> None:
    """Argue a change or a plan with an AI reviewer, to agreement or an honest deadlock."""
    if ctx.invoked_subcommand is not None:
        return
    if terminal.interactive():
        from .progress import open_dashboard

        open_dashboard(ctx.obj)
    else:
        click.echo(ctx.get_help())
