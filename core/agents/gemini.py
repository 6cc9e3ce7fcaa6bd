"""Running Gemini CLI through `gemini --acp` in a private home folder, and reading its events.

It keeps the user's login and model, but loads no hooks, extensions, MCP servers or instructions.
We use ACP (the Agent Client Protocol) because Gemini rewrites each `@` in a prompt on plain stdin.
A request's effort is ignored, since Gemini has no effort setting that works across its models.
"""

import asyncio
import io
import json
import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import json5
from dotenv.parser import parse_stream

from ..base import paths
from ..base.agent_table import GEMINI
from ..errors import Refusal
from ..model.turn import Usage
from ..process.supervisor import JsonEvent, Supervisor, supervised
from . import failures, installed
from .config_files import Locate, Table, read_json, subtable
from .failures import Cause
from .protocol import LOGIN_FOUND, Check, Host, Request

# Names inside the private home.
_RECORDING, _SYSTEM_PROMPT_FILE, _START_FOLDER = "responses.jsonl", "system.md", "tmp"

_METHOD_NOT_FOUND = -32601
_HARMLESS_STDERR = ("[STARTUP]", "Ripgrep is not available")

_CAUSES_BY_WORDING = (
    failures.LOGIN._replace(pattern=r"API.key.(not.valid|invalid|expired)"),  # comes with status 400
    failures.MODEL._replace(pattern=r"models/\S+ is not found|entity was not found"),  # has no status
    Cause(
        "bad_config",
        r"Error in .*settings\.json",
        "{product} can't load a settings file, though it would not use it. "
        "Fix the error that it names, then run the turn again.",
    ),
    Cause(
        "unsupported_version",
        r"Unknown arguments?:",
        "This version of {product} rejects an option that we pass. {upgrade}",
    ),
)
# -32000 is ACP's code for a missing login. The others are the provider's HTTP statuses.
_CAUSES_BY_CODE = {-32000: failures.LOGIN, 401: failures.LOGIN, 429: failures.USAGE_LIMIT, 503: failures.BUSY}
_CAUSES_BY_STOP_REASON = {
    "max_tokens": failures.TOO_LARGE,  # Gemini means a full context by this, not a long reply
    "max_turn_requests": Cause(
        "agent_failed",
        "",
        "{product} found its model going in circles. Run the turn again.",
        failures.OTHER_MODEL_ADVICE,
    ),
}

_READ_TOOLS = ("read_file", "grep_search", "glob", "list_directory")
_WEB_TOOLS = ("google_web_search", "web_fetch")
_LOGIN_FILES = ("gemini-credentials.json", "oauth_creds.json", "google_accounts.json")
_PROVIDER_VARIABLE = re.compile(
    r"GOOGLE_\w+|GEMINI_API_\w+|GEMINI_MODEL|GEMINI_CLI_CUSTOM_HEADERS|(?i:(https?|all|no)_proxy)"
)
# These variables choose Gemini's login method, except under `--acp`, so we apply them ourselves.
_LOGIN_VARIABLES = {"GOOGLE_GENAI_USE_GCA": "oauth-personal", "GOOGLE_GENAI_USE_VERTEXAI": "vertex-ai"}

# Without ripgrep, Gemini passes a pattern straight to `git grep`, where an option can run a program.
_GREP_POLICY = """
[[rule]]
toolName = "grep_search"
argsPattern = '"pattern":"-'
decision = "deny"
priority = 999
"""
_ISOLATION = {
    "GEMINI_CLI_TRUST_WORKSPACE": "false",  # only this keeps out the repository's settings, hooks and GEMINI.md
    "GEMINI_CLI_IDE_WORKSPACE_PATH": "",  # otherwise it could read every folder that an editor has open
    "GEMINI_CLI_NO_RELAUNCH": "true",
    "GEMINI_SANDBOX": "false",  # a container would see neither this home nor the workspace
    "GEMINI_TELEMETRY_ENABLED": "false",
    "GEMINI_WRITE_SYSTEM_MD": "false",
    "NO_BROWSER": "true",
    "NO_COLOR": "1",
}
# This replaces Gemini's own system prompt, which is about editing code together with a person.
_SYSTEM_PROMPT = (
    "You work alone and read-only in {folder}, where relative paths start. "
    "Use your tools to read what you need. Write a hyphen at the start of a search pattern as [-]. "
    "Nobody can answer a question. Only your last message is kept, so put your whole answer in it."
)


