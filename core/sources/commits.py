"""One commit against its first parent, or a range of them against a merge-base."""

import re
from dataclasses import replace

from ..base import limits
from ..base.text import clip
from ..errors import Refusal
from ..git import base, fetch
from ..git.base import LOCAL, REMOTE
from ..git.repository import Repository, open_repository
from ..present import source_wording
from .code import Code, Target, Version

_HEAD = re.compile(r"^(HEAD|@)(?=$|[~^])")
_STEPS_BACK = re.compile(r"([~^]\d*)+$")
_TITLE_CHARS = 300


def target_of_commit(repo: Repository, ref: str) -> Target:
    if ".." in ref and repo.resolve(ref) is None:
        raise Refusal("bad_input", f"{ref!r} is a range of commits. Give it as --range.")
    version = _named(repo, ref)
    return Target("commit", base.first_parent(repo, version.head or ""), version)


def target_of_range(repo: Repository, text: str) -> Target:
    ends = re.split(r"\.\.\.?", text.strip())
    if len(ends) != 2:
        raise Refusal("bad_input", f"{text!r} is not a range. Write it as A..B, such as main..feature.")
    start, end = (ref or "HEAD" for ref in ends)
    version = _named(repo, end)
    fork = base.from_ref(repo, start, version.head)
    followed = "" if fork.commit == repo.empty_tree else repo.full_name(start)
    is_another_branch = followed.startswith((LOCAL, REMOTE)) and followed != repo.full_name(end)
    return Target("range", replace(fork, branch=followed if is_another_branch else None), version)


def version_of(repo: Repository, commit: str) -> Version:
    shown = repo.line("rev-list", "--max-count=1", "--no-commit-header", "--encoding=UTF-8", "--format=%T %s", commit)
    tree, _, subject = shown.partition(" ")
    repo.reads_the_work_tree = False
    return Version(tree, commit, title=clip(subject, _TITLE_CHARS))


def _named(repo: Repository, ref: str) -> Version:
    """HEAD is put down as its branch, so that a later round reads the same work whatever is checked out then."""
    limits.check_text("The commit's name", ref, limits.MESSAGE_CHARS)
    commit = repo.require_commit(ref)
    if branch := repo.location.branch:
        ref = _HEAD.sub(lambda _: LOCAL + branch, ref)
    return version_of(repo, commit)._replace(head_ref=ref)


class Commits(Code):
    """A range. One commit and a pull request are special cases of it."""

    editable = False

    def read(self, repo: Repository, head_ref: str | None = None) -> Version:
        if head_ref is not None:
            return _named(repo, head_ref)
        ref = self.session.snapshot.head_ref or ""
        if _HEAD.match(ref):
            self.require_its_branch(repo.location)
        if repo.resolve(ref) is None:
            gone = f"{ref.removeprefix(LOCAL)} is no longer a commit here."
            raise Refusal("bad_input", f"{gone} Name the one to read with `negotiator reply --head REF`.")
        return _named(repo, ref)

    def read_this_round_again(self, repo: Repository) -> Version:
        """A round stays on the commit that its reply named."""
        last = self.session.snapshot
        repo.unpack(self.stored_content(self.session.round))
        repo.reads_the_work_tree = False
        fetched = fetch.unreferenced_objects(repo, [last.head or ""]) if self.session.pull_request else ()
        return Version(
            last.digest,
            last.head,
            head_ref=last.head_ref,
            title=last.title,
            description=last.description,
            base=last.base_commit,
            fetched=fetched,
        )

    def next_base(self, repo: Repository, version: Version) -> str:
        return base.advance(repo, self.session.base_branch, self.session.snapshot, version.tree, version.head)


class Commit(Commits):
    def read(self, repo: Repository, head_ref: str | None = None) -> Version:
        """A name such as HEAD~1 slides onto other work as the branch grows."""
        last, now = self.session.snapshot, super().read(repo, head_ref)
        has_slid = _STEPS_BACK.search(now.head_ref or "") and now.head != last.head
        if head_ref is None and has_slid and repo.is_ancestor(last.head or "", now.head or ""):
            slid = f"{source_wording.head_ref(last)} was {(last.head or '')[:8]}, and now names a later commit."
            raise Refusal("bad_input", f"{slid} Name the one to read with `negotiator reply --head REF`.")
        return now

    def changed_files(self) -> list[str]:
        """None while its content is in the history: what comes after it is other work."""
        with open_repository(self.location_to_read()) as repo:
            last = self.session.snapshot
            tip = repo.resolve(_STEPS_BACK.sub("", last.head_ref or ""))
            if tip and (repo.is_ancestor(last.head or "", tip) or self.was_committed(repo, tip)):
                return []
            return self.differences(repo, self.read(repo).tree)
