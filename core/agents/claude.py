"""Running Claude Code through `claude -p`, reading its events, and passing on its settings.

It keeps the user's login and deny rules, but loads no hooks, plugins or MCP servers.
"""

import asyncio
import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from ..base.agent_table import CLAUDE
from ..base.text import duration
from ..errors import Refusal
from ..git.location import main_work_tree, work_tree_roots
from ..model.turn import Usage
from ..process.supervisor import Exit, JsonEvent, supervised
from . import failures, installed
from .config_files import Locate, Table, gitignore_lines, in_place, read_json, subtable
from .protocol import LOGIN_FOUND, Check, Host, Request

_ISOLATION = ("--restricted", "--safe-mode", "--strict-mcp-config")
# Without this, `@path` in untrusted text would put that file into the prompt.
_NO_ATTACHMENTS = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}

_MAX_RETRIES = 10
_MAX_LOGIN_RETRIES = 2  # enough to renew a token; Claude Code would retry a bad key for three minutes
_MAX_RETRY_WAIT_MS = 90_000
_RETRY_POLICY = {
    "CLAUDE_CODE_RETRY_WATCHDOG": "1",  # without this, three "overloaded" replies end the turn
    # Report a usage limit instead of waiting for it to reset.
    "CLAUDE_CODE_RETRY_WATCHDOG_MAX_USAGE_LIMIT_WAIT_MS": str(_MAX_RETRY_WAIT_MS),
}
# A user who sets either of these keeps their own retry policy.
_USER_RETRY_VARIABLES = {"CLAUDE_CODE_MAX_RETRIES", "CLAUDE_CODE_RETRY_WATCHDOG"}

_CAUSES = {
    "authentication_failed": failures.LOGIN,
    "cloud_credential_error": failures.CLOUD_LOGIN,
    "oauth_org_not_allowed": failures.ACCOUNT,
    "account_on_hold": failures.ACCOUNT,
    "rate_limit": failures.USAGE_LIMIT,
    "billing_error": failures.NO_CREDIT,
    "overloaded": failures.BUSY,
    "model_not_found": failures.MODEL,
}

# These run commands or decide where the code is sent, so only the user's own file may set them.
_HELPERS = (
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "customHeadersHelper",
    "proxyAuthHelper",
)
_SWITCHES = ("skipWebFetchPreflight", "alwaysThinkingEnabled")
_RELATIVE_TO_WORKING_FOLDER = re.compile(r"(?s)Read\((?![!/]|~/)(?:\./)?(.+)\)")
_RELATIVE_TO_SETTINGS_FOLDER = re.compile(r"(?s)(Read|Edit|Write|Grep|Glob)\((!?)/(?!/)(.*)\)")


async def run(request: Request, host: Host) -> str:
    claude = installed.executable(CLAUDE)
    kept = await asyncio.to_thread(kept_settings, request)
    for warning in kept.warnings:
        host.step("warning", warning)

    command = [claude, "-p", *_ISOLATION, *kept.flags, *_request_flags(request, host)]
    command += ["--no-session-persistence", "--output-format", "stream-json", "--verbose"]
    variables = kept.variables | _NO_ATTACHMENTS
    limit_retries = _USER_RETRY_VARIABLES.isdisjoint({*os.environ, *kept.variables})
    if limit_retries:
        variables = _RETRY_POLICY | variables
    prompt = request.prompt
    if prompt.lstrip().startswith("/"):  # Claude Code would run it as a slash command
        prompt = f"Your task:\n\n{prompt}"

    events = ClaudeEvents(host, request.folder, limit_retries)
    async with supervised(request.folder, host.turn_id) as processes, failures.blame_old_version(CLAUDE, processes):
        ended = await processes.run(command, prompt, variables, events.receive, host.note_error)
        return events.final_answer(ended)


