"""Working out which lines a replacement stands for, or refusing to guess.

We ask a model for code that replaces its quote character for character. It often drops the
indentation on one side, or wraps the code in something, so a replacement can have several candidate
meanings. We take the literal candidate if it lines up with the code around it. Otherwise the file's
syntax must rule out all the candidates but one.
"""

import ast
import json
import re
import tomllib
import warnings
from typing import NamedTuple

from .languages import is_prose, language_of

_CLOSING_BRACKETS = ("}", ")", "]")
_TOKEN = re.compile(r"\w+|\S")
_STRING_OR_COMMENT = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|(?:^|(?<=\s))(?:#|//).*""", re.MULTILINE)
_MULTILINE_STRING = re.compile(r"""\"\"\"|'''|^[^`\n]*`[^`\n]*$|\bR"\w*\(|\br#+"|@"|<<<|\\$""", re.MULTILINE)
_OPENS_A_BLOCK = re.compile(r"(?:[:{(\[]|=>|(?:^\s*|[;)] )(?:then|do|else))\s*$|^\s*- [\w-]+:")
_CLOSES_A_BLOCK = re.compile(r"\W*|end\W*|fi|done|esac|</[\w.]*>")
_FENCE = re.compile(r"^\s*(?:```|~~~)", re.MULTILINE)
_OMISSION = re.compile(
    r"^\s*(?:(?:#|//|/\*|<!--|--)\s*(?:\.\.\.|…|\(?(?:the )?(?:rest of|existing code|unchanged))|…)", re.M | re.I
)
_NOT_A_RECIPE = re.compile(r"#|\S[^:=]*[:=]|(?:-?include|if\w+|else|endif)\b")
_MISALIGNED = "does not line up with the indentation of its quote"


class UnclearReplacement(Exception):
    """Applying the replacement might not do what was meant. The message completes "The replacement …"."""


class QuoteInFile(NamedTuple):
    """A quote, with all the text around it."""

    file: str | None  # None for the plan
    above: list[str]  # all the lines above it
    before: str  # what precedes it in its first line
    text: str
    after: str  # what follows it in its last line
    below: list[str]

    @property
    def lines(self) -> list[str]:
        """Return the whole lines that the quote touches."""
        return self.lines_with(self.text)

    def lines_with(self, replacement: str) -> list[str]:
        return (self.before + replacement + self.after).split("\n")

    @property
    def starts_its_line(self) -> bool:
        return not self.before.strip()

    @property
    def indent(self) -> str:
        return _indent(self.lines[0])

    @property
    def is_python(self) -> bool:
        return (self.file or "").lower().endswith((".py", ".pyi"))

    @property
    def is_makefile(self) -> bool:
        return (self.file or "").lower().endswith(("makefile", ".mk"))

    @property
    def ignores_indentation(self) -> bool:
        return language_of(self.file) is not None and not self.is_python


def align(quote: QuoteInFile, new: str) -> list[str]:
    """Return the lines that take the place of the quote's whole lines, or raise `UnclearReplacement`."""
    if not new.strip():
        is_whole_lines = quote.starts_its_line and not quote.after.strip()
        remainder = quote.before + new.replace("\n", "") + quote.after
        candidates = [[] if is_whole_lines else [remainder]]
    elif _only_changes_spacing(quote, new):
        candidates = [quote.lines_with(new)]
    else:
        _require_plain_code(quote, new)
        _require_clean_edges(quote, new)
        _require_same_indent_character(quote, new)
        candidates = _candidates(quote, new)
        _require_no_repeated_neighbours(quote, new, candidates)
    lines = _choose(quote, candidates)
    _require_whole_recipes(quote, lines)
    if lines == quote.lines:
        raise UnclearReplacement("changes nothing")
    return lines


def _only_changes_spacing(quote: QuoteInFile, new: str) -> bool:
    """Tell whether the fix is about spacing, so that the replacement must be taken literally.

    A change of indentation counts only if the quote includes all of its own indentation.
    """
    if quote.text.split() != new.split():
        return False
    old_lines, new_lines = _stripped(quote.text.split("\n")), _stripped(new.split("\n"))
    if quote.starts_its_line and old_lines != new_lines and _indent(new) != _indent(quote.text):
        return False  # it fixes spacing inside the lines, but has also lost its indentation
    if "\n" in quote.text + new and quote.starts_its_line:
        return not quote.before
    return not (quote.before and quote.starts_its_line and _indent(new) != _indent(quote.text))


# Replacements that are refused outright


def _require_plain_code(quote: QuoteInFile, new: str) -> None:
    """Refuse a replacement that has markup which its quote does not have."""
    old, lines = quote.text, _non_blank(new.split("\n"))
    fence = _FENCE.match(new) if is_prose(quote.file) else _FENCE.search(new)
    if fence and not _FENCE.search(old):
        raise UnclearReplacement("is in a code fence")
    is_in_backticks = re.fullmatch(r"`[^`$]+`", new.strip()) and "`" not in old
    if is_in_backticks and not is_prose(quote.file) and not old.lstrip().startswith(("'", '"')):
        raise UnclearReplacement("is in backticks")
    has_context_mark = quote.starts_its_line and _indent(new) == f" {quote.indent}" != _indent(old)
    if has_context_mark or _has_diff_marks(quote, lines):
        raise UnclearReplacement("is a diff")
    if _has_line_numbers(quote, lines[0]):
        raise UnclearReplacement("has line numbers in it")
    has_bare_dots = "\n" in old and "..." not in old and "..." in map(str.strip, lines)
    if has_bare_dots or (_OMISSION.search(new) and not _OMISSION.search(old)):
        raise UnclearReplacement("leaves some of the code out")
    if re.search(r"\\n(?:  |\\t|\t)", _bare_code(new)) and "\\n" not in old:
        raise UnclearReplacement("has escaped line breaks")


def _has_diff_marks(quote: QuoteInFile, lines: list[str]) -> bool:
    """Tell whether the replacement has a hunk header, removes a quoted line with `-`, or adds one with `+`."""
    quoted = {line.strip() for line in (*quote.lines, *quote.text.split("\n"))} - {""}
    sign = quote.text.lstrip()[:1]
    if not quote.starts_its_line and len(lines) == 1:
        # Inside a line, a sign is usually code: `-x`, or an `a - b` that becomes `a + b`.
        return sign not in "+-" and re.match(r"\+\s", lines[0]) is not None
    for line in lines:
        if line.startswith("@@ ") or (line.startswith("-") and line[1:].strip() in quoted):
            return True
        flips_a_sign = sign == "-" and re.match(r"\+ ?[^-\s]", line)
        if line.startswith("+") and not flips_a_sign and not any(text.startswith("+") for text in quoted):
            return True
    return False


def _has_line_numbers(quote: QuoteInFile, first: str) -> bool:
    """Tell whether the replacement's first line starts with 1, or a number near the quote's line."""
    separator = r"[\s:|│→]" if quote.starts_its_line else r"[:│→\t]|  | [|+](?:  | ?\t)"
    number = re.match(rf"\s*L?(\d{{1,9}})(?:{separator})", first)
    if number is None or quote.text.lstrip()[0].isdigit():
        return False
    return int(number[1]) == 1 or abs(int(number[1]) - (len(quote.above) + 1)) <= 5


def _require_clean_edges(quote: QuoteInFile, new: str) -> None:
    """Refuse a replacement that does not start and end where its quote does."""
    old, lines = quote.text, new.split("\n")
    if not lines[0].strip():
        raise UnclearReplacement("starts with a line break that its quote does not have")
    if _repeats_the_rest_of_the_line(quote, new):
        raise UnclearReplacement("repeats text from beside its quote")
    if not quote.starts_its_line:
        loses_a_space = old[0].isspace() and (new[0].isalnum() or new[0] in "_'\"(")
        if loses_a_space or (new[0].isspace() and not old[0].isspace() and quote.before[-1].isspace()):
            raise UnclearReplacement("does not start where its quote does")
    if _bare_code(quote.after).strip():
        loses_a_space = old[-1].isspace() and not new[-1].isspace() and quote.after[0] not in ",;:)]}"
        comments_out_the_rest = _ends_in_comment(quote.file, new) and not _ends_in_comment(quote.file, old)
        if loses_a_space or comments_out_the_rest:
            raise UnclearReplacement("does not end where its quote does")


def _ends_in_comment(file: str | None, text: str) -> bool:
    language, last_line = language_of(file), text.rpartition("\n")[2]
    return language is not None and language.without_comment(last_line) != last_line


def _repeats_the_rest_of_the_line(quote: QuoteInFile, new: str) -> bool:
    """Tell whether the replacement includes text from before or after its quote, which would be doubled."""
    old_tokens, new_tokens = _TOKEN.findall(quote.text), _TOKEN.findall(new)
    before, after = _TOKEN.findall(quote.before), _TOKEN.findall(quote.after)
    repeated = _overlap(before, old_tokens, new_tokens) + _overlap(after[::-1], old_tokens[::-1], new_tokens[::-1])
    if set(repeated) - set("()[]{}") or (repeated and _open_brackets(new) != _open_brackets(quote.text)):
        return True
    later_lines = [line for line in new.split("\n")[1:] if line not in quote.text.split("\n")]
    return bool(before) and any(_TOKEN.findall(line)[: len(before)] == before for line in later_lines)


def _overlap(preceding: list[str], old: list[str], new: list[str]) -> list[str]:
    """Return the longest start of `new` that `preceding` ends with, unless `old` starts in the same way."""
    for length in range(min(len(preceding), len(new)), 0, -1):
        if preceding[-length] == new[0] and preceding[-length:] == new[:length] != old[:length]:
            return new[:length]
    return []


def _require_same_indent_character(quote: QuoteInFile, new: str) -> None:
    def kinds(lines: list[str]) -> set[str]:
        return {line[0] for line in _non_blank(lines) if line.startswith(("\t", "  "))}

    in_use = kinds(quote.lines) or kinds([*quote.above, *quote.below])
    if quote.is_makefile:  # a recipe needs its tab, whatever the quote has
        in_use.add("\t")
    new_lines = new.split("\n") if quote.starts_its_line else new.split("\n")[1:]
    if in_use and kinds(new_lines) - in_use:
        raise UnclearReplacement("mixes tabs and spaces")


def _require_whole_recipes(quote: QuoteInFile, lines: list[str]) -> None:
    """Refuse a replacement in a Makefile whose recipe lines have all lost their tabs."""
    if quote.is_makefile and any(line.startswith("\t") for line in quote.lines):
        others = [line for line in _non_blank(lines) if not _NOT_A_RECIPE.match(line)]
        if others and not any(line.startswith("\t") for line in others):
            raise UnclearReplacement("has a recipe line without its tab")


def _require_no_repeated_neighbours(quote: QuoteInFile, new: str, candidates: list[list[str]]) -> None:
    """Refuse a replacement that includes lines from above or below its quote, which would be doubled."""
    above, below = _stripped(quote.above), _stripped(quote.below)
    old, lines = _stripped(quote.lines), _stripped(new.split("\n"))
    repeats_above = _overlap(above, old, lines) or (lines[0] not in old and lines[0] in _enclosing_lines(quote))
    repeated_below = _overlap(below[::-1], old[::-1], lines[::-1])
    if all(map(_CLOSES_A_BLOCK.fullmatch, repeated_below)):
        # Several blocks may end in a row. A closing line is a repeat only if its indentation is the same.
        exact_below, exact_old = _non_blank(quote.below)[::-1], _non_blank(quote.lines)[::-1]
        repeated_below = []
        for candidate in candidates:
            repeated_below += _overlap(exact_below, exact_old, _non_blank(candidate)[::-1])
    if repeats_above or repeated_below:
        raise UnclearReplacement("repeats lines from beside its quote")


def _enclosing_lines(quote: QuoteInFile) -> list[str]:
    """List the first lines of the blocks that the quote is in, except those as common as `try:`."""
    enclosing, depth = [], len(quote.indent)
    for line in reversed(_non_blank(quote.above)):
        if len(_indent(line)) < depth:
            depth = len(_indent(line))
            enclosing.append(line.strip())
    return [line for line in enclosing if len(re.findall(r"\w+", line)) > 1]


# The candidates


def _candidates(quote: QuoteInFile, new: str) -> list[list[str]]:
    """List what the replacement may mean. The literal candidate comes first, and is the only one if it lines up."""
    literal = quote.lines_with(new)
    first, *rest = (new + quote.after).split("\n")
    own_indent = _indent(first) if quote.starts_its_line else ""
    in_place = quote.indent + first.lstrip(" \t") if quote.starts_its_line else literal[0]
    if literal[0] == in_place and (_lines_up(quote, literal) or _adds_a_definition(quote, literal)):
        return [literal]
    if literal[0] != in_place and _moves_on_purpose(quote, literal):
        return [literal]
    if _MULTILINE_STRING.search(new) and rest and not _lines_up(quote, [in_place, *rest]):
        raise UnclearReplacement("may have lost its indentation, which a string in it would depend on")
    candidates = [literal]
    if own_indent in ("", quote.indent, _indent(quote.text)):
        candidates.append([in_place, *rest])  # only the first line is misindented
    if quote.before and own_indent:
        candidates.append([first, *rest])  # the replacement has whole lines, unlike the quote
    if all(line.startswith(own_indent) for line in _non_blank(rest)):
        candidates.append([in_place, *_reindented(rest, own_indent, quote.indent)])  # all lines are misindented
    if own_indent == quote.indent and not _lines_up(quote, [in_place, *rest]):
        candidates.append([in_place, *_reindented(rest, "", quote.indent)])  # all but the first line are
    distinct = [lines for index, lines in enumerate(candidates) if lines not in candidates[:index]]
    if len(distinct) == 1:
        raise UnclearReplacement(_MISALIGNED)
    return distinct


def _adds_a_definition(quote: QuoteInFile, literal: list[str]) -> bool:
    """Tell whether the replacement lines up, apart from a new Python function or class at its end."""
    own_lines, *definitions = re.split(r"\n\n[ \t]*(?:@|def |async def |class )", "\n".join(literal))
    return quote.is_python and not quote.before and bool(definitions) and _lines_up(quote, own_lines.split("\n"))


def _reindented(lines: list[str], old: str, new: str) -> list[str]:
    return [new + line.removeprefix(old) if line.strip() else line for line in lines]


def _moves_on_purpose(quote: QuoteInFile, literal: list[str]) -> bool:
    """Tell whether a replacement clearly means to start at a different depth from its quote."""
    if quote.before:
        return False
    if any(lines[0].lstrip().startswith(_CLOSING_BRACKETS) for lines in (quote.lines, literal)):
        return bool(_indent(literal[0]) or literal[0].startswith(_CLOSING_BRACKETS))
    is_quoted = literal[0] in quote.lines and not _CLOSES_A_BLOCK.fullmatch(literal[0].strip())
    return is_quoted and literal[0].strip() != quote.lines[0].strip()


def _lines_up(quote: QuoteInFile, lines: list[str]) -> bool:
    """Tell whether the lines after the first stay in the quote's block, and are indented where the first opens one."""
    if not quote.indent and (quote.ignores_indentation or is_prose(quote.file)):
        return True
    first, *rest = _non_blank(lines)
    if quote.ignores_indentation:  # preprocessor directives are never indented
        rest = [line for line in rest if not line.startswith("#")]
    if rest and rest[0] not in quote.lines and len(_indent(rest[0])) <= len(quote.indent):
        second = rest[0].strip()
        may_stay_level = _CLOSES_A_BLOCK.fullmatch(second) or second.startswith(("- ", "case ", "default:"))
        if _OPENS_A_BLOCK.search(_bare_code(first)) and not may_stay_level:
            return False
    least = min(len(_indent(line)) for line in _non_blank(quote.lines))
    unclosed = sum(_open_brackets(_bare_code(first)))
    may_close_outer_block = not _bare_code(first).lstrip().startswith("}")
    for line in rest:
        if may_close_outer_block and unclosed <= 0 and line.lstrip().startswith(_CLOSING_BRACKETS):
            return True  # this line closes a block around the quote
        if len(_indent(line)) < least:
            return False
        unclosed += sum(_open_brackets(_bare_code(line)))
    return True


# Choosing a candidate


def _choose(quote: QuoteInFile, candidates: list[list[str]]) -> list[str]:
    """Pick the only candidate that parses. If several remain, they must all mean the same."""
    if _parse_with(quote, quote.lines) is not None:
        meanings = [_parse_with(quote, candidate) for candidate in candidates]
        candidates = [candidate for candidate, meaning in zip(candidates, meanings, strict=True) if meaning is not None]
        if not candidates:
            raise UnclearReplacement("would leave the file with a syntax error")
        all_mean_the_same = len(set(meanings) - {None}) == 1
    else:
        all_mean_the_same = quote.ignores_indentation
        if all_mean_the_same and _unbalances_brackets(quote, candidates[0]):
            raise UnclearReplacement("would leave a bracket without its partner")
    if len(candidates) == 1 and not _leaves_block_by_mistake(quote, candidates[0]):
        return candidates[0]
    tidy = [lines for lines in candidates if _indent(lines[0]) == quote.indent and _lines_up(quote, lines)]
    if not (all_mean_the_same and tidy):
        raise UnclearReplacement(_MISALIGNED)
    return tidy[0]


def _leaves_block_by_mistake(quote: QuoteInFile, lines: list[str]) -> bool:
    """Tell whether a statement leaves the quote's block, though the quote showed no indentation."""
    if not (quote.before and quote.starts_its_line) or "\n" in quote.text or not _non_blank(lines):
        return False
    has_a_further_clause = any(re.match(r"\s*(?:else|elif|except|finally)\b", line) for line in lines[1:])
    return not has_a_further_clause and not _lines_up(quote, lines)


def _unbalances_brackets(quote: QuoteInFile, lines: list[str]) -> bool:
    """Compare bracket counts both with and without strings and comments, which we detect only roughly."""
    old, new = "\n".join(quote.lines), "\n".join(lines)
    differs_in_code = _open_brackets(_bare_code(old)) != _open_brackets(_bare_code(new))
    return differs_in_code and _open_brackets(old) != _open_brackets(new)


def _parse_with(quote: QuoteInFile, lines: list[str]) -> str | None:
    """Return a dump of the file's syntax tree, with these lines in place of the quote's.

    Return None if the file does not parse, or if we have no parser for its language.
    """
    name = (quote.file or "").lower()
    text = "\n".join([*quote.above, *lines, *quote.below, ""])
    try:
        if quote.is_python:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(text)
                compile(tree, name, "exec", dont_inherit=True)  # only this finds a `return` outside a function
            return ast.dump(tree)
        if name.endswith(".json"):
            return repr(json.loads(text))
        if name.endswith(".toml"):
            return repr(tomllib.loads(text))
        if name.endswith((".yml", ".yaml")):
            return _parse_yaml(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass  # parsers raise the last two for deep nesting
    return None


def _parse_yaml(text: str) -> str | None:
    import yaml  # slow to import

    try:
        return repr(list(yaml.parse(text, yaml.SafeLoader)))  # events build no object, so any tag is allowed
    except yaml.YAMLError:
        return None


# Helpers for text


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _non_blank(lines: list[str]) -> list[str]:
    return [line for line in lines if line.strip()]


def _stripped(lines: list[str]) -> list[str]:
    return [line.strip() for line in _non_blank(lines)]


def _bare_code(text: str) -> str:
    """Drop the comments, and empty the strings."""
    return _STRING_OR_COMMENT.sub(lambda match: "" if match[0][0] in "#/" else '""', text)


def _open_brackets(text: str) -> list[int]:
    """Count the opening brackets minus the closing ones, for each kind of bracket."""
    return [text.count(opening) - text.count(closing) for opening, closing in ("()", "[]", "{}")]
