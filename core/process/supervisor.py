"""Running programs, reading their output as it arrives, and ending all their processes afterwards."""

import asyncio
import json
import os
import secrets
import signal
import subprocess
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..base import limits
from ..errors import Refusal
from . import reaper, without_github_tokens

JsonEvent = dict[str, Any]  # one line of a program's JSON Lines output
_KEPT_BYTES = 2**20  # how much we keep of the end of a plain output
_STDIN, _STDOUT, _STDERR = 0, 1, 2


class Exit(NamedTuple):
    code: int
    stdout: str  # empty if it was read as events
    stderr: str
    timed_out: bool = False  # if so, the program runs on until the `supervised` block ends


@asynccontextmanager
async def supervised(folder: Path, turn_id: str = "") -> AsyncIterator["Supervisor"]:
    """Provide a supervisor, and end every process that it started when the block ends for any reason."""
    marker = f"{turn_id}.{secrets.token_hex(4)}"
    command = [*reaper.isolated_python(), reaper.__file__, marker]
    watchdog = await asyncio.create_subprocess_exec(
        *command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
    )
    assert watchdog.stdin is not None
    supervisor = Supervisor(folder, marker, watchdog.stdin)
    try:
        yield supervisor
    finally:
        watchdog.stdin.close()
        if await watchdog.wait():  # the watchdog was killed, so its work falls to us
            reaper.reap(marker, [transport.get_pid() for transport in supervisor.transports])
        for transport in supervisor.transports:
            with suppress(OSError):
                transport.close()


class Supervisor:
    """A runner of programs in one folder. Get one from `supervised`."""

    def __init__(self, folder: Path, marker: str, watchdog: asyncio.StreamWriter) -> None:
        self._folder, self.marker, self._watchdog = folder, marker, watchdog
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
        """Run a program until it exits, or for at most `seconds`.

        `on_event` gets each JSON object on stdout, and `on_error` gets the latest line of stderr.
        If either raises, the program is stopped and the exception is raised from here. If `stdin`
        is a queue, the pipe stays open and receives each text that is put on the queue.
        """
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
            message = f"Can't start {command[0]} in {self._folder}: {error.strerror}. Check it with `negotiator setup`."
            raise Refusal("agent_failed", message) from None
        self.transports.append(transport)
        self._watchdog.write(b"%d\n" % transport.get_pid())
        stdin_pipe = transport.get_pipe_transport(_STDIN)
        assert isinstance(stdin_pipe, asyncio.WriteTransport)
        if isinstance(stdin, str):
            stdin_pipe.write(stdin.encode())
            stdin_pipe.close()
        else:
            feeding = asyncio.create_task(_feed(stdin_pipe, stdin))
            pipes.exited.add_done_callback(lambda _: feeding.cancel())
        exited, _ = await asyncio.wait([pipes.exited], timeout=seconds)
        if exited and pipes.callback_error is None:
            with suppress(TimeoutError):
                await asyncio.wait_for(pipes.drained.wait(), 1)
        if pipes.callback_error:
            with suppress(OSError):  # stop it at once, or it would go on calling its model
                os.killpg(transport.get_pid(), signal.SIGTERM)
            raise pipes.callback_error
        stdout, stderr = (pipes.output[fd].decode(errors="replace").strip() for fd in (_STDOUT, _STDERR))
        return Exit(transport.get_returncode() or 0, stdout, stderr, timed_out=not exited)


async def _feed(pipe: asyncio.WriteTransport, texts: asyncio.Queue[str]) -> None:
    while True:
        pipe.write((await texts.get()).encode())


class _Pipes(asyncio.SubprocessProtocol):
    """A reader for a program's stdout and stderr.

    Unlike asyncio's streams, it has no 64 KiB line limit, and it sees the program exit even while
    a grandchild holds a pipe open.
    """

    def __init__(self, on_event: Callable[[JsonEvent], None] | None, on_error: Callable[[str], None] | None) -> None:
        self.output = {_STDOUT: bytearray(), _STDERR: bytearray()}
        self.exited = asyncio.get_running_loop().create_future()
        self.drained = asyncio.Event()
        self.callback_error: Exception | None = None
        self._on_event, self._on_error = on_event, on_error

    def pipe_data_received(self, fd: int, data: bytes | bytearray) -> None:
        try:
            if self.callback_error is None:
                self._receive(fd, data)
        except Exception as error:  # asyncio would only log it
            self.callback_error = error
            self.process_exited()

    def _receive(self, fd: int, data: bytes | bytearray) -> None:
        buffer = self.output[fd]
        buffer += data
        if fd == _STDERR and self._on_error:
            tail = buffer[-2000:].decode(errors="replace").strip()
            if tail:
                self._on_error(tail.rpartition("\n")[2])
        if fd == _STDERR or self._on_event is None:
            del buffer[:-_KEPT_BYTES]
        elif b"\n" in data:
            *lines, self.output[_STDOUT] = buffer.split(b"\n")  # not splitlines: JSON may hold a raw U+2028
            for line in lines:
                try:
                    event = json.loads(line)
                except ValueError:
                    continue
                if isinstance(event, dict):
                    self._on_event(event)
        elif len(buffer) > limits.EVENT_BYTES:
            buffer.clear()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == _STDOUT and self._on_event:
            self.pipe_data_received(_STDOUT, b"\n")  # the last event may lack its newline

    def process_exited(self) -> None:
        if not self.exited.done():
            self.exited.set_result(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()
