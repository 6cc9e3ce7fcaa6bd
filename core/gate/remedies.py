"""The search for the cheapest commands that get content past the gate.

Each command must work as written, so this module tries its ideas against the repository and the store.
It runs only after a failure, and never turns one into a pass.
"""

import glob
import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from .. import settings, sources
from ..agents import registry
from ..agents.installed import calling_agent
from ..base import agent_table, limits
from ..base.text import short_series
from ..diff import coverage
from ..errors import Refusal
from ..git import base, index, worktree
from ..git.diffs import Comparison, changed_paths
from ..git.repository import Repository, display
from ..git.worktree import TOO_LARGE
from ..model.session import Session, Status
from ..present.source_wording import review_command
from ..rules.flags import raised_flags
from ..rules.guards import allows_move
from ..rules.transitions import Move
from ..store import turns
from .decision import GateResult, Reason, judge_exact_bytes
from .facts import ReviewHistory
from .load import GitContent, work_tree_content
from .trails import find_trails

_MAX_PATHS = 5  # in one command
_MAX_EXCLUDES = 20  # in one command
_COMMITS_BACK = (0, 1, 2, 3, 5, 8, 13, 21, 34, 55)  # the bases to try, for one with something to review


class Remedy(NamedTuple):
    advice: str = ""
    commands: Sequence[str] = ()  # the commands in the advice that the caller may run, in order
    accepted_work_tree: tuple[str, list[str]] | None = None  # its session, and the files that differ


def find_remedy(content: GitContent, result: GateResult, *, by_change: bool, strict: bool) -> Remedy:
    """Return what to do about a failure. The remedy is empty for a pass, or if no command would help."""
    if result.passed or result.reason == Reason.UNTRUSTED_BASE:
        return Remedy()
    match result.reason:
        case Reason.CONTENT_REJECTED | Reason.FILES_REJECTED | Reason.FIX_MISSING:
            return _read_findings(result.session_id)
        case Reason.TESTS_FAILED | Reason.FINDINGS_REPRODUCED:
            return _fix_failed_run(content.records.session(result.session_id), result)
        case Reason.TEXT_TOO_LARGE:
            return _exclude(content, result.files)
        case Reason.HAS_CAVEATS:
            if result.skipped or result.flags or result.unconfirmed:
                return Remedy()  # another review may well have the same caveats
            return _advise(*_staging_commands(content), _review_all(content))

    # Every other failure needs a reviewer to see more.
    if commands := _show_the_rest(content, result):
        review = _advise(*commands)
    elif by_change:
        command = _continue_for_files(content, result.files, strict) or _review_files(content, result.files)
        review = _advise(*_staging_commands(content), command)
    else:
        work_tree = content if content.source == "worktree" else work_tree_content(content.records, content.base_ref)
        if remedy := _add_rest_of_work_tree(content, work_tree):
            return remedy
        review = _review_exact_bytes(content, work_tree, strict)

    hidden = _files_no_review_shows(content, result)
    if by_change:
        hidden = [path for path in hidden if path in result.files]
    hidden += content.oversized_text_files()
    return _exclude(content, hidden) if hidden else review


def _advise(*commands: str) -> Remedy:
    return Remedy(f"Run {_quote(commands)}.", commands)


def _quote(commands: Sequence[str]) -> str:
    return ", then ".join(f"`{command}`" for command in commands)


def _read_findings(session_id: str) -> Remedy:
    command = f"negotiator show {session_id}"
    return Remedy(f"`{command}` has its findings.", [command])


def _fix_failed_run(session: Session, result: GateResult) -> Remedy:
    fix = "Fix that."
    if result.reason == Reason.TESTS_FAILED:
        fix = "Fix that or, if the cause was elsewhere, review again with `--prove` and the same `--test`."
    override = f"run `negotiator delete {session.session_id}`"
    findings = result.findings
    if findings and allows_move(session, Move.WAIVE) and all(finding.state == "open" for finding in findings):
        ids = ",".join(finding.id for finding in findings)
        override = f"waive it: `negotiator decide {session.session_id} --finding {ids} --for proposer -m REASON`"
    read = _read_findings(session.session_id)
    return Remedy(f"{read.advice} {fix} If the run is wrong, a person can {override}.", read.commands)


# Continuing a session, which is cheaper than starting one


