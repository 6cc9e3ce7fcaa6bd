"""Fetching into the private object folder, with the user's remotes and credentials. No ref is written."""

import re
from collections.abc import Iterable, Sequence

from ..errors import Refusal
from .repository import Repository, config_options, one_per_line

_WRITE_ONLY_OBJECTS = config_options("fetch.writeCommitGraph=false", "fetch.bundleURI=")
_GIVE_UP_IF_STALLED = config_options("http.lowSpeedLimit=1", "http.lowSpeedTime=120")
_OPTIONS = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-prune")
_FETCH = (*_WRITE_ONLY_OBJECTS, *_GIVE_UP_IF_STALLED, "fetch", *_OPTIONS)
_LIST_OBJECTS = ("rev-list", "--objects", "--no-object-names")


def find_remote(repo: Repository, host: str, repository: str) -> str | None:
    """Return the remote whose URL ends in `repository`, which is OWNER/NAME.

    A remote on `host` is preferred. Any other host is accepted too, since it may be an ssh alias.
    """
    ending = re.compile(rf"[/:]{re.escape(repository)}(\.git)?/*$", re.IGNORECASE)
    urls = {remote: repo.config[f"remote.{remote}.url"] for remote in repo.remotes}
    matches = [remote for remote, url in urls.items() if ending.search(url)]
    return min(matches, key=lambda remote: host.lower() not in urls[remote].lower(), default=None)


def commits(repo: Repository, remote: str, ids: Sequence[str], settings: Iterable[str]) -> None:
    """Fetch the commits that this clone lacks. `remote` is a name or a URL."""
    if absent := [id for id in ids if repo.resolve(id) is None]:
        repo.run(*config_options(*settings), *_FETCH, "--refmap=", "--", remote, *absent)


def missing_content(repo: Repository, tree: str) -> None:
    """Fetch all of a tree's files that a partial clone lacks, in one request to its promisor remote."""
    if not repo.is_partial_clone:
        return
    repo.entries(tree)  # makes a treeless clone fetch the trees
    error = ""
    for remote in repo.remotes:
        is_promisor = remote == repo.config.get("extensions.partialclone") or f"remote.{remote}.promisor" in repo.config
        if is_promisor and (absent := absent_ids(repo, tree)):
            skip_negotiation = ("-c", "fetch.negotiationAlgorithm=noop")
            try:
                repo.run(*skip_negotiation, *_FETCH, "--stdin", "--", remote, stdin=one_per_line(absent))
            except Refusal as refusal:
                error = f" {refusal.message}"
    if absent_ids(repo, tree):
        message = "This partial clone lacks files that the reviewer's checkout needs, and they could not be fetched."
        raise Refusal("git_failed", f"{message} Run the turn again once its remote can be reached.{error}")


def absent_ids(repo: Repository, tree: str) -> set[str]:
    """Return the ids that the tree names but whose content is not here."""
    rows = repo.line(*_LIST_OBJECTS, "--missing=print", tree).split()
    return {row[1:] for row in rows if row.startswith("?")}


def unreferenced_objects(repo: Repository, tips: Sequence[str]) -> list[str]:
    """List the objects that these commits need and that none of the user's refs reaches."""
    return repo.line(*_LIST_OBJECTS, "--missing=allow-any", *tips, "--not", "--all").split()
