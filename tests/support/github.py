"""A scripted GitHub for the real `gh` and git: one repository, with issues and one pull request.

Its rules come from GitHub's documents and from bug reports, not from GitHub itself, and some error texts are guesses.
"""

import os
import re
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count
from unittest import mock

from tests.support import conda_forge
from tests.support.github_server import TOKEN, Server

HOST = "github.localhost"  # the one host to which gh speaks plain HTTP
ACTIONS = "github-actions[bot]"

GH = conda_forge.usual_folder("gh") / "bin" / "gh"


@contextmanager
def scripted_github(world):
    """The world's `main`, with its HEAD as pull request 7, becomes the remote `origin`. `gh` is put on PATH."""
    assert GH.exists(), f"{GH} is missing: run `make test`"
    github = GitHub(world)
    server = Server(github)
    (world.bin / "gh").symlink_to(GH)
    env = {"GH_HOST": HOST, "GH_TOKEN": TOKEN, "GH_TELEMETRY": "false"}
    env |= {"GOGC": "off", "GOMAXPROCS": "1"}  # a short run of gh gains nothing from garbage collection or threads
    for name, value in {"http_proxy": server.url, "https_proxy": server.url, "no_proxy": "127.0.0.1"}.items():
        env |= {name: value, name.upper(): value}
    try:
        with mock.patch.dict(world.env, env), mock.patch.dict(os.environ, env):
            yield github
    finally:
        server.stop()


def _unprocessable(reason):
    return 422, {"message": "Unprocessable Entity", "errors": [reason]}


def _user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


def _graphql_user(user):
    return {"login": user["login"].removesuffix("[bot]"), "__typename": user["type"]}


def _first_id(comment):
    return comment.get("in_reply_to_id", comment["id"])


def _edited_at(record):
    return record["updated_at"] if record["updated_at"] != record["created_at"] else None


