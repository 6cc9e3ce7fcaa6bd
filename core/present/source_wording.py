"""Putting the work under review into words, both in a session and before one starts."""

import shlex
from collections.abc import Sequence

from ..base.agent_table import AgentInfo
from ..base.text import clip, count, one_line, series, short_series
from ..diff.changes import FileChange
from ..model.session import Mode, Session
from ..model.source import EMPTY_TREES, Size, Skipped, Snapshot, SourceKind, Subject, files_in


def subject(session: Session) -> str:
    """Name what a session reviews, such as "feature ← main" or "plan in plan.md"."""
    if session.kind == "plan":
        return f"plan in {session.plan_path.rpartition('/')[2]}" if session.plan_path else "plan"
    text, kind = _work_name(session, session.snapshot), session.source.kind
    is_base_implied = kind == "commit" or (kind == "staged" and session.base_ref == "HEAD")
    if not is_base_implied:
        text += f" ← {base_name(session.base_ref)}"
    return text + _only_paths(session)


def _work_name(subject: Subject, snapshot: Snapshot) -> str:
    """Name the side of a change that is judged, as opposed to its base."""
    if subject.pull_request:
        return f"PR #{subject.pull_request.number}"
    if subject.source.kind == "commit":
        return f"commit {(snapshot.head or '')[:8]}"
    if subject.source.kind == "range":
        return f"commits of {head_ref(snapshot)}"
    branch = subject.branch or "detached HEAD"
    return f"staged on {branch}" if subject.source.kind == "staged" else branch


def base_name(base_ref: str | None) -> str:
    if base_ref in EMPTY_TREES:
        return "the empty tree"
    return base_ref or ""


def short_base_name(session: Session) -> str:
    """Name the base as the user knows it: by the name that they gave it, or else as briefly as possible."""
    if session.source.kind == "commit":
        return "the parent commit"
    base_ref = session.base_ref or "the base"
    return base_ref[:8] if base_ref == session.snapshot.base_commit else base_ref


def head_ref(snapshot: Snapshot) -> str:
    """Return the short name of the commit that a later round reads."""
    ref = snapshot.head_ref or ""
    return ref[:8] if ref == snapshot.head else ref.removeprefix("refs/heads/")


def _only_paths(subject: Subject) -> str:
    return f", only {short_series(subject.paths)}" if subject.paths else ""


def topic(session: Session) -> str:
    """Say what a session is about, in its proposer's words or else in its commit's."""
    text = session.rounds[0].proposal.body.strip() or session.snapshot.title
    return " ".join(text[:200].split())


def size(change: Size) -> str:
    return f"{count(change.files, 'file')}, +{change.additions:,} −{change.deletions:,}"


def review_command(*flags: str, exclude: Sequence[str] = (), paths: Sequence[str] = ()) -> str:
    """Return a `negotiator review` command, quoted so that it can be pasted into a shell.

    >>> review_command("--base", "main", exclude=["*.lock"], paths=["-notes.md"])
    "negotiator review --base main '--exclude=*.lock' -- -notes.md"
    """
    return shlex.join(["negotiator", "review", *review_arguments(flags, exclude, paths)])


def review_arguments(flags: Sequence[str], exclude: Sequence[str], paths: Sequence[str]) -> list[str]:
    excludes = [f"--exclude={glob}" for glob in exclude]
    end_of_flags = ["--"] if any(path.startswith("-") for path in paths) else []
    return [*flags, *excludes, *end_of_flags, *paths]


def file_name(file: FileChange) -> str:
    """Return a changed file's path on one line, with both paths if the file was renamed."""
    return one_line(f"{file.old_path} → {file.path}" if file.status == "renamed" else file.path)


def skipped_total(skipped: list[Skipped]) -> str:
    return f"{count(files_in(skipped), 'file')} skipped, and not reviewed"


# Before a review starts

