from typing import Any

import click

from ...core.consensus import brief
from .. import consensus_runs, options


@options.subcommand("debate", "negotiator debate 'Offline mode for the client' --issue 42 --open")
@click.argument("feature")
@click.option("--issue", type=click.IntRange(1), metavar="N", help="Name the files after issue N.")
@consensus_runs.flags
def command(feature: str, issue: int | None, **flags: Any) -> int:
    """Have agents argue over a feature, then merge that into a plan.

    It is four agent runs, so it takes many minutes and costs real tokens. After a failure, the same command
    keeps the reports that were finished.
    """
    return consensus_runs.run(brief.from_feature(feature, issue), **flags)
