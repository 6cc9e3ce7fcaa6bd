"""The one door: what every front end calls. Anything that can't be done raises a `Refusal`."""

from .errors import Refusal
from .exports import export
from .exports.markdown import finding as export_finding
from .gate import check, stale
from .model import AgentChoice
from .negotiation.answer import Answer, Reply
from .negotiation.session import Response
from .opening import Preview, Scope, is_new, preview, preview_consult, require_content, start
from .rounds import cancel, cautions, close, decide, delete, extend, post_answer, rehearse, reply
from .settings import load as settings
from .snapshots.location import locate
from .store.db import Watcher
from .store.personal import Draft, draft, preference, save_draft, save_preference
from .turns.control import follow, progress
from .turns.due import require_proposer, run_turn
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
    "check",
    "close",
    "decide",
    "delete",
    "draft",
    "export",
    "export_finding",
    "extend",
    "files",
    "find",
    "follow",
    "get",
    "is_new",
    "listing",
    "locate",
    "patch",
    "plan",
    "post_answer",
    "preference",
    "preview",
    "preview_consult",
    "progress",
    "rehearse",
    "reply",
    "require_content",
    "require_proposer",
    "run_turn",
    "save_draft",
    "save_preference",
    "settings",
    "stale",
    "start",
]
