"""What to run when the gate fails. Each remedy must work as it is written, in the repository as it is."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from .. import sources
from ..agents import registry
from ..base import limits, reviewers
from ..errors import Refusal
from ..git import base, index, worktree
from ..git.diffs import Comparison, changed_paths
from ..git.repository import Repository, display
from ..model.session import Session, Status
from ..model.source import Exclusions, SourceKind
from ..present.phrases import review_command
from ..store import sessions, turns
from ..store.database import Store
from . import covering
from .content import Content
from .judgement import Judgement

BRANCH_SOURCES: tuple[SourceKind, ...] = ("worktree", "staged", "commit", "range")
_LOOK_BACK = 50  # of a branch's sessions
_MOST_NAMED = 5  # files in one command
_COMMITS_BACK = (0, 1, 2, 3, 5, 8, 13, 21, 34, 55)  # that are tried for a base with something to review


class Remedy(NamedTuple):
    text: str
    commands: list[str]

    def added_to(self, failed: Judgement) -> Judgement:
        """Return the judgement with this as its advice, in place of any earlier advice."""
        return replace(failed, advice=self.text, next_steps=self.commands)


def run(*commands: str) -> Remedy:
    return Remedy(f"Run {quoted(commands)}.", list(commands))


def quoted(commands: Sequence[str]) -> str:
    return ", then ".join(f"`{command}`" for command in commands)


def review(content: Content, command: str) -> Remedy:
    """A command that reads the index comes after one that stages what a hook was shown."""
    repo, paths = content.repo, []
    if content.has_a_hooks_index:
        with suppress(Refusal):  # a conflict
            paths = changed_paths(repo, index.write_tree(repo), content.tree)
    if not paths:
        return run(command)
    from_any_folder = [f":/{path}" for path in paths]
    return run(shlex.join(["git", "add", *from_any_folder]) if can_be_named(paths) else "git add -u", command)


def is_at_the_root(repo: Repository) -> bool:
    """Whether the person is. Git runs a hook there, wherever they are."""
    return Path.cwd() == repo.root and not os.environ.get("GIT_PREFIX")


def branch_sessions(
    store: Store, repo: Repository, kinds: Sequence[SourceKind] = ("worktree", "staged")
) -> Iterator[Session]:
    """The negotiations of these sources, on the branch that is checked out, newest first."""
    with store.reading() as db:
        ids = sessions.of_repository(db, str(repo.location.common_dir), repo.location.branch, _LOOK_BACK)
    for id in ids:
        with store.reading() as db:
            session = sessions.load(db, id)
        if session.source in kinds and session.mode == "negotiate":
            yield session


def read(session: Session) -> Remedy:
    command = f"negotiator show {session.session_id}"
    return Remedy(f"`{command}` has its findings.", [command])


def show_the_rest(session: Session) -> Remedy:
    """For an acceptance whose prompts had no room for all of the change."""
    id, division = session.session_id, session.snapshot.division
    if session.status == Status.CLOSED or session.round >= limits.ROUNDS:
        return Remedy("", [])
    parts = division.max_parts_to_suggest if division else 1
    needs_no_extension = session.has_rounds_left or session.status == Status.AWAITING_PROPOSER
    extend = [] if needs_no_extension else [f"negotiator extend {id}"]
    return run(*extend, f"negotiator reply {id} -d revised --max-parts {parts}")


def review_here(store: Store, content: Content, work_tree: Content) -> Remedy:
    """For content that is in the work tree too."""
    has_its_base = work_tree.base.commit == content.base.commit
    remedy = run(_go_on(store, content) or review_all(work_tree if has_its_base else content))
    if content.base_is_known:
        return remedy
    return remedy._replace(text=f"{remedy.text} Or give both review and check a --base.")


def add_the_rest(content: Content, work_tree: Content) -> Remedy:
    """For a commit, or what is staged, that lacks part of the accepted work tree."""
    commands = _add(content, work_tree)
    if content.commit:
        commands.append("git commit -m 'Add the rest of the reviewed change'")
    text = f"{run(*commands).text} If a file does not belong, remove or ignore it, and review again."
    return Remedy(text, commands)


def _add(content: Content, work_tree: Content) -> list[str]:
    """Commands that make the index equal to the work tree's snapshot."""
    repo, paths = content.repo, []
    repo.copy_index()
    with suppress(Refusal):  # a conflict
        paths = changed_paths(repo, repo.write_tree(), work_tree.tree)
    commands = []
    if unwatched := sorted(set(paths) & set(map(display, worktree.assumed_unchanged(repo)))):
        commands.append(
            shlex.join(["git", "-C", str(repo.root), "update-index", "--no-assume-unchanged", "--", *unwatched])
        )
    add = ["git", "add", *(["--sparse"] if repo.config.get("core.sparsecheckout") == "true" else [])]
    if can_be_named(paths) and is_at_the_root(repo):
        return [*commands, shlex.join([*add, "--", *paths])]
    keep_out = [f":(top,exclude,literal){entry.path}" for entry in work_tree.left_out]  # a secret stays unstaged
    return [*commands, shlex.join([*add, "-A", *(["--", ":/", *keep_out] if keep_out else [])])]


