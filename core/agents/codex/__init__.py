"""All that is particular to Codex."""
