"""What a later snapshot gains from the round before it: the change since, and where each finding went."""

from collections.abc import Iterable
from functools import cache

from ..diff.changes import PLAN_NAME, Capture, Patches, size
from ..diff.patch import FilePatch
from ..model.finding import Finding, Place
from ..quotes import evidence, lookup


def is_in_a_file(finding: Finding, round: int) -> bool:
    place = finding.places.get(round)
    return place is not None and place.file is not None


def follow_findings(
    findings: Iterable[Finding], from_round: int, changed: Patches, files: evidence.SnapshotFiles
) -> dict[str, Place]:
    """Each finding's place after these patches, by its id."""
    by_old_path = {file.old_path: (file.path, patch) for file, patch in changed}
    parsed = cache(FilePatch)  # once, however many findings a file has
    places = {}
    for finding in findings:
        if was := finding.places.get(from_round):
            path, text = by_old_path.get(was.file or PLAN_NAME, (was.file, b""))
            patch = parsed(text)
            moved, added = patch.follow(was.line or 1), patch.added_lines
            places[finding.id] = lookup.follow(finding, was, path if was.file else None, moved, files, added)
    return places


def with_history(bundle: Capture, since: Patches, places: dict[str, Place]) -> Capture:
    snapshot = bundle.snapshot.model_copy(update={"since": size(since)})
    return bundle._replace(snapshot=snapshot, places=places, since=since)
