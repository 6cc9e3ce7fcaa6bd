"""Reading a run of `claude -p`: its progress, its final answer, and whether its tools worked."""

import json
from pathlib import Path
from typing import Any

from ...base.agent_table import CLAUDE
from ...base.text import duration
from ...model.turn import Usage
from ...process.supervisor import Event, Exit
from .. import failures
from ..adapter import Host
from ..tables import table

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
_LOGIN_RETRIES = 2  # enough for a token to be renewed. Claude Code would spend three minutes on a bad key
_RETRIES = 10
LONGEST_WAIT_MS = 90_000


class Stream:
    """Claude's events, as they arrive. With `bounded`, it ends retries that Claude Code would never end."""

    def __init__(self, host: Host, folder: Path, bounded: bool) -> None:
        self.host, self.folder, self._bounded = host, folder, bounded
        self._result: Event = {}
        self._cause: failures.Cause | None = None
        self._refused_logins = 0
        self._calls: dict[str, tuple[int, str]] = {}  # each running tool's step number and text, by its id
        self._outcomes: list[bool] = []  # whether each tool call worked
        self._may_read = True
        self._input_tokens: dict[str, int] = {}  # of each request, by the id of its reply
        self._offered: dict[str, str] = {}  # each structured answer that awaits Claude Code's check, by its id
        self._answers: list[str] = []  # those that passed, since its last tool call
        self._afterword = ""  # what it said after its latest structured answer, which may take that back
        self._text = self._text_before_a_cut = ""

    def __call__(self, event: Event) -> None:
        match event:
            case {"type": "system", "subtype": "init", "tools": list(tools)}:
                self._may_read = "Read" in tools
            case {"type": "result"}:
                self._result = event
                self.host.add_usage(_usage(event.get("usage") or {}))
            case {"type": "system", "subtype": "api_retry"}:
                self._retry(event)
            case {"type": "system", "subtype": "model_fallback" | "permission_denied" as what}:
                self.host.step("warning", str(event.get("message") or event.get("content") or what))
            case {"type": "assistant", "error": str(error)}:
                self._cause = _CAUSES.get(error)
            case {"type": "assistant", "message": {"content": list(blocks)} as message}:
                self._refused_logins = 0
                self._input_tokens[str(message.get("id"))] = _usage(table(message, "usage")).input_tokens
                for block in blocks:
                    self._from_the_model(block)
            case {"type": "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    self._to_the_model(block)

    def finish(self, ended: Exit) -> str:
        """Its whole answer, or an empty string."""
        result = self._result
        if result.get("subtype") == "error_max_structured_output_retries":
            return ""
        if ended.code or result.get("is_error"):
            output = result.get("result") or "; ".join(map(str, result.get("errors", []))) or ended.stderr
            raise failures.failure(CLAUDE, str(output or f"exit code {ended.code}"), self._cause)
        self._note_first_request()
        if not self._may_read or self._was_denied_the_patch():
            self.host.step("warning", "A deny rule in Claude Code's settings keeps it from reading the work.")
            self.host.note_reading(False)
        elif self._outcomes:
            self.host.note_reading(any(self._outcomes))
        if result.get("structured_output") is not None:  # which is only the last of them
            return "\n\n".join([*dict.fromkeys(self._answers), self._afterword])
        return self._text_before_a_cut + result["result"] if result.get("result") else ""

    def _note_first_request(self) -> None:
        """Report it, or the mean if that is more: a gateway may start each reply with a made-up count, such as 1."""
        if counts := list(self._input_tokens.values()):
            mean = _usage(self._result.get("usage") or {}).input_tokens // len(counts)
            self.host.note_first_request(Usage(input_tokens=max(counts[0], mean)))

    def _was_denied_the_patch(self) -> bool:
        for denial in self._result.get("permission_denials") or []:
            match denial:
                case {"tool_name": "Read", "tool_input": {"file_path": str(path)}}:
                    if Path(path).is_relative_to(self.host.workspace):
                        return True
        return False

    def _retry(self, event: Event) -> None:
        error, wait = str(event.get("error")), event.get("retry_delay_ms") or 0
        cause = _CAUSES.get(error)
        self._refused_logins += cause in (failures.LOGIN, failures.CLOUD_LOGIN)
        output = f"{error} (status {event.get('error_status') or 'unknown'})"
        if self._refused_logins > _LOGIN_RETRIES:
            raise failures.failure(CLAUDE, output, cause)
        if self._bounded and (wait > LONGEST_WAIT_MS or (event.get("attempt") or 0) > _RETRIES):
            raise failures.failure(CLAUDE, f"{output}. Try again in {duration(wait / 1000)}.", cause)
        self.host.step("retry", f"Retry {event.get('attempt')}: {error}")

    def _from_the_model(self, block: object) -> None:
        match block:
            case {"type": "text", "text": str(text)}:
                self._text += text
                self._afterword += text
                self._think(text)
            case {"type": "thinking", "thinking": str(text)}:
                self._think(text)
            case {"type": "tool_use", "id": str(call), "name": "StructuredOutput", "input": answer}:
                self._offered[call], self._afterword = json.dumps(answer), ""
            case {"type": "tool_use", "id": str(call), "name": str(name), "input": dict(arguments)}:
                self._offered.clear()  # an answer is not final while it still looks at the work
                self._answers.clear()
                self._text = self._text_before_a_cut = ""
                text = self._describe(name, arguments)
                self._calls[call] = self.host.step("command", text, "running"), text

    def _to_the_model(self, block: object) -> None:
        match block:
            case {"type": "text", "text": str(reminder)}:
                # A reply that was cut off is resumed, and the result then holds only its last part.
                resumed = "Resume directly" in reminder
                self._text, self._text_before_a_cut = "", self._text_before_a_cut + self._text if resumed else ""
            case {"type": "tool_result", "tool_use_id": str(call), **rest} if call in self._offered:
                if not rest.get("is_error"):
                    self._answers.append(self._offered[call])
            case {"type": "tool_result", "tool_use_id": str(call), **rest} if call in self._calls:
                number, text = self._calls.pop(call)
                self._outcomes.append(not rest.get("is_error"))
                self.host.step("command", text, "failed" if rest.get("is_error") else "done", number)

    def _think(self, text: str) -> None:
        if text.strip():
            self.host.step("thought", text)

    def _describe(self, name: str, arguments: dict[str, Any]) -> str:
        target = next((str(arguments[key]) for key in ("file_path", "pattern", "query", "url") if key in arguments), "")
        for folder in (self.host.workspace, self.folder):
            target = target.removeprefix(f"{folder}/")
        return f"{name.lower()} {target}".strip()


def _usage(counts: dict[str, Any]) -> Usage:
    cached = counts.get("cache_read_input_tokens") or 0
    fresh = (counts.get("input_tokens") or 0) + (counts.get("cache_creation_input_tokens") or 0)
    return Usage(
        input_tokens=fresh + cached,
        cached_input_tokens=cached,
        output_tokens=counts.get("output_tokens") or 0,
    )
