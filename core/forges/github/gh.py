"""Calling GitHub's REST and GraphQL APIs by running `gh`. No other module starts that program."""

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
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from ...base.text import clip, duration, one_line
from ...errors import Refusal
from ...git.location import environment_outside_hooks
from ..forge import ForgeError

READ_SECONDS = 20
WRITE_SECONDS = 120
_RATE_LIMIT_RETRIES = 2
_LONGEST_RATE_LIMIT_SECONDS = 60
_EXIT_NOT_LOGGED_IN = 4  # see `gh help exit-codes`
_OUTPUT_VARIABLES = ("CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_DEBUG", "DEBUG")  # these break parsing
_ENTERPRISE_TOKENS = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")

_Schema = TypeVar("_Schema", bound=BaseModel)


class GitHubError(ForgeError):
    def __init__(self, message: str, http_status: int | None = None) -> None:
        may_be_bad_content = http_status is not None and (http_status == 422 or http_status >= 500)
        super().__init__("github_failed", message, http_status, may_be_bad_content)


@dataclass(frozen=True)
class Api:
    """The API of one host. Each answer is checked against the schema that the caller gives."""

    host: str
    folder: Path

    def get(self, schema: type[_Schema], path: str) -> _Schema:
        return self._parse(schema, self._request(path).body)

    def get_all(self, schema: type[_Schema], path: str) -> list[_Schema]:
        """Read every page of a list."""
        items = []
        for page in count(1):
            response = self._request(f"{path}?per_page=100&page={page}")
            if not isinstance(response.body, list):
                raise self._unexpected_answer()
            items += [self._parse(schema, item) for item in response.body]
            if 'rel="next"' not in response.headers.get("link", ""):
                break
        return items

    def post(self, schema: type[_Schema], path: str, fields: Mapping[str, Any]) -> _Schema:
        return self._parse(schema, self._request(path, fields, WRITE_SECONDS).body)

    def graphql(self, schema: type[_Schema], query: str, path: str, **variables: str | int | None) -> _Schema:
        """Run a query, and return the part of the answer at `path`, such as "data.viewer"."""
        part = self._request("graphql", {"query": query, "variables": variables}).body
        for key in path.split("."):
            part = part.get(key) if isinstance(part, dict) else None
        return self._parse(schema, part)

    def repository_in(self, path: str) -> str | None:
        """Return the OWNER/NAME that `gh` puts for `{owner}/{repo}` in a path. Only its log tells."""
        log = run(["api", "--verbose", f"--hostname={self.host}", path], self.folder, host=self.host).stdout
        request = re.search(r"^> GET \S*?/repos/([^/\s]+/[^/\s]+)", log, re.MULTILINE)
        return request[1] if request else None

    def _request(self, path: str, fields: Mapping[str, Any] | None = None, seconds: int = READ_SECONDS) -> "_Response":
        """Make a GET request, or a POST if there are fields. A short rate limit is waited out."""
        arguments = ["api", "--include", f"--hostname={self.host}", path]
        if fields is not None:
            arguments += ["--method=POST", "--input=-"]
        for retries in count():
            response = _Response.parse(run(arguments, self.folder, json.dumps(fields), seconds, self.host))
            if not response.is_rate_limited:
                break
            wait = response.seconds_to_wait
            if wait is None or wait > _LONGEST_RATE_LIMIT_SECONDS or retries == _RATE_LIMIT_RETRIES:
                when = f"in {duration(wait)}" if wait else "in a few minutes"
                raise Refusal("rate_limited", f"GitHub's rate limit is reached. Try again {when}.")
            time.sleep(wait)
        if response.is_error:
            problem = f"{self.host} answered {response.status} ({response.reason})."
            raise GitHubError(f"{problem} {response.advice}", response.status)
        return response

    def _parse(self, schema: type[_Schema], answer: Any) -> _Schema:
        try:
            return schema.model_validate(answer)
        except ValidationError:
            raise self._unexpected_answer() from None

    def _unexpected_answer(self) -> GitHubError:
        advice = "Check the address and any proxy, and try again."
        return GitHubError(f"{self.host} did not answer as GitHub does. {advice}")


