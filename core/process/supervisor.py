"""Running a program: both pipes drained, and nothing left behind."""

import asyncio
import json
import os
import secrets
import signal
import subprocess
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..base import limits
from ..errors import Refusal
from . import reaper
from .environment import without_github_tokens

JsonEvent = dict[str, Any]
_KEPT_BYTES = 2**20  # the end of an output that is not read as events
_STDIN, _STDOUT, _STDERR = 0, 1, 2


@dataclass(frozen=True)
class Exit:
    code: int
    stdout: str  # empty where it was read as events
    stderr: str
    timed_out: bool = False  # it is ended with the supervisor's block


class _Pipes(asyncio.SubprocessProtocol):
    """Unlike asyncio's streams, this has no 64 KiB line limit, and sees an exit while a grandchild holds a pipe."""

    def __init__(self, on_event: Callable[[JsonEvent], None] | None, on_error: Callable[[str], None] | None) -> None:
        self.output = {_STDOUT: bytearray(), _STDERR: bytearray()}
        self.exited = asyncio.get_running_loop().create_future()
        self.drained = asyncio.Event()
        self.fault: Exception | None = None
        self._on_event, self._on_error = on_event, on_error

    def pipe_data_received(self, fd: int, data: bytes | bytearray) -> None:
        try:
            if self.fault is None:
                self._receive(fd, data)
        except Exception as error:  # asyncio would only log it
            self.fault = error
            self.process_exited()

    def _receive(self, fd: int, data: bytes | bytearray) -> None:
        buffer = self.output[fd]
        buffer += data
        if fd == _STDERR and self._on_error and (latest := buffer[-2000:].decode(errors="replace").strip()):
            self._on_error(latest.rpartition("\n")[2])
        if fd == _STDERR or self._on_event is None:
            del buffer[:-_KEPT_BYTES]
        elif b"\n" in data:
            *lines, self.output[_STDOUT] = buffer.split(b"\n")  # only at \n: U+2028 is written raw
            for line in lines:
                self._deliver(line, self._on_event)
        elif len(buffer) > limits.EVENT_BYTES:
            buffer.clear()

    def _deliver(self, line: bytearray, on_event: Callable[[JsonEvent], None]) -> None:
        try:
            event = json.loads(line)
        except ValueError:
            return
        if isinstance(event, dict):
            on_event(event)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == _STDOUT and self._on_event:
            self.pipe_data_received(_STDOUT, b"\n")  # the last event may lack its newline

    def process_exited(self) -> None:
        if not self.exited.done():
            self.exited.set_result(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


async def _feed(pipe: asyncio.WriteTransport, texts: asyncio.Queue[str]) -> None:
    while True:
        pipe.write((await texts.get()).encode())


class Supervisor:
    def __init__(self, folder: Path, marker: str, guard: asyncio.StreamWriter) -> None:
        self._folder, self.marker, self._guard = folder, marker, guard
        self.transports: list[asyncio.SubprocessTransport] = []

    async def run(
        self,
        command: Sequence[str],
        stdin: str | asyncio.Queue[str] = "",
        env: Mapping[str, str] | None = None,
        on_event: Callable[[JsonEvent], None] | None = None,
        on_error: Callable[[str], None] | None = None,
        inherits_environment: bool = True,
        seconds: float | None = None,
    ) -> Exit:
        """With a queue as `stdin`, the pipe stays open, and gets each text that is put there."""
        inherited = dict(os.environ) if inherits_environment else {}
        try:
            transport, pipes = await asyncio.get_running_loop().subprocess_exec(
                lambda: _Pipes(on_event, on_error),
                *command,
                cwd=self._folder,
                env=without_github_tokens({**inherited, **(env or {}), reaper.MARKER: self.marker}),
                start_new_session=True,
            )
        except OSError as error:
            raise Refusal(
                "agent_failed",
                f"Can't start {command[0]} in {self._folder}: {error.strerror}. Check it with `negotiator setup`.",
            ) from None
        self.transports.append(transport)
        self._guard.write(b"%d\n" % transport.get_pid())
        source = transport.get_pipe_transport(_STDIN)
        assert isinstance(source, asyncio.WriteTransport)
        if isinstance(stdin, str):
            source.write(stdin.encode())
            source.close()
        else:
            feeding = asyncio.create_task(_feed(source, stdin))
            pipes.exited.add_done_callback(lambda _: feeding.cancel())
        exited, _ = await asyncio.wait([pipes.exited], timeout=seconds)
        if exited and pipes.fault is None:
            with suppress(TimeoutError):
                await asyncio.wait_for(pipes.drained.wait(), 1)
        if pipes.fault:
            with suppress(OSError):  # at once, since it would go on calling its model
                os.killpg(transport.get_pid(), signal.SIGTERM)
            raise pipes.fault
        stdout, stderr = (pipes.output[fd].decode(errors="replace").strip() for fd in (_STDOUT, _STDERR))
        return Exit(transport.get_returncode() or 0, stdout, stderr, timed_out=not exited)


@asynccontextmanager
async def supervised(folder: Path, turn_id: str = "") -> AsyncIterator[Supervisor]:
    """When the block ends, for any reason, so has every process that was started in it."""
    marker = f"{turn_id}.{secrets.token_hex(4)}"
    guard = await asyncio.create_subprocess_exec(
        *reaper.isolated_python(),
        reaper.__file__,
        marker,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert guard.stdin is not None
    supervisor = Supervisor(folder, marker, guard.stdin)
    try:
        yield supervisor
    finally:
        guard.stdin.close()
        if await guard.wait():  # the guard was killed, so its work falls to us
            reaper.reap(marker, [transport.get_pid() for transport in supervisor.transports])
        for transport in supervisor.transports:
            with suppress(OSError):
                transport.close()
