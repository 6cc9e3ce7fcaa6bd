"""Each agent's adapter. They are apart from the table since only a worker needs them, and they are slow to import."""

from ..base.agent_table import CLAUDE, CODEX, GEMINI
from . import claude, codex, gemini
from .adapter import Adapter

ADAPTERS: dict[str, Adapter] = {CODEX.name: codex, CLAUDE.name: claude, GEMINI.name: gemini}