class GitHub:
    name, number = "shop/client", 7
    clone_url = f"http://{HOST}/{name}.git"
    url = f"http://{HOST}/{name}/pull/{number}"
    issue_url = f"http://{HOST}/{name}/issues/9"

    def __init__(self, world):
        self._world = world
        self._ids = count(3_000_000_000)  # past 32 bits, as real ids are
        self.bare, self._authors_clone = world.folder / "github.git", world.folder / "authors-clone"
        self.title, self.body, self.state = "A change", None, "open"
        self.viewer, self.author, self.base = "reviewer", "author", "main"
        self.writers = {"reviewer", "maintainer"}  # who has write permission
        self.page_size, self.may_resolve = 100, True
        self.reviews, self.comments, self.resolved = [], [], set()
        self.conversation = []  # the comments that are in no thread
        self._changed = {}  # the paths that differ, for each pair of commits
        self.issue = {"html_url": self.issue_url, "title": "Safe division", "body": None}  # issue 9
        self.issue_changes = []  # each is a mutation's name and its input
        self.requests = []  # each is a method, a path and what was sent
        self.failures = []  # each is the status, body and headers of one of the next writes, which does nothing
        self.after_write = lambda: None  # what it returns, if anything, is answered in place of the truth
        world.git("init", "-q", "--bare", "-b", "main", self.bare)
        world.git("push", "-q", self.bare, "main", f"HEAD:refs/pull/{self.number}/head")
        world.git("remote", "add", "origin", self.clone_url)
        world.git("update-ref", "refs/remotes/origin/main", "main")
        world.git("config", "--global", "credential.helper", f"!echo username=x; echo password={TOKEN}; :")

    @property
    def head(self):
        return self._git("rev-parse", f"refs/pull/{self.number}/head")

    def push(self, files, *, force=False, ref=None):
        """A commit that the world's clone lacks, on the pull request or `ref`. With `force` it replaces the last."""
        ref, clone = ref or f"refs/pull/{self.number}/head", self._authors_clone
        self._world.git("init", "-q", clone)
        self._world.git("fetch", "-q", self.bare, ref, cwd=clone)
        self._world.git("checkout", "-q", "--detach", "FETCH_HEAD", cwd=clone)
        for name, text in files.items():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                (clone / name).unlink()
            else:
                (clone / name).write_text(text)
        self._world.git("add", "-A", cwd=clone)
        self._world.git("commit", "-qm", "A pushed commit", "--allow-empty", *["--amend"] * force, cwd=clone)
        self._world.git("push", "-qf", self.bare, f"HEAD:{ref}", cwd=clone)
        return self._git("rev-parse", ref)

    def rebase(self, on_main, files):
        """`main` gets a commit, and the pull request becomes one commit on top of that."""
        self._git("update-ref", f"refs/pull/{self.number}/head", self.push(on_main, ref="refs/heads/main"))
        self.push(files)

    def take_head(self):
        """The world's own HEAD becomes the pull request's."""
        self._world.git("push", "-qf", self.bare, f"HEAD:refs/pull/{self.number}/head")

    @property
    def threads(self):
        """Each is a list of comments. A thread outlives its first comment."""
        by_first = {}
        for comment in self.comments:
            by_first.setdefault(comment.get("in_reply_to_id", comment["id"]), []).append(comment)
        return list(by_first.values())

    def _now(self):
        """A second later at each call."""
        return (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(seconds=next(self._ids) % 10**6)).isoformat()

    def _new(self, user, association):
        now = self._now()
        times = {"created_at": now, "updated_at": now}
        return {"id": next(self._ids), "user": _user(user), "author_association": association, **times}

    def comment(self, fields, user, association="MEMBER"):
        usual = {"side": "RIGHT", "original_commit_id": fields.get("original_commit_id") or self.head}
        self.comments.append(usual | fields | self._new(user, association))
        return self.comments[-1]

    def reply(self, to, body, user=None, association="CONTRIBUTOR"):
        """In the thread of that comment, and by default from the pull request's author."""
        return self.comment(to | {"body": body, "in_reply_to_id": _first_id(to)}, user or self.author, association)

    def say(self, body, user, association="CONTRIBUTOR"):
        """In the conversation."""
        self.conversation.append({"body": body} | self._new(user, association))
        return self.conversation[-1]

    def edit(self, comment_or_review, body):
        comment_or_review.update(body=body, updated_at=self._now())

    def resolve(self, comment):
        self.resolved.add(f"PRRT_{_first_id(comment)}")

    def is_resolved(self, comment):
        return f"PRRT_{_first_id(comment)}" in self.resolved

    def add_review(self, body, user, state="COMMENTED", commit=None):
        review = {"state": state, "body": body, "commit_id": commit or self.head} | self._new(user, "MEMBER")
        url = f"{self.url}#pullrequestreview-{review['id']}"
        self.reviews.append(review | {"html_url": url, "submitted_at": review["created_at"]})
        return self.reviews[-1]

    def answer(self, method, path, sent):
        """The status, the body and the headers."""
        self.requests.append((method, path, sent))
        is_write = method == "POST" and (path != "/graphql" or sent["query"].lstrip().startswith("mutation"))
        if is_write and self.failures:
            return self.failures.pop(0)
        truth = (*self._route(method, path, sent), {})
        return (is_write and self.after_write()) or truth

    def _route(self, method, path, sent):
        tail = path.removeprefix(f"/repos/{self.name}").replace(f"/pulls/{self.number}", "/pull", 1)
        match method, *tail.strip("/").split("/"):
            case "POST", "graphql":
                return 200, {"data": self._graphql(sent["query"], sent.get("variables") or {})}
            case "GET", "git", "commits", commit:
                return 200, {"sha": commit, "tree": {"sha": self._git("rev-parse", f"{commit}^{{tree}}")}}
            case "GET", "issues", "9":
                return 200, self.issue
            case "GET", "issues", "7", "comments":
                return 200, self.conversation
            case "GET", "collaborators", login, "permission":
                return 200, {"permission": "write" if login in self.writers else "read"}
            case "GET", "pull":
                return 200, self._pull_request()
            case "GET", "pull", "files":
                return 200, self._files(self.head)
            case "GET", "pull", "reviews":
                return 200, self.reviews
            case "POST", "pull", "reviews":
                return self._review(sent)
            case "POST", "pull", "comments", id, "replies":
                (first,) = (thread[0] for thread in self.threads if thread[0]["id"] == int(id))
                return self._pending() or (201, self.reply(first, sent["body"], self.viewer, self._viewers_association))
        return 404, {"message": "Not Found"}

    @property
    def _viewers_association(self):
        return "NONE" if self.viewer == ACTIONS else "MEMBER"

    def _git(self, *args):
        return self._world.git("--literal-pathspecs", *args, cwd=self.bare)

    def _pull_request(self):
        repository = {"full_name": self.name, "clone_url": self.clone_url}
        return {
            "number": self.number,
            "state": self.state,
            "title": self.title,
            "body": self.body,
            "html_url": self.url,
            "user": _user(self.author),
            "head": {"sha": self.head, "ref": "feature", "repo": repository},
            "base": {"sha": self._git("rev-parse", self.base), "ref": self.base, "repo": repository},
        }

    def _files(self, commit):
        diff = ("diff-tree", "-r", "-M", self._git("merge-base", self.base, commit), commit)
        words, files = iter(self._git(*diff, "--name-status", "-z").split("\0")[:-1]), []
        for status in words:
            paths = [next(words), next(words)] if status.startswith("R") else [next(words)]
            files.append({"filename": paths[-1]})
            if len(paths) == 2:
                files[-1]["previous_filename"] = paths[0]
            if patch := self._git(*diff, "-p", "--", *paths).partition("\n@@")[2]:
                files[-1]["patch"] = "@@" + patch
        return files

    def _pending(self):
        if any(review["state"] == "PENDING" and review["user"]["login"] == self.viewer for review in self.reviews):
            return _unprocessable("User can only have one pending review per pull request")
        return None

    def _review(self, sent):
        commit, comments = sent.get("commit_id") or self.head, sent.get("comments", [])
        if refusal := self._pending():
            return refusal
        if self.viewer == self.author and sent.get("event") in ("APPROVE", "REQUEST_CHANGES"):
            return _unprocessable("Can not approve or request changes on your own pull request")
        if any(len(it["body"]) > 65_536 for it in [sent, *comments]):
            return _unprocessable("Body is too long (maximum is 65536 characters)")
        patches = {file["filename"]: file.get("patch", "") for file in self._files(commit)}
        if not all(_is_in_one_hunk(comment, patches.get(comment["path"], "")) for comment in comments):
            return _unprocessable("Line could not be resolved")
        states = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}
        review = self.add_review(sent["body"], self.viewer, states.get(sent.get("event"), "PENDING"), commit)
        for comment in comments:
            self.comment(comment | {"original_commit_id": commit}, self.viewer, self._viewers_association)
        return 200, review

    def _graphql(self, query, variables):
        if "unresolveReviewThread" in query:
            self.resolved.discard(variables["thread"])
            return {"unresolveReviewThread": {"thread": {"id": variables["thread"]}}}
        if "resolveReviewThread" in query:
            self.resolved.add(variables["thread"])
            return {"resolveReviewThread": {"thread": {"id": variables["thread"]}}}
        if "reviewThreads" in query:
            head = self.head
            threads = self._page([self._thread(thread, head) for thread in self.threads], variables.get("endCursor"))
            return {"repository": {"pullRequest": {"reviewThreads": threads}}}
        if "reviews(" in query:
            nodes = [
                {"viewerDidAuthor": it["user"]["login"] == self.viewer, "lastEditedAt": _edited_at(it)}
                for it in self.reviews
            ]
            return {"repository": {"pullRequest": {"reviews": self._page(nodes, variables.get("endCursor"))}}}
        if "PullRequestReviewThread" in query:
            (thread,) = (it for it in self.threads if f"PRRT_{_first_id(it[0])}" == variables["thread"])
            return {"node": self._thread(thread, self.head, variables["endCursor"])}
        if re.search(r"\bviewer\s*{", query):
            return {"viewer": {"login": self.viewer}}
        return self._about_issues(query, variables)

    def _page(self, nodes, cursor):
        start = int(cursor or 0)
        end = start + self.page_size
        return {"nodes": nodes[start:end], "pageInfo": {"hasNextPage": end < len(nodes), "endCursor": str(end)}}

    def _thread(self, comments, head, cursor=None):
        first = comments[0]
        id = f"PRRT_{_first_id(first)}"
        nodes = [
            {
                "fullDatabaseId": str(comment["id"]),
                "body": comment["body"],
                "createdAt": comment["created_at"],
                "lastEditedAt": _edited_at(comment),
                "author": _graphql_user(comment["user"]),
                "authorAssociation": comment["author_association"],
                "viewerDidAuthor": comment["user"]["login"] == self.viewer,
            }
            for comment in comments
        ]
        rights = {"viewerCanResolve": self.may_resolve, "viewerCanUnresolve": self.may_resolve}
        is_outdated = self._has_changed(first["original_commit_id"], head, first["path"])
        place = {"path": first["path"], "diffSide": first["side"], "originalLine": first.get("line")}
        if not is_outdated:
            place |= {"line": first.get("line"), "startLine": first.get("start_line")}
        state = {"isResolved": id in self.resolved, "isOutdated": is_outdated}
        return {"id": id, **place, **state, **rights, "comments": self._page(nodes, cursor)}

    def _has_changed(self, old, new, path):
        """GitHub outdates a thread when its lines change. Here any change of its file does."""
        if old != new and (old, new) not in self._changed:
            self._changed[old, new] = self._git("diff-tree", "-r", "--name-only", "-z", old, new).split("\0")
        return old != new and path in self._changed[old, new]

    def _about_issues(self, query, variables):
        if mutation := next((name for name in ("createIssue", "updateIssue") if name in query), None):
            self.issue_changes.append((mutation, variables["input"]))
            created = {"issue": {"id": "I9", "url": self.issue_url}}
            return {mutation: created if mutation == "createIssue" else {"__typename": "UpdateIssuePayload"}}
        issue = {"__typename": "Issue", "id": "I9", "number": 9, "url": self.issue_url, "title": "Old", "body": "Old"}
        repository = {"id": "R1", "name": "client", "owner": {"login": "shop"}, "url": self.clone_url[: -len(".git")]}
        return {"repository": repository | {"hasIssuesEnabled": True, "viewerPermission": "WRITE", "issue": issue}}


def _is_in_one_hunk(comment, patch):
    side = comment.get("side", "RIGHT")
    if "start_line" in comment and (comment["start_line"] >= comment["line"] or comment.get("start_side") != side):
        return False
    header = r"^@@ -(\d+)(?:,(\d+))?" if side == "LEFT" else r"^@@ \S+ \+(\d+)(?:,(\d+))?"
    hunks = [range(int(start), int(start) + int(size or 1)) for start, size in re.findall(header, patch, re.MULTILINE)]
    return any(comment["line"] in hunk and comment.get("start_line", comment["line"]) in hunk for hunk in hunks)
