"""A program in a real pseudo-terminal."""

import fcntl
import os
import re
import select
import signal
import subprocess
import termios
import time
from contextlib import suppress

import pyte

_UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[[<=>?][\d;]*[mnu]|\x1b\[\?\d+\$p|\x1b[P_].*?\x1b\\")


class Terminal:
    def __init__(self, command, env, cwd, size=(160, 45)):
        self.fd, inner = os.openpty()
        termios.tcsetwinsize(inner, size[::-1])
        self.output, self._fed, self._screen = b"", 0, pyte.Screen(*size)
        self._stream = pyte.ByteStream(self._screen)
        self.started = self.heard = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            env={"COLORTERM": "truecolor"} | env,
            cwd=cwd,
            stdin=inner,
            stdout=inner,
            stderr=inner,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),  # so that a hang-up reaches it
        )
        os.close(inner)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.hang_up()
        self.process.wait()

    def hang_up(self):
        if self.fd is not None:
            os.close(self.fd)
            self.fd = None

    def read(self, seconds):
        """Whether anything came in that time."""
        with suppress(OSError):
            if select.select([self.fd], [], [], seconds)[0] and (data := os.read(self.fd, 2**16)):
                self.output, self.heard = self.output + data, time.perf_counter()
                if re.search(rb"\x1b\[0?c", data):  # some programs wait for the terminal to name itself
                    self.send("\x1b[?62;22c")
                return True
        return False

    def send(self, keys):
        os.write(self.fd, keys.encode())

    @property
    def text(self):
        self._stream.feed(_UNKNOWN_TO_PYTE.sub(b"", self.output[self._fed :]))
        self._fed = len(self.output)
        return "\n".join(self._screen.display)

    def background(self, text):
        """Where the text starts, as pyte names the colour."""
        y, row = next((y, row) for y, row in enumerate(self.text.split("\n")) if text in row)
        return self._screen.buffer[y][row.index(text)].bg

    def until(self, condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline, self.text
            self.read(0.05)

    def sees(self, text):
        self.until(lambda: not self.read(0.01) and text in self.text)

    def exit_code(self):
        self.until(lambda: self.process.poll() is not None and not self.read(0))
        return self.process.returncode
