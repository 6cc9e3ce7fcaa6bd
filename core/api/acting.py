"""Starting, changing, checking and exporting a session, and counting how they ended."""

from ..service.export import export, export_finding, standing
from ..service.gate import check, stale
from ..service.moves import cancel, cautions, close, decide, delete, extend, post_answer, preview_reply, reply
from ..service.scheduling import require_editable, require_proposer, run_turn
from ..service.start import Preview, Scope, is_new, preview, preview_consult, require_content, start
from ..service.stats import reviewer_stats
from ..settings import load as settings

rehearse = preview_reply  # its released name
