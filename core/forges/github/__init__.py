"""The GitHub forge, reached through the user's own `gh`.

The `Forge` methods come first, and the schemas of GitHub's answers follow them.
"""

import os
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasPath, ConfigDict, Field, StringConstraints
from pydantic.alias_generators import to_camel

from ...base.model import Model
from ...base.text import clip
from ...errors import Refusal
from ...model.source import PullRequest
from ...present.pull_request import InlineComment, PullRequestReview
from ..forge import Issue, OwnReview, PullRequestState, ReviewThread, ThreadComment
from . import gh
from .gh import GitHubError

_CURRENT_REPOSITORY = "{owner}/{repo}"  # gh fills these in from the remotes
_COLLABORATORS = ("OWNER", "MEMBER", "COLLABORATOR")

_NUMBER = r"(?P<number>[1-9][0-9]{0,8})"
_HOST = r"[A-Za-z0-9][A-Za-z0-9.-]*"
_REPOSITORY = r"[A-Za-z0-9_][A-Za-z0-9_.-]*/\.*[A-Za-z0-9_-][A-Za-z0-9_.-]*"
_REPOSITORY_URL = rf"(?:https?://)?(?:www\.)?(?P<host>{_HOST})/(?P<repository>{_REPOSITORY})"
_PULL_REQUEST_URL = rf"{_REPOSITORY_URL}/pull/{_NUMBER}(?:[/?#]\S*|\.diff|\.patch)?"
_ISSUE_URL = rf"{_REPOSITORY_URL}/issues/{_NUMBER}(?:[/?#]\S*)?"

_PAGE_INFO = "pageInfo { hasNextPage endCursor }"
_COMMENTS = f"nodes {{ fullDatabaseId body state author {{ login }} authorAssociation viewerDidAuthor }} {_PAGE_INFO}"
_THREADS_QUERY = f"""query($owner: String!, $name: String!, $number: Int!, $endCursor: String) {{
  repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{
    reviewThreads(first: 100, after: $endCursor) {{
      nodes {{ id isResolved viewerCanResolve viewerCanUnresolve comments(first: 100) {{ {_COMMENTS} }} }} {_PAGE_INFO}
    }}
  }} }}
}}"""
_COMMENTS_QUERY = f"""query($thread: ID!, $endCursor: String) {{
  node(id: $thread) {{ ... on PullRequestReviewThread {{ comments(first: 100, after: $endCursor) {{ {_COMMENTS} }} }} }}
}}"""


