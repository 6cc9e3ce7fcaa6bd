"""The entry point of the `negotiator` program. It does what has to happen before the other imports."""

import gc
import sys

from ..core.process import workers
from ..core.store.database import Store

_COMMANDS_THAT_START_A_TURN = ("review", "consult", "prove", "reply")
_FLAGS_THAT_START_NOTHING = {"-h", "--help", "--dry-run"}
_GC_THRESHOLD = 500_000  # at the default of 700, collecting takes a tenth of start-up and frees nothing


def main() -> None:
    gc.set_threshold(_GC_THRESHOLD)
    store = Store()
    args = sys.argv[1:]
    if args and args[0] in _COMMANDS_THAT_START_A_TURN and _FLAGS_THAT_START_NOTHING.isdisjoint(args):
        workers.start_spare(store)  # the worker does its imports while this process does its own

    from .main import run_and_exit

    run_and_exit(store)
