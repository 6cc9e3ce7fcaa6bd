"""Running Codex through `codex exec --json`, and reading its events."""

import json
import os
import re
import shlex
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import bracex

from ...base import paths
from ...base.agent_table import CODEX
from ...errors import Refusal
from ...git.location import work_tree_roots
from ...model.turn import ProgressState, Usage
from ...process import GITHUB_TOKENS
from ...process.supervisor import Exit, JsonEvent, Supervisor, supervised
from .. import failures
from ..config_files import EVERYTHING, Locate, Table, gitignore_lines, read_json, subtable
from ..protocol import LOGIN_FOUND, Check, Host, Request
from . import config
from .launch import NO_PROVIDER, Launch, LaunchSpec, overrides
from .preflight import shared_preflight

# Two things are in Codex's log but not in its events: the tool calls that the sandbox refused or
# whose script failed, and the token count of each request.
_LOG_VARIABLES = {
    "RUST_LOG": "error,codex_core::stream_events_utils=debug,codex_otel.trace_safe[{input_token_count}]=info"
}
_LOG_PREFIX = "codex_core::stream_events_utils: "
_LOGGED_ITEM = re.compile(rf'{_LOG_PREFIX}(?:ToolCall: (?P<tool>\S+)|Output item item(?:_type="message"|=Message))')
_LOGGED_USAGE = re.compile(
    r"codex_otel\.trace_safe: .*?\binput_token_count=(?P<input_tokens>\d+)"
    r"(?:.*? output_token_count=(?P<output_tokens>\d+))?(?:.*? cached_token_count=(?P<cached_input_tokens>\d+))?"
)
_MESSAGING_TOOLS = re.compile(r"user_input|message_to_user")  # what they send looks like a final answer
_TOOLS_THAT_READ_NOTHING = re.compile(rf"update_plan|sleep|{_MESSAGING_TOOLS.pattern}")

_SEARCH_OR_DIFF = re.compile(r"(?:^|[;&|(\n]|\b(?:git|xargs)\b[^;&|\n]{0,300}\s) *(?:\S*/)?(?:rg|[ef]?grep|diff)\s")
_PRINTS_ITS_OWN_TEXT = re.compile(r"\b(?:echo|printf|pwd)\b")
_ERROR_LINE = re.compile(r"[\w./-]+: ")  # such as "bash: line 1: rg: command not found"
_UNREADABLE_FILE = re.compile(
    r"(?:cat|head|tail|nl|sed|rg|grep): .*(?:No such file|Is a directory|Permission denied|Operation not permitted)"
)
_NO_SUCH_COMMAND = re.compile(r"\S*sh: .*not found$")


async def run(request: Request, host: Host) -> str:
    spec = LaunchSpec(request.folder, request.project, host.workspace, request.edits, request.access)
    preflight = shared_preflight(spec)
    if request.edits:
        # To protect a missing `.claude`, Codex would create an empty file there, which stays if Codex is stopped.
        # That file would enter the next snapshot, and keep Claude Code from creating its folder.
        with suppress(OSError):
            (request.folder / ".claude").mkdir()
    async with supervised(request.folder, host.turn_id) as processes, failures.blame_old_version(CODEX, processes):
        launch, mcp_servers = await preflight.ensure_passed(processes)
        if problem := _github_token_problem(launch):
            raise Refusal("bad_config", problem)
        command = launch.exec_command(request.model, mcp_servers, *launch.request_settings(request, processes.marker))
        if request.schema:
            schema_file = await host.write("schema.json", json.dumps(request.schema).encode())
            command += ["--output-schema", str(schema_file)]

        async def ask(*settings: str) -> str:
            events = CodexEvents(host, request.folder)
            arguments = [*command, *overrides(*settings), "-"]
            variables = _LOG_VARIABLES | launch.variables
            ended = await processes.run(arguments, request.prompt, variables, events.receive, events.on_stderr)
            answer = events.final_answer(ended)
            if events.sandbox_in_doubt:
                await preflight.recheck_sandbox(processes, launch)
            return answer

        if "model_reasoning_summary" in launch.user_settings:
            return await ask()
        try:
            return await ask('model_reasoning_summary="auto"')  # we show the summaries as progress
        except failures.AgentFailure as failure:
            if not failures.SUMMARIES_REFUSED.matches(failure.output):
                raise
        host.step("retry", "The provider refuses reasoning summaries, so asking without them.")
        return await ask('model_reasoning_summary="none"')


