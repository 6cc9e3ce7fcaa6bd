"""Running the user's `notify` command for a limited time.

Run as a script, this file runs the command in its arguments with its own stdin, and prints what went wrong, if
anything. It is a process of its own so that the worker, whose exit others wait for, need not stay.
"""

import os
import signal
import subprocess
import sys

SECONDS = 10


def run(command: list[str], seconds: float = SECONDS) -> str:
    """Run the command, and say how it failed, if it did. What it leaves running when it exits is left alone."""
    try:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)
    except OSError as error:
        return f"can't be started: {error.strerror}"
    try:
        code = process.wait(seconds)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        return f"was stopped after {seconds:g} s"
    return f"ended with status {code}" if code else ""


if __name__ == "__main__":
    print(run(sys.argv[1:]), end="")
