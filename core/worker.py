"""The detached process that runs one turn. It is started with the path of its log, and reads the turn's id."""

import gc
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .agents.protocol import Agent


def main(agents: "Mapping[str, Agent] | None" = None) -> None:
    """Run one turn. The demo passes its scripted reviewer as `agents`, in place of the real ones."""
    # Everything is imported before the id is read, since a spare worker has time to spare until then.
    gc.disable()  # while importing, it finds nothing and costs a tenth of the time
    from .agents import registry
    from .jobs.runner import work
    from .store.database import Store

    with suppress(ImportError):  # GitPython fails without git, which the turn reports in better words
        import git  # noqa: F401

    agents = agents or registry.load_all()
    gc.freeze()
    gc.enable()
    if turn_id := sys.stdin.read():
        work(Store(), turn_id, agents)
    else:  # whoever started us died first
        Path(sys.argv[1]).unlink(missing_ok=True)


if __name__ == "__main__":
    main()
