"""Consensus runs, and publishing their plans."""

from ..consensus.brief import Brief
from ..consensus.brief import from_arguments as brief_from_arguments
from ..consensus.brief import from_feature as brief_from_feature
from ..consensus.brief import from_reports as brief_from_reports
from ..consensus.documents import missing_sections
from ..service.consensus import (
    cancel_consensus,
    consensus_plan,
    consensus_reports,
    delete_consensus,
    rerun_consensus,
    start_consensus,
)
from ..service.publish import Issue, prepare_issue, publish
