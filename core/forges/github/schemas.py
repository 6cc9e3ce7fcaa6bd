"""The schemas of GitHub's answers. A value that may reach a command line or a URL has a pattern."""

from datetime import datetime
from typing import Annotated

from pydantic import AliasChoices, AliasPath, ConfigDict, Field, StringConstraints
from pydantic.alias_generators import to_camel

from ...base.model import Model

REPOSITORY_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.-]*/\.*[A-Za-z0-9_-][A-Za-z0-9_.-]*"

_ObjectId = Annotated[str, StringConstraints(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")]
_RepositoryName = Annotated[str, StringConstraints(pattern=f"^{REPOSITORY_NAME}$")]
_BranchName = Annotated[str, StringConstraints(pattern=r"^[^-\x00-\x20\x7f~^:?*\[\\][^\x00-\x20\x7f~^:?*\[\\]*$")]
_Url = Annotated[str, StringConstraints(pattern=r"^https?://[A-Za-z0-9][!-~]*$")]


class User(Model):
    login: str
    type: str = Field(default="User", validation_alias=AliasChoices("type", "__typename"))


class Permission(Model):
    permission: str  # "write" stands for the role "maintain" too, and "read" for "triage"


class ConversationComment(Model):
    id: int
    body: str | None = None
    user: User | None = None
    author_association: str
    created_at: datetime
    updated_at: datetime


class Repository(Model):
    full_name: _RepositoryName
    clone_url: _Url


class Head(Model):
    sha: _ObjectId
    repo: Repository | None = None


class Base(Model):
    sha: _ObjectId
    ref: _BranchName
    repo: Repository


class PullRequest(Model):
    html_url: _Url
    state: str
    title: str
    body: str | None = None
    user: User | None = None
    head: Head
    base: Base


class Issue(Model):
    html_url: _Url
    title: str
    body: str | None = None


class File(Model):
    filename: str
    patch: str | None = None  # a binary or very long file has none


class Commit(Model):
    tree_id: _ObjectId = Field(validation_alias=AliasPath("tree", "sha"))


class Review(Model):
    state: str
    body: str | None = None
    user: User | None = None
    html_url: _Url | None = None
    commit_id: str | None = None
    submitted_at: datetime | None = None


class Graphql(Model):
    model_config = ConfigDict(alias_generator=to_camel)


class PageInfo(Graphql):
    has_next_page: bool = False
    end_cursor: str | None = None


class Page(Graphql):
    page_info: PageInfo = Field(default_factory=PageInfo)


class Comment(Graphql):
    full_database_id: int
    body: str
    state: str = "SUBMITTED"  # or PENDING, in the user's own draft
    created_at: datetime | None = None
    last_edited_at: datetime | None = None
    author: User | None = None
    author_association: str
    viewer_did_author: bool


class CommentPage(Page):
    nodes: list[Comment]


class Thread(Graphql):
    id: str
    path: str
    line: int | None = None  # None if it is outdated, or about the whole file
    start_line: int | None = None
    original_line: int | None = None
    diff_side: str = "RIGHT"
    is_outdated: bool = False
    is_resolved: bool
    viewer_can_resolve: bool
    viewer_can_unresolve: bool = False
    comments: CommentPage


class ThreadPage(Page):
    nodes: list[Thread]


class ReviewEdit(Graphql):
    viewer_did_author: bool
    last_edited_at: datetime | None = None


class ReviewEditPage(Page):
    nodes: list[ReviewEdit]
