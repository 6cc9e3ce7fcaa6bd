"""The one door: what every front end calls. Anything that can't be done raises a `Refusal`.

What it takes to show a stored session is imported here. The names in `actions` are loaded at their first use.
"""

# ruff: noqa: F401, F403
from importlib import import_module
from typing import TYPE_CHECKING

from .errors import Refusal
from .model import AgentChoice
from .negotiation.answer import Answer, Reply
from .negotiation.session import Response
from .snapshots.location import locate
from .store.db import Watcher
from .store.personal import Draft, draft, preference, save_draft, save_preference
from .turns.control import follow, progress
from .views import View, awaiting_answer, files, find, get, listing, patch, plan

if TYPE_CHECKING:
    from .actions import *
else:

    def __getattr__(name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(import_module(".actions", __package__), name)
