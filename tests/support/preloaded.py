"""Runs `negotiator` in a fork of a process that has its imports done, since they are most of a command's time.

Each run is still a process of its own, with its own environment, folder and streams.
"""

import gc
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

_STREAMS = {"stdin": "r", "stdout": "w", "stderr": "w"}


class Preloaded:
    def __init__(self):
        self._idle = []

    def run(self, args, cwd, env, stdin):
        """The exit code, stdout and stderr."""
        try:
            parent = self._idle.pop()
        except IndexError:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            own_env = {"PATH": os.defpath + os.pathsep + env["PATH"], "LANG": "C.UTF-8"}
            parent = subprocess.Popen([sys.executable, "-I", __file__], cwd="/", env=own_env, **pipes)
        with tempfile.TemporaryDirectory() as streams:
            Path(streams, "stdin").write_bytes(stdin)
            request = {"args": list(map(os.fsdecode, args)), "cwd": str(cwd), "env": env, "streams": streams}
            print(json.dumps(request), file=parent.stdin, flush=True)
            code = int(parent.stdout.readline())
            self._idle.append(parent)
            return code, Path(streams, "stdout").read_bytes(), Path(streams, "stderr").read_bytes()

    def close(self):
        for parent in self._idle:
            parent.communicate()


def _become(args, cwd, env, streams):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["negotiator", *args]
    for number, (name, mode) in enumerate(_STREAMS.items()):
        with Path(streams, name).open(mode) as file:
            os.dup2(file.fileno(), number)
        setattr(sys, name, os.fdopen(number, mode, errors="surrogateescape", closefd=False))
    signal.alarm(200)


def _serve():
    import git  # noqa: F401

    from review_negotiator.cli import entry, main, progress  # noqa: F401
    from review_negotiator.core.usecases import export, moves, start  # noqa: F401

    gc.freeze()
    for line in sys.stdin:
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        else:
            _become(**json.loads(line))
            entry.main()


if __name__ == "__main__":
    _serve()