async def run(request: Request, host: Host) -> str:
    events = GeminiEvents(host, request.folder)
    with private_home(request, host.workspace) as home:
        try:
            async with connect(home, request.model, host) as gemini:
                await gemini.initialize()
                session = await gemini.new_session(request.folder)
                result = await gemini.prompt(session, request.prompt, events.receive)
        except Refusal:  # Gemini reports no total for a call that fails, whatever it had used by then
            host.add_usage(Usage(input_tokens=sum(reply.input_tokens for reply in _read_recording(home / _RECORDING))))
            raise
        return events.final_answer(result, _read_recording(home / _RECORDING))


async def check(folder: Path, model: str | None = None) -> list[Check]:
    """Do everything that a turn does before it sends the prompt."""
    checks = []
    with paths.scratch() as workspace, private_home(Request("", folder), workspace) as home:
        try:
            async with connect(home, model) as gemini:
                version = await gemini.initialize()
                checks.append(Check("gemini", "ok", f"{version} (tested with {GEMINI.tested_version})"))
                await gemini.new_session(folder)
        except Refusal as refusal:
            name = "gemini login" if refusal.code == "not_logged_in" else "gemini"
            return [*checks, Check(name, "failed", refusal.message)]
    return [*checks, Check("gemini login", "ok", LOGIN_FOUND)]


def denied_files(root: Path, locate: Locate) -> list[str]:
    custom = subtable(subtable(user_settings(), "context"), "fileFiltering").get("customIgnoreFilePaths")
    names = [".geminiignore"]
    if isinstance(custom, list):  # the first file has the highest priority, so its lines go last
        names += [name for name in reversed(custom) if isinstance(name, str)]
    lines = [line.strip() for name in names for line in _read_text(locate(root / name.lstrip("/"))).splitlines()]
    return [line for line in lines if line and not line.startswith("#")]


def login_files() -> dict[str, object]:
    login = _user_folder() / "oauth_creds.json"
    contents = {str(login): read_json(login)}
    with suppress(Refusal):
        contents["Gemini's .env"] = provider_variables()
    return contents


def default_effort() -> None:
    return None


@asynccontextmanager
async def connect(home: Path, model: str | None, host: Host | None = None) -> AsyncIterator["AcpConnection"]:
    """Start Gemini, and end it when the block ends."""
    command = [installed.executable(GEMINI), "--acp", f"--record-responses={home / _RECORDING}"]
    if model:
        command.append(f"--model={model}")
    # Gemini starts in an empty folder, so that a version that is too old never sees the repository.
    empty, system_prompt = home / _START_FOLDER, home / _SYSTEM_PROMPT_FILE
    locations = {"GEMINI_CLI_HOME": str(home), "GEMINI_SYSTEM_MD": str(system_prompt), "TMPDIR": str(empty)}
    async with supervised(empty, host.turn_id if host else "") as processes:
        connection = AcpConnection(processes, command, provider_variables() | _ISOLATION | locations, host)
        try:
            yield connection
        finally:
            connection.program.cancel()


