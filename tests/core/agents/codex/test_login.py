"""A ChatGPT login's refresh token works once, so only one start of Codex may use it."""

import asyncio
import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from review_negotiator.core.agents.codex import agent
from review_negotiator.core.agents.protocol import Request
from tests.core.agents.codex.test_starts import Host
from tests.support.model_server import says


def token(**claims):
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.signature"


def tokens(seconds_left, refresh_token):
    account = {"https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "mine"}}
    access_token = token(exp=int(time.time()) + seconds_left)
    return {"id_token": token(**account), "access_token": access_token, "refresh_token": refresh_token}


class Renewals(BaseHTTPRequestHandler):
    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path != "/token":
            return self.send_error(404)
        self.server.used.append(request)
        self.server.second_use.wait(1.5) if len(self.server.used) == 1 else self.server.second_use.set()
        self.send_response(200)
        self.end_headers()
        return self.wfile.write(json.dumps(tokens(86_400, "renewed")).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def renewals(world, monkeypatch):
    """A login server that is slow to answer, so that any other start of Codex has time to send the same token."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Renewals) as server:
        server.used, server.second_use = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("CODEX_REFRESH_TOKEN_URL_OVERRIDE", f"{url}/token")
        world.configure_codex(f'chatgpt_base_url = "{url}"')
        settings = world.home / ".codex/config.toml"
        settings.write_text(settings.read_text().replace('env_key = "SCRIPTED_KEY"', "requires_openai_auth = true"))
        yield server.used
        server.shutdown()


async def test_a_login_that_is_due_is_renewed_once_for_the_calls_of_two_turns(world, renewals):
    login = {"auth_mode": "chatgpt", "tokens": tokens(60, "first") | {"account_id": "mine"}}
    (world.home / ".codex/auth.json").write_text(json.dumps(login | {"last_refresh": "2026-01-01T00:00:00Z"}))
    world.codex.otherwise = says("Done.")
    hosts = [Host(world, "one"), Host(world, "two")] * 2

    said = await asyncio.gather(*(agent.run(Request("A part.", world.repo), host) for host in hosts))

    assert (said, len(renewals)) == (["Done."] * 4, 1)
