"""What a reviewer with no shell could not ask git for: the change's commit messages, and its files as they were."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..base import limits
from ..base.text import text_lines
from ..errors import Refusal
from ..model.source import DenyRules
from . import exclusions
from .repository import Repository, display
from .trees import Blobs, FetchedBlobs, Tree, why_not_text

_BATCH = 100  # files in memory at once


def commit_messages(repo: Repository, base: str, head: str | None, every_one: bool = False) -> list[str]:
    """The latest ones, oldest first. Without `every_one`, merges are left out, and a whole tree has none."""
    if head is None or head == base:
        return []
    options = ["--no-commit-header", "--encoding=UTF-8", "--format=%B%x00", "--reverse"]
    options += [] if every_one else ["--no-merges"]
    commits = head if every_one and base == repo.empty_tree else f"{base}^{{commit}}..{head}"
    with suppress(Refusal):  # a commit may be gone
        log = repo.run("rev-list", *options, f"--max-count={limits.COMMIT_MESSAGES}", commits)
        return [message for entry in log.split(b"\0") if (message := display(entry).strip())]
    return []


def old_files(repo: Repository, base: str, names: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Each with its content at the base, but for the very large."""
    for start in range(0, len(names), _BATCH):
        batch, tree = names[start : start + _BATCH], Tree(repo.entries(base), Blobs(repo, limits.OLD_FILE_BYTES))
        tree.load(batch)
        yield from ((name, content) for name in batch if (content := tree.content(name)) is not None)


# A repository's rules for reviewers, as they stood at the base, where the change can't edit them.


_NAMES = ("review.md", "agents.override.md", "agents.md", "claude.md")  # in order of preference, in any letter case
_CLAUDES_FOLDER = ".claude"  # a CLAUDE.md in it speaks for the folder above
_IMPORT = re.compile(r"(?<!\S)@([^\s`]*[^\s`.,;:!?)])")
_FENCE = re.compile(r"(`{3,}+|~{3,}+)[\w+-]*+")
_IMPORT_DEPTH = 5  # as in Claude Code


class RuleFile(NamedTuple):
    name: str
    folder: str  # whose files it speaks for, or "" for all
    text: str = ""
    problem: str | None = None  # why there is no text


def review_rules(repo: Repository, base: str, changed: Iterable[str], denied: DenyRules) -> list[RuleFile]:
    """Those of the root, then of each folder above a changed file, the outer ones first."""
    tree = Tree(repo.entries(base), FetchedBlobs(repo))
    by_folder = _rule_files_by_folder(tree)
    folders = sorted(_folders_above(changed) & by_folder.keys(), key=lambda folder: (folder.count("/"), folder))
    tree.load(name for folder in folders for name in by_folder[folder])
    rules: list[RuleFile] = []
    for folder in folders:
        for name in by_folder[folder]:
            found = _read(tree, name, folder, denied, seen=set())
            rules += found
            if any(rule.text for rule in found):
                break
    # A folder's rules are often only a link to those of the root.
    for_all = {rule.text for rule in rules if rule.text and not rule.folder}
    return [rule for rule in rules if not (rule.folder and rule.text in for_all)]


def _folders_above(files: Iterable[str]) -> set[str]:
    folders = {""}
    for path in files:
        while (path := posixpath.dirname(path)) not in folders:
            folders.add(path)
    return folders


def _rule_files_by_folder(tree: Tree) -> dict[str, list[str]]:
    names = [name for name in tree.entries if posixpath.basename(name).lower() in _NAMES]
    by_folder = defaultdict(list)
    for name in sorted(names, key=lambda name: (_NAMES.index(posixpath.basename(name).lower()), len(name))):
        folder, file = posixpath.split(name)
        if posixpath.basename(folder) == _CLAUDES_FOLDER and file.lower() == "claude.md":
            folder = posixpath.dirname(folder)
        by_folder[folder].append(name)
    return by_folder


def _read(tree: Tree, name: str, folder: str, denied: DenyRules, seen: set[str], depth: int = 0) -> list[RuleFile]:
    """A file, and then those that it brings in with `@path`."""
    target = None if name.startswith("~") else tree.resolve(name)
    if target is None:
        return [RuleFile(name, folder, problem="it leads out of the repository, or round in a circle")]
    if target in seen:
        return []
    seen.add(target)
    if exclusions.denied_paths(denied, [target, posixpath.normpath(name)]):
        return [RuleFile(name, folder, problem="the agent's own settings deny it")]
    if not tree.is_regular_file(target):
        return [RuleFile(name, folder, problem="it leads to no file at the base")]
    content = tree.content(target)
    if content is None:
        return [RuleFile(name, folder, problem=f"it is not in this clone, or is over {limits.FILE_BYTES // 2**20} MB")]
    if problem := why_not_text(content):
        return [RuleFile(name, folder, problem=problem)]
    text = "\n".join(line.removesuffix("\r") for line in text_lines(content)).strip()
    rules = [RuleFile(name, folder, text)] if text else []
    for imported in _imports(tree, target, text) if depth < _IMPORT_DEPTH else []:
        rules += _read(tree, imported, folder, denied, seen, depth + 1)
    return rules


def _imports(tree: Tree, name: str, text: str) -> list[str]:
    """A mention that names no file and no Markdown, such as `@alice` or `@types/node`, is only text."""
    mentions = _IMPORT.findall(_without_code_blocks(text))
    paths = [it if it.startswith("~") else posixpath.join(posixpath.dirname(name), it) for it in mentions]
    return [path for path in dict.fromkeys(paths) if path.lower().endswith(".md") or _is_a_document(tree, path)]


def _without_code_blocks(text: str) -> str:
    """A fence may close on its last line of code. One that never closes is prose.

    >>> _without_code_blocks("Try:\\n```py\\nx = 1```\\nDone.")
    'Try:\\nDone.'
    """
    prose: list[str] = []
    fence, opened_at = "", 0  # of the block that we are in
    for line in text.split("\n"):
        prose.append(line)
        if not fence and (opener := _FENCE.fullmatch(line.rstrip())):
            fence, opened_at = opener[1], len(prose) - 1
        elif fence and line.rstrip().endswith(fence):
            del prose[opened_at:]
            fence = ""
    return "\n".join(prose)


def _is_a_document(tree: Tree, path: str) -> bool:
    """Other files that rules mention may hold secrets, and the reviewer can open them if it may."""
    stem, extension = posixpath.splitext(posixpath.basename(path).lower())
    return (extension in (".txt", ".rst", ".mdc") or stem == "readme") and tree.resolve(path) in tree.entries