_NEXT_STEP_IF_EMPTY: dict[SourceKind, str] = {
    "worktree": "Choose an earlier --base (HEAD~1 is the last commit), --whole-tree, or a --plan.",
    "staged": "Stage something with `git add`, or leave out --staged.",
    "commit": "Choose another --commit, or a --range.",
    "range": "The base comes first, as in main..feature.",
    "pull_request": "Push a change to it first.",
    "plan": "Write the plan first.",
}


def preview_summary(subject: Subject, snapshot: Snapshot, reviewers: list[str]) -> str:
    """Name the work and its reviewers, and say how many calls the round will take."""
    parts = len(snapshot.parts)
    text = f"{_work_against_base(subject, snapshot)}, with {series(reviewers)}: {count(parts * len(reviewers), 'call')}"
    if parts > 1:
        text += f", on {parts} parts"
    return f"{text}. The spec is {subject.spec.name}" if subject.spec else text


def _work_against_base(subject: Subject, snapshot: Snapshot) -> str:
    if subject.kind == "plan":
        return f"{subject.plan_path or 'a plan'} ({count(snapshot.whole.additions, 'line')})"
    base, base_commit = base_name(subject.base_ref), snapshot.base_commit or ""
    if subject.source.kind == "commit" and subject.base_ref not in EMPTY_TREES:
        base = "its parent"
    elif not base_commit.startswith(subject.base_ref or ""):  # the base's name is not already its id
        base += f" at {base_commit[:8]}"
    work = _work_name(subject, snapshot)
    if snapshot.title and subject.source.kind != "range":
        work += f" “{clip(snapshot.title, 60)}”"
    return f"{work} against {base}{_only_paths(subject)} ({size(snapshot.whole)})"


def reviewer_with_settings(agent: AgentInfo, model: str | None, effort: str | None) -> str:
    name = f"{agent.title} ({model})" if model else agent.title
    return f"{name} at {effort} effort" if effort and agent.takes_effort else name


def base_advice(base_ref: str, merged_commit: str | None, nearer: str | None, ahead_of: str | None) -> str | None:
    """Point out that the base may cover more, or less, than the user means to review."""
    if merged_commit:
        rebase = shlex.join(["git", "rebase", "--onto", base_ref, merged_commit[:12]])
        return f"This includes work that is already merged into {base_ref}: `{rebase}` leaves that out"
    if nearer:
        return f"This includes {nearer}, which it builds on: `{review_command('--base', nearer)}` leaves that out"
    if ahead_of:
        left_out = f"Commits of {base_ref} that are not on {ahead_of} are left out"
        return f"{left_out}: `{review_command('--base', ahead_of)}` has them, and `check` needs them reviewed"
    return None


def preview_warnings(subject: Subject, snapshot: Snapshot, mode: Mode) -> list[str]:
    """List the team's settings that are ignored, and warn if the prompts have no room for all of the change."""
    division, files = snapshot.division, count(len(snapshot.unshown), "file")
    if division is None or division.needed <= len(division.parts):
        return list(subject.ignored_settings)
    if mode == "advise":
        no_room = f"A consult is one call, with no room for {files}. The reviewer has them only as a file."
    else:
        no_room = (
            f"The change has {division.needed} parts, and a round reads only {len(division.parts)}, which leaves "
            f"{files} for later rounds. `--max-parts {division.max_parts_to_suggest}` reads them now."
        )
    return [*subject.ignored_settings, no_room]


def nothing_to_review(subject: Subject, snapshot: Snapshot) -> str:
    problem = "There is no staged change" if subject.source.kind == "staged" else "There is no change"
    if subject.paths:
        problem += f" to {clip(series(subject.paths), 200)}"
    if subject.judges_commits:
        problem += f" in {_work_name(subject, snapshot)}"
    problem += f" against {base_name(subject.base_ref)}"
    if skipped := [f"{entry.path} ({entry.reason})" for entry in snapshot.skipped[:5]]:
        problem += f", other than skipped files such as {', '.join(skipped)}"
    return f"{problem}. {_NEXT_STEP_IF_EMPTY[subject.source.kind]}"
