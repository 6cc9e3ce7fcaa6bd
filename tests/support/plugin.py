"""The plugin, as Claude Code names it."""

import json

PREFIX = "mcp__plugin_review-negotiator_negotiator__"


def skip_onboarding(world):
    """Answer the questions that an interactive Claude Code would ask on its first start."""
    accepted = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"]}}
    trusted = {"projects": {str(world.repo): {"hasTrustDialogAccepted": True}}}
    (world.home / ".claude.json").write_text(json.dumps(accepted | trusted))
