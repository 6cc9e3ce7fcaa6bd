"""The GitHub forge, reached through the user's own `gh`."""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from ...base.model import Model
from ...base.text import clip
from ...errors import Refusal
from ...model.finding import Place
from ...model.source import PullRequest
from ...present.pull_request import InlineComment, PullRequestReview
from ..forge import Comment, Issue, OwnReview, PullRequestState, ReviewThread
from . import gh, schemas
from .gh import GitHubError

_CURRENT_REPOSITORY = "{owner}/{repo}"  # gh fills these in from the remotes
_COLLABORATORS = ("OWNER", "MEMBER", "COLLABORATOR")

_NUMBER = r"(?P<number>[1-9][0-9]{0,8})"
_HOST = r"[A-Za-z0-9][A-Za-z0-9.-]*"
_REPOSITORY_URL = rf"(?:https?://)?(?:www\.)?(?P<host>{_HOST})/(?P<repository>{schemas.REPOSITORY_NAME})"
_PULL_REQUEST_URL = rf"{_REPOSITORY_URL}/pull/{_NUMBER}(?:[/?#]\S*|\.diff|\.patch)?"
_ISSUE_URL = rf"{_REPOSITORY_URL}/issues/{_NUMBER}(?:[/?#]\S*)?"

_PAGE_INFO = "pageInfo { hasNextPage endCursor }"
_COMMENT = (
    "fullDatabaseId body state createdAt lastEditedAt author { __typename login } authorAssociation viewerDidAuthor"
)
_COMMENTS = f"nodes {{ {_COMMENT} }} {_PAGE_INFO}"
_THREAD = "id path line startLine originalLine diffSide isOutdated isResolved viewerCanResolve viewerCanUnresolve"
_THREADS_QUERY = f"""query($owner: String!, $name: String!, $number: Int!, $endCursor: String) {{
  repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{
    reviewThreads(first: 100, after: $endCursor) {{
      nodes {{ {_THREAD} comments(first: 100) {{ {_COMMENTS} }} }} {_PAGE_INFO}
    }}
  }} }}
}}"""
_REVIEW_EDITS_QUERY = f"""query($owner: String!, $name: String!, $number: Int!, $endCursor: String) {{
  repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{
    reviews(first: 100, after: $endCursor) {{ nodes {{ viewerDidAuthor lastEditedAt }} {_PAGE_INFO} }}
  }} }}
}}"""
_COMMENTS_QUERY = f"""query($thread: ID!, $endCursor: String) {{
  node(id: $thread) {{ ... on PullRequestReviewThread {{ comments(first: 100, after: $endCursor) {{ {_COMMENTS} }} }} }}
}}"""

_Page = TypeVar("_Page", bound=schemas.Page)