def _request_flags(request: Request, host: Host) -> list[str]:
    tools = ["Read", "Grep", "Glob"]
    flags = ["--permission-mode", "dontAsk"]
    if request.edits:
        tools += ["Edit", "Write"]
        flags = ["--permission-mode", "acceptEdits", "--permission-prompts", "none"]
    if request.web:
        tools += ["WebSearch", "WebFetch"]
        flags += ["--allowedTools", "WebSearch,WebFetch"]
    for folder in (host.workspace, *request.access.readable):
        flags += ["--add-dir", str(folder)]
    flags += ["--effort", request.effort or default_effort()]
    if model := request.model or CLAUDE.default_model:
        flags += ["--model", model]
    if request.instructions:
        flags += ["--append-system-prompt", request.instructions]
    if request.schema:
        flags += ["--json-schema", json.dumps(request.schema)]
    return ["--tools", ",".join(tools), *flags]


async def check(folder: Path, model: str | None = None) -> list[Check]:
    claude = installed.executable(CLAUDE)
    kept = kept_settings(Request("", folder))
    async with supervised(folder) as processes:
        version = await failures.check_version(CLAUDE, processes)
        if version.state == "failed":
            return [version]
        login = await processes.run([claude, *_ISOLATION, *kept.flags, "auth", "status"], env=kept.variables)
    checks = [version, *(Check("claude settings", "warning", warning) for warning in kept.warnings)]
    if login.code:
        return [*checks, Check("claude login", "failed", f"none found. To log in, run `{CLAUDE.login_command}`.")]
    return [*checks, Check("claude login", "ok", LOGIN_FOUND)]


def denied_files(root: Path, locate: Locate) -> list[str]:
    roots = work_tree_roots(root)
    rules = [
        (rule.removeprefix("Read(").removesuffix(")"), folder)
        for content, folder in _read_all(root, [], locate)
        for rule in _rules(content, "deny") + _rules(content, "ask")
        if rule.startswith("Read(")
    ]
    lines = []
    for rule, settings_folder in rules:
        negation = "!" if rule.startswith("!") else ""
        path = rule.removeprefix("!")
        if path.startswith("//"):
            patterns = gitignore_lines(roots, Path("/"), path)
        elif path.startswith("~/"):
            patterns = gitignore_lines(roots, Path.home(), path[1:])
        elif path.startswith("/"):
            patterns = gitignore_lines(roots, settings_folder, path)
        elif path := path.removeprefix("./"):
            # Claude Code matches `name/**` at any depth, where git would match it only at the root.
            any_depth = "**/" if re.fullmatch(r"[^/]+/\*\*", path) else ""
            patterns = [any_depth + path, *gitignore_lines(roots, root, path)]
        else:
            continue
        lines += [negation + pattern for pattern in patterns]
    return lines


def login_files() -> dict[str, object]:
    home = _home()
    files = [home / ".credentials.json", home / "settings.json", Path.home() / ".claude.json", home / ".claude.json"]
    return {str(path): read_json(path) for path in files}


def default_effort() -> str:
    content = read_json(_home() / "settings.json")
    user = content if isinstance(content, dict) else {}
    variable = "CLAUDE_CODE_EFFORT_LEVEL"
    for effort in (subtable(user, "env").get(variable), os.environ.get(variable), user.get("effortLevel")):
        if effort in ("low", "medium", "high", "xhigh", "max"):
            return str(effort)
    return "high"  # Claude Code's own default is `medium`