class GhOutput(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str


def require_installed() -> None:
    if not shutil.which("gh"):
        raise Refusal("not_installed", "There is no `gh` on PATH. Install the GitHub CLI, then run `gh auth login`.")


def run(
    arguments: Sequence[str], folder: Path, stdin: str = "", seconds: int = READ_SECONDS, host: str | None = None
) -> GhOutput:
    """Run `gh`. Refuse if it is missing, hangs or is not logged in, but return any other failure."""
    require_installed()
    try:
        process = subprocess.run(
            ["gh", *arguments],
            cwd=folder,
            env=_environment(host),
            input=stdin.encode(),
            capture_output=True,
            timeout=seconds,
            close_fds=False,  # so that gh inherits the lock on posting
        )
    except subprocess.TimeoutExpired:
        raise GitHubError(f"`gh` gave no answer in {seconds} s. Check your connection, and try again.") from None
    except OSError as error:
        raise GitHubError(f"Can't run `gh` in {folder}: {error.strerror}. Check both, and try again.") from None
    stderr = clip(process.stderr.decode(errors="replace").strip(), 1000)
    if process.returncode == _EXIT_NOT_LOGGED_IN or (process.returncode and "HTTP 401" in stderr):
        login = f"gh auth login --hostname {host}" if host else "gh auth login"
        raise Refusal("not_logged_in", f"`gh` is not logged in. Run `{login}`, then try again.")
    return GhOutput(process.returncode, process.stdout.decode(errors="replace"), stderr)


def _environment(host: str | None) -> dict[str, str]:
    unset = list(_OUTPUT_VARIABLES)
    if host and host != os.environ.get("GH_HOST", "").lower():
        unset += _ENTERPRISE_TOKENS  # gh would send them to any host that a pasted URL names
    kept = {name: value for name, value in environment_outside_hooks().items() if name not in unset}
    return kept | {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}


class _Response(NamedTuple):
    status: int
    headers: dict[str, str]  # names are in lower case
    body: Any
    is_error: bool  # the status is not enough, because GraphQL's errors come with 200

    @classmethod
    def parse(cls, output: GhOutput) -> "_Response":
        """Parse the output of `gh api --include`."""
        head, _, content = output.stdout.replace("\r\n", "\n").partition("\n\n")
        status = re.match(r"HTTP/\S+ (\d{3})", head)
        if status is None:
            raise GitHubError(f"`gh` failed. Fix what it reports, and try again. It said: {output.stderr}")
        fields = (line.partition(":") for line in head.split("\n")[1:])
        headers = {name.lower(): value.strip() for name, _, value in fields}
        try:
            body = json.loads(content)
        except ValueError:
            body = None
        return cls(int(status[1]), headers, body, is_error=output.exit_code != 0)

    @property
    def reason(self) -> str:
        body = self.body if isinstance(self.body, dict) else {}
        messages = [body.get("message")]
        if isinstance(body.get("errors"), list):
            for error in body["errors"]:
                messages.append(error.get("message") if isinstance(error, dict) else error)
        joined = "; ".join(str(message) for message in messages if message)
        return clip(one_line(joined), 500) or "no reason given"

    @property
    def advice(self) -> str:
        if self.status >= 500:
            return "Try again in a while."
        if self.status == 422:
            return "Fix what it names, and try again."
        return "See with `gh auth status` whether your login may do this, and try again."

    @property
    def is_rate_limited(self) -> bool:
        if not self.is_error:
            return False
        is_told_to_wait = self.status == 403 and "retry-after" in self.headers
        return self.status == 429 or is_told_to_wait or "rate limit" in self.reason.lower()

    @property
    def seconds_to_wait(self) -> int | None:
        retry_after = self.headers.get("retry-after", "")
        if retry_after.isdecimal():
            return int(retry_after)
        reset = self.headers.get("x-ratelimit-reset", "")
        if self.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
            return max(1, int(reset) - int(time.time()))
        return None
