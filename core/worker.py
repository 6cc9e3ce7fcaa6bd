"""The detached process that runs one turn.

It is started as `python -I -m review_negotiator.core.worker LOG`, and reads the turn's id from
stdin. A dashboard that was opened before an upgrade still starts workers this way, so don't
change this command line.
"""

import gc
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .agents.protocol import Agent
    from .sandboxes.sandbox import Sandbox


def main(agents: "Mapping[str, Agent] | None" = None, sandbox: "Sandbox | None" = None) -> None:
    """Run one turn. The demo passes its scripted reviewer and its way to run a script, in place of the real ones."""
    # A worker may be started ahead of its turn, so do the slow imports before waiting for the id.
    # Garbage collection would add a tenth to their time, and free nothing.
    gc.disable()
    from .agents import registry
    from .jobs import runner
    from .store.database import Store

    with suppress(ImportError):  # GitPython fails without git, which the turn reports in better words
        import git  # noqa: F401
    agents = agents or registry.implementations()
    gc.freeze()
    gc.enable()

    turn_id = sys.stdin.read()
    if not turn_id:  # the process that started this worker has died
        Path(sys.argv[1]).unlink(missing_ok=True)
        return
    runner.run_turn(Store(), turn_id, agents, sandbox)
    os._exit(0)  # everything is on disk, so don't keep the user waiting for Python's teardown


if __name__ == "__main__":
    main()
