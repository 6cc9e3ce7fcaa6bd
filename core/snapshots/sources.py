"""The text of a snapshot's files. Names are looked up in a git tree, so none can lead out of it."""

from .. import limits
from ..negotiation.evidence import Side
from ..text import clip
from . import plans
from .diffs import raw_entries
from .patches import text_lines
from .repository import Repository, display, fields

_FILE_MODES = ("100644", "100755")
_RULES = ("review.md", "agents.md", "claude.md")


class SnapshotSources:
    def __init__(self, repo: Repository | None, tree: str | None, base: str | None, plan: str | None) -> None:
        self._repo, self._plan = repo, plan
        self._trees = {"new": tree, "old": base}
        self._entries: dict[Side, dict[str, tuple[str, str]]] = {}
        self._read: dict[str, list[str] | None] = {}

    def lines(self, file: str | None, side: Side) -> list[str] | None:
        entry = self._listing(side).get(file) if file else None
        if entry is None:
            is_plan = file in (None, plans.NAME) and side == "new"
            return text_lines(self._plan.encode()) if is_plan and self._plan is not None else None
        mode, blob = entry
        if self._repo is None or mode not in _FILE_MODES:
            return None
        if blob not in self._read:
            small = int(self._repo.line("cat-file", "-s", blob)) <= limits.FILE_BYTES
            self._read[blob] = text_lines(self._repo.run("cat-file", "blob", blob)) if small else None
        return self._read[blob]

    def _listing(self, side: Side) -> dict[str, tuple[str, str]]:
        repo, tree, new = self._repo, self._trees[side], self._trees["new"]
        if repo is None or tree is None or new is None:
            return {}
        if side not in self._entries:
            self._entries[side] = repo.entries(tree)
            if side == "old":  # a renamed file's deleted lines are cited under its new name
                renames = raw_entries(repo, tree, new, "-M", "--diff-filter=R")
                self._entries[side] |= {display(e.path): (e.old_mode, e.old_id) for e in renames}
        return self._entries[side]


def review_rules(repo: Repository, base: str) -> tuple[str, str] | None:
    """The name and text of the repository's review rules at the base, where the change can't edit them."""
    rows = (row.partition(b"\t") for row in fields(repo.run("ls-tree", "-z", base)))
    files = [(display(name), meta.decode().split()) for meta, _, name in rows]
    for wanted in _RULES:
        for name, (mode, _, blob) in files:
            if name.lower() == wanted and mode in _FILE_MODES:
                lines = text_lines(repo.run("cat-file", "blob", blob))
                if text := "\n".join(line.removesuffix("\r") for line in lines).strip():
                    return name, clip(text, limits.RULES_CHARS)
    return None
