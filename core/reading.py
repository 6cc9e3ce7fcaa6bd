"""Reading the text files and streams that people hand us."""

import io
from pathlib import Path
from typing import BinaryIO

from .errors import Refusal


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