def can_be_named(paths: list[str]) -> bool:
    """Git would take some names for patterns, and refuses a file whose folder has become a link."""
    if not 0 < len(paths) <= _MOST_NAMED:
        return False
    is_plain = all(path.isprintable() and not set(path) & set("\\*?[:") for path in paths)
    return is_plain and not any(path.startswith(f"{other}/") for path in paths for other in paths)


def _go_on(store: Store, content: Content) -> str | None:
    """The branch's latest session is cheaper to go on with than a new one, if its next round would pass the gate."""
    repo = content.repo
    session = next(branch_sessions(store, repo), None)
    if session is None or session.source != "worktree" or session.paths:
        return None
    with suppress(Refusal):  # its base may be gone
        if command := next_round(store, content, session, is_new=session.snapshot.digest != content.tree):
            repo.unpack(sources.of(store, session).stored_content(session.round))
            start = base.advance(repo, session.base_branch, session.snapshot, content.tree)
            if covering.would_cover(repo, start, content.base.commit, content.tree, session.exclusions):
                return command
    return None


def next_round(store: Store, content: Content, session: Session, is_new: bool) -> str | None:
    """The command that has a session read its source again. `is_new` is whether that has changed."""
    id, root = session.session_id, content.repo.root
    if session.repo_root != str(root) or (content.strict and session.flags):  # a flag stays for good
        return None
    if content.excuses.hidden_by(session):
        return None
    denied = registry.denied_files(reviewers.agent_names(session.reviewers), root)
    if any(not set(rules) <= set(session.denied.get(agent, ())) for agent, rules in denied.items()):
        return None  # its patch may hold what a reviewer has since been denied
    if session.status == Status.AWAITING_REVIEWER and (not is_new or not _turn_is_running(store, session)):
        return f"negotiator turn {id}"
    if session.status == Status.AGREED and is_new and session.has_rounds_left:
        return f"negotiator reply {id}"
    return f"negotiator reply {id} -d revised" if session.status == Status.AWAITING_PROPOSER and is_new else None


def _turn_is_running(store: Store, session: Session) -> bool:
    with store.reading() as db:
        return turns.running(db, session.session_id) is not None


def review_the_last_step(content: Content, exclude: Exclusions) -> str:
    """The command that reviews what the content adds to the commit before it."""
    flags = {"worktree": ["--uncommitted"], "staged": ["--staged"], "commit": ["--commit", _name_of(content)]}
    return review_command(*flags[content.source], exclude=_excludes_to_name(content, exclude))


def review_all(content: Content, paths: Sequence[str] = (), more_globs: Sequence[str] = ()) -> str:
    """A command that starts a review which is not refused, and which would pass the gate."""
    exclude = content.usual_excludes._replace(globs=[*content.usual_excludes.globs, *more_globs])
    start = _start_with_a_change(content, exclude)
    name = _name_of_the_start(content, start)
    if content.source == "commit":
        flags = ["--range", f"{name}..{_name_of(content)}"]
    elif content.source == "staged":
        is_usual = start == (content.repo.head or content.repo.empty_tree)
        flags = ["--staged"] if is_usual else ["--staged", "--base", name]
    elif start == content.base.commit and content.base_is_known and not content.base_ref:
        flags = []
    else:
        flags = ["--whole-tree"] if start == content.repo.empty_tree else ["--base", name]
    return review_command(*flags, exclude=_excludes_to_name(content, exclude), paths=paths)


def _name_of_the_start(content: Content, start: str) -> str:
    if start == content.base.commit and content.base.branch:
        return content.base.ref
    return start if start == content.repo.empty_tree else start[:12]  # the empty tree is known only by its whole id


def _name_of(content: Content) -> str:
    """HEAD where it is that, since a later round then reads the fix."""
    return "HEAD" if content.commit == content.repo.head else (content.commit or "")[:12]


def _excludes_to_name(content: Content, exclude: Exclusions) -> list[str]:
    return [glob for glob in exclude.globs if glob not in content.standing_excludes.globs]


def _start_with_a_change(content: Content, exclude: Exclusions) -> str:
    """The gate's base or, since a review of nothing is refused, one before it."""
    repo = content.repo
    for steps in _COMMITS_BACK:
        start = repo.resolve(f"{content.base.commit}~{steps}")
        if start is None:
            break
        try:
            if Comparison(repo, start, content.tree, exclude).wanted:
                return start
        except Refusal:  # the review will say the same, with its own next step
            return start
    return repo.empty_tree
