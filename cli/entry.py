"""Where the `negotiator` program begins: what must be done before the slow imports."""

import gc
import sys

from ..core.store.database import default_store
from ..core.turns import workers

_START_A_TURN = ("review", "consult", "prove", "reply")
_ONLY_LOOKING = {"-h", "--help", "--dry-run"}
_GC_THRESHOLD = 500_000  # at the default of 700, collecting takes a tenth of start-up, and finds nothing


def main() -> None:
    gc.set_threshold(_GC_THRESHOLD)
    words = sys.argv[1:]
    if words and words[0] in _START_A_TURN and _ONLY_LOOKING.isdisjoint(words):
        workers.start_spare(default_store())  # it loads while the command does

    from .main import main as run_command

    run_command()