def _show_the_rest(content: GitContent, result: GateResult) -> list[str]:
    """Return the commands for a round that shows the files which the last round had no room for."""
    if result.reason not in (Reason.CONTENT_NOT_ALL_SHOWN, Reason.FILES_NOT_SHOWN):
        return []
    session = content.records.session(result.session_id)
    if result.round != session.round or session.status == Status.CLOSED or session.round >= limits.ROUNDS:
        return []
    commands = []
    if not session.has_rounds_left and session.status != Status.AWAITING_PROPOSER:
        commands.append(f"negotiator extend {session.session_id}")
    division = session.snapshot.division
    parts = division.max_parts_to_suggest if division else 1
    return [*commands, f"negotiator reply {session.session_id} -d revised --max-parts {parts}"]


def _continue_for_work_tree(content: GitContent, strict: bool) -> str | None:
    """Return the command that continues the branch's latest session, if that would pass plain `check`."""
    repo, records = content.repo, content.records
    uncommitted = (session for session in records.branch_sessions() if not session.judges_commits)
    session = next(uncommitted, None)
    if session is None or session.source.kind != "worktree" or session.paths:
        return None
    with suppress(Refusal):  # the session's base may be gone
        command = _next_round(content, session, content.tree, strict)
        if command is None:
            return None
        records.unpack(session.session_id, session.round)
        start = base.advance(repo, session.base_branch, session.snapshot, content.tree)
        if start == content.base.commit:
            return command
        needed = Comparison(repo, content.base.commit, content.tree, session.exclusions).patches()
        shown = Comparison(repo, start, content.tree, session.exclusions).patches()
        if not coverage.unseen_files(needed, shown):
            return command
    return None


def _continue_for_files(content: GitContent, missing: Sequence[str], strict: bool) -> str | None:
    """Return the command that continues the branch's unfinished session, if that would cover the files."""
    repo, records = content.repo, content.records
    session = next(records.branch_sessions(), None)
    if session is None or session.status not in (Status.AWAITING_PROPOSER, Status.AWAITING_REVIEWER):
        return None
    with suppress(Refusal):  # what the session reads may be gone
        source = sources.code_reader_for(records.store, session)
        records.unpack(session.session_id, session.round)
        is_under_review = session.status == Status.AWAITING_REVIEWER
        current = source.reread_this_round(repo) if is_under_review else source.read(repo)
        has_same_files = set(missing).isdisjoint(changed_paths(repo, current.digest, content.tree))
        if has_same_files and all(map(session.exclusions.is_within_paths, missing)):
            start = current.base_commit or source.next_base(repo, current)
            if _would_complete_trails(content, start, missing):
                return _next_round(content, session, current.digest, strict)
    return None


def _next_round(content: GitContent, session: Session, tree: str, strict: bool) -> str | None:
    """Return the command that has the session review `tree`, unless it can't or that could not pass."""
    session_id, root = session.session_id, content.repo.root
    if session.repo_root != str(root):
        return None
    if strict and raised_flags(session):  # a session never loses a flag
        return None
    if content.not_exempt(session, content.exemptions.skipped_by(session.exclusions)):
        return None
    denied = registry.denied_files(agent_table.agent_names(session.reviewers), root)
    if any(not set(rules) <= set(session.denied.get(agent, ())) for agent, rules in denied.items()):
        return None  # the session's patch may hold a file that a reviewer has since been denied

    has_changed = tree != session.snapshot.digest
    if session.status == Status.AWAITING_REVIEWER:
        with content.records.store.reading() as db:
            is_running = turns.running_main_turn(db, session_id) is not None
        return None if has_changed and is_running else f"negotiator turn {session_id}"
    if has_changed and session.status == Status.AGREED and session.has_rounds_left:
        return f"negotiator reply {session_id}"
    if has_changed and session.status == Status.AWAITING_PROPOSER:
        return f"negotiator reply {session_id} -d revised"
    return None


# Starting a review


def _review_exact_bytes(content: GitContent, work_tree: GitContent, strict: bool) -> Remedy:
    """Advise the review that would pass plain `check`. Prefer one of the work tree, if that is the same."""
    if work_tree.tree != content.tree or not _is_checked_out(content):
        return _advise(*_staging_commands(content), _review_all(content))
    to_review = work_tree if work_tree.base.commit == content.base.commit else content
    remedy = _advise(_continue_for_work_tree(content, strict) or _review_all(to_review))
    if content.base_is_known:
        return remedy
    return Remedy(f"{remedy.advice} Or give both review and check a --base.", remedy.commands)


