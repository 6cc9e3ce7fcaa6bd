"""Reading a run of `codex exec --json`: its progress, its final answer, and whether its tools worked."""

import json
import re
import shlex
from contextlib import suppress
from pathlib import Path

from ...errors import Refusal
from ...model.turn import ProgressState, Usage
from ...process.supervisor import Event
from ..adapter import Host
from . import exit_codes

# A command that the sandbox refuses, or a script that fails, makes no event. Only Codex's log shows that it was tried.
# And its events give only the sum of a call's tokens, while its log gives those of each request.
LOG_SETTING = {
    "RUST_LOG": "error,codex_core::stream_events_utils=debug,codex_otel.trace_safe[{input_token_count}]=info"
}
_LOGGED_USAGE = re.compile(r"codex_otel\.trace_safe: .*?\binput_token_count=(\d+)(?:.*? cached_token_count=(\d+))?")
_LOGGED = "codex_core::stream_events_utils: "
_LOGGED_ITEM = re.compile(rf'{_LOGGED}(?:ToolCall: (?P<tool>\S+)|Output item item(?:_type="message"|=Message))')
_TOOLS_THAT_SPEAK = re.compile(r"user_input|message_to_user")  # what they send looks like a final answer
_TOOLS_THAT_READ_NOTHING = re.compile(rf"update_plan|sleep|{_TOOLS_THAT_SPEAK.pattern}")


def without_log(stderr: str) -> str:
    return "\n".join(line for line in stderr.split("\n") if _LOGGED not in line and "codex_otel." not in line)


def require_tools(event: Event) -> None:
    """Without its code-mode host, Codex warns once, fails every tool call, and still gives a verdict."""
    match event:
        case {"item": {"type": "error", "message": str(message)}} if "Code mode will fail closed" in message:
            raise Refusal(
                "not_installed",
                "This Codex can't run `codex-code-mode-host`, without which its model can read no file. Install a "
                "whole build with `npm install -g @openai/codex`, and leave its `code_mode_host` feature on, or "
                f"use --reviewer claude. It said: {message}",
            )


class Stream:
    """Codex's events, as they arrive."""

    def __init__(self, host: Host, folder: Path) -> None:
        self.host, self.folder = host, folder
        self.error = ""
        self.sandbox_in_doubt = False  # it tried its tools, and no command ran well
        self._completed = False
        self._last_words: list[str] = []  # its messages since it last showed that it had more to do
        self._steps: dict[str, int] = {}  # each command's step number, by Codex's id for it
        self._worked: set[str] = set()  # the types of item that have succeeded

    def __call__(self, event: Event) -> None:
        require_tools(event)
        match event:
            case {"type": "turn.completed"}:
                self._completed = True
                self.host.add_usage(Usage.model_validate(event.get("usage") or {}))
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                self.error = message
            case {"type": "error", "message": str(message)}:  # not fatal: retry notices come this way
                self.error = message
                retrying = message.startswith("Reconnecting")
                if retrying:
                    self._last_words.clear()
                self.host.step("retry" if retrying else "warning", message)
            case {"type": "item.started" | "item.completed" as kind, "item": dict(item)}:
                self._item(item, kind == "item.completed")

    def on_stderr(self, line: str) -> None:
        if without_log(line):
            self.host.note_error(line)

    def finish(self, stderr: str) -> str:
        """All that it said after its last tool call, or an empty string."""
        if first := _LOGGED_USAGE.search(stderr):
            self.host.note_first_request(Usage(input_tokens=int(first[1]), cached_input_tokens=int(first[2] or 0)))
        logged = [entry["tool"] for entry in _LOGGED_ITEM.finditer(stderr)]  # None stands for a message
        tools = [tool for tool in logged if tool and not _TOOLS_THAT_READ_NOTHING.search(tool)]
        if tools or self._steps:
            self.host.note_reading(bool(self._worked))
            self.sandbox_in_doubt = "command_execution" not in self._worked
        messages = self._last_words
        # A version that logs no messages must not lose its answer.
        if any(tool is None or _TOOLS_THAT_SPEAK.search(tool) for tool in logged):
            after_the_last_call = next((n for n, tool in enumerate(reversed(logged)) if tool), len(logged))
            messages = messages[-after_the_last_call:] if after_the_last_call else []
        return "\n\n".join(dict.fromkeys(messages)) if self._completed else ""

    def _item(self, item: Event, done: bool) -> None:
        match item:
            case {"type": "agent_message", "text": str(text), "phase": "commentary"} if done:
                self._last_words.append(text)
                self._show_as_progress()
            case {"type": "agent_message", "text": str(text)} if done:
                self._last_words.append(text)
            case {"type": "reasoning", "text": str(text)} if done:
                self.host.step("thought", text)
            case {"type": "error", "message": str(message)} if done:
                self.host.step("warning", message)
            case {"type": "command_execution", "command": str(command)}:
                self._command(item, _unwrapped(command), done)
            case {"type": "file_change", "changes": list(changes)}:
                self._command(item, ", ".join(map(self._describe, changes)), done)
            case {"type": "web_search"} if done:
                self._command(item, f"search the web: {item.get('query', '')}", done)

    def _describe(self, change: Event) -> str:
        verb = "edit" if change.get("kind") == "update" else change.get("kind")
        return f"{verb} {str(change.get('path')).removeprefix(f'{self.folder}/')}"

    def _show_as_progress(self) -> None:
        """What it has said so far is no answer, since it goes on. Older versions don't mark commentary."""
        for summary in filter(None, map(_summary, self._last_words)):
            self.host.step("thought", summary)
        self._last_words.clear()

    def _command(self, item: Event, text: str, done: bool) -> None:
        state: ProgressState = "running"
        if done:
            state = "done" if _succeeded(item, text) else "failed"
        if state == "done":
            self._worked.add(item["type"])
        id, text = str(item.get("id")), text.replace(f"{self.host.workspace}/", "")
        if id not in self._steps:
            self._show_as_progress()
        self._steps[id] = self.host.step("command", text, state, self._steps.get(id, 0))


def _succeeded(item: Event, command: str) -> bool:
    output = item.get("aggregated_output") or ""
    if exit_code := item.get("exit_code"):
        return exit_codes.read_despite(exit_code, command, output)
    return item.get("status") not in ("failed", "declined") and not exit_codes.only_complains(output)


def _summary(commentary: str) -> str:
    """The answer's schema binds every message, so commentary too may come as a verdict, which it is not."""
    with suppress(ValueError, RecursionError):
        match json.loads(commentary):
            case {"summary": str(summary)}:
                return summary
    return commentary


def _unwrapped(command: str) -> str:
    """The command, without the `bash -lc` around it."""
    with suppress(ValueError):
        match shlex.split(command[:10_000]):
            case [_, "-lc" | "-c", inner]:
                return inner
    return command
