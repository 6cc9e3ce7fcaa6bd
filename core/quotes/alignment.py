"""Working out which lines a replacement stands for, or refusing to guess.

A model is asked for code that goes in place of its quote character for character. It often leaves out the indentation
on one side, or wraps the code in something. So a replacement can have several readings. The literal one is taken if it
lines up with the code around it. Otherwise the file's syntax must rule out all readings but one.
"""

import ast
import json
import re
import tomllib
import warnings
from typing import NamedTuple

from .languages import is_prose, language_of

_PYTHON = (".py", ".pyi")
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


class Unclear(Exception):
    """The replacement may not mean what it would do. The message completes "The replacement …"."""


class Quoted(NamedTuple):
    """A quote in its file."""

    file: str | None  # None for the plan
    above: list[str]  # all the lines above it
    before: str  # what precedes it in its first line
    text: str
    after: str  # what follows it in its last line
    below: list[str]

    @property
    def lines(self) -> list[str]:
        return (self.before + self.text + self.after).split("\n")

    @property
    def starts_its_line(self) -> bool:
        return not self.before.strip()

    @property
    def indent(self) -> str:
        return _indent(self.lines[0])

    @property
    def is_python(self) -> bool:
        return (self.file or "").lower().endswith(_PYTHON)

    @property
    def is_a_makefile(self) -> bool:
        return (self.file or "").lower().endswith(("makefile", ".mk"))

    @property
    def ignores_indentation(self) -> bool:
        return language_of(self.file) is not None and not self.is_python

    def file_with(self, lines: list[str]) -> str:
        return "\n".join([*self.above, *lines, *self.below, ""])


def aligned(quote: Quoted, new: str) -> list[str]:
    """Return the lines that take the place of the quote's whole lines, or raise `Unclear`."""
    if not new.strip():
        is_whole_lines = quote.starts_its_line and not quote.after.strip()
        readings = [[] if is_whole_lines else [quote.before + new.replace("\n", "") + quote.after]]
    elif _only_changes_spacing(quote, new):
        readings = [(quote.before + new + quote.after).split("\n")]
    else:
        _require_plain_code(quote, new)
        _require_clean_edges(quote, new)
        _require_the_same_kind_of_indentation(quote, new)
        readings = _readings(quote, new)
        _require_no_repeated_neighbours(quote, new, readings)
    lines = _choose(quote, readings)
    _require_whole_recipes(quote, lines)
    if lines == quote.lines:
        raise Unclear("changes nothing")
    return lines


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _filled(lines: list[str]) -> list[str]:
    return [line for line in lines if line.strip()]


def _code(text: str) -> str:
    """Drop the comments, and empty the strings."""
    return _STRING_OR_COMMENT.sub(lambda found: "" if found[0][0] in "#/" else '""', text)


def _only_changes_spacing(quote: Quoted, new: str) -> bool:
    """Tell whether the spacing is the point of the fix. Indentation counts only if the quote shows all of its own."""
    if quote.text.split() != new.split():
        return False
    old_lines, new_lines = ([line.strip() for line in _filled(text.split("\n"))] for text in (quote.text, new))
    if quote.starts_its_line and old_lines != new_lines and _indent(new) != _indent(quote.text):
        return False  # the point is the spacing within its lines, and it has lost its indentation besides
    if "\n" in quote.text + new and quote.starts_its_line:
        return not quote.before
    return not (quote.before and quote.starts_its_line and _indent(new) != _indent(quote.text))


def _require_plain_code(quote: Quoted, new: str) -> None:
    old, lines = quote.text, _filled(new.split("\n"))
    if not _FENCE.search(old) and (_FENCE.match(new) if is_prose(quote.file) else _FENCE.search(new)):
        raise Unclear("is in a code fence")
    is_in_backticks = re.fullmatch(r"`[^`$]+`", new.strip()) and "`" not in old
    if is_in_backticks and not is_prose(quote.file) and not old.lstrip().startswith(("'", '"')):
        raise Unclear("is in backticks")
    has_a_context_rows_space = quote.starts_its_line and _indent(new) == f" {quote.indent}" != _indent(old)
    if has_a_context_rows_space or _has_diff_marks(quote, lines):
        raise Unclear("is a diff")
    if _has_line_numbers(quote, lines[0]):
        raise Unclear("has line numbers in it")
    has_bare_dots = "\n" in old and "..." not in old and "..." in map(str.strip, lines)
    if has_bare_dots or (_OMISSION.search(new) and not _OMISSION.search(old)):
        raise Unclear("leaves some of the code out")
    if re.search(r"\\n(?:  |\\t|\t)", _code(new)) and "\\n" not in old:
        raise Unclear("has escaped line breaks")


