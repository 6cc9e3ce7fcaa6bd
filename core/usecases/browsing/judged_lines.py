"""The lines that a round judged, and where one is now, after the person's edits."""

from ... import sources
from ...diff.patch import FilePatch
from ...git import diffs
from ...model.finding import Place
from ...model.session import Session
from ...store.database import Store
from .. import queries


def as_stored(store: Store, session: Session, round: int, path: str | None) -> list[str] | None:
    """None if neither the round's snapshot nor the repository has the file."""
    as_of_round = session.model_copy(update={"rounds": session.rounds[:round]})
    with sources.of(store, as_of_round).files(cites_files=path is not None) as files:
        return files.lines(path, "new")


def line_now(store: Store, session: Session, round: int, place: Place, text: str) -> int:
    """The place's line in `text`, a later state of its file. For a line that is gone, it is where that was."""
    line = line_on_the_new_side(store, session, round, place)
    then = lines_of(store, session, round, place.file)
    if not then:
        return line
    now, patch = _lines(text), patch_between(then, text)
    moved_to, survived = patch.follow(line)
    if not survived and line <= len(then):
        code = then[line - 1].strip()
        same_code = [number for number in patch.added_lines if now[number - 1].strip() == code]
        if len(same_code) == 1:  # it was moved, or indented
            return same_code[0]
    return max(1, min(moved_to, len(now)))


def lines_of(store: Store, session: Session, round: int, file: str | None) -> list[str]:
    """A file's lines in a round, without their line ends."""
    return [row.removesuffix("\r") for row in as_stored(store, session, round, file) or []]


def patch_between(judged: list[str], text: str) -> FilePatch:
    """From those lines to a later text, leaving line ends aside."""
    patches = diffs.diff_texts("file", "\n".join(judged), "\n".join(_lines(text)))
    return FilePatch(patches[0][1] if patches else b"")


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")


def line_on_the_new_side(store: Store, session: Session, round: int, place: Place) -> int:
    line = place.line or 1
    if place.side == "old":
        for file in queries.files(store, session.session_id, round, "whole"):
            if file.path == place.file:
                line, _ = FilePatch(queries.patch(store, file)).follow(line)
    return line
