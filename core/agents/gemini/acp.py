"""The exchange with `gemini --acp`: JSON-RPC, one message a line."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path

from ...base.agent_table import GEMINI
from ...errors import Refusal
from ...process.supervisor import Event, Supervisor, supervised
from .. import installed, versions
from ..adapter import Host
from ..tables import Table, table
from . import failures
from .home import Home

_METHOD_NOT_FOUND = -32601
_HARMLESS = ("[STARTUP]", "Ripgrep is not available")  # what a healthy run says on stderr


class Connection:
    """One run of Gemini, which is sent one request at a time."""

    def __init__(
        self, processes: Supervisor, command: list[str], variables: dict[str, str], on_error: Callable[[str], None]
    ) -> None:
        self._on_error = on_error
        self._on_update: Callable[[Event], None] | None = None
        self._ids = count(1)
        self._replies: dict[int, asyncio.Future[Event]] = {}
        self._stdin: asyncio.Queue[str] = asyncio.Queue()
        # Without a valid Google login, Gemini takes its first line as a code from a browser. A blank one fails at once.
        self._stdin.put_nowait("\n")
        self.program = asyncio.create_task(processes.run(command, self._stdin, variables, self._receive, self._stderr))

    async def initialize(self) -> str:
        """Returns its version. One that is too old is refused."""
        result = await self._request("initialize", {"protocolVersion": 1, "clientCapabilities": {}})
        version = re.match(r"\d+\.\d+\.\d+", str(table(result, "agentInfo").get("version")))
        if version is None:
            raise Refusal("unsupported_version", f"Gemini CLI gave no version. {versions.upgrade_advice(GEMINI)}")
        if refusal := versions.too_old(GEMINI, version[0]):
            raise refusal
        return version[0]

    async def new_session(self, folder: Path) -> str:
        """It logs in, and calls no model."""
        result = await self._request("session/new", {"cwd": str(folder), "mcpServers": []})
        return str(result.get("sessionId"))

    async def prompt(self, session: str, text: str, on_update: Callable[[Event], None]) -> Table:
        self._on_update = on_update
        if text.lstrip("\ufeff").lstrip().startswith(("/", "$")):  # it would be run as a command
            text = f"Your task:\n\n{text}"
        return await self._request("session/prompt", {"sessionId": session, "prompt": [{"type": "text", "text": text}]})

    async def _request(self, method: str, params: Table) -> Table:
        number = next(self._ids)
        reply = self._replies[number] = asyncio.get_running_loop().create_future()
        self._send({"id": number, "method": method, "params": params})
        await asyncio.wait((reply, self.program), return_when=asyncio.FIRST_COMPLETED)
        if not reply.done():
            raise failures.from_exit(self.program.result())
        if "error" in reply.result():
            raise failures.from_error(table(reply.result(), "error"))
        return table(reply.result(), "result")

    def _send(self, message: Table) -> None:
        self._stdin.put_nowait(json.dumps({"jsonrpc": "2.0", **message}) + "\n")

    def _receive(self, message: Event) -> None:
        match message:
            case {"method": "session/update", "params": {"update": dict(update)}} if self._on_update:
                self._on_update(update)
            case {"method": "session/request_permission", "id": number}:
                self._send({"id": number, "result": {"outcome": {"outcome": "cancelled"}}})
            case {"method": _, "id": number}:
                self._send({"id": number, "error": {"code": _METHOD_NOT_FOUND, "message": "Method not found"}})
            case {"id": int(number)} if number in self._replies:
                self._replies.pop(number).set_result(message)

    def _stderr(self, line: str) -> None:
        failures.refuse_login_prompt(line)
        if not line.startswith(_HARMLESS):
            self._on_error(line)


@asynccontextmanager
async def connected(home: Home, model: str | None, host: Host | None = None) -> AsyncIterator[Connection]:
    command = [installed.executable(GEMINI), "--acp", f"--record-responses={home.recording}"]
    if model:
        command.append(f"--model={model}")
    async with supervised(home.start, host.turn_id if host else "") as processes:
        connection = Connection(processes, command, home.variables(), host.note_error if host else lambda _: None)
        try:
            yield connection
        finally:
            connection.program.cancel()
