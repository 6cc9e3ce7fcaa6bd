"""Reading a pull request."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from ..base.text import clip
from ..errors import Refusal
from ..model.source import PullRequest
from . import gh, shapes

_CHOSEN_BY_GH = "{owner}/{repo}"  # it fills these in from the remotes
_NUMBER = r"(?P<number>[1-9][0-9]{0,8})"
_PLACE = rf"(?:https?://)?(?:www\.)?(?P<host>{shapes.HOST})/(?P<repository>{shapes.REPOSITORY})"
_URL = re.compile(rf"{_PLACE}/pull/{_NUMBER}(?:[/?#]\S*|\.diff|\.patch)?")


class PullRequestState(NamedTuple):
    """A pull request as GitHub has it now."""

    pull_request: PullRequest
    head: str  # a commit's id, as is `base`
    base: str
    base_branch: str
    title: str
    body: str
    author: str
    is_open: bool
    clone_url: str  # of its base repository
    head_repository: str | None  # OWNER/NAME, or None where a fork was deleted


class _Repository(BaseModel):
    full_name: shapes.RepositoryName
    clone_url: shapes.Url


class _Head(BaseModel):
    sha: shapes.ObjectId
    repo: _Repository | None = None


class _Base(BaseModel):
    sha: shapes.ObjectId
    ref: shapes.BranchName
    repo: _Repository


class _Answer(BaseModel):
    html_url: shapes.Url
    state: str
    title: str
    body: str | None = None
    user: shapes.User | None = None
    head: _Head
    base: _Base


def find(reference: str, folder: Path) -> PullRequestState:
    """By its URL, or by its number in the repository that `gh` takes the folder for."""
    if url := _URL.fullmatch(reference.strip()):
        return _read(gh.Api(url["host"].lower(), folder), url["repository"], int(url["number"]))
    if short := re.fullmatch(f"#?{_NUMBER}", reference.strip()):
        return _read(gh.Api(_host_of(folder), folder), _CHOSEN_BY_GH, int(short["number"]))
    raise Refusal("bad_input", f"{clip(reference, 200)!r} is no pull request. Give its number, such as 7, or its URL.")


def read(pull_request: PullRequest, folder: Path) -> PullRequestState:
    return _read(gh.Api(pull_request.host, folder), pull_request.repository, pull_request.number)


def _host_of(folder: Path) -> str:
    """`gh api` fills in a repository's name from the remotes, but would ask its default host about it."""
    if host := os.environ.get("GH_HOST"):  # gh then looks at no other host's remotes
        return host.lower()
    output = gh.run(["repo", "view", "--json=url", "--jq=.url"], folder)
    if place := re.fullmatch(_PLACE, output.text.strip()):
        return place["host"].lower()
    raise gh.Failed(
        f"`gh` can't tell which repository this is. Give the pull request's URL instead. It said: {output.complaint}"
    )


def _read(api: gh.Api, repository: str, number: int) -> PullRequestState:
    path = f"repos/{repository}/pulls/{number}"
    try:
        answer = shapes.parse(_Answer, api.get(path), api)
    except gh.Failed as failure:
        if failure.http_status != 404:
            raise
        another = "give the pull request's URL"
        if repository == _CHOSEN_BY_GH:
            repository = api.repository_asked(path) or "the repository that `gh` chose"
            is_set = os.environ.get("GH_REPO")
            another += ", or change GH_REPO" if is_set else ", or choose a remote with `gh repo set-default`"
        raise gh.Failed(
            f"{api.host} shows no pull request #{number} in {repository}. Check the number, and see with "
            f"`gh auth status` whether your login may read it. To ask another repository, {another}.",
            failure.http_status,
        ) from None
    base = answer.base
    return PullRequestState(
        pull_request=PullRequest(host=api.host, repository=base.repo.full_name, number=number, url=answer.html_url),
        head=answer.head.sha,
        base=base.sha,
        base_branch=base.ref,
        title=answer.title,
        body=answer.body or "",
        author=answer.user.login if answer.user else "",
        is_open=answer.state == "open",
        clone_url=base.repo.clone_url,
        head_repository=answer.head.repo.full_name if answer.head.repo else None,
    )
