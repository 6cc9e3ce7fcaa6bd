"""The detached process that runs one turn. It is started with the path of its log, and reads the turn's id."""

import gc
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path


def main() -> None:
    gc.disable()  # while importing, it finds nothing and costs a tenth of the time
    for module in (".turns.review", ".agents.codex", "git"):  # what most turns need, while there is none yet
        with suppress(ImportError):  # GitPython fails without git, which the turn reports in better words
            import_module(module, __package__)
    from .turns.jobs import work

    gc.freeze()
    gc.enable()
    if turn_id := sys.stdin.read():
        work(turn_id)
    else:  # whoever started us died first
        Path(sys.argv[1]).unlink(missing_ok=True)


if __name__ == "__main__":
    main()
