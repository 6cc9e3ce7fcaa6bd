"""Running `gh`. No other module does."""

import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from ..base.text import clip, duration, one_line
from ..errors import Refusal
from ..git.location import environment_outside_hooks

READ_SECONDS, WRITE_SECONDS = 20, 120
_LONGEST_WAIT_SECONDS = 60  # for a rate limit
_WAITS = 2
_EXIT_NOT_LOGGED_IN = 4  # see `gh help exit-codes`
_CHANGE_THE_OUTPUT = ("CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_DEBUG", "DEBUG")
_ENTERPRISE_TOKENS = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_STATUS_LINE = re.compile(r"HTTP/\S+ (\d{3})")
_LOGGED_REQUEST = re.compile(r"^> GET \S*?/repos/([^/\s]+/[^/\s]+)", re.MULTILINE)


class Failed(Refusal):
    """A call failed. Without an `http_status` no answer came, so a write may have arrived all the same."""

    def __init__(self, message: str, http_status: int | None = None) -> None:
        super().__init__("github_failed", message)
        self.http_status = http_status


class Output(NamedTuple):
    code: int
    text: str
    complaint: str


def require() -> None:
    if not shutil.which("gh"):
        raise Refusal("not_installed", "There is no `gh` on PATH. Install the GitHub CLI, then run `gh auth login`.")


def run(
    arguments: Sequence[str], folder: Path, stdin: str = "", seconds: int = READ_SECONDS, host: str | None = None
) -> Output:
    require()
    try:
        done = subprocess.run(
            ["gh", *arguments],
            cwd=folder,
            env=_environment(host),
            input=stdin.encode(),
            capture_output=True,
            timeout=seconds,
            close_fds=False,  # so that it inherits the lock on posting
        )
    except subprocess.TimeoutExpired:
        raise Failed(f"`gh` gave no answer in {seconds} s. Check your connection, and try again.") from None
    except OSError as error:
        raise Failed(f"Can't run `gh` in {folder}: {error.strerror}. Check both, and try again.") from None
    complaint = clip(done.stderr.decode(errors="replace").strip(), 1000)
    if done.returncode == _EXIT_NOT_LOGGED_IN or (done.returncode and "HTTP 401" in complaint):
        login = f"gh auth login --hostname {host}" if host else "gh auth login"
        raise Refusal("not_logged_in", f"`gh` is not logged in. Run `{login}`, then try again.")
    return Output(done.returncode, done.stdout.decode(errors="replace"), complaint)


def _environment(host: str | None) -> dict[str, str]:
    unset = list(_CHANGE_THE_OUTPUT)
    if host and host != os.environ.get("GH_HOST", "").lower():
        unset += _ENTERPRISE_TOKENS  # gh would send them to any host that a pasted URL names
    kept = {name: value for name, value in environment_outside_hooks().items() if name not in unset}
    return kept | {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}


class _Response(NamedTuple):
    status: int
    headers: dict[str, str]  # by their names in lower case
    body: Any
    is_error: bool  # GraphQL's errors come with status 200

    @property
    def reason(self) -> str:
        body = self.body if isinstance(self.body, dict) else {}
        errors = body.get("errors")
        details = [body, *errors] if isinstance(errors, list) else [body]
        texts = [detail.get("message") if isinstance(detail, dict) else detail for detail in details]
        return clip(one_line("; ".join(str(text) for text in texts if text)), 500) or "no reason given"

    @property
    def is_rate_limited(self) -> bool:
        is_told_to_wait = self.status == 403 and "retry-after" in self.headers
        return self.is_error and (self.status == 429 or is_told_to_wait or "rate limit" in self.reason.lower())

    @property
    def seconds_to_wait(self) -> int | None:
        retry_after, reset = self.headers.get("retry-after", ""), self.headers.get("x-ratelimit-reset", "")
        if retry_after.isdecimal():
            return int(retry_after)
        if self.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
            return max(1, int(reset) - int(time.time()))
        return None


def _response(output: Output) -> _Response:
    head, _, content = output.text.replace("\r\n", "\n").partition("\n\n")
    status = _STATUS_LINE.match(head)
    if status is None:
        raise Failed(f"`gh` failed. Mend what it reports, and try again. It said: {output.complaint}")
    fields = (line.partition(":") for line in head.split("\n")[1:])
    headers = {name.lower(): value.strip() for name, _, value in fields}
    try:
        body = json.loads(content)
    except ValueError:
        body = None
    return _Response(int(status[1]), headers, body, is_error=output.code != 0)


@dataclass(frozen=True)
class Api:
    """The REST and GraphQL calls of one host."""

    host: str
    folder: Path

    def get(self, path: str) -> Any:
        return self._call(path).body

    def get_pages(self, path: str) -> list[Any]:
        items: list[Any] = []
        for page in count(1):
            response = self._call(f"{path}?per_page=100&page={page}")
            if not isinstance(response.body, list):
                raise self.unreadable()
            items += response.body
            if 'rel="next"' not in response.headers.get("link", ""):
                break
        return items

    def post(self, path: str, fields: Mapping[str, Any]) -> Any:
        return self._call(path, fields, WRITE_SECONDS).body

    def graphql(self, query: str, **variables: str | int | None) -> Any:
        body = self._call("graphql", {"query": query, "variables": variables}).body
        if not isinstance(body, dict):
            raise self.unreadable()
        return body.get("data")

    def repository_asked(self, path: str) -> str | None:
        """Return the OWNER/NAME that `gh` puts for `{owner}/{repo}` in a path. Only its log of a request tells."""
        log = run(["api", "--verbose", f"--hostname={self.host}", path], self.folder, host=self.host).text
        request = _LOGGED_REQUEST.search(log)
        return request[1] if request else None

    def token(self) -> str:
        """Empty where `gh` won't tell."""
        return run(["auth", "token", f"--hostname={self.host}"], self.folder, host=self.host).text.strip()

    def unreadable(self) -> Failed:
        return Failed(f"{self.host} did not answer as GitHub does. Check the address and any proxy, and try again.")

    def _call(self, path: str, fields: Mapping[str, Any] | None = None, seconds: int = READ_SECONDS) -> _Response:
        arguments = ["api", "--include", f"--hostname={self.host}", path]
        if fields is not None:
            arguments += ["--method=POST", "--input=-"]
        for waits_left in range(_WAITS, -1, -1):
            response = _response(run(arguments, self.folder, json.dumps(fields), seconds, self.host))
            if not response.is_rate_limited:
                break
            wait = response.seconds_to_wait
            if wait is None or wait > _LONGEST_WAIT_SECONDS or not waits_left:
                when = f"in {duration(wait)}" if wait else "in a few minutes"
                raise Refusal("rate_limited", f"GitHub's rate limit is reached. Try again {when}.")
            time.sleep(wait)
        if response.is_error:
            message = f"{self.host} answered {response.status} ({response.reason}). {_remedy(response.status)}"
            raise Failed(message, response.status)
        return response


def _remedy(status: int) -> str:
    if status >= 500:
        return "Try again in a while."
    if status == 422:
        return "Mend what it names, and try again."
    return "See with `gh auth status` whether your login may do this, and try again."
