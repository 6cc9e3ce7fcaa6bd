"""The threads of a pull request's review comments."""

from collections.abc import Iterator
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from ..model.source import PullRequest
from ..present.pull_request import FindingMarker
from . import gh, shapes

_PAGE = "pageInfo { hasNextPage endCursor }"
_COMMENTS = f"nodes {{ fullDatabaseId body state author {{ login }} authorAssociation viewerDidAuthor }} {_PAGE}"
_THREADS = f"""query($owner: String!, $name: String!, $number: Int!, $endCursor: String) {{
  repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{
    reviewThreads(first: 100, after: $endCursor) {{
      nodes {{ id isResolved viewerCanResolve viewerCanUnresolve comments(first: 100) {{ {_COMMENTS} }} }} {_PAGE}
    }}
  }} }}
}}"""
_MORE_COMMENTS = f"""query($thread: ID!, $endCursor: String) {{
  node(id: $thread) {{ ... on PullRequestReviewThread {{ comments(first: 100, after: $endCursor) {{ {_COMMENTS} }} }} }}
}}"""
_Node = TypeVar("_Node")


class _Object(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _PageInfo(_Object):
    has_next_page: bool = False
    end_cursor: str | None = None


class _Page(_Object, Generic[_Node]):
    nodes: list[_Node]
    page_info: _PageInfo = _PageInfo()


class Comment(_Object):
    full_database_id: int
    body: str
    state: str = "SUBMITTED"  # or PENDING, in the user's own draft
    author: shapes.User | None = None  # None for a deleted account
    author_association: str
    viewer_did_author: bool

    @property
    def marker(self) -> FindingMarker | None:
        """Only what we posted has one."""
        return FindingMarker.parse(self.body) if self.viewer_did_author else None


class _Thread(_Object):
    id: str
    is_resolved: bool
    viewer_can_resolve: bool
    viewer_can_unresolve: bool = False
    comments: _Page[Comment]


class Thread(NamedTuple):
    id: str
    is_resolved: bool
    may_toggle: bool  # whether we may resolve it or, if it is resolved, open it again
    comments: list[Comment]

    @property
    def last_marker(self) -> FindingMarker:
        markers = [comment.marker for comment in self.comments if comment.marker]
        newest_first = [marker for marker in reversed(markers) if marker.session_id == markers[0].session_id]
        return max(newest_first, key=lambda marker: marker.entries)


def of_findings(api: gh.Api, pull_request: PullRequest, session_id: str) -> dict[str, Thread]:
    """Those that we began for a session, by the id of their finding."""
    threads: dict[str, Thread] = {}
    for thread in _all_threads(api, pull_request):
        marker = thread.comments.nodes[0].marker if thread.comments.nodes else None
        if marker and marker.session_id == session_id and marker.finding not in threads:
            may_toggle = thread.viewer_can_unresolve if thread.is_resolved else thread.viewer_can_resolve
            comments = [comment for comment in _all_comments(api, thread) if comment.state != "PENDING"]
            if comments:
                threads[marker.finding] = Thread(thread.id, thread.is_resolved, may_toggle, comments)
    return threads


def _all_threads(api: gh.Api, pull_request: PullRequest) -> Iterator[_Thread]:
    owner, _, name = pull_request.repository.partition("/")
    cursor = None
    while True:
        data = api.graphql(_THREADS, owner=owner, name=name, number=pull_request.number, endCursor=cursor)
        page = shapes.parse(_Page[_Thread], _inside(data, "repository", "pullRequest", "reviewThreads"), api)
        yield from page.nodes
        if not page.page_info.has_next_page:
            return
        cursor = page.page_info.end_cursor


def _all_comments(api: gh.Api, thread: _Thread) -> Iterator[Comment]:
    page = thread.comments
    yield from page.nodes
    while page.page_info.has_next_page:
        data = api.graphql(_MORE_COMMENTS, thread=thread.id, endCursor=page.page_info.end_cursor)
        page = shapes.parse(_Page[Comment], _inside(data, "node", "comments"), api)
        yield from page.nodes


def _inside(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def reply(api: gh.Api, pull_request: PullRequest, thread: Thread, body: str) -> None:
    first = thread.comments[0].full_database_id
    api.post(f"repos/{pull_request.repository}/pulls/{pull_request.number}/comments/{first}/replies", {"body": body})


def set_resolved(api: gh.Api, thread: Thread, is_resolved: bool) -> None:
    name = "resolveReviewThread" if is_resolved else "unresolveReviewThread"
    mutation = f"mutation($thread: ID!) {{ {name}(input: {{threadId: $thread}}) {{ thread {{ id }} }} }}"
    api.graphql(mutation, thread=thread.id)
