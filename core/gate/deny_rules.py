"""The agents' deny rules, without any that the change under review wrote."""

import hashlib
from collections.abc import Collection, Sequence
from pathlib import Path

from ..agents import registry
from ..errors import Refusal
from ..git.repository import Repository, display, nul_split
from ..git.trees import FetchedBlobs, Tree
from ..model.source import DenyRules


def set_by_people(
    repo: Repository, agents: Sequence[str], rules_commit: str | None, tree: str, changed: Collection[str]
) -> DenyRules:
    """Return the rules with the repository's settings files as they were at the rules commit.

    A file that git ignores is the user's own, and is read as it is, unless the change is what ignores it.
    """
    before = Tree(repo.entries(rules_commit) if rules_commit else {}, FetchedBlobs(repo))

    def locate(path: Path) -> Path:
        if not path.is_relative_to(repo.root):
            return path
        name = str(path.relative_to(repo.root))
        if name not in repo.entries(tree) and _is_ignored_without_the_change(repo, name, changed):
            return path
        copy = repo.scratch / f"settings-{hashlib.sha256(ascii((rules_commit, name)).encode()).hexdigest()}"
        copy.write_bytes(before.content(before.resolve(name) or "") or b"")
        return copy

    try:
        return registry.denied_files(agents, repo.root, locate)
    except Refusal:  # settings that can't be read excuse nothing
        return {}


def _is_ignored_without_the_change(repo: Repository, name: str, changed: Collection[str]) -> bool:
    asking = ("check-ignore", "--no-index", "--verbose", "-z", "--stdin")
    answer = nul_split(repo.run(*asking, stdin=f"./{name}\0".encode(), allow=(1, 128)))
    if not answer:
        return False
    source, _line, pattern, _path = map(display, answer)
    is_a_settled_file = source not in changed and (Path(source).name != ".gitignore" or _is_tracked(repo, source))
    return is_a_settled_file and not pattern.startswith("!")


def _is_tracked(repo: Repository, source: str) -> bool:
    """Tell a committed .gitignore, or the user's global one, from one that was added and that ignores itself."""
    return Path(source).is_absolute() or (repo.head is not None and source in repo.entries(repo.head))
