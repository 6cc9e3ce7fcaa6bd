"""The plugin, as Claude Code names it."""

PREFIX = "mcp__plugin_review-negotiator_negotiator__"
