"""Putting the proposer agent's revision of a plan into the plan's file."""

import codecs
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..base import user_files
from ..base.user_files import FileEdit
from ..errors import Refusal
from ..model import names
from ..model.turn import Turn
from ..sources import plan
from ..store.database import Connection, Store
from ..store.pending_edits import PendingEdit
from ..usecases import file_edits

_BOM = codecs.BOM_UTF8.decode()


@contextmanager
def rewriting(
    store: Store, turn: Turn, file: str | None, revised_from: str | None, revised: str | None
) -> Iterator[Callable[[Connection], None]]:
    """Yield the function that rewrites the file, for a transaction inside this block.

    It does nothing without a file or a revision. If the transaction fails, the file gets its old text back.
    """
    if file is None or revised is None:
        yield lambda _: None
        return
    assert turn.session_id
    with file_edits.locked(store) as editor:
        path = Path(file)
        before = user_files.read_to_edit(path)
        if plan.read(path) != revised_from:
            message = f"{path} was edited while {names.title(turn.agent)} revised it, and was left as you saved it."
            raise Refusal("write_failed", f"{message} Reply yourself, or run `negotiator auto` again.")
        edit = FileEdit(path=path, before=before, after=_saved_like(before, revised))
        with editor.journaled(PendingEdit(session_id=turn.session_id, files=[edit])) as make:
            yield make


def _saved_like(old: str, new: str) -> str:
    """Give the new text the old one's BOM and line ends."""
    if "\r\n" in old:
        new = new.replace("\r\n", "\n").replace("\n", "\r\n")
    return _BOM + new.removeprefix(_BOM) if old.startswith(_BOM) else new
