"""Making one guide from the groups that reviewers suggest, so that each changed file is in it exactly once."""

from collections.abc import Sequence

from ..model.guide import RISKS, Group, Guide
from ..model.session import Session

_SMALL_CHANGE_FILES = 5


def is_worth_following(guide: Guide) -> bool:
    """Tell whether a guide would help a reader. A small change needs none."""
    grouped = sum(len(group.files) for group in guide.groups)
    return bool(guide.groups) and grouped + len(guide.rest) > _SMALL_CHANGE_FILES


def files_to_fold(session: Session, groups: Sequence[Group]) -> set[str]:
    """Return the mechanical files, except any with an open finding. Work that awaits its review is never folded."""
    if session.current.verdict is None:
        return set()
    cited = {place.file for finding in session.open_findings for place in finding.places.values()}
    return {path for group in groups if group.risk == "mechanical" for path in group.files if path not in cited}


def arrange(suggestions: Sequence[Sequence[Group]], changed: Sequence[str]) -> Guide:
    """Merge several lists of groups into a guide to the changed files.

    A file goes to the riskiest group that names it, so that one reviewer's "mechanical" never hides what another
    finds risky. Groups with the same title and risk become one. If only one list is left, it keeps its order. Several
    lists have no order in common, so their groups are sorted by risk.
    """
    candidates = [(source, group) for source, groups in enumerate(suggestions) for group in groups]
    unplaced = dict.fromkeys(changed)
    files_by_candidate: dict[int, list[str]] = {}
    for index in sorted(range(len(candidates)), key=lambda index: RISKS.index(candidates[index][1].risk)):
        files_by_candidate[index] = [path for path in dict.fromkeys(candidates[index][1].files) if path in unplaced]
        for path in files_by_candidate[index]:
            del unplaced[path]

    merged: dict[tuple[str, str], Group] = {}
    sources = set()
    for index, (source, group) in enumerate(candidates):
        if files := files_by_candidate[index]:
            title = group.title or files[0]
            empty = group.model_copy(update={"title": title, "files": []})
            merged.setdefault((title.casefold(), group.risk), empty).files.extend(files)
            sources.add(source)
    groups = list(merged.values())
    if len(sources) > 1:
        groups.sort(key=lambda group: RISKS.index(group.risk))
    return Guide(groups=groups, rest=list(unplaced))


def after_a_round(session: Session, changed: Sequence[str]) -> Guide:
    """Return the session's guide, updated with the groups of the round's pending readings."""
    parts = [{piece.path for piece in part} for part in session.snapshot.parts]
    new = {entry.path for entry in session.snapshot.unshown}.union(*parts)
    # A file that has been edited since may no longer be mechanical.
    earlier = [_without(group, new) if group.risk == "mechanical" else group for group in session.guide.groups]
    suggestions = [earlier]
    for pending in session.current.pending_readings:
        unread = new - parts[pending.reading.part - 1]
        suggestions.append([_without(group, unread) for group in pending.guide])
    return arrange(suggestions, changed)


def _without(group: Group, paths: set[str]) -> Group:
    return group.model_copy(update={"files": [path for path in group.files if path not in paths]})
