"""The files that the user, or the repository, does not want reviewed."""

import fnmatch
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path

from ..model.source import DenyRules, Exclusions, Skipped
from .repository import Repository, display

_MOST_NAMED = 1_000  # past this, the files of one folder that are excluded for one reason are listed as one


@cache
def _pattern(glob: str, brackets_are_literal: bool) -> re.Pattern[str]:
    anywhere = "/" not in glob.rstrip("/") or glob.startswith("**/")
    core = glob.removeprefix("**/").removeprefix("./").strip("/")
    spellings = {core, core.replace("/**/", "/")}  # `**` may stand for no folder at all
    literal = {spelling.replace("[", "[[]") for spelling in spellings}
    spellings = literal if brackets_are_literal else literal | spellings
    parents = ("", "*/") if anywhere else ("",)
    globs = [parent + spelling + inside for parent in parents for spelling in spellings for inside in ("/*", "")]
    return re.compile("|".join(map(fnmatch.translate, globs)))


def glob_matches(glob: str, path: str, brackets_are_literal: bool = False) -> bool:
    """A glob names files or folders. One with no slash inside it does so at any depth.

    Unlike in .gitignore, a star also matches a slash, so a gitignore library would review other files.
    Brackets match themselves as well as one of the characters between them, since web frameworks put them in paths.

    >>> glob_matches("dist", "web/dist/app.js"), glob_matches("/dist", "web/dist/app.js")
    (True, False)
    >>> glob_matches("web/*.js", "web/dist/app.js")
    True
    >>> glob_matches("app/[id]/*.tsx", "app/[id]/page.tsx"), glob_matches("[Bb]uild", "Build/x")
    (True, True)
    """
    return _pattern(glob, brackets_are_literal).match(path) is not None


def globs_from_root(glob: str, folder: Path, root: Path) -> list[str]:
    """Return what a glob that was typed in `folder` stands for.

    A glob starts at the root. But a shell completes paths from its own folder, and such a file must not be sent.
    """
    if "/" not in glob.rstrip("/") or glob.startswith("**/"):
        return [glob]
    here = Path(os.path.normpath(folder.resolve() / glob))
    start = Path(*takewhile(lambda part: not re.search(r"[*?]", part), here.parts))
    in_the_repository = Path(os.path.realpath(start.parent), here.relative_to(start.parent))
    if not (os.path.lexists(start) and in_the_repository.is_relative_to(root)):
        return [glob]
    meant = in_the_repository.relative_to(root).as_posix()
    if meant == posixpath.normpath(glob):
        return [glob]
    anchored = meant if "/" in meant else f"/{meant}"
    return [anchored] if glob.startswith(("./", "../")) else [glob, anchored]


def denied_paths(rules: DenyRules, paths: Iterable[str]) -> set[str]:
    """The paths that any of the agents is denied. One agent's exception does not undo another's rule."""
    asked = list(paths) if any(rules.values()) else []
    return {path for patterns in rules.values() if patterns for path in _ignored(patterns, asked)}


def _ignored(patterns: Sequence[str], paths: list[str]) -> set[str]:
    """The paths that a .gitignore of these lines matches. In any letter case, as Claude Code has it."""
    from pathspec import GitIgnoreSpec  # slow to import

    rules = GitIgnoreSpec([])
    for pattern in patterns:
        with suppress(ValueError, re.error):  # as in git, a broken pattern matches nothing
            rules += GitIgnoreSpec.from_lines([pattern.lower()])
    return {path for path in paths if rules.match_file(path.lower())}


def reasons(repo: Repository, names: Iterable[bytes], exclude: Exclusions) -> dict[bytes, str]:
    """Why each of these files is excluded, for those that are."""
    found: dict[bytes, str] = {}
    rest = list(names)
    for glob in exclude.globs:
        is_a_path = os.path.lexists(repo.root / glob.lstrip("/"))
        found |= {name: f"excluded by {glob}" for name in rest if glob_matches(glob, display(name), is_a_path)}
        rest = [name for name in rest if name not in found]
    if withheld := denied_paths(exclude.denied, map(display, rest)):
        found |= {name: "denied by the reviewer's own settings" for name in rest if display(name) in withheld}
        rest = [name for name in rest if name not in found]
    for name, mark in zip(rest, repo.attribute(exclude.rules_commit, "linguist-generated", rest), strict=True):
        if mark in (b"set", b"true") and not name.endswith(b".gitattributes"):  # the marking itself is reviewed
            found[name] = "marked linguist-generated"
    return found


def as_skipped(excluded: dict[bytes, str]) -> list[Skipped]:
    groups: defaultdict[tuple[bytes, str], list[bytes]] = defaultdict(list)
    for name, reason in excluded.items():
        groups[name.partition(b"/")[0], reason].append(name)
    entries = []
    for (folder, reason), names in groups.items():
        if len(names) > _MOST_NAMED:
            entries.append(
                Skipped(path=f"{display(folder)}/", reason=f"{len(names):,} files {reason}", files=len(names))
            )
        else:
            entries += [Skipped(path=display(name), reason=reason) for name in names]
    return entries
