"""What the user is told about a review before it starts."""

import shlex

from ..base.agent_table import AgentInfo
from ..base.text import clip, count, series
from ..model.session import Mode
from ..model.source import EMPTY_TREES, Snapshot, SourceKind, Subject
from . import source_wording
from .phrases import review_command

_NEXT_STEP_IF_EMPTY: dict[SourceKind, str] = {
    "worktree": "Choose an earlier --base (HEAD~1 is the last commit), --whole-tree, or a --plan.",
    "staged": "Stage something with `git add`, or leave out --staged.",
    "commit": "Choose another --commit, or a --range.",
    "range": "The base comes first, as in main..feature.",
    "pull_request": "Push a change to it first.",
    "plan": "Write the plan first.",
}


def summary(subject: Subject, snapshot: Snapshot, reviewers: list[str]) -> str:
    """Name the work and its reviewers, and say how many calls the round will take."""
    parts = len(snapshot.parts)
    text = f"{_work(subject, snapshot)}, with {series(reviewers)}: {count(parts * len(reviewers), 'call')}"
    return f"{text}, on {parts} parts" if parts > 1 else text


def _work(subject: Subject, snapshot: Snapshot) -> str:
    if subject.kind == "plan":
        return f"{subject.plan_path or 'a plan'} ({count(snapshot.whole.additions, 'line')})"
    base, base_commit = source_wording.base(subject.base_ref), snapshot.base_commit or ""
    if subject.source.kind == "commit" and subject.base_ref not in EMPTY_TREES:
        base = "its parent"
    elif not base_commit.startswith(subject.base_ref or ""):  # the base's name is not already its id
        base += f" at {base_commit[:8]}"
    work = source_wording.work(subject, snapshot)
    if snapshot.title and subject.source.kind != "range":
        work += f" “{clip(snapshot.title, 60)}”"
    return f"{work} against {base}{source_wording.limit(subject)} ({source_wording.size(snapshot.whole)})"


def reviewer(agent: AgentInfo, model: str | None, effort: str | None) -> str:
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


def warnings(subject: Subject, snapshot: Snapshot, mode: Mode) -> list[str]:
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
        problem += f" in {source_wording.work(subject, snapshot)}"
    problem += f" against {source_wording.base(subject.base_ref)}"
    if skipped := [f"{entry.path} ({entry.reason})" for entry in snapshot.skipped[:5]]:
        problem += f", other than skipped files such as {', '.join(skipped)}"
    return f"{problem}. {_NEXT_STEP_IF_EMPTY[subject.source.kind]}"
