"""What to run when the gate fails. Each remedy must work as it is written, in the repository as it is."""

import shlex
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ... import sources
from ...agents import denials
from ...base import limits, reviewers
from ...errors import Refusal
from ...git import base, worktree
from ...git.base import Base
from ...git.diffs import Comparison, changed_paths
from ...git.repository import Repository, display
from ...negotiation.session import Exclusions, Session, Status
from ...store import db, sessions, turns
from . import content as contents
from . import covering
from .content import Content

_LOOK_BACK = 50  # of a branch's sessions
_MOST_NAMED = 5  # files in one command
_COMMITS_BACK = 3  # that are tried for a base with something to review


class Remedy(NamedTuple):
    text: str
    commands: list[str]


def _run(*commands: str) -> Remedy:
    return Remedy(f"Run {', then '.join(f'`{command}`' for command in commands)}.", list(commands))


def branch_sessions(repo: Repository) -> Iterator[Session]:
    """The negotiations of the work tree or the index, on the branch that is checked out, newest first."""
    with db.reading() as store:
        ids = sessions.of_repository(store, str(repo.location.common_dir), repo.location.branch, _LOOK_BACK)
    for id in ids:
        with db.reading() as store:
            session = sessions.load(store, id)
        if session.source in ("worktree", "staged") and session.mode == "negotiate":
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
    extend = [f"negotiator extend {id}"] if session.round >= session.max_rounds else []
    return _run(*extend, f"negotiator reply {id} -d revised --max-parts {parts}")


def review_here(content: Content, usual_base: Base) -> Remedy:
    """For content that is in the work tree, where a plain review would start from `usual_base`."""
    remedy = _run(_go_on(content) or _review(content, usual_base))
    if content.base_is_known:
        return remedy
    return remedy._replace(text=f"{remedy.text} Or give both review and check a --base.")


def add_the_rest(content: Content, at_hand: Content) -> Remedy:
    """For a commit, or what is staged, that lacks part of the accepted work tree."""
    commands = _add(content, at_hand)
    if content.commit:
        commands.append("git commit -m 'Add the rest of the reviewed change'")
    text = f"{_run(*commands).text} If a file does not belong, remove or ignore it, and review again."
    return Remedy(text, commands)


def stage_and_review(content: Content, at_hand: Content, objected: bool) -> Remedy:
    commands = _add(content, at_hand)
    if not objected:
        commands += review_here(at_hand, at_hand.base).commands
    return Remedy(f"A review sees the work tree, and not all of that is staged. {_run(*commands).text}", commands)


def review_elsewhere(content: Content) -> Remedy:
    """For a commit that is not what the work tree holds."""
    repo, commit = content.repo, content.commit or ""
    folders = (Path(tempfile.gettempdir(), f"review-{commit[:8]}-{number}") for number in count(1))
    folder = shlex.quote(str(next(folder for folder in folders if not folder.exists())))
    review = _review(content, base.whole_tree(repo), for_here=False)
    remedy = _run(f"git worktree add --force --detach {folder} {commit[:12]}", f"(cd {folder} && {review})")
    return remedy._replace(text=f"A review sees a work tree, and this one holds something else. {remedy.text}")


def _add(content: Content, at_hand: Content) -> list[str]:
    """Commands that make the index equal to the work tree's snapshot."""
    repo, paths = content.repo, []
    repo.copy_index()
    with suppress(Refusal):  # a conflict
        paths = changed_paths(repo, repo.write_tree(), at_hand.tree)
    commands = []
    if unwatched := sorted(set(paths) & set(map(display, worktree.assumed_unchanged(repo)))):
        commands.append(
            shlex.join(["git", "-C", str(repo.root), "update-index", "--no-assume-unchanged", "--", *unwatched])
        )
    add = ["git", "add", *(["--sparse"] if repo.config.get("core.sparsecheckout") == "true" else [])]
    if _can_be_named(paths) and Path.cwd() == repo.root:
        return [*commands, shlex.join([*add, "--", *paths])]
    keep_out = [f":(top,exclude,literal){entry.path}" for entry in at_hand.left_out]  # a secret stays unstaged
    return [*commands, shlex.join([*add, "-A", *(["--", ":/", *keep_out] if keep_out else [])])]


def _can_be_named(paths: list[str]) -> bool:
    """Git would take some names for patterns, and refuses a file whose folder has become a link."""
    if not 0 < len(paths) <= _MOST_NAMED:
        return False
    is_plain = all(path.isprintable() and not set(path) & set("\\*?[:") for path in paths)
    return is_plain and not any(path.startswith(f"{other}/") for path in paths for other in paths)


def _go_on(content: Content) -> str | None:
    """The branch's latest session is cheaper to go on with than a new one, if its next round would pass the gate."""
    repo = content.repo
    session = next(branch_sessions(repo), None)
    if session is None or session.repo_root != str(repo.root) or session.source != "worktree" or session.paths:
        return None
    is_new = session.snapshot.digest != content.tree
    if session.status == Status.AWAITING_REVIEWER and (not is_new or not _turn_is_running(session)):
        command = f"negotiator turn {session.session_id}"
    elif session.status == Status.AGREED and is_new and session.round < session.max_rounds:
        command = f"negotiator reply {session.session_id}"
    elif session.status == Status.AWAITING_PROPOSER and is_new:
        command = f"negotiator reply {session.session_id} -d revised"
    else:
        return None
    with suppress(Refusal):  # its base may be gone
        denied = denials.of_agents(reviewers.agents_of(session.reviewers), repo.root)
        if any(not set(rules) <= set(session.denied.get(agent, ())) for agent, rules in denied.items()):
            return None  # its patch may hold what a reviewer has since been denied
        repo.unpack(sources.of_code(session).stored_content(session.round))
        start = base.advance(repo, session.base_branch, session.snapshot, content.tree)
        if covering.would_cover(repo, start, content.base.commit, content.tree, session.exclusions):
            return command
    return None


def _turn_is_running(session: Session) -> bool:
    with db.reading() as store:
        return turns.running(store, session.session_id) is not None


def _review(content: Content, usual_base: Base, for_here: bool = True) -> str:
    """A command that starts a review which is not refused, and which would pass the gate."""
    exclude = contents.usual_excludes(content.repo)
    words = ["negotiator", "review"]
    start = _start_with_a_change(content, exclude)
    if start == content.repo.empty_tree:
        is_usual = for_here and content.base_is_known and usual_base.commit == start and not content.base_ref
        words += [] if is_usual else ["--whole-tree"]
    elif start != content.base.commit:
        words += ["--base", start[:12]]
    elif content.base_ref or start != usual_base.commit:
        words += ["--base", content.base.ref if content.base.branch else start[:12]]
    words += [f"--exclude={glob}" for glob in exclude.globs if glob not in contents.own_excludes()]
    return shlex.join(words)


def _start_with_a_change(content: Content, exclude: Exclusions) -> str:
    """The gate's base or, since a review of nothing is refused, one before it."""
    repo = content.repo
    for steps in range(_COMMITS_BACK + 1):
        start = repo.resolve(f"{content.base.commit}~{steps}")
        if start is None:
            break
        try:
            if Comparison(repo, start, content.tree, exclude).wanted:
                return start
        except Refusal:  # the review will say the same, with its own next step
            return start
    return repo.empty_tree