class GitHub:
    name = "GitHub"
    max_title_chars = 256

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._logins: dict[str, str] = {}  # the user's, by host

    def _api(self, host: str) -> gh.Api:
        return gh.Api(host, self._folder)

    # The login

    def require_client(self) -> None:
        gh.require_installed()

    def token(self, host: str) -> str:
        return gh.run(["auth", "token", f"--hostname={host}"], self._folder, host=host).stdout.strip()

    def is_own_login(self, host: str, login: str) -> bool:
        if host not in self._logins:  # REST's /user refuses an app's token, as in Actions
            viewer = self._api(host).graphql(schemas.User, "query { viewer { login } }", "data.viewer")
            self._logins[host] = viewer.login
        # GraphQL may leave out the suffix that REST gives an app's name.
        return login in (self._logins[host], f"{self._logins[host]}[bot]")

    def may_write(self, pull: PullRequest, login: str) -> bool:
        path = f"repos/{pull.repository}/collaborators/{quote(login, safe='')}/permission"
        try:
            return self._api(pull.host).get(schemas.Permission, path).permission in ("admin", "write")
        except GitHubError as error:
            if error.http_status not in (403, 404):  # only someone who can push may ask, and only about a user
                raise
            return False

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
            answer = api.get(schemas.PullRequest, path)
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
        files = self._api(pull.host).get_all(schemas.File, f"{_path(pull)}/files")
        return {file.filename: file.patch or "" for file in files}

    def commit_tree(self, pull: PullRequest, commit: str) -> str | None:
        path = f"repos/{pull.repository}/git/commits/{commit}"
        try:
            return self._api(pull.host).get(schemas.Commit, path).tree_id
        except GitHubError as error:
            if error.http_status != 404:
                raise
            return None

    # Reviews

    def own_reviews(self, pull: PullRequest) -> list[OwnReview]:
        own = []
        for review in self._api(pull.host).get_all(schemas.Review, f"{_path(pull)}/reviews"):
            if review.user and self.is_own_login(pull.host, review.user.login):
                is_draft, is_dismissed = review.state == "PENDING", review.state == "DISMISSED"
                url = f"{pull.url}/files" if is_draft else review.html_url or pull.url
                own.append(
                    OwnReview(review.body or "", url, is_draft, is_dismissed, review.commit_id, review.submitted_at)
                )
        return own

    def last_edit_of_own_reviews(self, pull: PullRequest) -> datetime | None:
        pages = _pages(self._api(pull.host), pull, schemas.ReviewEditPage, _REVIEW_EDITS_QUERY, "reviews")
        own = (review for page in pages for review in page.nodes if review.viewer_did_author)
        return max((review.last_edited_at for review in own if review.last_edited_at), default=None)

    def review_payload(self, review: PullRequestReview) -> dict[str, Any]:
        event = review.event.upper().replace("-", "_")
        comments = [_comment_payload(comment) for comment in review.comments]
        return {"commit_id": review.commit, "event": event, "body": review.body, "comments": comments}

    def create_review(self, pull: PullRequest, review: PullRequestReview) -> str:
        payload = self.review_payload(review)
        created = self._api(pull.host).post(schemas.Review, f"{_path(pull)}/reviews", payload)
        return created.html_url or pull.url

    # Threads

    def threads(self, pull: PullRequest) -> list[ReviewThread]:
        api, threads = self._api(pull.host), []
        pages = _pages(api, pull, schemas.ThreadPage, _THREADS_QUERY, "reviewThreads")
        for thread in (thread for page in pages for thread in page.nodes):
            may_toggle = thread.viewer_can_unresolve if thread.is_resolved else thread.viewer_can_resolve
            if comments := _read_comments(api, thread):
                place = Place(
                    file=thread.path,
                    line=thread.line or thread.original_line,
                    side="old" if thread.diff_side == "LEFT" else "new",
                    outdated=thread.is_outdated,
                )
                threads.append(
                    ReviewThread(thread.id, place, thread.start_line, thread.is_resolved, may_toggle, comments)
                )
        return threads

    def conversation(self, pull: PullRequest) -> list[Comment]:
        path = f"repos/{pull.repository}/issues/{pull.number}/comments"
        try:
            answers = self._api(pull.host).get_all(schemas.ConversationComment, path)
        except GitHubError as error:
            if error.http_status != 404:
                raise
            return []
        return [
            Comment(
                id=answer.id,
                body=answer.body or "",
                author=answer.user.login if answer.user else None,
                is_own=answer.user is not None and self.is_own_login(pull.host, answer.user.login),
                is_by_collaborator=answer.author_association in _COLLABORATORS,
                is_by_an_app=answer.user is not None and answer.user.type == "Bot",
                at=answer.created_at,
                edited_at=answer.updated_at if answer.updated_at != answer.created_at else None,
            )
            for answer in answers
        ]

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
            answer = api.get(schemas.Issue, path)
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


def _comment_payload(comment: InlineComment) -> dict[str, Any]:
    anchor = comment.anchor
    side = "RIGHT" if anchor.side == "new" else "LEFT"
    start = {"start_line": anchor.first, "start_side": side} if anchor.first < anchor.last else {}
    return {"path": anchor.path, **start, "line": anchor.last, "side": side, "body": comment.body}


def _pages(api: gh.Api, pull: PullRequest, schema: type[_Page], query: str, field: str) -> Iterator[_Page]:
    """Yield each page of a list that belongs to the pull request."""
    owner, _, name = pull.repository.partition("/")
    path, cursor = f"data.repository.pullRequest.{field}", None
    while True:
        page = api.graphql(schema, query, path, owner=owner, name=name, number=pull.number, endCursor=cursor)
        yield page
        if not page.page_info.has_next_page:
            return
        cursor = page.page_info.end_cursor


def _read_comments(api: gh.Api, thread: schemas.Thread) -> list[Comment]:
    """Return a thread's published comments. The first page of them came with the thread."""
    page = thread.comments
    comments = list(page.nodes)
    while page.page_info.has_next_page:
        cursor = page.page_info.end_cursor
        page = api.graphql(
            schemas.CommentPage, _COMMENTS_QUERY, "data.node.comments", thread=thread.id, endCursor=cursor
        )
        comments += page.nodes
    return [
        Comment(
            id=comment.full_database_id,
            body=comment.body,
            author=comment.author.login if comment.author else None,
            is_own=comment.viewer_did_author,
            is_by_collaborator=comment.author_association in _COLLABORATORS,
            is_by_an_app=comment.author is not None and comment.author.type == "Bot",
            at=comment.created_at,
            edited_at=comment.last_edited_at,
        )
        for comment in comments
        if comment.state != "PENDING"
    ]
