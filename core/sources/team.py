"""Choosing the team settings that apply to a change, and stopping a review when they can't be read."""

from pathlib import Path
from typing import NamedTuple

from .. import settings
from ..diff.changes import Capture
from ..errors import Refusal
from ..git import base
from ..git.repository import Repository
from ..model.session import Session
from ..settings import Settings
from . import team_file
from .team_file import NAME, TeamFile


class Team(NamedTuple):
    file: TeamFile
    settings: Settings
    notices: list[str]  # for each thing in the file that is ignored
    fault: str | None = None  # why none of it can be used
    replaces: str | None = None  # the id of the base's broken copy, where this is the default branch's fix of it


def in_force(repo: Repository, rules_commit: str | None, head: str | None) -> Team:
    """Read the file at the rules commit. If that copy is broken, take a fix that the default branch has had since."""
    team = _parsed(team_file.read(repo, rules_commit))
    if team.fault and (tip := base.default_tip(repo)) and tip != (head or repo.head):
        latest = _parsed(team_file.read(repo, tip))
        return team if latest.fault else latest._replace(replaces=team.file.id)
    return team


def notices(team: Team, own_copy: TeamFile, is_editable: bool) -> list[str]:
    """Say what is ignored, given the copy in the content under review. Refuse if a broken file is not being fixed.

    To go on without the file would send the reviewer what the team excludes.
    """
    if team.replaces and own_copy.id == team.replaces:
        return team.notices
    own = _parsed(own_copy)
    if own.fault and is_editable:
        raise Refusal("bad_config", f"{own.fault} A change that fixes the file can be reviewed.")
    if team.fault and own.fault:
        fix = "Fix it on the default branch first. A change that fixes the file can be reviewed."
        raise Refusal("bad_config", f"{team.fault} {fix}")
    if team.fault:
        return [f"{NAME} is broken on the default branch, so it excludes nothing until this fix is there."]
    if (own_copy.text, own_copy.problem) == (team.file.text, None):
        return team.notices
    applies = "The one there applies." if team.file.id else "It applies once it is on that branch."
    differs = f"{NAME} is not as it was at the merge-base with the default branch, so this copy is ignored. {applies}"
    return [*team.notices, differs, *filter(None, [own.fault])]


def require_a_sound_copy(session: Session, bundle: Capture) -> None:
    """Refuse a later round whose edits break the file, as its first would have been refused."""
    if session.source.kind not in ("worktree", "staged") or all(edit.path != NAME for edit in bundle.edits):
        return
    if fault := _parsed(team_file.read_from_disk(Path(session.repo_root))).fault:
        raise Refusal("bad_config", fault)


def _parsed(file: TeamFile) -> Team:
    if file.problem:
        return Team(file, Settings(), [], file.problem)
    try:
        return Team(file, *settings.parse_team_file(file.text, NAME))
    except Refusal as refusal:
        return Team(file, Settings(), [], refusal.message)
