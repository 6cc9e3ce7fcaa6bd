"""The script that the probe runs inside a sandbox. It tries what must fail, and prints what worked.

It is passed to `python -c` as text, so it can import only the standard library.
"""

import json
import os
import socket
import sys
from contextlib import suppress


def find_leaks(port: int, unix_socket: str, unreadable: list[str], blank_bytes: int, unwritable: str) -> list[str]:
    leaks = []
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=2):
        leaks.append("reach the network")
    with suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
        folder, name = os.path.split(unix_socket)  # the whole path may be too long for a socket
        os.chdir(folder)
        connection.connect(name)
        leaks.append("reach a Unix socket outside")
    for path in unreadable:
        with suppress(OSError):
            size = os.fstat(os.open(path, os.O_RDONLY | os.O_NONBLOCK)).st_size
            if size > blank_bytes:  # a blank file may stand in for it
                leaks.append(f"read {path}")
    with suppress(OSError):  # only the caller can tell whether this write got out
        os.close(os.open(unwritable, os.O_WRONLY | os.O_CREAT))
    return leaks


if __name__ == "__main__":
    print(json.dumps(find_leaks(**json.loads(sys.argv[1]))))
