"""Showing and following what is stored, and keeping the person's drafts."""

from ..negotiation.answer import Answer, Reply
from ..negotiation.draft import Draft
from ..negotiation.session import AgentChoice, Response
from ..service.browsing.edit_times import last_edited
from ..service.browsing.more_context import file_lines
from ..service.personal import (
    draft,
    key_settings,
    preference,
    reading_choices,
    save_draft,
    save_preference,
    save_reading_choices,
    save_unsent_text,
    unsent_text,
)
from ..service.queries import (
    awaiting_answer,
    consensus_runs,
    files,
    find,
    find_any,
    find_to_cancel,
    get,
    get_consensus,
    listing,
    passed_over,
    patch,
    patch_set,
    plan,
)
from ..service.waiting import wait, watch
from ..store.db import Watcher
from ..turns.control import follow, progress
from ..views import ConsensusRun, View
