"""The pull request that a round is posted on, and how its diff compares with the one that was reviewed."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path

from ... import forges, sources
from ...base import ci, paths
from ...base.text import clip, count
from ...diff import coverage
from ...diff.changes import line_sum
from ...errors import Refusal
from ...forges.forge import Forge, PullRequestState
from ...forges.posted import Posted
from ...gate import staleness
from ...git.repository import open_repository
from ...model.session import Session, Status
from ...present import wording
from ...present.anchors import Anchor, find_anchor
from ...present.source_wording import review_command
from ...rules import guards
from ...secret_rules.matching import KnownSecrets
from ...store.database import Store
from .. import known_secrets, queries
from ..transactions import acting_on

_PATH_LIST_CHARS = 2_000


class Target:
    """A session and its pull request, as they were when this was made.

    Each slow fact is found out once, on first use, so that a post can be composed again after every edit.
    """

    def __init__(self, store: Store, session_id: str, pr: str | None = None) -> None:
        """`pr` names a pull request, for a session that reviewed the same content from another source."""
        with acting_on(store, session_id) as view:
            self.session = session = wording.without_private_steps(view.session)
            if session.kind != "code":
                advice = "`negotiator export` gives this as Markdown."
                raise Refusal("bad_input", f"Only a review of code can be posted. {advice}")
            guards.require_a_review_to_post(session)
            if view.proving:
                advice = f"Post when it has ended, or stop it with `negotiator cancel {session_id}`."
                raise Refusal("turn_running", f"Proof is running, and its results belong in the review. {advice}")
            self._store, self._reader = store, sources.reader_for(store, session)
            self.forge = forges.connect(self._reader.locate().root)
            self.state = _read_pull_request(self.forge, session, pr)
            self.pull_request = self.state.pull_request
            self.posted = Posted.read(self.forge, self.pull_request)
        self.remove_paths = _path_remover(session)

    @cached_property
    def is_users_own(self) -> bool:
        return self.forge.is_own_login(self.pull_request.host, self.state.author)

    @cached_property
    def secrets(self) -> KnownSecrets:
        return known_secrets.gather_for_session(self.session, gh_token=self.forge.token(self.pull_request.host))

    @cached_property
    def overtaken(self) -> str | None:
        return staleness.overtaken(self._store, self.session) if self.session.outcome().is_accepted else None

    @cached_property
    def head_moved(self) -> Refusal | None:
        """Return the refusal to give if the head is not the very content that the round judged.

        Trees are compared, so that committing after the review, or rewording a commit, is no change.
        """
        session, head = self.session, self.state.head
        if session.judges_commits and session.snapshot.head == head:
            return None
        with open_repository(self._reader.locate()) as repo:
            tree = repo.resolve(head, "tree")
        if session.snapshot.digest == (tree or self.forge.commit_tree(self.pull_request, head)):
            return None
        return _head_moved(session, self.state)

    @cached_property
    def _patches(self) -> Mapping[str, str]:
        return self.forge.patches(self.pull_request)

    @cached_property
    def _differing_patches(self) -> tuple[list[str], list[str]]:
        """Find the files whose patch on the forge is not the reviewed one, as with another base.

        Return all of their paths, and then the paths where the forge has edits that were not reviewed.
        """
        differing, uncovered = [], []
        for file, reviewed in self._reader.stored_patches(self.session.round):
            if not self._patches.get(file.path):
                continue
            on_forge = f"\n{self._patches[file.path]}\n".encode()
            if line_sum(on_forge) != line_sum(reviewed):
                differing.append(file.path)
                if not coverage.edits_within(on_forge, reviewed):
                    uncovered.append(file.path)
        return differing, uncovered

    @cached_property
    def anchors(self) -> dict[str, Anchor]:
        """Find the lines of the forge's diff for each open finding that has any, by the finding's id."""
        anchors, (differing, _) = {}, self._differing_patches
        with self._reader.files(cites_files=True) as files:
            for finding in self.session.open_findings:
                anchor = find_anchor(finding, self.session.round, self._patches, files, differing)
                if anchor is None:
                    continue
                # A suggestion is committed as it is, so one with a local path is dropped, not altered.
                if any(self.remove_paths(line) != line for line in anchor.suggested or []):
                    anchor = anchor._replace(suggested=None)
                anchors[finding.id] = anchor
        return anchors

    @cached_property
    def scope_notes(self) -> list[str]:
        """Name the parts of the pull request that a reader would wrongly take as reviewed."""
        session, (_, uncovered) = self.session, self._differing_patches
        notes = []
        if session.paths:
            notes.append(f"Only these paths were reviewed: {clip(', '.join(session.paths), _PATH_LIST_CHARS)}.")
        files = queries.files(self._store, session.session_id, session.round, "whole")
        reviewed = {path for file in files for path in file.paths}
        skipped = tuple(f"{entry.path.rstrip('/')}/" for entry in session.snapshot.skipped)
        missed = [path for path in self._patches if path not in reviewed and not f"{path}/".startswith(skipped)]
        missed = list(filter(session.exclusions.is_within_paths, missed))
        # If a pull request's own session missed no file, the patches differ only in their encoding.
        if missed or session.pull_request is None:
            missed += uncovered
        if missed:
            names = clip(", ".join(missed), _PATH_LIST_CHARS)
            notes.append(f"The review had another base, and left out changes to {count(len(missed), 'file')}: {names}.")
        return notes


def _read_pull_request(forge: Forge, session: Session, reference: str | None) -> PullRequestState:
    if reference is not None:
        return forge.find_pull_request(reference)
    if session.pull_request is None:
        raise Refusal(
            "bad_usage",
            f"{session.session_id} is not a pull request's session. Name one that has the same "
            f"content, as in `negotiator post {session.session_id} --pr 7`.",
        )
    return forge.read_pull_request(session.pull_request)


def _head_moved(session: Session, state: PullRequestState) -> Refusal:
    pull, id = state.pull_request, session.session_id
    if ci.is_on_a_runner():
        problem = f"#{pull.number} has been pushed to since this review, so nothing was posted."
        return Refusal("head_moved", f"{problem} The job for its new head reviews that.")
    new_review = f"`{review_command('--pr', pull.url)}`"
    # An agreed session that is limited to some paths reopens only if the change is within them.
    may_stay_agreed = session.status == Status.AGREED and session.paths
    if pull != session.pull_request:
        advice = f"Push exactly what was reviewed and post again, or review its head with {new_review}."
    elif guards.allows_a_reply(session) and not may_stay_agreed:
        advice = f"Send the new head for review with `negotiator reply {id}`, then post that round."
    else:
        advice = f"Review the new head with {new_review}, then post that."
    return Refusal(
        "head_moved",
        f"The head of #{pull.number} is {state.head[:12]}, and that is not the content that "
        f"round {session.round} of {id} judged. {advice}",
    )


def _path_remover(session: Session) -> Callable[[str], str]:
    """Return a function that makes the project's paths relative, and hides our other folders."""
    root = Path(session.repo_root)
    state = _folder_pattern(paths.home())
    private_checkout = rf"{state}/[\w/-]+[./]checkout/{re.escape(root.name)}"
    project = f"(?:{private_checkout}|{_folder_pattern(root)})"
    start, end = r"(?<![\w.~-])", r"(?![\w-]|\.\w)"
    home = _folder_pattern(Path.home())

    def remove_paths(text: str) -> str:
        text = re.sub(f"{start}{project}/", "", text)
        text = re.sub(f"{start}{project}{end}", ".", text)
        text = re.sub(f"{start}{state}{end}", "$NEGOTIATOR_HOME", text)
        return re.sub(f"{start}{home}{end}", "~", text)

    return remove_paths


def _folder_pattern(folder: Path) -> str:
    """Match a folder with or without its links resolved, but never "/", which may be a container's home."""
    spellings = [re.escape(str(path)) for path in (folder, folder.resolve()) if path.name]
    return f"(?:{'|'.join(spellings)})" if spellings else "(?!)"
