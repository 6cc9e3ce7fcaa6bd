"""Each agent's adapter. They are apart from the table since only a worker needs them, and they are slow to import."""

from ..base.agent_table import CLAUDE, CODEX, GEMINI
from .adapter import Adapter
from .claude import adapter as claude
from .codex import adapter as codex
from .gemini import adapter as gemini

ADAPTERS: dict[str, Adapter] = {CODEX.name: codex, CLAUDE.name: claude, GEMINI.name: gemini}
