"""The demo's worker: the usual one, with the scripted reviewer as its only agent."""

from ..core import worker
from ..core.model.session import SCRIPTED
from . import reviewer

if __name__ == "__main__":
    worker.main({SCRIPTED: reviewer})
