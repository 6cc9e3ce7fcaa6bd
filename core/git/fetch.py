"""Fetching into our own object folder, by the user's remotes and credentials. No ref is written."""

import re
from collections.abc import Iterable, Sequence

from ..errors import Refusal
from .repository import Repository

_OPTIONS = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-prune")
_NOTHING_ELSE = ("-c", "fetch.writeCommitGraph=false", "-c", "fetch.bundleURI=")
_GIVE_UP_IF_STALLED = ("-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=120")
_FETCH = (*_NOTHING_ELSE, *_GIVE_UP_IF_STALLED, "fetch", *_OPTIONS)


def find_remote(repo: Repository, host: str, repository: str) -> str | None:
    """The remote whose URL ends in OWNER/NAME. One on another host will do, since that may be an alias for ssh."""
    ending = re.compile(rf"[/:]{re.escape(repository)}(\.git)?/*$", re.IGNORECASE)
    urls = {remote: repo.config[f"remote.{remote}.url"] for remote in repo.remotes}
    fitting = [remote for remote, url in urls.items() if ending.search(url)]
    return min(fitting, key=lambda remote: host.lower() not in urls[remote].lower(), default=None)


def commits(repo: Repository, remote: str, ids: Sequence[str], settings: Iterable[str] = ()) -> None:
    """`remote` is a name or a URL. It is not asked for what is here already."""
    if absent := [id for id in ids if repo.resolve(id) is None]:
        options = [part for setting in settings for part in ("-c", setting)]
        repo.run(*options, *_FETCH, "--refmap=", "--", remote, *absent)


def unreferenced_objects(repo: Repository, tips: Sequence[str]) -> list[str]:
    """What these commits need and no ref of the user's holds on to."""
    listing = ("rev-list", "--objects", "--no-object-names", "--missing=allow-any")
    return repo.line(*listing, *tips, "--not", "--all").split()


def missing_content(repo: Repository, tree: str) -> None:
    """Get all of a tree's files that a partial clone lacks, in one request."""
    if not repo.is_partial_clone:
        return
    repo.entries(tree)  # a clone without trees fetches those now
    complaint = ""
    for remote in repo.promisor_remotes:
        if absent := _missing(repo, tree):
            no_haves = ("-c", "fetch.negotiationAlgorithm=noop")
            try:
                repo.run(*no_haves, *_FETCH, "--stdin", "--", remote, stdin=absent)
            except Refusal as refusal:
                complaint = f" {refusal.message}"
    if _missing(repo, tree):
        message = "This partial clone lacks files that the reviewer's checkout needs, and they could not be fetched."
        raise Refusal("git_failed", f"{message} Run the turn again once its remote can be reached.{complaint}")


def absent_ids(repo: Repository, tree: str) -> set[str]:
    return set(_missing(repo, tree).decode().split())


def _missing(repo: Repository, tree: str) -> bytes:
    listed = repo.run("rev-list", "--objects", "--no-object-names", "--missing=print", tree).splitlines(keepends=True)
    return b"".join(line[1:] for line in listed if line.startswith(b"?"))
