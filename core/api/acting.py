"""Starting, changing, checking and exporting a session, and counting how they ended."""

from ..service.comments import comment, file_named
from ..service.export import export, export_finding, standing
from ..service.gate import check, stale
from ..service.moves import cancel, cautions, close, decide, delete, extend, post_answer, preview_reply, reply
from ..service.proofs import prove, round_proof_notice
from ..service.questions import ask
from ..service.regression_tests import preview_save, save_reproduction
from ..service.replacements import apply, preview_apply
from ..service.scheduling import hand, require_editable, require_proposer, run_turn
from ..service.start import (
    Preview,
    Scope,
    is_new,
    preview,
    preview_consult,
    preview_or_whole_tree,
    require_content,
    start,
)
from ..service.stats import reviewer_stats
from ..service.tool_files import tool_files_warning
from ..settings import load as settings
from ..turns.control import get as get_aside

rehearse = preview_reply  # its released name
