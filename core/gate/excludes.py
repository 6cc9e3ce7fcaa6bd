"""Which changed files are exempt from review: those with no text, and those that are excluded or denied.

A person's `--exclude` counts, as do the user's settings, the team file and the reviewers' deny rules.
An agent must not be able to hide a file from the reviewer. So an agent's `--exclude` does not count,
and nor does a deny rule that the change itself adds. The gate works this out from the content and the
base, and ignores the reason that a session recorded for skipping a file.
"""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from .. import settings
from ..agents import registry
from ..agents.installed import calling_agent
from ..base import encodings
from ..errors import Refusal
from ..git import exclusions, trees
from ..git.diffs import DiffEntry
from ..git.location import Location, locate
from ..git.repository import Repository, display, nul_split
from ..git.trees import Blobs, FetchedBlobs, Tree
from ..model.finding import PERSON
from ..model.session import Session
from ..model.source import TEAM, DenyRules, Exclusions, Subject
from ..store import sessions
from ..store.database import Store

_MAX_BRANCH_SESSIONS = 20  # how far back to look for the branch's latest review of code
_FILES_PER_BATCH = 200
_READ_WHOLE_BYTES = 2**19  # only the start of a larger file is read


def person_globs(session: Session) -> list[str]:
    """List the session's exclude globs that a person gave."""
    return [glob for glob, author in session.excluded_by.items() if author == PERSON]


def agent_globs(session: Session) -> list[str]:
    """List the session's exclude globs that an agent gave."""
    return [glob for glob, author in session.excluded_by.items() if author not in (PERSON, TEAM)]


def latest_person_globs(store: Store, location: Location) -> list[str]:
    """List the globs that a person gave in the branch's latest session on code."""
    with store.reading() as db:
        for session_id in sessions.on_branch(db, str(location.root), location.lineage, None, _MAX_BRANCH_SESSIONS):
            session = sessions.load(db, session_id)
            if session.kind == "code":
                return person_globs(session)
    return []


def in_user_settings() -> Sequence[str]:
    """List the globs that the user excludes from all reviews. An agent's environment does not count."""
    with suppress(Refusal):  # broken settings exclude nothing
        return settings.from_file().exclude if calling_agent() else settings.load().exclude
    return []


def attribute_globs(store: Store, subject: Subject, author: str) -> Subject:
    """Record an agent as the author of the globs that it gave, unless it only repeats a person's."""
    agent = calling_agent() if author == PERSON else author
    if agent is None or not subject.exclude:
        return subject
    repeated = latest_person_globs(store, locate(Path(subject.repo_root)))
    own = {glob: agent for glob, giver in subject.excluded_by.items() if giver == PERSON and glob not in repeated}
    return subject.model_copy(update={"excluded_by": subject.excluded_by | own})