class ClaudeEvents:
    """A reader for the events of one call. It reports progress, and collects the final answer."""

    def __init__(self, host: Host, folder: Path, limit_retries: bool) -> None:
        self._host = host
        self._folder = folder
        self._limit_retries = limit_retries  # under our retry policy, Claude Code never gives up
        self._result: JsonEvent = {}
        self._reported_cause: failures.Cause | None = None
        self._refused_logins = 0
        self._input_tokens: dict[str, int] = {}  # each request's count, by the id of its reply

        self._has_read_tool = True
        self._running_tools: dict[str, tuple[int, str]] = {}  # step number and text, by call id
        self._tool_successes: list[bool] = []

        # Structured answers given since the last tool call. Claude Code validates each one.
        self._pending_answers: dict[str, str] = {}  # by call id
        self._valid_answers: list[str] = []
        self._text_after_answer = ""  # kept, because it may retract the answer

        self._text = ""  # of the current reply
        self._text_before_cut = ""  # of the earlier replies that the current one resumes

    def receive(self, event: JsonEvent) -> None:
        match event:
            case {"type": "system", "subtype": "init", "tools": list(tools)}:
                self._has_read_tool = "Read" in tools
            case {"type": "result"}:
                self._result = event
                self._host.add_usage(_usage(event), _cost(event))
            case {"type": "system", "subtype": "api_retry"}:
                self._on_retry(event)
            case {"type": "system", "subtype": "model_fallback" | "permission_denied" as subtype}:
                self._host.step("warning", str(event.get("message") or event.get("content") or subtype))
            case {"type": "assistant", "error": str(error)}:
                self._reported_cause = _CAUSES.get(error)
            case {"type": "assistant", "message": {"content": list(blocks)} as message}:
                self._refused_logins = 0
                self._input_tokens[str(message.get("id"))] = _usage(message).input_tokens
                for block in blocks:
                    self._on_model_output(block)
            case {"type": "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    self._on_model_input(block)

    def final_answer(self, ended: Exit) -> str:
        """Return the whole answer, or "" if there is none. Raise if the call failed."""
        result = self._result
        if result.get("subtype") == "error_max_structured_output_retries":
            return ""
        if ended.code or result.get("is_error"):
            errors = "; ".join(map(str, result.get("errors", [])))
            output = result.get("result") or errors or ended.stderr or f"exit code {ended.code}"
            raise failures.diagnose(CLAUDE, str(output), self._reported_cause)

        if counts := list(self._input_tokens.values()):
            # A gateway may start each reply with a made-up count such as 1, so use the mean if it is higher.
            mean = _usage(result).input_tokens // len(counts)
            self._host.note_first_request(Usage(input_tokens=max(counts[0], mean)))
        if not self._has_read_tool or self._was_denied_the_patch():
            self._host.step("warning", "A deny rule in Claude Code's settings keeps it from reading the work.")
            self._host.note_tool_use(False)
        elif self._tool_successes:
            self._host.note_tool_use(any(self._tool_successes))

        if result.get("structured_output") is not None:  # that field holds only the last answer
            return "\n\n".join([*dict.fromkeys(self._valid_answers), self._text_after_answer])
        if text := result.get("result"):
            return self._text_before_cut + str(text)
        return ""

    def _was_denied_the_patch(self) -> bool:
        for denial in self._result.get("permission_denials") or []:
            match denial:
                case {"tool_name": "Read", "tool_input": {"file_path": str(path)}}:
                    if Path(path).is_relative_to(self._host.workspace):
                        return True
        return False

    def _on_retry(self, event: JsonEvent) -> None:
        error = str(event.get("error"))
        cause = _CAUSES.get(error)
        output = f"{error} (status {event.get('error_status') or 'unknown'})"
        if cause in (failures.LOGIN, failures.CLOUD_LOGIN):
            self._refused_logins += 1
        if self._refused_logins > _MAX_LOGIN_RETRIES:
            raise failures.diagnose(CLAUDE, output, cause)
        wait_ms = event.get("retry_delay_ms") or 0
        attempt = event.get("attempt") or 0
        if self._limit_retries and (wait_ms > _MAX_RETRY_WAIT_MS or attempt > _MAX_RETRIES):
            raise failures.diagnose(CLAUDE, f"{output}. Try again in {duration(wait_ms / 1000)}.", cause)
        self._host.step("retry", f"Retry {attempt}: {error}")

    def _on_model_output(self, block: object) -> None:
        match block:
            case {"type": "text", "text": str(text)}:
                self._text += text
                self._text_after_answer += text
                self._show_thought(text)
            case {"type": "thinking", "thinking": str(text)}:
                self._show_thought(text)
            case {"type": "tool_use", "id": str(call), "name": "StructuredOutput", "input": answer}:
                self._pending_answers[call] = json.dumps(answer)
                self._text_after_answer = ""
            case {"type": "tool_use", "id": str(call), "name": str(name), "input": dict(arguments)}:
                # The model is still working, so nothing that it has said so far is final.
                self._pending_answers.clear()
                self._valid_answers.clear()
                self._text = self._text_before_cut = ""
                text = self._describe_tool(name, arguments)
                self._running_tools[call] = self._host.step("command", text, "running"), text

    def _on_model_input(self, block: object) -> None:
        match block:
            case {"type": "text", "text": str(reminder)}:
                # Claude Code resumes a reply that was cut off, and its result then holds only the last part.
                if "Resume directly" in reminder:
                    self._text_before_cut += self._text
                else:
                    self._text_before_cut = ""
                self._text = ""
            case {"type": "tool_result", "tool_use_id": str(call), **rest} if call in self._pending_answers:
                if not rest.get("is_error"):
                    self._valid_answers.append(self._pending_answers[call])
            case {"type": "tool_result", "tool_use_id": str(call), **rest} if call in self._running_tools:
                number, text = self._running_tools.pop(call)
                worked = not rest.get("is_error")
                self._tool_successes.append(worked)
                self._host.step("command", text, "done" if worked else "failed", number)

    def _show_thought(self, text: str) -> None:
        if text.strip():
            self._host.step("thought", text)

    def _describe_tool(self, name: str, arguments: Table) -> str:
        keys = ("file_path", "pattern", "query", "url")
        target = next((str(arguments[key]) for key in keys if key in arguments), "")
        for folder in (self._host.workspace, self._folder):
            target = target.removeprefix(f"{folder}/")
        return f"{name.lower()} {target}".strip()


def _usage(message: Table) -> Usage:
    counts = subtable(message, "usage")
    cached = counts.get("cache_read_input_tokens") or 0
    uncached = (counts.get("input_tokens") or 0) + (counts.get("cache_creation_input_tokens") or 0)
    output = counts.get("output_tokens") or 0
    return Usage(input_tokens=uncached + cached, cached_input_tokens=cached, output_tokens=output)


def _cost(result: Table) -> float | None:
    """Return the call's price in US dollars, unless Claude Code guessed it, as it does for a model it does not know."""
    models = subtable(result, "modelUsage")
    if any(subtable(models, name).get("costBasis") in (None, "unknown") for name in models):
        return None
    cost = result.get("total_cost_usd")
    return cost if isinstance(cost, int | float) else None


# --restricted ignores the settings files, so we read them and pass on the parts that must apply.


class KeptSettings(NamedTuple):
    # The settings go on the command line, because the proposer could edit a file in the workspace.
    flags: list[str]
    variables: dict[str, str]
    warnings: list[str]


def _home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def kept_settings(request: Request) -> KeptSettings:
    """Return the user's login and provider, and the deny rules that apply to this request."""
    project = request.project
    warnings: list[str] = []
    files = _read_all(project, warnings)
    deny, ask = [], []
    for content, folder in files:
        deny += [_anchor_to_settings(rule, folder) for rule in _rules(content, "deny")]
        # With nobody to ask, an `ask` rule denies. We drop a rule that names a whole tool,
        # because the user has agreed to that by starting the turn.
        ask += [_anchor_to_settings(rule, folder) for rule in _rules(content, "ask") if "(" in rule]
    if request.folder != project:  # in a checkout, a relative rule would miss the project's dependency folders
        deny += [anchored for rule in [*deny, *ask] if (anchored := _anchor_to_project(rule, project))]
    # Our own rules come last, so that no `!` rule can undo them.
    deny += [_exact_rule("Read", path) for path in request.access.hidden]
    if request.edits:  # --add-dir makes a folder editable as well as readable
        outside = [folder for folder in request.access.readable if not request.folder.is_relative_to(folder)]
        deny += [_exact_rule("Edit", folder) for folder in outside]

    user, _ = files[-1]
    settings = _provider_settings(user)
    if deny or ask:
        settings["permissions"] = {"deny": deny, "ask": ask}
    flags = ["--settings", json.dumps(settings)] if settings else []
    variables = {name: str(value) for name, value in subtable(user, "env").items()}
    return KeptSettings(flags, variables, warnings)


def _exact_rule(tool: str, path: Path) -> str:
    r"""Return a rule that matches one file, or everything in one folder.

    >>> print(_exact_rule("Read", Path("/shop/[id].key")))
    Read(//shop/\[id\].key)
    """
    contents = "/**" if path.is_dir() else ""
    return f"{tool}(/{_escape(path)}{contents})"


def _read_all(project: Path, warnings: list[str], locate: Locate = in_place) -> list[tuple[Table, Path]]:
    """Return each settings file's content, with the folder that it belongs to.

    The user's own file comes last, because a `!` rule undoes the rules before it, and the change
    under review could have added one.
    """
    local = ".claude/settings.local.json"
    project_files = [project / ".claude/settings.json", project / local, main_work_tree(project) / local]
    files = [(_read(locate(path), warnings), project) for path in dict.fromkeys(project_files)]
    return [*files, (_read(_home() / "settings.json", warnings), _home())]


def _read(path: Path, warnings: list[str]) -> Table:
    """Parse a settings file. A broken file is only a warning, unless it may hold deny rules."""
    content = b""
    try:
        content = path.read_bytes() if path.is_file() else b""
        settings = json.loads(content) if content.strip() else {}
    except (OSError, ValueError, RecursionError) as error:
        if b'"deny"' in content:
            message = f"{path} is not valid JSON ({error}), so its deny rules can't be applied. Fix it, and try again."
            raise Refusal("bad_config", message) from None
        warnings.append(f"{path} can't be read ({error}), so it is ignored.")
        return {}
    return settings if isinstance(settings, dict) else {}


def _provider_settings(user: Table) -> Table:
    """Pick the login and model settings. One value of the wrong type would make Claude Code drop them all."""
    kept = {key: user[key] for key in _HELPERS if user.get(key) and isinstance(user[key], str)}
    kept |= {key: user[key] for key in _SWITCHES if isinstance(user.get(key), bool)}
    overrides = {name: model for name, model in subtable(user, "modelOverrides").items() if isinstance(model, str)}
    if overrides:
        kept["modelOverrides"] = overrides
    return kept


def _rules(settings: Table, kind: str) -> list[str]:
    value = subtable(settings, "permissions").get(kind)
    rules = value if isinstance(value, list) else [value]
    return [rule for rule in rules if isinstance(rule, str)]


def _anchor_to_settings(rule: str, folder: Path) -> str:
    """Make a rule absolute if it is relative to the folder that its settings belong to.

    In a rule, one leading slash means that folder, and two mean the root of the file system.

    >>> _anchor_to_settings("Read(/keys/**)", Path("/srv/shop"))
    'Read(//srv/shop/keys/**)'
    >>> _anchor_to_settings("Read(./.env)", Path("/srv/shop"))
    'Read(./.env)'
    """
    match = _RELATIVE_TO_SETTINGS_FOLDER.fullmatch(rule)
    if match is None:
        return rule
    tool, negation, path = match.groups()
    return f"{tool}({negation}/{_escape(folder)}/{path})"


def _anchor_to_project(rule: str, project: Path) -> str | None:
    """Make a rule absolute if it is relative to the working folder. Otherwise return None.

    >>> _anchor_to_project("Read(*.pem)", Path("/shop"))
    'Read(//shop/**/*.pem)'
    >>> _anchor_to_project("Read(./.venv/pip.conf)", Path("/shop"))
    'Read(//shop/.venv/pip.conf)'
    """
    match = _RELATIVE_TO_WORKING_FOLDER.fullmatch(rule)
    if match is None:
        return None
    any_depth = "" if "/" in match[1].rstrip("/") else "**/"
    return f"Read(/{_escape(project)}/{any_depth}{match[1]})"


def _escape(path: Path) -> str:
    return re.sub(r"[][*?()\\]| $", r"\\\g<0>", str(path.absolute()))
