"""Which changed files may pass though no reviewer was shown them: those with no text, and those that a person excluded.

The gate decides this itself, from the content and the base. What a session recorded as its reason does not count.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, cached_property

from ..base import encodings
from ..git import exclusions, trees
from ..git.diffs import DiffEntry, raw_entries
from ..git.repository import Repository, display
from ..git.trees import Blobs
from ..model.session import Session
from ..model.source import DenyRules, Exclusions
from . import deny_rules, excludes

_FILES_AT_ONCE = 200
_READ_WHOLE_BYTES = 2**19  # of a larger file only the start is read


class Excuses:
    def __init__(self, repo: Repository, base: str, tree: str, standing: Exclusions) -> None:
        """`standing` has the globs of the user's and the team's settings, and the rules commit."""
        self._repo, self._base, self._tree, self._standing = repo, base, tree, standing
        self._has_text: dict[str, bool] = {}
        self._excluded, self._denied = cache(self._excluded_with), cache(self._denied_to)

    @cached_property
    def changed(self) -> dict[str, DiffEntry]:
        return {display(entry.path): entry for entry in raw_entries(self._repo, self._base, self._tree)}

    def lacking(self, session: Session, paths: Iterable[str]) -> list[str]:
        """List those of the paths that this session may not leave unread."""
        return self.lacking_with(excludes.by_a_person(session), list(session.denied), paths)

    def lacking_with(self, globs: Sequence[str], agents: Sequence[str], paths: Iterable[str]) -> list[str]:
        """List those of the paths that a review by these agents, with a person's globs, may not leave unread."""
        rest = [path for path in paths if path not in self._excluded(tuple(globs), tuple(agents))]
        unknown = [path for path in rest if path in self.changed and path not in self._has_text]
        for start in range(0, len(unknown), _FILES_AT_ONCE):
            self._classify(unknown[start : start + _FILES_AT_ONCE])
        return [path for path in rest if self._has_text.get(path, True)]

    def lacking_on_disk(self, globs: Sequence[str], paths: list[str]) -> list[str]:
        """Do the same for files of the work tree that are too large for a snapshot."""
        excluded = exclusions.reasons(self._repo, map(os.fsencode, paths), self._rules(globs, {}))
        return [path for path in paths if os.fsencode(path) not in excluded and self._is_text_on_disk(path)]

    def hidden_by(self, session: Session) -> list[str]:
        """List the changed files that another round of this session would skip with no excuse."""
        skipped = exclusions.reasons(self._repo, (it.path for it in self.changed.values()), session.exclusions)
        return self.lacking(session, map(display, skipped))

    def _rules(self, globs: Sequence[str], denied: DenyRules) -> Exclusions:
        return self._standing._replace(globs=[*self._standing.globs, *globs], denied=denied)

    def _excluded_with(self, globs: tuple[str, ...], agents: tuple[str, ...]) -> set[str]:
        names = (entry.path for entry in self.changed.values())
        return set(map(display, exclusions.reasons(self._repo, names, self._rules(globs, self._denied(agents)))))

    def _denied_to(self, agents: tuple[str, ...]) -> DenyRules:
        if not agents:
            return {}
        return deny_rules.set_by_people(self._repo, agents, self._standing.rules_commit, self._tree, self.changed)

    def _classify(self, paths: list[str]) -> None:
        blobs = Blobs(self._repo, _READ_WHOLE_BYTES)
        sides = {path: [*filter(None, (self.changed[path].old_blob, self.changed[path].new_blob))] for path in paths}
        blobs.load(id for ids in sides.values() for id in ids)
        for path, ids in sides.items():
            self._has_text[path] = any(self._is_text(self.changed[path].path, id, blobs.get(id)) for id in ids)

    def _is_text(self, path: bytes, id: str, content: bytes | None) -> bool:
        if content is None:
            content = self._repo.start_of_blob(id, encodings.SAMPLE_BYTES)
            if not content:  # it is absent, so it may be anything
                return True
        return bool(trees.decode_text(self._repo, path, content, self._standing.rules_commit))

    def _is_text_on_disk(self, path: str) -> bool:
        with suppress(OSError), (self._repo.root / path).open("rb") as file:
            return encodings.is_text(path, file.read(encodings.SAMPLE_BYTES))
        return True
