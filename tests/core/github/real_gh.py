"""The real `gh` against a scripted GitHub on loopback. It needs `gh` on PATH, so it runs only when named:

make test ARGS=tests/core/github/real_gh.py
"""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

GH = shutil.which("gh")
URL = "http://github.localhost/shop/client/issues/9"
PLAN = "# --web Dark mode\n\nDo it & `more`. 日本語\n"
ISSUE = {"__typename": "Issue", "id": "I9", "number": 9, "url": URL, "title": "Old", "body": "Old"}
REPOSITORY = {"id": "R1", "name": "client", "owner": {"login": "shop"}, "hasIssuesEnabled": True}


class GitHub(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if mutation := next((name for name in ("createIssue", "updateIssue") if name in asked["query"]), None):
            self.server.changes.append((mutation, asked["variables"]["input"]))
            data = {mutation: {"issue": {"id": "I9", "url": URL}} if mutation == "createIssue" else {"__typename": "x"}}
        else:
            data = {"repository": REPOSITORY | {"issue": ISSUE, "viewerPermission": "WRITE"}}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def changes(world):
    with HTTPServer(("127.0.0.1", 0), GitHub) as server:
        server.changes = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (world.bin / "gh").symlink_to(GH)
        # gh speaks plain HTTP to github.localhost alone, and the proxy setting brings that to our port.
        proxy = f"http://127.0.0.1:{server.server_port}"
        world.env |= {"GH_HOST": "github.localhost", "HTTP_PROXY": proxy, "HTTPS_PROXY": proxy}
        world.git("remote", "add", "origin", "http://github.localhost/shop/client.git")
        yield server.changes
        server.shutdown()


def test_a_plan_creates_or_updates_an_issue_by_its_name(world, changes):
    for name in ("plan.md", "issue-9-consensus.md"):
        result = world.run("publish", world.write(name, PLAN), "--yes", env={"GH_TOKEN": "dummy"})
        assert result.out == URL + "\n", result.err
    (created, new), (updated, old) = changes
    assert (created, new["title"], new["body"]) == ("createIssue", "--web Dark mode", PLAN)
    assert (updated, old["id"], old["body"]) == ("updateIssue", "I9", PLAN)


def test_without_a_login_it_says_how_to_log_in(world, changes):
    del world.env["GH_HOST"]
    result = world.run("publish", world.write("plan.md", PLAN), "--yes", "--json")
    assert (result.json["error"], changes) == ("not_logged_in", [])
