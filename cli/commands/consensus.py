from typing import Any

import click

from ...core.consensus import brief
from .. import consensus_runs, options


@options.subcommand(
    "consensus",
    """
    negotiator consensus 42                                  # reads .tmp/issue-42-debate.md
    negotiator consensus debate.md 'Offline mode'
    negotiator consensus bold.md critique.md reducer.md --open
    """,
)
@click.argument("arguments", nargs=-1, metavar="N|REPORT [NAME [DESCRIPTION]] | BOLD CRITIQUE REDUCER")
@consensus_runs.flags
def command(arguments: tuple[str, ...], **flags: Any) -> int:
    """Merge three competing plans into one.

    It writes the plan under .tmp/ and prints its path. A run takes minutes, and costs real tokens.
    """
    return consensus_runs.run(brief.from_arguments(arguments), **flags)
