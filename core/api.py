"""The one door: what every front end calls. Anything that can't be done raises a `Refusal`."""

from .errors import Refusal
from .model import AgentChoice
from .negotiation.answer import Answer, Reply
from .negotiation.session import Response
from .opening import Preview, Scope, preview, preview_consult, require_content, start
from .rounds import cancel, cautions, close, decide, delete, extend, pending, post_answer, reply
from .settings import load as settings
from .snapshots.location import locate
from .store.db import Watcher
from .store.personal import Draft, draft, preference, save_draft, save_preference
from .turns.control import follow, progress
from .turns.due import run_turn
from .views import View, awaiting_answer, files, find, get, listing, patch, plan

__all__ = [
    "AgentChoice",
    "Answer",
    "Draft",
    "Preview",
    "Refusal",
    "Reply",
    "Response",
    "Scope",
    "View",
    "Watcher",
    "awaiting_answer",
    "cancel",
    "cautions",
    "close",
    "decide",
    "delete",
    "draft",
    "extend",
    "files",
    "find",
    "follow",
    "get",
    "listing",
    "locate",
    "patch",
    "pending",
    "plan",
    "post_answer",
    "preference",
    "preview",
    "preview_consult",
    "progress",
    "reply",
    "require_content",
    "run_turn",
    "save_draft",
    "save_preference",
    "settings",
    "start",
]
