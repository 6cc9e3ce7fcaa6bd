"""The sources that are made of commits: a range, a single commit, and a pull request.

Each `resolve_` function turns what the user typed into a base and a tree-only snapshot, for the first round.
"""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..base import limits
from ..base.text import clip
from ..errors import Refusal
from ..git import base, fetch
from ..git.base import LOCAL, REMOTE, Base, Branches
from ..git.diffs import changed_paths
from ..git.repository import Repository, open_repository
from ..model.source import PullRequest, Snapshot
from ..present import source_wording
from .code import CodeReader

if TYPE_CHECKING:
    from ..forges.forge import Forge, PullRequestState

_HEAD = re.compile(r"^(HEAD|@)(?=$|[~^])")
_STEPS_BACK = re.compile(r"([~^]\d*)+$")
_TITLE_CHARS = 300
_NAME_THE_COMMIT = "Name the one to read with `negotiator reply --head REF`."


def resolve_range(repo: Repository, text: str) -> tuple[Base, Snapshot]:
    ends = re.split(r"\.\.\.?", text.strip())
    if len(ends) != 2:
        raise Refusal("bad_input", f"{text!r} is not a range. Write it as A..B, such as main..feature.")
    start, end = (ref or "HEAD" for ref in ends)
    snapshot = _read_ref(repo, end)
    fork = base.from_ref(repo, start, snapshot.head)
    followed = "" if fork.commit == repo.empty_tree else repo.full_name(start)
    is_another_branch = followed.startswith((LOCAL, REMOTE)) and followed != repo.full_name(end)
    return replace(fork, branch=followed if is_another_branch else None), snapshot


def resolve_commit(repo: Repository, ref: str) -> tuple[Base, Snapshot]:
    if ".." in ref and repo.resolve(ref) is None:
        raise Refusal("bad_input", f"{ref!r} is a range of commits. Give it as --range.")
    snapshot = _read_ref(repo, ref)
    return base.first_parent(repo, snapshot.head or ""), snapshot


def resolve_pull_request(repo: Repository, number_or_url: str) -> tuple[Base, Snapshot, PullRequest]:
    state = _connect(repo.root).find_pull_request(number_or_url)
    pull = state.pull_request
    is_url = "/" in number_or_url
    names = filter(None, [pull.repository, state.head_repository])
    if is_url and not any(fetch.find_remote(repo, pull.host, name) for name in names):
        raise Refusal(
            "bad_input",
            f"No remote of this repository is {pull.repository}. Run this in a clone of it, "
            f"or add it with `git remote add upstream {state.clone_url}`.",
        )
    snapshot = _fetch_pull_request(repo, state)
    branches = Branches(repo, own=[])
    is_default = state.base_branch in map(branches.bare_name, branches.remote_defaults())
    return Base(snapshot.base_commit or "", state.base_branch, is_default=is_default), snapshot, pull


class RangeReader(CodeReader):
    """Reads a range of commits. A single commit and a pull request are special cases of a range."""

    def read(self, repo: Repository, head_ref: str | None = None) -> Snapshot:
        if head_ref is not None:
            return _read_ref(repo, head_ref)
        ref = self.session.snapshot.head_ref or ""
        if _HEAD.match(ref):
            self._require_same_branch(repo.location)
        if repo.resolve(ref) is None:
            name = _STEPS_BACK.sub("", ref)
            if name.removeprefix(LOCAL) in repo.location.lineage.names:  # the branch has been renamed
                return _read_ref(repo, f"HEAD{ref.removeprefix(name)}")
            raise Refusal("bad_input", f"{ref.removeprefix(LOCAL)} is no longer a commit here. {_NAME_THE_COMMIT}")
        return _read_ref(repo, ref)

    def reread_this_round(self, repo: Repository) -> Snapshot:
        """Stay on the commit that the round's reply named."""
        self.unpack(repo)
        repo.reads_the_work_tree = False
        return self.session.snapshot.model_copy(update={"skipped": []})

    def next_base(self, repo: Repository, current: Snapshot) -> str:
        return base.advance(repo, self.session.base_branch, self.session.snapshot, current.digest, current.head)


