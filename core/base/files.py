"""Reading text files that the user supplies, and writing our own. `user_files` edits the user's files."""

import io
import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import Refusal


def read_stream(stream: BinaryIO, name: str, limit: int) -> str:
    """Read UTF-8 text, dropping a BOM and normalising newlines. Refuse more than `limit` characters."""
    try:
        with io.TextIOWrapper(stream, encoding="utf-8-sig") as reader:
            text = reader.read(limit + 1)
    except UnicodeDecodeError:
        raise Refusal("bad_input", f"{name} is not UTF-8 text. Save it as UTF-8 and try again.") from None
    if "\0" in text:
        raise Refusal("bad_input", f"{name} is binary, not UTF-8 text. Save it as UTF-8 and try again.")
    if len(text) > limit:
        raise Refusal("too_large", f"{name} has more than the limit of {limit:,} characters. Shorten it.")
    return text


def read_file(path: Path, limit: int) -> str:
    try:
        return read_stream(path.open("rb"), str(path), limit)
    except OSError as error:
        raise Refusal("bad_input", f"Can't read {path}: {error.strerror}. Check the path.") from None


def write_atomically(path: Path, text: str) -> None:
    """Write a file so that a reader always finds either the old text or the whole new text."""
    partial = path.with_name(f".{os.urandom(6).hex()}.partial")
    try:
        with partial.open("xb") as file:
            write_to_disk(file, text.encode(errors="replace"))
        with suppress(FileNotFoundError):
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    except OSError as error:
        raise write_error(path, error) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def write_to_disk(file: BinaryIO, content: bytes) -> None:
    file.write(content)
    file.flush()
    os.fsync(file.fileno())


def is_behind_a_link(path: Path) -> bool:
    """Tell whether an absolute path is or passes through a symlink. A loop of links raises no error."""
    return os.path.realpath(path) != str(path)


def write_error(path: Path, error: OSError) -> Refusal:
    return Refusal("write_failed", f"Can't write {path}: {error.strerror}. Check its folder and the free disk space.")