class AcpConnection:
    """A JSON-RPC connection to one Gemini process, with one message on each line."""

    def __init__(self, processes: Supervisor, command: list[str], variables: dict[str, str], host: Host | None) -> None:
        self._host = host
        self._on_update: Callable[[JsonEvent], None] | None = None
        self._ids = count(1)
        self._pending: dict[int, asyncio.Future[JsonEvent]] = {}
        self._stdin: asyncio.Queue[str] = asyncio.Queue()
        # Without a valid Google login, Gemini takes its first line as a code from a browser.
        # A blank line makes that fail at once.
        self._stdin.put_nowait("\n")
        running = processes.run(command, self._stdin, variables, self._receive, self._on_stderr)
        self.program = asyncio.create_task(running)

    async def initialize(self) -> str:
        """Return Gemini's version, or refuse if it is too old."""
        result = await self._request("initialize", {"protocolVersion": 1, "clientCapabilities": {}})
        version = re.match(r"\d+\.\d+\.\d+", str(subtable(result, "agentInfo").get("version")), re.ASCII)
        if version is None:
            raise Refusal("unsupported_version", f"Gemini CLI gave no version. {failures.upgrade_advice(GEMINI)}")
        failures.require_version(GEMINI, version[0])
        return version[0]

    async def new_session(self, folder: Path) -> str:
        """Log in, and return the id of a new session. This calls no model."""
        result = await self._request("session/new", {"cwd": str(folder), "mcpServers": []})
        return str(result.get("sessionId"))

    async def prompt(self, session: str, text: str, on_update: Callable[[JsonEvent], None]) -> Table:
        self._on_update = on_update
        if text.lstrip("\ufeff").lstrip().startswith(("/", "$")):  # Gemini would run it as a command
            text = f"Your task:\n\n{text}"
        return await self._request("session/prompt", {"sessionId": session, "prompt": [{"type": "text", "text": text}]})

    async def _request(self, method: str, params: Table) -> Table:
        number = next(self._ids)
        reply = self._pending[number] = asyncio.get_running_loop().create_future()
        self._send({"id": number, "method": method, "params": params})
        await asyncio.wait((reply, self.program), return_when=asyncio.FIRST_COMPLETED)
        if not reply.done():
            ended = self.program.result()
            output = ended.stderr or f"exit code {ended.code}"
            raise failures.diagnose(GEMINI, output, failures.match_cause(_CAUSES_BY_WORDING, output))
        if "error" in reply.result():
            raise diagnose_rpc_error(subtable(reply.result(), "error"))
        return subtable(reply.result(), "result")

    def _send(self, message: Table) -> None:
        self._stdin.put_nowait(json.dumps({"jsonrpc": "2.0", **message}) + "\n")

    def _receive(self, message: JsonEvent) -> None:
        match message:
            case {"method": "session/update", "params": {"update": dict(update)}} if self._on_update:
                self._on_update(update)
            case {"method": "session/request_permission", "id": number}:
                self._send({"id": number, "result": {"outcome": {"outcome": "cancelled"}}})
            case {"method": _, "id": number}:
                self._send({"id": number, "error": {"code": _METHOD_NOT_FOUND, "message": "Method not found"}})
            case {"id": int(number)} if number in self._pending:
                self._pending.pop(number).set_result(message)

    def _on_stderr(self, line: str) -> None:
        if "Failed to authenticate with user code" in line or "Authorization code is required" in line:
            # Gemini would wait five minutes for a person to log in.
            raise failures.diagnose(GEMINI, "its Google login is missing or has expired", failures.LOGIN)
        if self._host and not line.startswith(_HARMLESS_STDERR):
            self._host.note_error(line)


def diagnose_rpc_error(error: Table) -> Refusal:
    output = str(error.get("message", ""))
    if details := error.get("data"):
        output += f" {json.dumps(details)}"
    cause = failures.match_cause(_CAUSES_BY_WORDING, output) or _CAUSES_BY_CODE.get(error.get("code", 0))
    return failures.diagnose(GEMINI, output, cause)


class RecordedReply(NamedTuple):
    """One reply of the model, from the recording that Gemini writes.

    The answer can't be taken from ACP, which reports `end_turn` even for a reply that was cut off
    or ran out of tokens, and does not mention a call to a tool that does not exist.
    """

    text: str = ""
    calls_tools: bool = False
    finish_reason: str | None = None  # None if the stream was cut off
    input_tokens: int = 0  # in the request that it answers, including cached tokens


def _read_recording(path: Path) -> list[RecordedReply]:
    lines = path.read_bytes().splitlines() if path.exists() else []
    try:
        calls = [json.loads(line) for line in lines]
    except ValueError:  # a full disk cut the file short, so the model's last reply is missing
        return []
    # Only the conversation is streamed. Gemini's side requests, such as choosing a model, are not.
    return [_join_chunks(call["response"]) for call in calls if call["method"] == "generateContentStream"]


def _join_chunks(chunks: list[Table]) -> RecordedReply:
    candidates = [chunk["candidates"][0] for chunk in chunks if chunk.get("candidates")]
    parts = [part for candidate in candidates for part in subtable(candidate, "content").get("parts") or []]
    reasons = [candidate["finishReason"] for candidate in candidates if candidate.get("finishReason")]
    token_counts = [subtable(chunk, "usageMetadata").get("promptTokenCount") or 0 for chunk in chunks]
    return RecordedReply(
        text="".join(part.get("text") or "" for part in parts if not part.get("thought")),
        calls_tools=any(part.get("functionCall") for part in parts),
        finish_reason=reasons[-1] if reasons else None,
        input_tokens=max(token_counts, default=0),
    )


