"""The part of `api` that starts, changes, checks or exports a session."""

# ruff: noqa: F401
from .exports import export
from .exports.markdown import finding as export_finding
from .gate import check, stale
from .opening import Preview, Scope, is_new, preview, preview_consult, require_content, start
from .rounds import cancel, cautions, close, decide, delete, extend, post_answer, rehearse, reply
from .settings import load as settings
from .turns.due import require_proposer, run_turn