def _has_diff_marks(quote: Quoted, lines: list[str]) -> bool:
    quoted = {line.strip() for line in (*quote.lines, *quote.text.split("\n"))} - {""}
    sign = quote.text.lstrip()[:1]
    if not quote.starts_its_line and len(lines) == 1:  # as in `-x`, or `a - b` that becomes `a + b`
        return sign not in "+-" and re.match(r"\+\s", lines[0]) is not None
    for line in lines:
        if line.startswith("@@ ") or (line.startswith("-") and line[1:].strip() in quoted):
            return True
        flips_a_sign = sign == "-" and re.match(r"\+ ?[^-\s]", line)
        if line.startswith("+") and not flips_a_sign and not any(text.startswith("+") for text in quoted):
            return True
    return False


def _has_line_numbers(quote: Quoted, first: str) -> bool:
    separator = r"[\s:|│→]" if quote.starts_its_line else r"[:│→\t]|  | [|+](?:  | ?\t)"
    number = re.match(rf"\s*L?(\d{{1,9}})(?:{separator})", first)
    if number is None or quote.text.lstrip()[0].isdigit():
        return False
    return int(number[1]) == 1 or abs(int(number[1]) - (len(quote.above) + 1)) <= 5


def _require_clean_edges(quote: Quoted, new: str) -> None:
    """Refuse a replacement that does not start and end where its quote does."""
    old, lines = quote.text, new.split("\n")
    if not lines[0].strip():
        raise Unclear("starts with a line break that its quote does not have")
    if _repeats_the_rest_of_the_line(quote, new):
        raise Unclear("repeats text from beside its quote")
    if not quote.starts_its_line:
        loses_a_space = old[0].isspace() and (new[0].isalnum() or new[0] in "_'\"(")
        if loses_a_space or (new[0].isspace() and not old[0].isspace() and quote.before[-1].isspace()):
            raise Unclear("does not start where its quote does")
    if _code(quote.after).strip():
        loses_a_space = old[-1].isspace() and not new[-1].isspace() and quote.after[0] not in ",;:)]}"
        language, old_last = language_of(quote.file), old.rpartition("\n")[2]
        has_comment = language and language.without_comment(lines[-1]) != lines[-1]
        if loses_a_space or (language and has_comment and language.without_comment(old_last) == old_last):
            raise Unclear("does not end where its quote does")


def _repeats_the_rest_of_the_line(quote: Quoted, new: str) -> bool:
    old_tokens, new_tokens = _TOKEN.findall(quote.text), _TOKEN.findall(new)
    before, after = _TOKEN.findall(quote.before), _TOKEN.findall(quote.after)
    repeated = _overlap(before, old_tokens, new_tokens) + _overlap(after[::-1], old_tokens[::-1], new_tokens[::-1])
    if set(repeated) - set("()[]{}") or (repeated and _unclosed(new) != _unclosed(quote.text)):
        return True
    later_lines = [line for line in new.split("\n")[1:] if line not in quote.text.split("\n")]
    return bool(before) and any(_TOKEN.findall(line)[: len(before)] == before for line in later_lines)


def _overlap(preceding: list[str], old: list[str], new: list[str]) -> list[str]:
    """Return the longest start of `new` that `preceding` ends with, unless `old` starts in the same way."""
    for length in range(min(len(preceding), len(new)), 0, -1):
        if preceding[-length] == new[0] and preceding[-length:] == new[:length] != old[:length]:
            return new[:length]
    return []


def _unclosed(text: str) -> list[int]:
    return [text.count(opening) - text.count(closing) for opening, closing in ("()", "[]", "{}")]


def _require_the_same_kind_of_indentation(quote: Quoted, new: str) -> None:
    def kinds(lines: list[str]) -> set[str]:
        return {line[0] for line in _filled(lines) if line.startswith(("\t", "  "))}

    in_use = kinds(quote.lines) or kinds([*quote.above, *quote.below])
    if quote.is_a_makefile:  # a recipe needs its tab, whatever the quote has
        in_use.add("\t")
    if in_use and kinds(new.split("\n")[0 if quote.starts_its_line else 1 :]) - in_use:
        raise Unclear("mixes tabs and spaces")