def _review_files(content: GitContent, missing: Sequence[str]) -> str:
    """Return the smallest review that would pass `--change`: of the last step, the files, or everything."""
    repo, exclude = content.repo, content.review_excludes
    previous = repo.resolve(f"{content.commit}^") if content.commit else repo.head
    is_merging = content.commit is None and len(repo.parents) > 1
    # If this content has had a review, then reviewing its last step was not enough.
    was_reviewed = any(not is_consult for _, is_consult in content.records.sessions_on(content.tree))
    if previous and not is_merging and not was_reviewed:
        with suppress(Refusal):  # the change is too large, as the review will say
            has_changes = Comparison(repo, previous, content.tree, exclude).wanted
            if has_changes and _would_complete_trails(content, previous, missing):
                flags = ["--staged" if content.source == "staged" else "--uncommitted"]
                if content.commit:
                    flags = ["--commit", _commit_name(content)]
                return review_command(*flags, exclude=_exclude_flags(content, exclude.globs))
    if len(missing) < len(content.changed) and _can_name(missing) and _is_run_from_root(repo):
        with suppress(Refusal):
            if Comparison(repo, content.base.commit, content.tree, exclude, only=missing).wanted:
                return _review_all(content, paths=missing)
    return _review_all(content)


def _would_complete_trails(content: GitContent, start: str, missing: Sequence[str]) -> bool:
    """Tell whether a review from commit `start` would cover the files, and join up with earlier trails."""
    if start == content.base.commit:
        return True
    changed = set(changed_paths(content.repo, start, content.tree))
    if not changed.issuperset(missing):
        return False
    earlier = find_trails(replace(content, tree=start), ReviewHistory(content.records))
    # A chain can't be continued from a wider patch.
    dead_ends = [path for path, trail in earlier.by_path.items() if trail.how == "wider_patch"]
    return changed.isdisjoint([*earlier.missing, *dead_ends])


def _review_all(content: GitContent, paths: Sequence[str] = (), more_globs: Sequence[str] = ()) -> str:
    """Return the command that reviews the content's whole change, or all of it in `paths`."""
    repo = content.repo
    globs = [*content.review_excludes.globs, *more_globs]
    start = _base_with_a_change(content, globs)
    if start == content.base.commit and content.base.branch:
        start_name = content.base.ref
    elif start == repo.empty_tree:
        start_name = start  # git knows the empty tree only by its whole id
    else:
        start_name = start[:12]

    if content.source == "commit":
        flags = ["--range", f"{start_name}..{_commit_name(content)}"]
    elif content.source == "staged":
        flags = ["--staged"]
        if start != (repo.head or repo.empty_tree):
            flags += ["--base", start_name]
    elif start == content.base.commit and content.base_is_known and not content.base_ref:
        flags = []
    elif start == repo.empty_tree:
        flags = ["--whole-tree"]
    else:
        flags = ["--base", start_name]
    return review_command(*flags, exclude=_exclude_flags(content, globs), paths=paths)


def _base_with_a_change(content: GitContent, globs: Sequence[str]) -> str:
    """Return the gate's base, or an earlier commit if needed, because a review of nothing is refused."""
    repo, exclude = content.repo, content.review_excludes._replace(globs=globs)
    for steps in _COMMITS_BACK:
        start = repo.resolve(f"{content.base.commit}~{steps}")
        if start is None:
            break
        try:
            if Comparison(repo, start, content.tree, exclude).wanted:
                return start
        except Refusal:  # the review will refuse too, with its own next step
            return start
    return repo.empty_tree


def _commit_name(content: GitContent) -> str:
    """Name the commit as HEAD if possible, so that a later round reads the commit with the fix."""
    return "HEAD" if content.commit == content.repo.head else (content.commit or "")[:12]


def _exclude_flags(content: GitContent, globs: Sequence[str]) -> list[str]:
    """Return the globs that a command has to give, because the settings don't."""
    return [pattern for pattern in globs if pattern not in content.settings_excludes.globs]


# Excluding files that no review can show


def _files_no_review_shows(content: GitContent, result: GateResult) -> list[str]:
    """List the changed files that a new review would skip, though they are not exempt."""
    repo, start, usual = content.repo, content.base.commit, content.review_excludes
    with suppress(Refusal):  # the settings are broken or the change is too large, as the review will say
        # A review that an agent starts would also take the globs in its NEGOTIATOR_EXCLUDE.
        exclude = usual._replace(globs=[*usual.globs, *settings.load().exclude])
        shown = {display(entry.path) for entry in Comparison(repo, start, content.tree, exclude).wanted}
        # Only building its patch reveals that a text file in Git LFS is too large.
        if suspects := shown.intersection(entry.path for entry in result.skipped):
            comparison = Comparison(repo, start, content.tree, exclude, only=suspects)
            shown -= {edit.path for edit in comparison.edits(comparison.patches()) if edit.line_sum is None}
        return content.exemptions.not_exempt(sorted(content.changed.keys() - shown), usual.globs, usual.denied.keys())
    return []


