"""What every kind of source offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import ClassVar

from ..diff.changes import Capture, Patches
from ..errors import Refusal
from ..git.checkout import Checkout
from ..git.location import Location, locate
from ..model.session import Session
from ..model.source import DenyRules, PartLimits
from ..quotes.evidence import SnapshotFiles
from ..store import snapshots
from ..store.database import Store


class Source(ABC):
    """A session's content, wherever it comes from. Its module also says what a new session starts from."""

    editable: ClassVar[bool]  # a fix is made by editing the files of the work tree

    def __init__(self, store: Store, session: Session) -> None:
        self.store = store
        self.session = session
        self.root = Path(session.repo_root)

    @abstractmethod
    def capture(self, part_limits: PartLimits, revised_text: str | None = None, head_ref: str | None = None) -> Capture:
        """What the next round would judge. A reply may bring a document's text with it, or name another commit."""

    @abstractmethod
    def recapture(self, part_limits: PartLimits) -> Capture | None:
        """This round's snapshot again, or None if the stored one still holds."""

    @abstractmethod
    def files(self, cites_files: bool) -> AbstractContextManager[SnapshotFiles]:
        """What this round's quotes are checked against. Without `cites_files`, a repository need not be read."""

    @abstractmethod
    def changed_files(self) -> list[str]:
        """What differs now from this round's snapshot."""

    @abstractmethod
    def checkout(self, place: Path, denied: DenyRules) -> Checkout:
        """Write the private checkout that a reviewer reads, inside `place`, which the caller removes."""

    @abstractmethod
    def edits(self, revised_text: str | None = None) -> Patches:
        """From this round's snapshot to what a reply would send now."""

    def is_divided_within(self, part_limits: PartLimits) -> bool:
        """Whether this round's parts were cut to these limits. A document is never cut."""
        return True

    def document(self) -> str | None:
        """This round's text, if it is one document that goes in the prompt whole."""
        return None

    @contextmanager
    def being_edited(self) -> Iterator[Callable[[], None]]:
        """For while an agent edits the work tree. It gives what brings those edits into the next capture."""
        yield lambda: None

    def stored_content(self, round: int) -> bytes:
        with self.store.reading() as db:
            return snapshots.content(db, self.session.session_id, round)

    def stored_patches(self, round: int) -> Patches:
        with self.store.reading() as db:
            stored = snapshots.patch_set(db, self.session.session_id, round, "whole")
        return [(file, stored.patch(file)) for file in stored.files]

    def locate(self) -> Location:
        if not self.root.is_dir():
            raise self.missing()
        return locate(self.root)

    def missing(self) -> Refusal:
        return Refusal(
            "repository_missing",
            f"The repository at {self.root} is missing. Put it back to go on, or start a new review where it is now.",
        )