class GitHub:
    name = "GitHub"
    max_title_chars = 256

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _api(self, host: str) -> gh.Api:
        return gh.Api(host, self._folder)

    # The login

    def require_client(self) -> None:
        gh.require_installed()

    def token(self, host: str) -> str:
        return gh.run(["auth", "token", f"--hostname={host}"], self._folder, host=host).stdout.strip()

    def git_config(self, host: str) -> list[str]:
        # Git tries the user's own credential helpers first.
        return [f"credential.https://{host}.helper=!gh auth git-credential"]

    # Pull requests

    def find_pull_request(self, reference: str) -> PullRequestState:
        if url := re.fullmatch(_PULL_REQUEST_URL, reference.strip()):
            return self._read(url["host"].lower(), url["repository"], int(url["number"]))
        if short := re.fullmatch(f"#?{_NUMBER}", reference.strip()):
            return self._read(self._current_host(), _CURRENT_REPOSITORY, int(short["number"]))
        advice = "Give its number, such as 7, or its URL."
        raise Refusal("bad_input", f"{clip(reference, 200)!r} is not a pull request. {advice}")

    def read_pull_request(self, pull: PullRequest) -> PullRequestState:
        return self._read(pull.host, pull.repository, pull.number)

    def _current_host(self) -> str:
        """Find the current repository's host. Left to itself, `gh api` would ask its default host."""
        if host := os.environ.get("GH_HOST"):  # gh then ignores the remotes of other hosts
            return host.lower()
        output = gh.run(["repo", "view", "--json=url", "--jq=.url"], self._folder)
        if url := re.fullmatch(_REPOSITORY_URL, output.stdout.strip()):
            return url["host"].lower()
        raise GitHubError(
            f"`gh` can't tell which repository this is. Give a URL instead of a number. It said: {output.stderr}"
        )

    def _read(self, host: str, repository: str, number: int) -> PullRequestState:
        api, path = self._api(host), f"repos/{repository}/pulls/{number}"
        try:
            answer = api.get(_PullRequestJson, path)
        except GitHubError as error:
            if error.http_status != 404:
                raise
            raise _not_found(api, path, repository, "pull request", number) from None
        head, base = answer.head, answer.base
        return PullRequestState(
            pull_request=PullRequest(host=host, repository=base.repo.full_name, number=number, url=answer.html_url),
            head=head.sha,
            base=base.sha,
            base_branch=base.ref,
            title=answer.title,
            body=answer.body or "",
            # Comments come from GraphQL, which names an app without this suffix.
            author=answer.user.login.removesuffix("[bot]") if answer.user else "",
            is_open=answer.state == "open",
            clone_url=base.repo.clone_url,
            head_repository=head.repo.full_name if head.repo else None,
        )

    def patches(self, pull: PullRequest) -> dict[str, str]:
        files = self._api(pull.host).get_all(_FileJson, f"{_path(pull)}/files")
        return {file.filename: file.patch or "" for file in files}

    def commit_tree(self, pull: PullRequest, commit: str) -> str | None:
        path = f"repos/{pull.repository}/git/commits/{commit}"
        try:
            return self._api(pull.host).get(_CommitJson, path).tree_id
        except GitHubError as error:
            if error.http_status != 404:
                raise
            return None

    # Reviews

    def own_reviews(self, pull: PullRequest) -> list[OwnReview]:
        api = self._api(pull.host)
        reviews = api.get_all(_ReviewJson, f"{_path(pull)}/reviews")
        logins = _own_logins(api) if reviews else []
        own = []
        for review in reviews:
            if review.user and review.user.login in logins:
                is_draft = review.state == "PENDING"
                url = f"{pull.url}/files" if is_draft else review.html_url
                own.append(OwnReview(review.body or "", url or pull.url, is_draft))
        return own

    def review_payload(self, review: PullRequestReview) -> dict[str, Any]:
        # The event is never a verdict. Only a person may give one, and GitHub would refuse it
        # on their own pull request.
        comments = [_comment_payload(comment) for comment in review.comments]
        return {"commit_id": review.commit, "event": "COMMENT", "body": review.body, "comments": comments}

    def create_review(self, pull: PullRequest, review: PullRequestReview) -> str:
        payload = self.review_payload(review)
        created = self._api(pull.host).post(_ReviewJson, f"{_path(pull)}/reviews", payload)
        return created.html_url or pull.url

    def comment_command(self, pull: PullRequest) -> str:
        return f"gh pr comment {pull.url} --body-file -"

    # Threads

    def threads(self, pull: PullRequest) -> list[ReviewThread]:
        api, threads = self._api(pull.host), []
        for thread in _read_threads(api, pull):
            may_toggle = thread.viewer_can_unresolve if thread.is_resolved else thread.viewer_can_resolve
            if comments := _read_comments(api, thread):
                threads.append(ReviewThread(thread.id, thread.is_resolved, may_toggle, comments))
        return threads

    def reply(self, pull: PullRequest, thread: ReviewThread, body: str) -> None:
        path = f"{_path(pull)}/comments/{thread.comments[0].id}/replies"
        self._api(pull.host).post(Model, path, {"body": body})  # the bare `Model` reads no field of the answer

    def set_resolved(self, pull: PullRequest, thread: ReviewThread, is_resolved: bool) -> None:
        name = "resolveReviewThread" if is_resolved else "unresolveReviewThread"
        mutation = f"mutation($thread: ID!) {{ {name}(input: {{threadId: $thread}}) {{ thread {{ id }} }} }}"
        self._api(pull.host).graphql(Model, mutation, "data", thread=thread.id)

    # Issues

    def names_an_issue(self, reference: str) -> bool:
        return re.fullmatch(f"#{_NUMBER}", reference) is not None or re.fullmatch(_ISSUE_URL, reference) is not None

    def read_issue(self, reference: str, near: PullRequest | None) -> Issue:
        if url := re.fullmatch(_ISSUE_URL, reference):
            host, repository, number = url["host"].lower(), url["repository"], int(url["number"])
        elif near:
            host, repository, number = near.host, near.repository, int(reference[1:])
        else:
            host, repository, number = self._current_host(), _CURRENT_REPOSITORY, int(reference[1:])
        api, path = self._api(host), f"repos/{repository}/issues/{number}"
        try:
            answer = api.get(_IssueJson, path)
        except GitHubError as error:
            if error.http_status not in (404, 410):  # 410 is for a deleted issue
                raise
            raise _not_found(api, path, repository, "issue", number) from None
        return Issue(answer.html_url, answer.title, answer.body or "")

    def create_issue(self, title: str, body: str) -> str:
        return self._write_issue(["create", f"--title={title}"], body)

    def replace_issue_body(self, number: str, body: str) -> str:
        return self._write_issue(["edit", number], body)

    def _write_issue(self, arguments: list[str], body: str) -> str:
        output = gh.run(["issue", *arguments, "--body-file", "-"], self._folder, body, gh.WRITE_SECONDS)
        url = re.search(r"https?://\S+", output.stdout)
        if output.exit_code or url is None:
            reason = output.stderr or "no reason given"
            raise Refusal("publish_failed", f"`gh` failed ({reason}). Fix that, and publish again.")
        return url[0]


def _path(pull: PullRequest) -> str:
    return f"repos/{pull.repository}/pulls/{pull.number}"