def _require_whole_recipes(quote: Quoted, lines: list[str]) -> None:
    """Refuse to take the tab from every recipe line that a Makefile's quote had, while those lines remain."""
    if quote.is_a_makefile and any(line.startswith("\t") for line in quote.lines):
        others = [line for line in _filled(lines) if not _NOT_A_RECIPE.match(line)]
        if others and not any(line.startswith("\t") for line in others):
            raise Unclear("has a recipe line without its tab")


def _require_no_repeated_neighbours(quote: Quoted, new: str, readings: list[list[str]]) -> None:
    above, old, lines, below = (
        [line.strip() for line in _filled(block)] for block in (quote.above, quote.lines, new.split("\n"), quote.below)
    )
    repeats_above = _overlap(above, old, lines) or (lines[0] not in old and lines[0] in _enclosing_lines(quote))
    repeated_below = _overlap(below[::-1], old[::-1], lines[::-1])
    if all(map(_CLOSES_A_BLOCK.fullmatch, repeated_below)):  # blocks end in a row, but not at the same depth
        exact_below, exact_old = _filled(quote.below)[::-1], _filled(quote.lines)[::-1]
        repeated_below = [line for it in readings for line in _overlap(exact_below, exact_old, _filled(it)[::-1])]
    if repeats_above or repeated_below:
        raise Unclear("repeats lines from beside its quote")


def _enclosing_lines(quote: Quoted) -> list[str]:
    """List the first lines of the blocks that the quote is in, except those as common as `try:`."""
    enclosing, depth = [], len(quote.indent)
    for line in reversed(_filled(quote.above)):
        if len(_indent(line)) < depth:
            depth = len(_indent(line))
            enclosing.append(line.strip())
    return [line for line in enclosing if len(re.findall(r"\w+", line)) > 1]


def _readings(quote: Quoted, new: str) -> list[list[str]]:
    """List what the replacement may mean. The literal reading is first, and is alone if it lines up."""
    literal = (quote.before + new + quote.after).split("\n")
    first, *rest = (new + quote.after).split("\n")
    own_indent = _indent(first) if quote.starts_its_line else ""
    in_place = quote.indent + first.lstrip(" \t") if quote.starts_its_line else literal[0]
    if literal[0] == in_place and (_lines_up(quote, literal) or _adds_a_definition(quote, literal)):
        return [literal]
    if literal[0] != in_place and _moves_on_purpose(quote, literal):
        return [literal]
    if _MULTILINE_STRING.search(new) and rest and not _lines_up(quote, [in_place, *rest]):
        raise Unclear("may have lost its indentation, which a string in it would depend on")
    readings = [literal]
    if own_indent in ("", quote.indent, _indent(quote.text)):
        readings.append([in_place, *rest])  # only its first line is off
    if quote.before and own_indent:
        readings.append([first, *rest])  # it gives whole lines, though the quote does not
    if all(line.startswith(own_indent) for line in _filled(rest)):
        readings.append([in_place, *_reindented(rest, own_indent, quote.indent)])  # all of it is off
    if own_indent == quote.indent and not _lines_up(quote, [in_place, *rest]):
        readings.append([in_place, *_reindented(rest, "", quote.indent)])  # all but its first line is off
    others = [reading for index, reading in enumerate(readings) if reading not in readings[:index]][1:]
    if not others:
        raise Unclear(_MISALIGNED)
    return [literal, *others]


def _adds_a_definition(quote: Quoted, literal: list[str]) -> bool:
    """Tell whether whole lines that line up are followed by a new Python function or class further out."""
    own_lines, *definitions = re.split(r"\n\n[ \t]*(?:@|def |async def |class )", "\n".join(literal))
    return quote.is_python and not quote.before and bool(definitions) and _lines_up(quote, own_lines.split("\n"))


def _reindented(lines: list[str], old: str, new: str) -> list[str]:
    return [new + line.removeprefix(old) if line.strip() else line for line in lines]


