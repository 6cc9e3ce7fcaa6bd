"""Telling text from binary content, and reading text that git would call binary."""

import codecs
import posixpath
import re

SAMPLE_BYTES = 65_536  # only the start of a file decides whether it is text
_BYTE_ORDER_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}
_ASCII_TEXT = bytes([*b"\t\n\v\f\r\x1b", *range(32, 127)])
_RUN_OF_ASCII = re.compile(rb"[\t\n -~]{16}")
_TEXT_SUFFIXES = (".json", ".xml", ".pth", ".md", ".rst", ".txt", ".properties")
# A shell runs a file with NUL bytes, as long as the first line has none.
_STARTS_WITH_COMMAND = re.compile(rb"\s*[\w./$#:\[][!-~]*[ =][\t -~]*\r?\n")
_SOURCE_NAME = re.compile(
    r"(?is)(gnumakefile|makefile|dockerfile|containerfile|gemfile|rakefile|jenkinsfile|justfile"
    r"|.*\.(py|pyi|pyw|js|jsx|mjs|cjs|ts|tsx|mts|cts|vue|svelte|astro|html?|css|scss|php|phtml|rb|erb|pl|pm|lua|r|jl"
    r"|sh|bash|zsh|fish|ps1|psm1|bat|cmd|vbs|c|h|cc|cpp|cxx|hpp|m|mm|cs|fs|vb|go|rs|zig|swift|dart|java|jsp|kt|kts"
    r"|scala|groovy|gradle|clj|ex|exs|erl|hs|ml|sql|tf|nix|mk|cmake|ya?ml|toml|ini|cfg|conf))"
)


def is_source(path: str) -> bool:
    """Tell whether the file's name marks it as source code or configuration.

    >>> is_source("src/App.TSX"), is_source("Makefile"), is_source(".mypy-baseline")
    (True, True, False)
    """
    return _SOURCE_NAME.fullmatch(posixpath.basename(path)) is not None


def is_text(path: str, content: bytes) -> bool:
    """Tell whether a file is text, even if it has NUL bytes.

    Shells and interpreters run a file that has junk in a comment, so a script or a source file is always text.

    >>> is_text("notes", b"ls\\n# \\0\\n"), is_text("run.sh", b"\\0\\1\\2")
    (True, True)
    >>> is_text("a.png", b"\\x89PNG\\r\\n\\x1a\\n\\0\\0")
    False
    """
    sample = content[:SAMPLE_BYTES]
    if b"\0" not in sample[:8_000] or _wide_encoding(sample):  # git looks for a NUL only this far
        return True
    if sample.startswith(b"#!") or is_source(path) or path.lower().endswith(_TEXT_SUFFIXES):
        return True
    if len(sample) < SAMPLE_BYTES and _STARTS_WITH_COMMAND.match(sample):
        return True
    unusual = sample.translate(None, _ASCII_TEXT)
    controls = unusual.translate(None, bytes(range(128, 256)))
    has_few_controls = len(controls) <= len(sample) // 50
    # The sample may end inside a character, which leaves up to three invalid bytes.
    is_utf8 = len(sample.decode(errors="ignore").encode()) >= len(sample) - 3
    if is_utf8:
        return has_few_controls or (b"\n" in sample and not controls.strip(b"\0"))
    return has_few_controls and len(unusual) <= len(sample) // 2


def text_lines(content: bytes) -> list[str]:
    """Decode a file and split it into lines. Invalid bytes become replacement characters."""
    return as_utf8(content).decode("utf-8-sig", errors="replace").removesuffix("\n").split("\n")


def as_utf8(content: bytes) -> bytes:
    """Convert UTF-16 or UTF-32 text to UTF-8, and return any other content unchanged.

    >>> as_utf8("né\\n".encode("utf-16")).decode(), as_utf8("ls\\n".encode("utf-16-be"))
    ('né\\n', b'ls\\n')
    """
    encoding = _wide_encoding(content[:SAMPLE_BYTES])
    # ASCII text after a false byte order mark would decode to nonsense, hiding it from the reviewer.
    if encoding is None or _RUN_OF_ASCII.search(content):
        return content
    return content.decode(encoding, errors="backslashreplace").encode()


def _wide_encoding(sample: bytes) -> str | None:
    """Detect UTF-16 or UTF-32, by a byte order mark or by decoding to mostly ASCII lines."""
    if b"\0" not in sample:
        return None
    for encoding, marks in _BYTE_ORDER_MARKS.items():
        if sample.startswith(marks) and b"\0" not in sample.decode(encoding, errors="ignore").encode():
            return encoding
    for encoding in ("utf-16-le", "utf-16-be"):
        text = sample.decode(encoding, errors="replace").encode()
        if b"\n" in text and len(text.translate(None, _ASCII_TEXT)) <= len(text) // 10:
            return encoding
    return None