async def check(folder: Path, model: str | None = None) -> list[Check]:
    with paths.scratch() as empty_folder:
        spec = LaunchSpec(empty_folder, folder, empty_folder)
        launch = Launch(spec)
        async with supervised(empty_folder) as processes:
            version = await failures.check_version(CODEX, processes)
            if version.state == "failed":
                return [version]
            login = await _check_login(processes, launch)
            try:
                launch, mcp_servers = await shared_preflight(spec).run_checks(processes, launch)
            except Refusal as refusal:
                return [version, login, Check("codex sandbox", "failed", refusal.message)]
            tools = await _check_tools(processes, launch.exec_command(model, mcp_servers, *NO_PROVIDER))
    return [version, login, Check("codex sandbox", "ok", "starts, read-only, and hides your files"), tools]


async def _check_login(processes: Supervisor, launch: Launch) -> Check:
    if problem := _github_token_problem(launch):
        return Check("codex login", "failed", problem)
    name, provider = _provider(launch)
    key = provider.get("env_key")
    if key and not os.environ.get(str(key)):
        return Check("codex login", "warning", f"your provider, {name}, takes its key from {key}. Set that variable.")
    if name != "openai" and not provider.get("requires_openai_auth"):
        return Check("codex login", "ok", f"not needed for your provider, {name}")
    status = await processes.run([launch.executable, "login", "status"])
    if status.code == 0 or os.environ.get("CODEX_API_KEY"):
        return Check("codex login", "ok", LOGIN_FOUND)
    return Check("codex login", "warning", "none found. Run `codex login`.")


async def _check_tools(processes: Supervisor, command: list[str]) -> Check:
    try:
        ended = await processes.run([*command, "-"], "Nothing.", on_event=_require_tools)
    except Refusal as refusal:
        return Check("codex tools", "failed", refusal.message)
    failure = failures.diagnose(CODEX, ended.stderr)  # it always fails, since it has no provider
    if failure.code in ("unsupported_version", "bad_config"):
        return Check("codex tools", "failed", failure.message)
    return Check("codex tools", "ok", "installed")


def _require_tools(event: JsonEvent) -> None:
    """Refuse a Codex that lacks its code-mode host. It would fail every tool call and still give a verdict."""
    match event:
        case {"item": {"type": "error", "message": str(message)}} if "Code mode will fail closed" in message:
            raise Refusal(
                "not_installed",
                "This Codex can't run `codex-code-mode-host`, without which its model can read no file. "
                "Install a whole build with `npm install -g @openai/codex`, and leave its `code_mode_host` "
                f"feature on, or use --reviewer claude. It said: {message}",
            )


def _provider(launch: Launch) -> tuple[str, Table]:
    """Return the name and the settings of the user's model provider."""
    name = str(launch.user_settings.get("model_provider", "openai"))
    return name, subtable(subtable(launch.user_settings, "model_providers"), name)


def _github_token_problem(launch: Launch) -> str | None:
    """Return an error message if the provider's key is a GitHub token, which we never pass to an agent."""
    name, provider = _provider(launch)
    key = provider.get("env_key")
    if key not in GITHUB_TOKENS:
        return None
    return (
        f"Your Codex provider, {name}, takes its key from {key}, which no agent is given. "
        "Put a token that can only call models in another variable, such as MODELS_KEY, "
        "and name that as `env_key` in Codex's config.toml."
    )


