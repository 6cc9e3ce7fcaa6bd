"""The advice of `negotiator check` after a failure, which is nearly always `negotiator review`.

That command chooses the cheapest step itself, so this module only names the content to review, and asks what the
command would do, in order never to advise one that changes nothing.
"""

import glob
import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from .. import settings
from ..agents.installed import caller, calling_agent
from ..base.text import short_series
from ..errors import Refusal
from ..gate.decision import GateResult, Reason, judge_exact_bytes
from ..gate.explain import Remedy
from ..gate.load import GitContent, work_tree_content
from ..git import index, worktree
from ..git.diffs import Comparison, changed_paths
from ..git.repository import Repository, display
from ..git.worktree import TOO_LARGE
from ..model.finding import Finding
from ..model.session import AgentChoice, Outcome, Session, Status
from ..present.source_wording import review_command
from ..rules.continuation import ReviewStep
from ..rules.flags import raised_flags
from ..rules.guards import allows_move
from ..rules.transitions import Move
from . import continuing, start
from .scope import Scope

_MAX_PATHS = 5  # in one command
_MAX_EXCLUDES = 20  # in one command
_OBJECTIONS = (Reason.CONTENT_REJECTED, Reason.FILES_REJECTED, Reason.FINDINGS_OPEN)
_COMMITS_BACK = (0, 1, 2, 3, 5, 8, 13, 21, 34, 55)  # the bases to try, for one with something to review


def find_remedy(content: GitContent, result: GateResult, *, by_change: bool, strict: bool) -> Remedy:
    """Return what to do about a failure. The remedy is empty if no command would help."""
    match result.reason:
        case Reason.UNTRUSTED_BASE:
            return Remedy()
        case Reason.TESTS_FAILED | Reason.FINDINGS_REPRODUCED:
            return _fix_failed_run(content, result)
        case Reason.TEXT_TOO_LARGE:
            return _exclude(content, result.files)
        case Reason.HAS_CAVEATS if result.skipped or result.flags or result.unconfirmed:
            return Remedy()  # another review may well have the same caveats

    if result.reason in _OBJECTIONS and (remedy := _waive_hidden_findings(content.records.session(result.session_id))):
        return remedy
    work_tree = content if content.source == "worktree" else work_tree_content(content.records, content.base_ref)
    # With --change, a part of the work tree can pass by itself, but not one that still has a fault.
    may_lack_a_fix = not by_change or result.reason in _OBJECTIONS
    if may_lack_a_fix and (remedy := _add_rest_of_work_tree(content, work_tree)):
        return remedy
    hidden = _files_no_review_shows(content, result)
    if by_change and result.reason not in _OBJECTIONS:
        hidden = [path for path in hidden if path in result.files]
    hidden += content.oversized_text_files()
    if hidden:
        return _exclude(content, hidden)
    # These judge the content as a whole, so a work tree that has more than it would not do.
    is_by_file = by_change and not strict and result.reason not in (Reason.CONTENT_REJECTED, Reason.FIX_MISSING)
    if content is work_tree or not _stands_in_for(work_tree, content, is_by_file):
        return _review(content, result, by_change, strict)

    on_same_base = replace(work_tree, base=content.base, base_ref=content.base_ref, base_is_known=content.base_is_known)
    remedy = _review(on_same_base, result, by_change, strict)
    if "PRE_COMMIT" not in os.environ or result.reason in _OBJECTIONS:
        return remedy
    # pre-commit hides unstaged edits from its hooks, so the real work tree may not stand in after all.
    exact = _command(_scope(content), _choice(content, result))
    return remedy._replace(advice=f"{remedy.advice} If you are leaving edits out, run `{exact}` instead.")


def _stands_in_for(work_tree: GitContent, content: GitContent, is_by_file: bool) -> bool:
    """Tell whether a review of the work tree, which is the usual one, would do for a commit or the index."""
    if not _is_checked_out(content):
        return False
    if is_by_file:
        return all(work_tree.version(path) == edit.new for path, edit in content.changed.items())
    return work_tree.tree == content.tree