class CommitReader(RangeReader):
    def read(self, repo: Repository, head_ref: str | None = None) -> Snapshot:
        """Refuse to follow a name such as HEAD~1 onto other work, which happens as the branch grows."""
        last, current = self.session.snapshot, super().read(repo, head_ref)
        has_moved = _STEPS_BACK.search(current.head_ref or "") and current.head != last.head
        if head_ref is None and has_moved and repo.is_ancestor(last.head or "", current.head or ""):
            problem = f"{source_wording.head_ref(last)} was {(last.head or '')[:8]}, and now names a later commit."
            raise Refusal("bad_input", f"{problem} {_NAME_THE_COMMIT}")
        return current

    def changed_files(self) -> list[str]:
        """List nothing while the reviewed content is in the branch's history, since later commits are other work."""
        with open_repository(self.location_to_read()) as repo:
            last = self.session.snapshot
            tip = repo.resolve(_STEPS_BACK.sub("", last.head_ref or ""))
            if tip and (repo.is_ancestor(last.head or "", tip) or self._was_committed(repo, tip)):
                return []
            return self.differences(repo, self.read(repo).digest)


class PullRequestReader(RangeReader):
    def read(self, repo: Repository, head_ref: str | None = None) -> Snapshot:
        return _fetch_pull_request(repo, self._read_state())

    def tree_to_run(self, repo: Repository, with_edits: bool) -> str:
        """Return the reviewed tree. A newly pushed head is never run before a reply brings it in."""
        return super().tree_to_run(repo, with_edits=False)

    def changed_files(self) -> list[str]:
        """List the files that differ from the reviewed round, because of a push or of a new base."""
        state, reviewed = self._read_state(), self.session.snapshot
        with open_repository(self.location_to_read()) as repo:
            # A base commit that we don't have, on the same branch, means that the branch moved on.
            base_only_grew = state.base_branch == self.session.base_ref and repo.resolve(state.base) is None
            if state.head == reviewed.head and base_only_grew:
                return []
            self.unpack(repo)
            current = _fetch_pull_request(repo, state)
            changed = set(self.differences(repo, current.digest))
            old_base, new_base = reviewed.base_commit or "", current.base_commit or ""
            if not repo.is_ancestor(old_base, new_base):  # more commits are now part of the change
                added = changed_paths(repo, new_base, old_base)
                changed.update(filter(self.session.exclusions.is_within_paths, added))
            return sorted(changed)

    def _read_state(self) -> "PullRequestState":
        assert self.session.pull_request
        return _connect(self.locate().root).read_pull_request(self.session.pull_request)


def _read_ref(repo: Repository, ref: str) -> Snapshot:
    limits.check_text("The commit's name", ref, limits.MESSAGE_CHARS)
    commit = repo.require_commit(ref)
    # HEAD is recorded as its branch, so that a later round reads the same work whatever is checked out then.
    if branch := repo.location.branch:
        ref = _HEAD.sub(lambda _: LOCAL + branch, ref)
    tree, title = _read_commit(repo, commit)
    return Snapshot(digest=tree, head=commit, head_ref=ref, title=clip(title, _TITLE_CHARS))


def _read_commit(repo: Repository, commit: str) -> tuple[str, str]:
    """Return a commit's tree and its subject line.

    This also marks `repo` as reading a commit, so that the capture which follows ignores the work tree.
    """
    repo.reads_the_work_tree = False
    line = repo.line("rev-list", "--max-count=1", "--no-commit-header", "--encoding=UTF-8", "--format=%T %s", commit)
    tree, _, title = line.partition(" ")
    return tree, title


def _fetch_pull_request(repo: Repository, state: "PullRequestState") -> Snapshot:
    """Fetch whatever the clone lacks of a pull request, and return a tree-only snapshot of its head, with its base."""
    pull = state.pull_request
    remote = fetch.find_remote(repo, pull.host, pull.repository) or state.clone_url
    login = _connect(repo.root).git_config(pull.host)
    try:
        fetch.commits(repo, remote, [state.head, state.base], login)
    except Refusal as refusal:
        raise Refusal(refusal.code, f"Can't fetch #{pull.number} from {remote}. {refusal.message}") from None
    merge_base = repo.merge_base(state.base, state.head)
    if merge_base is None:
        raise base.no_merge_base_error(repo, state.base_branch, f"#{pull.number}")
    tree, _ = _read_commit(repo, state.head)
    description = clip(state.body, limits.MESSAGE_CHARS)
    return Snapshot(digest=tree, base_commit=merge_base, head=state.head, title=state.title, description=description)


def _connect(root: Path) -> "Forge":
    from .. import forges  # it is slow to import, and only a pull request needs it

    return forges.connect(root)