def denied_files(root: Path, locate: Locate) -> list[str]:
    roots = work_tree_roots(root)
    settings = config.load()
    allowed = [EVERYTHING] if config.extends_built_in_profile(settings) else []
    denied: list[str] = []
    for rule, access in config.path_rules(settings, root, locate):
        lines = denied if access in config.DENIED else allowed
        for path in _expand_braces(rule):
            if path.startswith("~/"):
                lines += gitignore_lines(roots, Path.home(), path[1:])
            elif path.startswith("/"):
                lines += gitignore_lines(roots, Path("/"), path)
            else:
                lines += gitignore_lines(roots, root, path)

    # A denial of the whole project has no effect, because our own rule for the workspace is narrower.
    denied = [line for line in denied if line != EVERYTHING]
    if EVERYTHING in allowed:
        return denied
    exceptions = [f"!{line}{contents}" for line in allowed for contents in ("", "/**")]
    return [EVERYTHING, *exceptions, *denied]


def _expand_braces(glob: str) -> list[str]:
    """Expand `{a,b}`, which Codex's globs have and .gitignore lacks.

    >>> _expand_braces("*.{yml,yaml}"), _expand_braces("${a,b}")
    (['*.yml', '*.yaml'], ['$a', '$b'])
    """
    escaped = glob.replace("$", r"\$")  # bracex would take `${` for a shell variable
    return [path.replace(r"\$", "$") for path in bracex.expand(escaped, keep_escapes=True, limit=0)]


def login_files() -> dict[str, object]:
    login = config.login_file()
    return {str(login): read_json(login), "Codex's settings": config.load()}


def default_effort() -> str:
    return config.default_effort(config.load())


class CodexEvents:
    """A reader for the events of one call. It reports progress, and collects the final answer."""

    def __init__(self, host: Host, folder: Path) -> None:
        self.sandbox_in_doubt = False  # set if Codex tried its tools and no command succeeded
        self._host = host
        self._folder = folder
        self._error = ""
        self._completed = False
        self._messages: list[str] = []  # what the model has said since it last went on working
        self._step_numbers: dict[str, int] = {}  # by Codex's id for the tool call
        self._successful_types: set[str] = set()  # the types of tool call that have worked

    def receive(self, event: JsonEvent) -> None:
        _require_tools(event)
        match event:
            case {"type": "turn.completed"}:
                self._completed = True
                self._host.add_usage(Usage.model_validate(event.get("usage") or {}))
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                self._error = message
            case {"type": "error", "message": str(message)}:  # not fatal: retry notices come this way
                self._error = message
                if message.startswith("Reconnecting"):
                    self._messages.clear()
                    self._host.step("retry", message)
                else:
                    self._host.step("warning", message)
            case {"type": "item.started" | "item.completed" as kind, "item": dict(item)}:
                self._on_item(item, done=kind == "item.completed")

    def on_stderr(self, line: str) -> None:
        if _without_log(line):
            self._host.note_error(line)

    def final_answer(self, ended: Exit) -> str:
        """Return all that the model said after its last tool call. Raise if the call failed."""
        requests = [Usage.model_validate(entry.groupdict("0")) for entry in _LOGGED_USAGE.finditer(ended.stderr)]
        if not self._completed:  # Codex reports no total for a call that fails, whatever it had used by then
            self._host.add_usage(sum(requests, Usage()))
        if ended.code:
            raise failures.diagnose(CODEX, self._error or _without_log(ended.stderr) or f"exit code {ended.code}")
        if requests:
            self._host.note_first_request(requests[0])

        # The log lists the run's items in order: a tool's name for each call, and None for each message.
        logged = [entry["tool"] for entry in _LOGGED_ITEM.finditer(ended.stderr)]
        if self._step_numbers or any(tool and not _TOOLS_THAT_READ_NOTHING.search(tool) for tool in logged):
            self._host.note_tool_use(bool(self._successful_types))
            self.sandbox_in_doubt = "command_execution" not in self._successful_types
        if not self._completed:
            return ""

        messages = self._messages
        # The log shows which messages followed the last tool call. Some versions log no messages,
        # and then we keep them all.
        if any(tool is None or _MESSAGING_TOOLS.search(tool) for tool in logged):
            final_count = len(list(takewhile(lambda tool: tool is None, reversed(logged))))
            messages = messages[-final_count:] if final_count else []
        return "\n\n".join(dict.fromkeys(messages))

    def _on_item(self, item: JsonEvent, done: bool) -> None:
        match item:
            case {"type": "agent_message", "text": str(text)} if done:
                self._messages.append(text)
                if item.get("phase") == "commentary":
                    self._show_messages_as_progress()
            case {"type": "reasoning", "text": str(text)} if done:
                self._host.step("thought", text)
            case {"type": "error", "message": str(message)} if done:
                self._host.step("warning", message)
            case {"type": "command_execution", "command": str(command)}:
                self._on_tool_call(item, _without_shell_wrapper(command), done)
            case {"type": "file_change", "changes": list(changes)}:
                self._on_tool_call(item, ", ".join(map(self._describe_change, changes)), done)
            case {"type": "web_search"} if done:
                self._on_tool_call(item, f"search the web: {item.get('query', '')}", done)

    def _on_tool_call(self, item: JsonEvent, text: str, done: bool) -> None:
        state: ProgressState = "running"
        if done:
            state = "done" if _succeeded(item, text) else "failed"
        if state == "done":
            self._successful_types.add(item["type"])
        call = str(item.get("id"))
        if call not in self._step_numbers:
            self._show_messages_as_progress()  # older versions don't mark their commentary
        text = text.replace(f"{self._host.workspace}/", "")
        self._step_numbers[call] = self._host.step("command", text, state, self._step_numbers.get(call, 0))

    def _show_messages_as_progress(self) -> None:
        """Show the messages so far as thoughts. They are not the answer, since the model is still working."""
        for message in self._messages:
            if text := _commentary_text(message):
                self._host.step("thought", text)
        self._messages.clear()

    def _describe_change(self, change: JsonEvent) -> str:
        verb = "edit" if change.get("kind") == "update" else change.get("kind")
        path = str(change.get("path")).removeprefix(f"{self._folder}/")
        return f"{verb} {path}"