class GeminiEvents:
    """A reader for the updates of one prompt. It reports progress, and checks the final answer."""

    def __init__(self, host: Host, folder: Path) -> None:
        self._host = host
        self._folder = folder
        self._running_tools: dict[str, tuple[int, str]] = {}  # step number and text, by call id
        self._any_tool_worked = False
        self._narration = ""  # what the model has said since its last tool call

    def receive(self, update: JsonEvent) -> None:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                self._narration += text
            case {"sessionUpdate": "agent_thought_chunk", "_meta": {"retry": True}}:
                self._narration = ""
            case {"sessionUpdate": "agent_thought_chunk", "content": {"text": str(text)}}:
                if text.startswith("[Retry "):
                    self._host.step("retry", text)
                else:
                    self._show_thought(text.removeprefix("****"))  # the bold marks of an empty title
            case {"sessionUpdate": "tool_call", "toolCallId": str(call)}:
                self._show_narration()
                text = self._describe_tool(update)
                self._running_tools[call] = self._host.step("command", text, "running"), text
            case {"sessionUpdate": "tool_call_update", "toolCallId": str(call), "status": "completed" | "failed"}:
                self._show_narration()
                worked = update["status"] == "completed"
                self._any_tool_worked |= worked
                # Gemini never announces the start of a call whose arguments it refuses.
                number, text = self._running_tools.pop(call, (0, self._describe_tool(update)))
                self._host.step("command", text, "done" if worked else "failed", number)

    def final_answer(self, result: Table, replies: list[RecordedReply]) -> str:
        """Return the whole answer, or "" if there is none. Raise if the prompt failed."""
        self._host.add_usage(_usage(subtable(result, "usage")))
        stop_reason = str(result.get("stopReason"))
        if stop_reason != "end_turn":
            raise failures.diagnose(GEMINI, f"it stopped with {stop_reason}", _CAUSES_BY_STOP_REASON.get(stop_reason))
        if replies:
            self._host.note_first_request(Usage(input_tokens=replies[0].input_tokens))
        if any(reply.calls_tools for reply in replies):
            self._host.note_tool_use(self._any_tool_worked)
        last = replies[-1] if replies else RecordedReply()
        if last.finish_reason != "STOP" or last.calls_tools:
            self._host.step("warning", f"Gemini's reply did not finish ({last.finish_reason or 'cut off'}).")
            return ""
        return last.text

    def _show_narration(self) -> None:
        self._show_thought(self._narration)
        self._narration = ""

    def _show_thought(self, text: str) -> None:
        if text.strip():
            self._host.step("thought", text.strip())

    def _describe_tool(self, call: JsonEvent) -> str:
        match call:
            case {"kind": "read", "locations": [{"path": str(path)}]}:
                detail = path
            case {"title": str(title)}:
                detail = title
            case {"content": [{"content": {"text": str(error)}}]}:
                detail = error
            case _:
                detail = ""
        for folder in (self._host.workspace, self._folder):
            detail = detail.replace(f"{folder}/", "")
        return f"{call.get('kind', 'tool')} {detail}".strip()


def _usage(counts: Table) -> Usage:
    return Usage(
        input_tokens=counts.get("inputTokens") or 0,
        cached_input_tokens=counts.get("cachedReadTokens") or 0,
        output_tokens=(counts.get("outputTokens") or 0) + (counts.get("thoughtTokens") or 0),
    )


# Gemini has no flag that isolates it, so the files of a private home folder and `_ISOLATION` do.


@contextmanager
def private_home(request: Request, workspace: Path) -> Iterator[Path]:
    """Provide a home beside the workspace, where the model can't read it but a turn's clean-up finds it."""
    with ExitStack() as cleanup:
        try:
            home = Path(tempfile.mkdtemp(prefix=f"{workspace.name}.", dir=workspace.parent))
            cleanup.callback(shutil.rmtree, home, ignore_errors=True)
            _fill_home(home, request, workspace)
        except OSError as error:
            raise paths.state_folder_error(error.strerror) from None
        yield home