def _review(content: GitContent, result: GateResult, by_change: bool, strict: bool) -> Remedy:
    """Advise the review of the content's whole change, unless that would only repeat an earlier verdict."""
    store, scope, choice = content.records.store, _scope(content), _choice(content, result)
    if staging := _staging_commands(content):
        return _advise(*staging, _command(scope, choice))
    try:
        work = start.preview(store, scope, choice)
        chosen = continuing.plan(store, work, continuing.Request(choice, author=caller()))
        continuing.require_allowed(store, chosen)
        bequests = continuing.find_bequests(store, chosen)
    except Refusal as refusal:
        return Remedy(refusal.message)

    ruling_on = {bequest.session.session_id for bequest in bequests}
    if chosen.continued:
        ruling_on.add(chosen.continued.session_id)
    if result.reason == Reason.FINDINGS_OPEN and result.session_id not in ruling_on:
        how = _how_to_waive(content.records.session(result.session_id), result)
        return Remedy(f"It is about a file that reviews skip, so no reviewer can rule on it. A person can {how}.")

    command = _command(scope, choice)
    if chosen.view is None or not chosen.step.only_reports:
        if strict and chosen.view and raised_flags(chosen.view.session):
            command = _command(scope, choice, "--new")  # a session never loses a flag
        remedy = _advise(command)
        if result.reason in _OBJECTIONS:
            advice = f"`negotiator show {result.session_id}` has its findings. Once they are fixed, run `{command}`."
            remedy = Remedy(advice, [command])
        if content.base_is_known:
            return remedy
        return remedy._replace(advice=f"{remedy.advice} Or give both review and check a --base.")

    session = chosen.view.session
    show = f"negotiator show {session.session_id}"
    if session.outcome() == Outcome.DEADLOCKED:
        return Remedy(f"`{show}` has the deadlock. A person settles it, or runs `{command}` after a fix.", [show])
    if not session.outcome().is_accepted:
        return Remedy(f"`{show}` has its findings. Fix or answer them, and run `{command}`.", [show])
    if chosen.step == ReviewStep.REPORT_REBASED and session.status == Status.AGREED and not raised_flags(session):
        reply = f"negotiator reply {session.session_id}"
        advice = f"It has only been rebased since. To have it reviewed on its new base, run `{reply}`."
        if not (by_change or strict):
            advice += " Or add --change, which allows a clean rebase."
        return Remedy(advice, [reply])
    return _advise(_command(scope, choice, "--new"))


def _advise(*commands: str) -> Remedy:
    return Remedy(f"Run {_quote(commands)}.", commands)


def _quote(commands: Sequence[str]) -> str:
    return ", then ".join(f"`{command}`" for command in commands)


def _fix_failed_run(content: GitContent, result: GateResult) -> Remedy:
    session = content.records.session(result.session_id)
    show = f"negotiator show {session.session_id}"
    fix = "Fix that."
    if result.reason == Reason.TESTS_FAILED:
        fix = "Fix that or, if the cause was elsewhere, run `negotiator prove`."
    advice = f"`{show}` has its findings. {fix} If the run is wrong, a person can {_how_to_waive(session, result)}."
    return Remedy(advice, [show])


def _waive_hidden_findings(session: Session) -> Remedy | None:
    """Advise a waiver if all that blocks is findings that no reviewer may close, since their files were excluded."""
    blockers = [finding for finding in session.blockers if not finding.taken_over_by]
    if not blockers or not all(finding.is_in_a_hidden_file for finding in blockers):
        return None
    ids = short_series([finding.id for finding in blockers])
    command = _overrule_command(session, blockers)
    return Remedy(f"No reviewer can clear {ids}, in an excluded file. A person can run `{command}`.")


def _overrule_command(session: Session, findings: Sequence[Finding]) -> str:
    ids = " ".join(finding.id for finding in findings)
    return f"negotiator decide {session.session_id} {ids} --overrule -m REASON"


def _how_to_waive(session: Session, result: GateResult) -> str:
    findings = result.findings
    are_open = all(finding in session.open_findings and not finding.taken_over_by for finding in findings)
    if findings and are_open and allows_move(session, Move.WAIVE):
        return f"overrule it: `{_overrule_command(session, findings)}`"
    return f"run `negotiator delete {session.session_id}`"


# The review to advise


def _command(scope: Scope, choice: AgentChoice, *flags: str) -> str:
    for flag, value in (("--reviewer", choice.reviewer), ("--max-parts", choice.max_parts)):
        if value is not None:
            flags += (flag, str(value))
    return review_command(*flags, *scope.arguments)


def _choice(content: GitContent, result: GateResult) -> AgentChoice:
    """Keep the reviewers that the branch was last given, and make room for any files that were not shown."""
    latest = next(content.records.branch_sessions(), None)
    choice = AgentChoice(reviewer=latest.choice.reviewer if latest else None)
    if result.reason in (Reason.CONTENT_NOT_ALL_SHOWN, Reason.FILES_NOT_SHOWN):
        division = content.records.session(result.session_id).snapshot.division
        choice.max_parts = division.max_parts_to_suggest if division else None
    return choice


def _scope(content: GitContent, more_globs: Sequence[str] = ()) -> Scope:
    """Return the scope of a review of the content's whole change."""
    repo = content.repo
    globs = [*content.review_excludes.globs, *more_globs]
    scope = Scope(repo.root, exclude=[glob for glob in globs if glob not in content.settings_excludes.globs])
    start = _base_with_a_change(content, globs)
    if start == content.base.commit and content.base.branch:
        start_name = content.base.ref
    elif start == repo.empty_tree:
        start_name = start  # git knows the empty tree only by its whole id
    else:
        start_name = start[:12]

    if content.source == "commit":
        return replace(scope, range=f"{start_name}..{_commit_name(content)}")
    if content.source == "staged":
        return replace(scope, staged=True, base_ref=None if start == (repo.head or repo.empty_tree) else start_name)
    if start == content.base.commit and content.base_is_known and not content.base_ref:
        return scope
    if start == repo.empty_tree:
        return replace(scope, extent="whole_tree")
    return replace(scope, base_ref=start_name)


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
    review = _command(_scope(content, more_globs=[_glob_for(path) for path in paths]), AgentChoice())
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
