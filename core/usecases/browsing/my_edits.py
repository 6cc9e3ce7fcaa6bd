"""The person's edits since a round, before a reply sends them."""

from ... import sources
from ...diff.changes import PLAN_NAME, MyEdits, as_patch_set
from ...diff.patch import FilePatch
from ...model.finding import Finding, Place
from ...model.session import Session
from ...store.database import Store
from .judged_lines import line_on_the_new_side


def my_edits(store: Store, session: Session, revised_plan: str | None = None) -> MyEdits:
    patches = sources.of(store, session).edits(revised_plan)
    by_old_path = {file.old_path: patch for file, patch in patches}
    touched = set()
    for finding in session.open_findings:
        place = finding.places.get(session.round)
        if place and (path := place.file or PLAN_NAME) in by_old_path:
            about_the_whole_file = place.line is None
            if about_the_whole_file or FilePatch(by_old_path[path]).changes(_lines(store, session, finding, place)):
                touched.add(finding.id)
    return MyEdits(as_patch_set(patches, session.round), frozenset(touched))


def _lines(store: Store, session: Session, finding: Finding, place: Place) -> range:
    """Those that a finding quotes, or the place where they were."""
    first = line_on_the_new_side(store, session, session.round, place)
    if place.side == "old" or place.outdated or not finding.quote_was_found:
        return range(first, first + 1)
    return range(first, first + (len(place.quoted) or (finding.quote or "").strip().count("\n") + 1))
