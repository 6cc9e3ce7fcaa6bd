"""The differences of style that don't change the meaning of code, for each language.

In a language that is not listed, such as the shell, any space or quotation mark may matter.
"""

import posixpath
import re
from typing import NamedTuple

_STRING = r""""(?>(?:[^"\\]|\\.)*)"?|'(?>(?:[^'\\]|\\.)*)'?|`[^`]*+`?"""
# Group 1 is what must stay: a string, or a space between two words or two operators (`a - -b`).
_STRING_OR_SPACE = re.compile(rf"({_STRING}|(?<=\w) (?=\w)|(?<=[-+*/<>=&|!]) (?=[-+*/<>=&|]))| ")


class Language(NamedTuple):
    """A language in which the spaces around punctuation have no meaning."""

    comment_mark: str
    has_one_kind_of_string: bool = False  # 'a' means the same as "a"

    def restyled(self, line: str) -> str:
        """Remove optional spaces, and use one kind of quotation mark where both mean the same.

        >>> Language("#", has_one_kind_of_string=True).restyled("return f(a, 'b c') / 2")
        'return f(a,"b c")/2'
        """
        line = _STRING_OR_SPACE.sub(r"\1", line)
        return line.replace("'", '"') if self.has_one_kind_of_string else line

    def without_comment(self, line: str) -> str:
        for match in re.finditer(rf"{_STRING}|(?P<comment>(?:^| ){self.comment_mark})", line):
            if match["comment"]:
                return line[: match.start()]
        return line


_LANGUAGES = {
    ".py .pyi .ipynb": Language("#", has_one_kind_of_string=True),
    ".js .jsx .mjs .cjs .ts .tsx .dart": Language("//", has_one_kind_of_string=True),
    ".c .h .cc .cpp .hpp .cs .go .java .json .kt .php .rs .scala .swift": Language("//"),
    ".lua .sql": Language("--"),
}


def language_of(file: str | None) -> Language | None:
    extension = posixpath.splitext(file or "")[1].lower()
    return next((language for extensions, language in _LANGUAGES.items() if extension in extensions.split()), None)


def is_prose(file: str | None) -> bool:
    """Tell whether a file is a document, or is the plan."""
    return file is None or file.lower().endswith((".md", ".markdown", ".mdx", ".rst", ".txt"))
