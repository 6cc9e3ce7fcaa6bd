"""From data to styled lines, with Rich alone: no Textual, and no store."""
