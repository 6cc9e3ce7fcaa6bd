"""Background for a reviewer: the repository's review rules, the commit messages and the old files.

The rules are read at the base, where the change can't edit them. The rest is for reviewers that have
no shell, and so can't ask git.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..base import limits
from ..base.encodings import text_lines
from ..errors import Refusal
from ..model.source import DenyRules
from . import exclusions
from .repository import Repository, display
from .trees import Blobs, FetchedBlobs, Tree, why_not_text

_RULE_FILES = ("review.md", "agents.override.md", "agents.md", "claude.md")  # best first, in any letter case
_IMPORT = re.compile(r"(?<!\S)@([^\s`]*[^\s`.,;:!?)])")
_MAX_IMPORT_DEPTH = 5  # as in Claude Code
_FENCE = re.compile(r"(`{3,}+|~{3,}+)[\w+-]*+")
_FILES_PER_BATCH = 100  # held in memory at once


def commit_messages(repo: Repository, base: str, head: str | None, is_single_commit: bool) -> list[str]:
    """Return the latest commit messages of a change, oldest first.

    Merge commits are left out, and a whole tree has no messages, unless a single commit is under review.
    """
    if head is None or head == base:
        return []
    options = ["--no-commit-header", "--encoding=UTF-8", "--format=%B%x00", "--reverse"]
    commits = f"{base}^{{commit}}..{head}"
    if not is_single_commit:
        options.append("--no-merges")
    elif base == repo.empty_tree:
        commits = head
    try:
        log = repo.run("rev-list", *options, f"--max-count={limits.COMMIT_MESSAGES}", commits)
    except Refusal:  # the base is the empty tree, or a commit is gone
        return []
    messages = (display(entry).strip() for entry in log.split(b"\0"))
    return [message for message in messages if message]


def old_files(repo: Repository, base: str, names: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Yield each file's name and its content at the base, skipping very large files."""
    for start in range(0, len(names), _FILES_PER_BATCH):
        batch = names[start : start + _FILES_PER_BATCH]
        tree = Tree(repo.entries(base), Blobs(repo, limits.OLD_FILE_BYTES))
        tree.load(batch)
        for name in batch:
            if (content := tree.content(name)) is not None:
                yield name, content


class RuleFile(NamedTuple):
    name: str
    folder: str  # the folder that the rules apply to, or "" for the whole repository
    text: str = ""
    problem: str | None = None  # why there is no text


def review_rules(repo: Repository, base: str, changed: Iterable[str], denied: DenyRules) -> list[RuleFile]:
    """Return the rules of the root and of each folder above a changed file, outermost first.

    Each folder contributes its first rule file that has any text, and the files that it imports.
    """
    tree = Tree(repo.entries(base), FetchedBlobs(repo))
    by_folder = _rule_files_by_folder(tree)
    folders = sorted(_folders_above(changed) & by_folder.keys(), key=lambda folder: (folder.count("/"), folder))
    tree.load(name for folder in folders for name in by_folder[folder])
    rules: list[RuleFile] = []
    for folder in folders:
        for name in by_folder[folder]:
            files = _read_with_imports(tree, name, folder, denied, seen=set())
            rules += files
            if any(file.text for file in files):
                break
    # A folder's rule file is often only a link to the root's.
    root_texts = {rule.text for rule in rules if rule.text and not rule.folder}
    return [rule for rule in rules if not (rule.folder and rule.text in root_texts)]


def _folders_above(files: Iterable[str]) -> set[str]:
    folders = {""}
    for path in files:
        while (path := posixpath.dirname(path)) not in folders:
            folders.add(path)
    return folders


def _rule_files_by_folder(tree: Tree) -> dict[str, list[str]]:
    names = [name for name in tree.entries if posixpath.basename(name).lower() in _RULE_FILES]
    names.sort(key=lambda name: (_RULE_FILES.index(posixpath.basename(name).lower()), len(name)))
    by_folder = defaultdict(list)
    for name in names:
        folder, file = posixpath.split(name)
        if posixpath.basename(folder) == ".claude" and file.lower() == "claude.md":
            folder = posixpath.dirname(folder)  # .claude/CLAUDE.md applies to the folder above
        by_folder[folder].append(name)
    return by_folder


def _read_with_imports(
    tree: Tree, name: str, folder: str, denied: DenyRules, seen: set[str], depth: int = 0
) -> list[RuleFile]:
    """Read a rule file, followed by the files that it imports with `@path`."""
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
    if depth < _MAX_IMPORT_DEPTH:
        for imported in _imports(tree, target, text):
            rules += _read_with_imports(tree, imported, folder, denied, seen, depth + 1)
    return rules


def _imports(tree: Tree, name: str, text: str) -> list[str]:
    """List the documents that a rule file imports. A mention such as `@alice` or `@types/node` is only text."""
    folder = posixpath.dirname(name)
    mentions = _IMPORT.findall(_without_code_blocks(text))
    paths = [mention if mention.startswith("~") else posixpath.join(folder, mention) for mention in mentions]
    return [path for path in dict.fromkeys(paths) if _is_a_document(tree, path)]


def _is_a_document(tree: Tree, path: str) -> bool:
    """Tell whether a file may be imported. Other files could hold secrets, so the reviewer must open them itself."""
    if path.lower().endswith(".md"):
        return True
    stem, extension = posixpath.splitext(posixpath.basename(path).lower())
    return (extension in (".txt", ".rst", ".mdc") or stem == "readme") and tree.resolve(path) in tree.entries


def _without_code_blocks(text: str) -> str:
    """Remove fenced code blocks. A fence may close on its last line of code, and an unclosed fence is prose.

    >>> _without_code_blocks("Try:\\n```py\\nx = 1```\\nDone.")
    'Try:\\nDone.'
    """
    prose: list[str] = []
    open_fence, opened_at = "", 0
    for line in text.split("\n"):
        prose.append(line)
        if not open_fence:
            if match := _FENCE.fullmatch(line.rstrip()):
                open_fence, opened_at = match[1], len(prose) - 1
        elif line.rstrip().endswith(open_fence):
            del prose[opened_at:]
            open_fence = ""
    return "\n".join(prose)