def _exclude(content: GitContent, paths: Sequence[str]) -> Remedy:
    advice = (
        f"A review would not show {short_series(paths)}. It skips a file that is {TOO_LARGE.text}, "
        "is denied by a rule that this change adds, or is in an agent's NEGOTIATOR_EXCLUDE. "
        "Remove the cause, or have a person exclude it"
    )
    if len(paths) > _MAX_EXCLUDES:
        return Remedy(f"{advice} with `--exclude`.")
    review = _review_all(content, more_globs=[_glob_for(path) for path in paths])
    commands = [*_staging_commands(content), review]
    advice += f". For that, a person runs {_quote(commands)}."
    if calling_agent():  # an agent that ran the commands would only fail the gate again
        return Remedy(advice)
    return Remedy(advice, commands)


def _glob_for(path: str) -> str:
    """Return a glob that matches only this file.

    >>> _glob_for("a.py"), _glob_for("app/[id]/page.tsx"), _glob_for("docs/why?.md")
    ('/a.py', 'app/[id]/page.tsx', 'docs/why[?].md')
    """
    escaped = glob.escape(path) if set(path) & set("*?") else path
    return escaped if "/" in path else f"/{escaped}"


# Staging files


def _add_rest_of_work_tree(content: GitContent, work_tree: GitContent) -> Remedy | None:
    """If the work tree was accepted, and the commit or the index lacks part of it, advise adding that."""
    if work_tree.tree == content.tree or not _is_checked_out(content) or content.is_on_another_branch:
        return None
    result = judge_exact_bytes(work_tree, content.records)
    if result is None or not result.passed:
        return None
    commands = _stage_work_tree(work_tree)
    if content.commit:
        commands.append("git commit -m 'Add the rest of the reviewed change'")
    advice = f"Run {_quote(commands)}. If a file does not belong, remove or ignore it, and review again."
    files = changed_paths(content.repo, content.tree, work_tree.tree)
    return Remedy(advice, commands, accepted_work_tree=(result.session_id, files))


def _stage_work_tree(work_tree: GitContent) -> list[str]:
    """Return the commands that make the index equal to the work tree's snapshot."""
    repo, paths = work_tree.repo, []
    repo.copy_index()
    with suppress(Refusal):  # the index has a conflict
        paths = changed_paths(repo, repo.write_tree(), work_tree.tree)
    commands = []
    if assumed_unchanged := sorted(set(paths) & set(map(display, worktree.assumed_unchanged(repo)))):
        update_index = ["git", "-C", str(repo.root), "update-index", "--no-assume-unchanged"]
        commands.append(shlex.join([*update_index, "--", *assumed_unchanged]))

    add = ["git", "add"]
    if repo.config.get("core.sparsecheckout") == "true":
        add.append("--sparse")
    if _can_name(paths) and _is_run_from_root(repo):
        add += ["--", *paths]
    elif work_tree.uncaptured:  # a secret must stay unstaged
        add += ["-A", "--", ":/", *(f":(top,exclude,literal){entry.path}" for entry in work_tree.uncaptured)]
    else:
        add.append("-A")
    return [*commands, shlex.join(add)]


def _staging_commands(content: GitContent) -> list[str]:
    """Return the command, if any is needed, that stages for a review what only a hook's index has."""
    paths = []
    if content.is_from_hook_index:
        with suppress(Refusal):  # the index has a conflict
            paths = changed_paths(content.repo, index.write_tree(content.repo), content.tree)
    if not paths:
        return []
    if _can_name(paths):
        return [shlex.join(["git", "add", *(f":/{path}" for path in paths)])]  # `:/` works from any folder
    return ["git add -u"]


def _is_checked_out(content: GitContent) -> bool:
    """Tell whether the content is uncommitted, or is HEAD with no merge under way."""
    return content.commit is None or content.repo.parents == [content.commit]


def _can_name(paths: Sequence[str]) -> bool:
    """Tell whether a command can list these paths.

    Git takes some names for patterns, and refuses a file whose folder has become a link.
    """
    if not 0 < len(paths) <= _MAX_PATHS:
        return False
    is_plain = all(path.isprintable() and not set(path) & set("\\*?[:") for path in paths)
    return is_plain and not any(path.startswith(f"{other}/") for path in paths for other in paths)


def _is_run_from_root(repo: Repository) -> bool:
    """Tell whether the user is at the repository's root. Git runs a hook there, wherever the user is."""
    return Path.cwd() == repo.root and not os.environ.get("GIT_PREFIX")
