"""Switching off Codex's skills. `$name` in anyone's text would otherwise put that skill's body into the prompt."""

import os
from collections.abc import Iterator
from pathlib import Path

from ...errors import Refusal
from . import config
from .config import as_toml

_ARGUMENT_BYTES = 2**17  # Linux's limit for one argument


def switched_off(folder: Path) -> str:
    """The setting. Codex has a switch for its bundled skills alone, so each of the others is named."""
    places = (folder / ".agents", folder / ".codex", Path.home() / ".agents", config.home())
    roots = [place / "skills" for place in (*places, config.SYSTEM_FOLDER)]
    skills = [{"path": path, "enabled": False} for path in _skill_files(roots)]
    setting = f"skills.config={as_toml(skills)}"
    if len(os.fsencode(setting)) >= _ARGUMENT_BYTES:
        raise Refusal(
            "bad_config",
            f"Codex has {len(skills):,} skills, too many to switch off for a turn. Move some out of "
            f"{', '.join(str(root) for root in roots if root.is_dir())}, or use another agent.",
        )
    return setting


def _skill_files(roots: list[Path]) -> Iterator[Path]:
    seen = set()
    for root in roots:
        for parent, subfolders, names in os.walk(root, followlinks=True):
            if (real := os.path.realpath(parent)) in seen:  # links can form a loop
                subfolders.clear()
            elif "SKILL.md" in names:
                yield Path(parent, "SKILL.md")
            seen.add(real)