def _succeeded(item: JsonEvent, command: str) -> bool:
    output = item.get("aggregated_output") or ""
    if exit_code := item.get("exit_code"):
        return read_any_file(exit_code, command, output)
    if item.get("status") in ("failed", "declined"):
        return False
    # A pipeline such as `nl missing | head` exits with 0, though it printed only errors.
    lines = [line for line in output.splitlines() if line.strip()]
    only_errors = all(_UNREADABLE_FILE.match(line) or _NO_SUCH_COMMAND.match(line) for line in lines)
    return not (lines and only_errors)


def read_any_file(exit_code: int, command: str, output: str) -> bool:
    """Tell whether a command with this non-zero exit code read any file.

    It did if it printed some files and could not open others, if it is a search with no match, or
    if it is a comparison that found a difference. In doubt we say no, which only costs a retry.
    """
    lines = [line for line in output.splitlines() if line.strip()]
    if any(_UNREADABLE_FILE.match(line) for line in lines):
        return not _PRINTS_ITS_OWN_TEXT.search(command) and not all(_ERROR_LINE.match(line) for line in lines)
    if lines and _ERROR_LINE.match(lines[-1]):
        return False
    return exit_code == 1 and bool(_SEARCH_OR_DIFF.search(command))


def _commentary_text(message: str) -> str:
    """Return the text to show. The schema applies to every message, so commentary can look like a verdict."""
    with suppress(ValueError, RecursionError):
        match json.loads(message):
            case {"summary": str(summary)}:
                return summary
    return message


def _without_shell_wrapper(command: str) -> str:
    """Remove the `bash -lc` that Codex puts around a command."""
    with suppress(ValueError):
        match shlex.split(command[:10_000]):
            case [_, "-lc" | "-c", inner]:
                return inner
    return command


def _without_log(stderr: str) -> str:
    lines = stderr.split("\n")
    return "\n".join(line for line in lines if _LOG_PREFIX not in line and "codex_otel." not in line)
