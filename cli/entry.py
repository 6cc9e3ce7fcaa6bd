"""Where the `negotiator` program begins: what must be done before the slow imports."""

import gc
import sys

from ..core import api
from . import pydantic_plugins

_START_A_TURN = ("review", "consult", "prove", "reply")
_ONLY_LOOKING = {"-h", "--help", "--dry-run"}
_GC_THRESHOLD = 500_000  # at the default of 700, collecting takes a tenth of start-up, and finds nothing


def main() -> None:
    gc.set_threshold(_GC_THRESHOLD)
    pydantic_plugins.disable()
    words = sys.argv[1:]
    if words and words[0] in _START_A_TURN and _ONLY_LOOKING.isdisjoint(words):
        api.start_spare_worker()  # it loads while the command does

    from .main import main as run_command

    run_command()