class Exemptions:
    """Tells which files of one change are exempt, given a person's globs and the reviewing agents."""

    def __init__(
        self, repo: Repository, tree: str, changed: Mapping[str, DiffEntry], settings_excludes: Exclusions
    ) -> None:
        self._repo = repo
        self._tree = tree
        self._changed = changed
        self._settings = settings_excludes
        self._has_text: dict[str, bool] = {}
        self._excluded = cache(self._find_excluded)
        self._deny_rules = cache(self._read_deny_rules)

    def not_exempt(self, paths: Iterable[str], globs: Sequence[str], agents: Iterable[str]) -> list[str]:
        """Return those of the paths that have text, and that no person has excluded or denied."""
        key = tuple(globs), tuple(agents)
        included = [path for path in paths if path not in self._excluded(*key)]
        unknown = [path for path in included if path in self._changed and path not in self._has_text]
        for start in range(0, len(unknown), _FILES_PER_BATCH):
            self._detect_text(unknown[start : start + _FILES_PER_BATCH])
        return [path for path in included if self._has_text.get(path, True)]

    def not_exempt_on_disk(self, paths: list[str], globs: Sequence[str]) -> list[str]:
        """Return those of the work tree's files that have text, and that no person has excluded."""
        excluded = exclusions.reasons(self._repo, map(os.fsencode, paths), self._rules(globs, {}))
        return [path for path in paths if os.fsencode(path) not in excluded and self._is_text_on_disk(path)]

    def skipped_by(self, rules: Exclusions) -> list[str]:
        """List the changed files that these rules keep from a reviewer, whether exempt or not."""
        paths = (entry.path for entry in self._changed.values())
        return [display(path) for path in exclusions.reasons(self._repo, paths, rules)]

    def _find_excluded(self, globs: tuple[str, ...], agents: tuple[str, ...]) -> set[str]:
        return set(self.skipped_by(self._rules(globs, self._deny_rules(agents))))

    def _rules(self, globs: Sequence[str], denied: DenyRules) -> Exclusions:
        return self._settings._replace(globs=[*self._settings.globs, *globs], denied=denied)

    def _read_deny_rules(self, agents: tuple[str, ...]) -> DenyRules:
        """Read the agents' deny rules, with the repository's settings files as they were before the change.

        A settings file that git ignores is the user's own, so it is read as it is now.
        """
        if not agents:
            return {}
        repo, rules_commit = self._repo, self._settings.rules_commit
        before = Tree(repo.entries(rules_commit), FetchedBlobs(repo))

        def trusted_copy(path: Path) -> Path:
            if not path.is_relative_to(repo.root):
                return path
            name = str(path.relative_to(repo.root))
            if name not in repo.entries(self._tree) and self._was_ignored_before(name):
                return path
            copy = repo.scratch / f"settings-{hashlib.sha256(ascii((rules_commit, name)).encode()).hexdigest()}"
            copy.write_bytes(before.content(before.resolve(name) or "") or b"")
            return copy

        try:
            return registry.denied_files(agents, repo.root, trusted_copy)
        except Refusal:  # settings that can't be read exempt nothing
            return {}

    def _was_ignored_before(self, name: str) -> bool:
        """Tell whether git ignores the file by a rule that the change did not write."""
        repo = self._repo
        command = ("check-ignore", "--no-index", "--verbose", "-z", "--stdin")
        match = nul_split(repo.run(*command, stdin=f"./{name}\0".encode(), allow=(1, 128)))
        if not match:
            return False
        ignore_file, _line, pattern, _path = map(display, match)
        if pattern.startswith("!") or ignore_file in self._changed:
            return False
        if Path(ignore_file).name != ".gitignore" or Path(ignore_file).is_absolute():
            return True
        # A new .gitignore that ignores itself is not among the changed files, so require a committed one.
        return ignore_file in repo.entries(repo.head)

    def _detect_text(self, paths: list[str]) -> None:
        """Note for each file whether its old or its new version is text."""
        blob_ids = {}
        for path in paths:
            entry = self._changed[path]
            blob_ids[path] = [id for id in (entry.old_blob, entry.new_blob) if id]
        blobs = Blobs(self._repo, _READ_WHOLE_BYTES)
        blobs.load(id for ids in blob_ids.values() for id in ids)
        for path, ids in blob_ids.items():
            self._has_text[path] = any(self._is_text(self._changed[path].path, id, blobs.get(id)) for id in ids)

    def _is_text(self, path: bytes, blob_id: str, content: bytes | None) -> bool:
        if content is None:
            content = self._repo.start_of_blob(blob_id, encodings.SAMPLE_BYTES)
            if not content:  # the blob is missing, so it may be anything
                return True
        return bool(trees.decode_text(self._repo, path, content, self._settings.rules_commit))

    def _is_text_on_disk(self, path: str) -> bool:
        with suppress(OSError), (self._repo.root / path).open("rb") as file:
            return encodings.is_text(path, file.read(encodings.SAMPLE_BYTES))
        return True