def _moves_on_purpose(quote: Quoted, literal: list[str]) -> bool:
    """Tell whether a replacement that starts at another depth than its quote shows that it means to."""
    if quote.before:
        return False
    if any(lines[0].lstrip().startswith(("}", ")", "]")) for lines in (quote.lines, literal)):
        return bool(_indent(literal[0]) or literal[0].startswith(("}", ")", "]")))
    is_quoted = literal[0] in quote.lines and not _CLOSES_A_BLOCK.fullmatch(literal[0].strip())
    return is_quoted and literal[0].strip() != quote.lines[0].strip()


def _lines_up(quote: Quoted, lines: list[str]) -> bool:
    """Tell whether the lines after the first stay in the quote's block, and are indented where the first opens one."""
    if not quote.indent and (quote.ignores_indentation or is_prose(quote.file)):
        return True
    first, *rest = _filled(lines)
    if quote.ignores_indentation:  # a preprocessor's directive is at the margin wherever it is
        rest = [line for line in rest if not line.startswith("#")]
    if rest and rest[0] not in quote.lines and len(_indent(rest[0])) <= len(quote.indent):
        second = rest[0].strip()
        may_stay_level = _CLOSES_A_BLOCK.fullmatch(second) or second.startswith(("- ", "case ", "default:"))
        if _OPENS_A_BLOCK.search(_code(first)) and not may_stay_level:
            return False
    least = min(len(_indent(line)) for line in _filled(quote.lines))
    unclosed = sum(_unclosed(_code(first)))
    for line in rest:
        if unclosed <= 0 and line.lstrip().startswith(("}", ")", "]")) and not _code(first).lstrip().startswith("}"):
            return True  # it closes a block that the quote is in
        if len(_indent(line)) < least:
            return False
        unclosed += sum(_unclosed(_code(line)))
    return True


def _choose(quote: Quoted, readings: list[list[str]]) -> list[str]:
    if _meaning(quote, quote.lines) is not None:
        meanings = [_meaning(quote, reading) for reading in readings]
        readings = [reading for reading, meaning in zip(readings, meanings, strict=True) if meaning is not None]
        if not readings:
            raise Unclear("would leave the file with a syntax error")
        all_mean_the_same = len(set(meanings) - {None}) == 1
    else:
        all_mean_the_same = quote.ignores_indentation
        if all_mean_the_same and _unbalances_brackets(quote, readings[0]):
            raise Unclear("would leave a bracket without its partner")
    if len(readings) == 1 and not _guesses_the_depth(quote, readings[0]):
        return readings[0]
    tidy = [lines for lines in readings if _indent(lines[0]) == quote.indent and _lines_up(quote, lines)]
    if not (all_mean_the_same and tidy):
        raise Unclear(_MISALIGNED)
    return tidy[0]


def _guesses_the_depth(quote: Quoted, lines: list[str]) -> bool:
    """Tell whether a statement leaves the block of a quote that shows no indentation, which is likely a slip."""
    if not (quote.before and quote.starts_its_line) or "\n" in quote.text or not _filled(lines):
        return False
    has_a_further_clause = any(re.match(r"\s*(?:else|elif|except|finally)\b", line) for line in lines[1:])
    return not has_a_further_clause and not _lines_up(quote, lines)


def _unbalances_brackets(quote: Quoted, lines: list[str]) -> bool:
    """Count with and without strings and comments, since we find those only roughly."""
    old, new = "\n".join(quote.lines), "\n".join(lines)
    return _unclosed(old) != _unclosed(new) and _unclosed(_code(old)) != _unclosed(_code(new))


def _meaning(quote: Quoted, lines: list[str]) -> str | None:
    """Parse the file with these lines in it. Return None if that fails, or if we have no parser for its kind."""
    name = (quote.file or "").lower()
    try:
        if quote.is_python:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(quote.file_with(lines))
                compile(tree, name, "exec", dont_inherit=True)  # only this finds a `return` outside a function
            return ast.dump(tree)
        if name.endswith(".json"):
            return repr(json.loads(quote.file_with(lines)))
        if name.endswith(".toml"):
            return repr(tomllib.loads(quote.file_with(lines)))
        if name.endswith((".yml", ".yaml")):
            return _yaml_meaning(quote.file_with(lines))
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # the last two are how parsers refuse deep nesting
        pass
    return None


def _yaml_meaning(text: str) -> str | None:
    import yaml  # slow to import

    try:
        return repr(list(yaml.parse(text, yaml.SafeLoader)))  # events build no object, so any tag is allowed
    except yaml.YAMLError:
        return None
