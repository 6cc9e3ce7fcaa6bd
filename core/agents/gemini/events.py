"""Reading a prompt of Gemini's: its progress, its final answer, and whether its tools worked."""

from pathlib import Path

from ...model.turn import Usage
from ...process.supervisor import Event
from ..adapter import Host
from ..tables import Table, table
from . import failures
from .replies import Reply


class Stream:
    """Gemini's updates, as they arrive."""

    def __init__(self, host: Host, folder: Path) -> None:
        self.host, self.folder = host, folder
        self._calls: dict[str, tuple[int, str]] = {}  # each running tool's step number and text, by its id
        self._a_tool_worked = False
        self._narration = ""  # what it has said since its last tool call

    def __call__(self, update: Event) -> None:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                self._narration += text
            case {"sessionUpdate": "agent_thought_chunk", "_meta": {"retry": True}}:
                self._narration = ""
            case {"sessionUpdate": "agent_thought_chunk", "content": {"text": str(text)}}:
                if text.startswith("[Retry "):
                    self.host.step("retry", text)
                else:
                    self._think(text.removeprefix("****"))  # the marks around a thought's title, if it has none
            case {"sessionUpdate": "tool_call", "toolCallId": str(call)}:
                self._show_narration()
                text = self._describe(update)
                self._calls[call] = self.host.step("command", text, "running"), text
            case {"sessionUpdate": "tool_call_update", "toolCallId": str(call), "status": "completed" | "failed"}:
                self._end_call(call, update)

    def finish(self, result: Table, replies: list[Reply]) -> str:
        """Its whole answer, or an empty string."""
        self.host.add_usage(_usage(table(result, "usage")))
        if result.get("stopReason") != "end_turn":
            raise failures.from_stop(str(result.get("stopReason")))
        if replies:
            self.host.note_first_request(Usage(input_tokens=replies[0].input_tokens))
        if any(reply.calls_tools for reply in replies):
            self.host.note_reading(self._a_tool_worked)
        last = replies[-1] if replies else Reply()
        if last.finish_reason != "STOP" or last.calls_tools:
            self.host.step("warning", f"Gemini's reply did not finish ({last.finish_reason or 'cut off'}).")
            return ""
        return last.text

    def _end_call(self, call: str, update: Event) -> None:
        worked = update["status"] == "completed"
        self._a_tool_worked |= worked
        self._show_narration()
        # A call whose arguments are refused is never announced.
        number, text = self._calls.pop(call, (0, self._describe(update)))
        self.host.step("command", text, "done" if worked else "failed", number)

    def _show_narration(self) -> None:
        self._think(self._narration)
        self._narration = ""

    def _think(self, text: str) -> None:
        if text.strip():
            self.host.step("thought", text.strip())

    def _describe(self, update: Event) -> str:
        target = _target(update)
        for folder in (self.host.workspace, self.folder):
            target = target.replace(f"{folder}/", "")
        return f"{update.get('kind', 'tool')} {target}".strip()


def _target(call: Event) -> str:
    """The file that it reads, or else its title, or else why it failed."""
    match call:
        case {"kind": "read", "locations": [{"path": str(path)}]}:
            return path
        case {"title": str(title)}:
            return title
        case {"content": [{"content": {"text": str(error)}}]}:
            return error
    return ""


def _usage(counts: Table) -> Usage:
    return Usage(
        input_tokens=counts.get("inputTokens") or 0,
        cached_input_tokens=counts.get("cachedReadTokens") or 0,
        output_tokens=(counts.get("outputTokens") or 0) + (counts.get("thoughtTokens") or 0),
    )
