"""The detached process that runs one turn. It is started with the path of its log, and reads the turn's id."""

import gc
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .agents.adapter import Adapter


def main(adapters: "Mapping[str, Adapter] | None" = None) -> None:
    """An agent whose row names a worker of its own gives its adapter here."""
    # Everything is imported before the id is read, since a spare worker has time to spare until then.
    gc.disable()  # while importing, it finds nothing and costs a tenth of the time
    from .agents.adapters import ADAPTERS
    from .jobs.runner import work
    from .store.database import Store

    with suppress(ImportError):  # GitPython fails without git, which the turn reports in better words
        import git  # noqa: F401

    gc.freeze()
    gc.enable()
    if turn_id := sys.stdin.read():
        work(Store(), turn_id, adapters or ADAPTERS)
    else:  # whoever started us died first
        Path(sys.argv[1]).unlink(missing_ok=True)


if __name__ == "__main__":
    main()