def _fill_home(home: Path, request: Request, workspace: Path) -> None:
    (home / _START_FOLDER).mkdir()
    (home / ".gemini/policies").mkdir(parents=True)
    (home / ".gemini/policies/grep.toml").write_text(_GREP_POLICY)
    (home / ".gemini/settings.json").write_text(json.dumps(_isolated_settings(request, workspace)))
    system_prompt = _SYSTEM_PROMPT.format(folder=request.folder)
    if request.instructions:
        system_prompt += f"\n\n{request.instructions}"
    (home / _SYSTEM_PROMPT_FILE).write_text(system_prompt, encoding="utf-8")
    for name in _LOGIN_FILES:  # copied and not linked, since Gemini rewrites them to renew a token
        with suppress(FileNotFoundError, PermissionError):
            shutil.copyfile(_user_folder() / name, home / ".gemini" / name)


def _isolated_settings(request: Request, workspace: Path) -> Table:
    user = user_settings()
    return {
        **_pick(user, "modelConfigs", "billing"),
        "model": _pick(subtable(user, "model"), "name", "requestTimeoutMs"),
        "general": {**_pick(subtable(user, "general"), "maxAttempts"), "enableAutoUpdate": False},
        # With folder trust on, Gemini refuses to run in a folder that is not trusted.
        "security": {"auth": login_settings(user), "folderTrust": {"enabled": False}},
        "tools": {"core": _READ_TOOLS + _WEB_TOOLS if request.web else _READ_TOOLS},
        "context": {
            "includeDirectories": [str(path) for path in (workspace, *request.access.readable)],
            "includeDirectoryTree": False,
            # The checkout has no ignored or denied files, so its ignore files could only hide tracked ones.
            "fileFiltering": {"respectGitIgnore": False, "respectGeminiIgnore": False},
        },
        "advanced": {"ignoreLocalEnv": True},  # otherwise the repository's .env could supply the key
        "experimental": {"enableAgents": False},
        "hooksConfig": {"enabled": False},
        "skills": {"enabled": False},
        "privacy": {"usageStatisticsEnabled": False},
    }


def _pick(settings: Table, *keys: str) -> Table:
    return {key: settings[key] for key in keys if key in settings}


def _user_folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"


def user_settings() -> Table:
    """Return the user's settings.json, which may hold comments."""
    path = _user_folder() / "settings.json"
    try:
        # Inside a list, a file that is empty or has only comments is valid too.
        values = json5.loads(f"[{_read_text(path)}\n]")
    except (ValueError, RecursionError) as error:
        raise Refusal("bad_config", f"{path} is not valid JSON ({error}). Fix it, and try again.") from None
    return values[0] if values and isinstance(values[0], dict) else {}


def login_settings(user: Table) -> Table:
    """Return the `security.auth` settings. A method that they name wins over one that a variable implies."""
    auth = subtable(subtable(user, "security"), "auth")
    environment = provider_variables() | dict(os.environ)
    for name, method in _LOGIN_VARIABLES.items():
        if environment.get(name) == "true":
            return {"selectedType": method} | auth
    return auth


def provider_variables() -> dict[str, str]:
    """Return the login, provider and model variables in the user's .env, unless they are already set."""
    text = _read_text(_user_folder() / ".env") or _read_text(_user_folder().parent / ".env")
    variables = {}
    # `dotenv_values` would print a warning for each line that it can't parse.
    for name, value, source, _ in parse_stream(io.StringIO(text)):
        if name and value is not None and name not in os.environ and _PROVIDER_VARIABLE.fullmatch(name):
            is_quoted = source.string.partition("=")[2].lstrip().startswith(("'", '"'))
            variables[name] = value if is_quoted else _as_gemini_reads_it(value)
    return variables


def _as_gemini_reads_it(unquoted_value: str) -> str:
    """Apply the two rules of Gemini's .env parser that python-dotenv lacks.

    >>> _as_gemini_reads_it("`in#backticks`"), _as_gemini_reads_it("key#comment")
    ('in#backticks', 'key')
    """
    if in_backticks := re.match(r"`(.*?)`", unquoted_value):
        return in_backticks[1]
    return unquoted_value.partition("#")[0]


def _read_text(path: Path) -> str:
    """Return a file's text, or "" if there is no such file."""
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    except OSError as error:
        raise Refusal("bad_config", f"Can't read {path}: {error.strerror}. Fix that, and try again.") from None
