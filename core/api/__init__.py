"""The one door: all that a front end or a program calls. Anything that can't be done raises a `Refusal`.

Each name is imported in one of the modules of this package, which load at first use, so that showing a session does
not wait for what starts one.
"""

from collections.abc import Iterator
from types import ModuleType
from typing import TYPE_CHECKING

from .basics import *

if TYPE_CHECKING:
    from .acting import *
    from .browsing import *
    from .for_agents import *
    from .planning import *
    from .posting import *
    from .reading import *

__all__ = [
    # basics
    "Refusal",
    "calling_agent",
    "locate",
    "read_file",
    "read_stream",
    "scratch_folder",
    "start_spare_worker",
    "write_atomically",
    # reading
    "AgentChoice",
    "Answer",
    "ConsensusRun",
    "Draft",
    "Reply",
    "Response",
    "View",
    "Watcher",
    "awaiting_answer",
    "consensus_runs",
    "draft",
    "file_lines",
    "files",
    "find",
    "find_any",
    "find_to_cancel",
    "follow",
    "get",
    "get_consensus",
    "key_settings",
    "last_edited",
    "listing",
    "passed_over",
    "patch",
    "patch_set",
    "plan",
    "preference",
    "progress",
    "reading_choices",
    "save_draft",
    "save_preference",
    "save_reading_choices",
    "save_unsent_text",
    "unsent_text",
    "wait",
    "watch",
    # browsing
    "line_now",
    "my_edits",
    # acting
    "Preview",
    "Scope",
    "apply",
    "ask",
    "cancel",
    "cautions",
    "check",
    "close",
    "comment",
    "decide",
    "delete",
    "export",
    "export_finding",
    "extend",
    "file_named",
    "get_aside",
    "hand",
    "is_new",
    "post_answer",
    "preview",
    "preview_apply",
    "preview_consult",
    "preview_or_whole_tree",
    "preview_reply",
    "preview_save",
    "prove",
    "rehearse",
    "reply",
    "require_content",
    "require_editable",
    "require_proposer",
    "reviewer_stats",
    "round_proof_notice",
    "run_turn",
    "save_reproduction",
    "tool_files_warning",
    "settings",
    "stale",
    "standing",
    "start",
    # planning
    "Brief",
    "Issue",
    "brief_from_arguments",
    "brief_from_feature",
    "brief_from_reports",
    "cancel_consensus",
    "consensus_plan",
    "consensus_reports",
    "delete_consensus",
    "missing_sections",
    "prepare_issue",
    "publish",
    "rerun_consensus",
    "start_consensus",
    # for_agents
    "Check",
    "Host",
    "Request",
    "health",
    "reviewer_brief",
    "reviewer_skill",
    # posting
    "Post",
    "prepare_post",
    "send_post",
]


def _parts() -> Iterator[ModuleType]:
    """Each is imported only when those before it lack the name."""
    from . import reading

    yield reading
    from . import browsing

    yield browsing
    from . import acting

    yield acting
    from . import planning

    yield planning
    from . import for_agents

    yield for_agents
    from . import posting

    yield posting


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # or the checker would accept any name

    def __getattr__(name: str) -> object:
        if name in __all__:
            for part in _parts():
                if hasattr(part, name):
                    return getattr(part, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
