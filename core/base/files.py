"""Reading the text that people hand us, and writing what we hand back."""

import io
import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import Refusal


def read_stream(stream: BinaryIO, name: str, limit: int) -> str:
    """Read UTF-8 text, without its BOM and with plain newlines, and no further than the limit."""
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
    """Write a file of ours, so that a reader finds the old text or the new. `user_files` changes the user's own."""
    partial = path.with_name(f".{os.urandom(6).hex()}.partial")
    try:
        with partial.open("x", encoding="utf-8", errors="replace", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    except OSError as error:
        raise write_error(path, error) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def is_behind_a_link(path: Path) -> bool:
    """Whether this full path is a link, or leads through one. Unlike `resolve`, it never raises at a loop of them."""
    return os.path.realpath(path) != str(path)


def write_error(path: Path, error: OSError) -> Refusal:
    return Refusal("write_failed", f"Can't write {path}: {error.strerror}. Check its folder and the free disk space.")
