"""Deciding which files a review leaves out: by glob, by an agent's deny rules, or as generated code."""

import fnmatch
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path

from pathspec import GitIgnoreSpec

from ..model.source import DenyRules, Exclusions, Skipped
from .repository import Repository, display

_MAX_LISTED_PER_FOLDER = 1_000


def reasons(repo: Repository, names: Iterable[bytes], exclude: Exclusions) -> dict[bytes, str]:
    """Map each of these files that is excluded to the reason. The first rule that matches wins."""
    excluded: dict[bytes, str] = {}
    rest = list(names)
    for glob in exclude.globs:
        is_a_path = os.path.lexists(repo.root / glob.lstrip("/"))
        excluded |= {name: f"excluded by {glob}" for name in rest if glob_matches(glob, display(name), is_a_path)}
        rest = [name for name in rest if name not in excluded]
    denied = denied_names(exclude.denied, rest)
    excluded |= {name: "denied by the reviewer's own settings" for name in rest if name in denied}
    rest = [name for name in rest if name not in excluded]
    for name, value in zip(rest, repo.attribute(exclude.rules_commit, "linguist-generated", rest), strict=True):
        if value in (b"set", b"true") and not name.endswith(b".gitattributes"):  # attributes are always reviewed
            excluded[name] = "marked linguist-generated"
    return excluded


def as_skipped(excluded: dict[bytes, str]) -> list[Skipped]:
    """List excluded files as skipped. Very many files with the same top folder and reason get one entry."""
    groups: defaultdict[tuple[bytes, str], list[bytes]] = defaultdict(list)
    for name, reason in excluded.items():
        groups[name.partition(b"/")[0], reason].append(name)
    skipped = []
    for (folder, reason), names in groups.items():
        count = len(names)
        if count > _MAX_LISTED_PER_FOLDER:
            skipped.append(Skipped(path=f"{display(folder)}/", reason=f"{count:,} files {reason}", files=count))
        else:
            skipped += [Skipped(path=display(name), reason=reason) for name in names]
    return skipped


def glob_matches(glob: str, path: str, brackets_are_literal: bool = False) -> bool:
    """Tell whether a glob matches a file or a folder above it. A glob with no slash matches at any depth.

    Unlike in .gitignore, a star also matches a slash, so a gitignore library can't do this. Brackets match
    themselves as well as a character between them, since web frameworks put brackets in paths.

    >>> glob_matches("dist", "web/dist/app.js"), glob_matches("/dist", "web/dist/app.js")
    (True, False)
    >>> glob_matches("web/*.js", "web/dist/app.js")
    True
    >>> glob_matches("app/[id]/*.tsx", "app/[id]/page.tsx"), glob_matches("[Bb]uild", "Build/x")
    (True, True)
    """
    return _compile(glob, brackets_are_literal).match(path) is not None


@cache
def _compile(glob: str, brackets_are_literal: bool) -> re.Pattern[str]:
    bare = glob.removeprefix("**/").removeprefix("./").strip("/")
    variants = {bare, bare.replace("/**/", "/")}  # `**` may stand for no folder at all
    escaped = {variant.replace("[", "[[]") for variant in variants}
    variants = escaped if brackets_are_literal else escaped | variants
    prefixes = ("", "*/") if _matches_at_any_depth(glob) else ("",)
    globs = [prefix + variant + suffix for prefix in prefixes for variant in variants for suffix in ("/*", "")]
    return re.compile("|".join(map(fnmatch.translate, globs)))


def _matches_at_any_depth(glob: str) -> bool:
    return "/" not in glob.rstrip("/") or glob.startswith("**/")


def globs_from_root(glob: str, folder: Path, root: Path) -> list[str]:
    """Translate a glob that was typed in `folder` into globs relative to the repository's root.

    Globs are defined as relative to the root, but a shell completes paths from the current folder. If
    the glob names something there, that is excluded as well, so that it is not sent by mistake.
    """
    if _matches_at_any_depth(glob):
        return [glob]
    absolute = Path(os.path.normpath(folder.resolve() / glob))
    before_wildcards = Path(*takewhile(lambda part: not re.search(r"[*?]", part), absolute.parts))
    parent = before_wildcards.parent
    resolved = Path(os.path.realpath(parent), absolute.relative_to(parent))
    if not (os.path.lexists(before_wildcards) and resolved.is_relative_to(root)):
        return [glob]
    from_root = resolved.relative_to(root).as_posix()
    if from_root == posixpath.normpath(glob):
        return [glob]
    anchored = from_root if "/" in from_root else f"/{from_root}"
    return [anchored] if glob.startswith(("./", "../")) else [glob, anchored]


def denied_paths(rules: DenyRules, paths: Iterable[str]) -> set[str]:
    """Return the paths that any agent is denied. One agent's exception does not undo another agent's rule.

    The rules are lines of a .gitignore, matched in any letter case as Claude Code does.
    """
    specs = []
    for patterns in filter(None, rules.values()):
        spec = GitIgnoreSpec([])
        for pattern in patterns:
            with suppress(ValueError, re.error):  # as in git, a broken pattern matches nothing
                spec += GitIgnoreSpec.from_lines([pattern.lower()])
        specs.append(spec)
    if not specs:
        return set()
    return {path for path in paths if any(spec.match_file(path.lower()) for spec in specs)}


def denied_names(rules: DenyRules, names: Iterable[bytes]) -> set[bytes]:
    """Return the exact file names, which need not be UTF-8, that any agent is denied."""
    names = list(names)
    denied = denied_paths(rules, map(display, names))
    return {name for name in names if display(name) in denied} if denied else set()
