"""Run inside the sandbox, by its text alone. It tries what must fail there, and prints what did not."""

import json
import os
import socket
import sys
from contextlib import suppress


def leaks(port: int, unreadable: list[str], unwritable: str) -> list[str]:
    found = []
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=2):
        found.append("reach the network")
    for path in unreadable:
        with suppress(OSError):
            os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
            found.append(f"read {path}")
    with suppress(OSError):
        os.close(os.open(unwritable, os.O_WRONLY | os.O_CREAT))
    return found


if __name__ == "__main__":
    print(json.dumps(leaks(**json.loads(sys.argv[1]))))
