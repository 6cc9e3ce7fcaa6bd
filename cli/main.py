"""The `negotiator` command. Each subcommand is a module of `commands`, imported only when it is used."""

import gc
import io
import os
import sys

import click

from ..core.errors import Refusal, out_of_memory
from . import commands, terminal
from .options import Command

# What --help lists. A command that is not here, such as plan-hook, is hidden.
SECTIONS = {
    "Review": ("review", "consult", "reply", "turn", "auto", "extend"),
    "Findings": ("ask", "prove", "apply", "decide", "comment"),
    "Sessions": ("open", "show", "list", "wait", "cancel", "close", "delete"),
    "Trust": ("check", "export", "post", "stats"),
    "Plan": ("consensus", "debate", "publish"),
    "Set up": ("setup", "demo", "mcp"),
}


class Commands(click.Group, Command):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in SECTIONS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return commands.load(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            rows = [
                (name.ljust(9), command.get_short_help_str(64)) for name in names if (command := commands.load(name))
            ]
            with formatter.section(title):
                formatter.write_dl(rows)


@click.command(
    "negotiator",
    cls=Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""
    negotiator demo      # a tour that needs no account
    negotiator review    # have this branch reviewed
    negotiator           # this repository's sessions
    eval "$(_NEGOTIATOR_COMPLETE=bash_source negotiator)"    # completion; also zsh, fish
    """,
)
@click.version_option(package_name="review-negotiator", message="%(prog)s %(version)s")
@click.pass_context
def negotiator(ctx: click.Context) -> None:
    """Argue a change or a plan with an AI reviewer, to agreement or an honest deadlock."""
    if ctx.invoked_subcommand is None and terminal.interactive():
        from .dashboard import open_dashboard

        open_dashboard()
    elif ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())


def _refuse(refusal: Refusal, as_json: bool) -> None:
    if as_json:
        terminal.emit(refusal.as_json())
    else:
        terminal.note(terminal.paint("Error: ", "red", bold=True) + terminal.paint(refusal.message))


def _run() -> int:
    as_json = "--json" in sys.argv[1:]
    try:
        return negotiator.main(prog_name="negotiator", standalone_mode=False) or 0
    except Refusal as refusal:
        _refuse(refusal, as_json)
    except MemoryError:
        _refuse(out_of_memory(), as_json)
    except click.ClickException as error:
        if as_json:
            terminal.emit(Refusal("bad_usage", error.format_message()).as_json())
        usage = io.StringIO()
        error.show(usage)
        terminal.note(terminal.inert(usage.getvalue().rstrip()))
    except click.Abort:
        return terminal.INTERRUPTED
    return terminal.REFUSED


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        code = _run()
    except KeyboardInterrupt:
        code = terminal.INTERRUPTED
    except OSError as error:  # the folder that we are in is gone, or the output can't be written
        terminal.note(f"Error: {terminal.inert(str(error))}. Check the current folder, and the free disk space.")
        os._exit(terminal.REFUSED)  # a normal exit would try the output again
    gc.freeze()  # or the exit spends a tenth of a second collecting
    sys.exit(code)