def _not_found(api: gh.Api, path: str, repository: str, kind: str, number: int) -> GitHubError:
    advice = f"give the {kind}'s URL"
    if repository == _CURRENT_REPOSITORY:
        repository = api.repository_in(path) or "the repository that `gh` chose"
        if os.environ.get("GH_REPO"):
            advice += ", or change GH_REPO"
        else:
            advice += ", or choose a remote with `gh repo set-default`"
    return GitHubError(
        f"{api.host} shows no {kind} #{number} in {repository}. Check the number, and see with "
        f"`gh auth status` whether your login may read it. To ask another repository, {advice}.",
        http_status=404,
    )


def _own_logins(api: gh.Api) -> list[str]:
    try:
        return [api.get(_UserJson, "user").login]
    except GitHubError as error:
        if error.http_status != 403:
            raise
    # The token is an app's, as in Actions. GraphQL may leave out the suffix that REST gives its name.
    login = api.graphql(_UserJson, "query { viewer { login } }", "data.viewer").login
    return [login, f"{login}[bot]"]


def _comment_payload(comment: InlineComment) -> dict[str, Any]:
    anchor = comment.anchor
    side = "RIGHT" if anchor.side == "new" else "LEFT"
    start = {"start_line": anchor.first, "start_side": side} if anchor.first < anchor.last else {}
    return {"path": anchor.path, **start, "line": anchor.last, "side": side, "body": comment.body}


def _read_threads(api: gh.Api, pull: PullRequest) -> list["_ThreadJson"]:
    owner, _, name = pull.repository.partition("/")
    path = "data.repository.pullRequest.reviewThreads"
    threads, cursor = [], None
    while True:
        page = api.graphql(
            _ThreadPageJson, _THREADS_QUERY, path, owner=owner, name=name, number=pull.number, endCursor=cursor
        )
        threads += page.nodes
        if not page.page_info.has_next_page:
            return threads
        cursor = page.page_info.end_cursor


def _read_comments(api: gh.Api, thread: "_ThreadJson") -> list[ThreadComment]:
    """Return a thread's published comments. The first page of them came with the thread."""
    page = thread.comments
    comments = list(page.nodes)
    while page.page_info.has_next_page:
        cursor = page.page_info.end_cursor
        page = api.graphql(_CommentPageJson, _COMMENTS_QUERY, "data.node.comments", thread=thread.id, endCursor=cursor)
        comments += page.nodes
    return [
        ThreadComment(
            id=comment.full_database_id,
            body=comment.body,
            author=comment.author.login if comment.author else None,
            is_own=comment.viewer_did_author,
            is_by_collaborator=comment.author_association in _COLLABORATORS,
        )
        for comment in comments
        if comment.state != "PENDING"
    ]


# The schemas of GitHub's answers. A value that may reach a command line or a URL has a pattern.

_ObjectId = Annotated[str, StringConstraints(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")]
_RepositoryName = Annotated[str, StringConstraints(pattern=f"^{_REPOSITORY}$")]
_BranchName = Annotated[str, StringConstraints(pattern=r"^[^-\x00-\x20\x7f~^:?*\[\\][^\x00-\x20\x7f~^:?*\[\\]*$")]
_Url = Annotated[str, StringConstraints(pattern=r"^https?://[A-Za-z0-9][!-~]*$")]


class _UserJson(Model):
    login: str


class _RepositoryJson(Model):
    full_name: _RepositoryName
    clone_url: _Url


class _HeadJson(Model):
    sha: _ObjectId
    repo: _RepositoryJson | None = None


class _BaseJson(Model):
    sha: _ObjectId
    ref: _BranchName
    repo: _RepositoryJson


class _PullRequestJson(Model):
    html_url: _Url
    state: str
    title: str
    body: str | None = None
    user: _UserJson | None = None
    head: _HeadJson
    base: _BaseJson


class _IssueJson(Model):
    html_url: _Url
    title: str
    body: str | None = None


class _FileJson(Model):
    filename: str
    patch: str | None = None  # a binary or very long file has none


class _CommitJson(Model):
    tree_id: _ObjectId = Field(validation_alias=AliasPath("tree", "sha"))


class _ReviewJson(Model):
    state: str
    body: str | None = None
    user: _UserJson | None = None
    html_url: _Url | None = None


class _GraphqlJson(Model):
    model_config = ConfigDict(alias_generator=to_camel)


class _PageInfoJson(_GraphqlJson):
    has_next_page: bool = False
    end_cursor: str | None = None


class _PageJson(_GraphqlJson):
    page_info: _PageInfoJson = Field(default_factory=_PageInfoJson)


class _CommentJson(_GraphqlJson):
    full_database_id: int
    body: str
    state: str = "SUBMITTED"  # or PENDING, in the user's own draft
    author: _UserJson | None = None
    author_association: str
    viewer_did_author: bool


class _CommentPageJson(_PageJson):
    nodes: list[_CommentJson]


class _ThreadJson(_GraphqlJson):
    id: str
    is_resolved: bool
    viewer_can_resolve: bool
    viewer_can_unresolve: bool = False
    comments: _CommentPageJson


class _ThreadPageJson(_PageJson):
    nodes: list[_ThreadJson]
