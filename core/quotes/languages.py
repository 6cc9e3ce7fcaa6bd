"""What a model may restyle in a kind of file without changing what it says. In a shell script, that is nothing."""

import posixpath
import re
from typing import NamedTuple

_PROSE = (".md", ".markdown", ".mdx", ".rst", ".txt")
_STRING = r""""(?>(?:[^"\\]|\\.)*)"?|'(?>(?:[^'\\]|\\.)*)'?|`[^`]*+`?"""
# A space that parts two words, or two operators as in `a - -b`, does count.
_STRING_OR_SPACE = re.compile(rf"({_STRING}|(?<=\w) (?=\w)|(?<=[-+*/<>=&|!]) (?=[-+*/<>=&|]))| ")


class Language(NamedTuple):
    """One in which the spaces around punctuation have no meaning."""

    comment_mark: str
    has_one_kind_of_string: bool = False  # 'a' is "a"

    def restyled(self, line: str) -> str:
        """
        >>> Language("#", has_one_kind_of_string=True).restyled("return f(a, 'b c') / 2")
        'return f(a,"b c")/2'
        """
        line = _STRING_OR_SPACE.sub(r"\1", line)
        return line.replace("'", '"') if self.has_one_kind_of_string else line

    def without_comment(self, line: str) -> str:
        found = re.finditer(rf"{_STRING}|(?P<comment>(?:^| ){self.comment_mark})", line)
        return next((line[: it.start()] for it in found if it["comment"]), line)


_BY_EXTENSION = {
    extension: language
    for extensions, language in (
        (".py .pyi .ipynb", Language("#", has_one_kind_of_string=True)),
        (".js .jsx .mjs .cjs .ts .tsx .dart", Language("//", has_one_kind_of_string=True)),
        (".c .h .cc .cpp .hpp .cs .go .java .json .kt .php .rs .scala .swift", Language("//")),
        (".lua .sql", Language("--")),
    )
    for extension in extensions.split()
}


def language_of(file: str | None) -> Language | None:
    return _BY_EXTENSION.get(posixpath.splitext(file or "")[1].lower())


def is_prose(file: str | None) -> bool:
    """The name None is the plan."""
    return file is None or file.lower().endswith(_PROSE)
