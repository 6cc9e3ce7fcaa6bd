"""The interface that the reader of every kind of source implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import ClassVar

from ..diff.changes import Capture, Patches
from ..errors import Refusal
from ..git.checkout import Checkout
from ..git.location import Location, locate
from ..git.repository import Repository
from ..model.session import Session
from ..model.source import DenyRules, PartLimits
from ..quotes.evidence import SnapshotFiles
from ..store import snapshots
from ..store.database import Store


class SourceReader(ABC):
    """Reads one session's content, both as it is now and as each round stored it."""

    editable: ClassVar[bool] = False  # True if a fix is made by editing the work tree

    def __init__(self, store: Store, session: Session) -> None:
        self.store = store
        self.session = session
        self.root = Path(session.repo_root)

    @abstractmethod
    def capture(self, part_limits: PartLimits, revised_text: str | None = None, head_ref: str | None = None) -> Capture:
        """Capture the next round's content. A reply may supply a plan's new text, or name another commit."""

    @abstractmethod
    def recapture(self, part_limits: PartLimits) -> Capture | None:
        """Capture the current round again, or return None if its stored snapshot is up to date."""

    @abstractmethod
    def files(self, cites_files: bool, round: int | None = None) -> AbstractContextManager[SnapshotFiles]:
        """Open a round's files, by default the current round's. Only with `cites_files` does a plan open git."""

    @abstractmethod
    def changed_files(self) -> list[str]:
        """List the files that have changed since the current round's snapshot."""

    @abstractmethod
    def edits(self, revised_text: str | None = None) -> Patches:
        """Return the patches from the current round's snapshot to what a reply would send now."""

    @abstractmethod
    def checkout(self, place: Path, denied: DenyRules) -> Checkout:
        """Write a reviewer's private checkout inside the folder `place`, which the caller removes."""

    def is_divided_within(self, part_limits: PartLimits) -> bool:
        """Tell whether the current round's parts were cut to these limits. A plan is never cut."""
        return True

    def document(self) -> str | None:
        """Return the current round's text if the source is a plan, which goes into the prompt whole."""
        return None

    @contextmanager
    def being_edited(self) -> Iterator[Callable[[], None]]:
        """Wrap an agent's editing. Yield a function that makes its edits part of the next capture."""
        yield lambda: None

    def stored_content(self, round: int) -> bytes:
        with self.store.reading() as db:
            return snapshots.content(db, self.session.session_id, round)

    def unpack(self, repo: Repository, round: int | None = None) -> None:
        """Load the git objects of a round of code into `repo`. Uncommitted work exists only in the store."""
        session = self.session
        with self.store.reading() as db, snapshots.open_content(db, session.session_id, round or session.round) as pack:
            repo.unpack(pack)

    def stored_capture(self) -> Capture:
        """Return the current round as it was captured, with only its content and its whole patch."""
        round = self.session.round
        return Capture(self.session.snapshot, self.stored_content(round), self.stored_patches(round), since=[])

    def stored_patches(self, round: int) -> Patches:
        with self.store.reading() as db:
            stored = snapshots.patch_set(db, self.session.session_id, round, "whole")
        return [(file, stored.patch(file)) for file in stored.files]

    def locate(self) -> Location:
        if not self.root.is_dir():
            raise self._missing_repository_error()
        return locate(self.root)

    def _missing_repository_error(self) -> Refusal:
        return Refusal(
            "repository_missing",
            f"The repository at {self.root} is missing. Put it back to go on, or start a new review where it is now.",
        )
