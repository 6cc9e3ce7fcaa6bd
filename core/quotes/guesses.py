"""Guessing what text a model was looking at when it wrote a quote.

Models add fences, line numbers, diff marks, escapes and more to what they copy. Each step here
undoes one such habit. Any step may be wrong, since the file may really contain that markup, so we
keep the input of each step as well as its results.
"""

import html
import json
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

from .languages import is_prose

GAP = "..."  # a quoted line with this text stands for lines that were left out
MIN_SENTENCE_WORDS = 4

_FENCE = re.compile(r"\s*(?:`{3,}+|~{3,}+) ?[\w+#.:/-]*(?: title=\S+)?\s*")
_FENCE_ON_ONE_LINE = re.compile(r"```(?:python|py|js|javascript|ts|typescript|diff|json|yaml|bash|sh|text) (.+)```")
_UNDERLINE = re.compile(r"\s*+\|?\s*+~*+\^[~^]*+\s*+")  # the ^^^ of a compiler or a traceback
_SHOWN_BREAK = re.compile(r"[⏎↵]\n?|<br ?/?>\n?")
_LINE_NOTE = re.compile(
    r"\s(?:\((?:[Ll]ines? |[\w./-]{1,300}\.[A-Za-z]{1,9}:)\d{1,9}(?:[-–]\d{1,9})?\)|(?:#|//) [Ll]ine \d{1,9})$"
)
_LEADING_ELLIPSIS = re.compile(r"\A\s*+\.{3}(?=\w++ \w)")  # before a single word, it may be `...rest`
_WORD_FOR_A_GAP = (
    r"(?:snip|omitted|truncated|skipped|unchanged|existing|remaining|other|more|later|rest of(?: the)?"
    r"|code|(?:\d+ (?:more )?)?lines?|function|method|class|file)"
)
_LEFT_OUT = re.compile(
    r"(?:#|//|--|;|/?\*|<!--)? ?[\[(<]?(?:\.{3,}|…|⋮|\. \. \.)"
    rf"(?: ?[\[(]?{_WORD_FOR_A_GAP}(?: {_WORD_FOR_A_GAP}){{0,3}}[\])]?(?: ?(?:\.{{3}}|…))?)?"
    r"[\])>]? ?(?:\*/|-->)?"
)
_BETWEEN_SPANS = re.compile(r"(?<=`)(?:,| \.{3}| …| and)? (?=`)")
_WRAPPERS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"(?P<ticks>`++)(?P<inner>.+)(?P=ticks)\.?",
        r"\*\*(?P<inner>.+)\*\*",
        r"(?:<pre>)?<code>(?P<inner>.+)</code>(?:</pre>)?",
        r"<pre>(?P<inner>.+)</pre>",
        r"«(?P<inner>.+)»",
        r"[\"“](?=\S*\s)(?P<inner>.+)[\"”]",  # a single quoted word is more likely a string
        r"['‘](?=\S*\s)(?P<inner>.+)['’]",
    )
]
_JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\[nrt"/\\])+')
_TAB_IN_A_STRING = re.compile(r"[\"']\t|^[ \t\d:+>-]*+[^\t\n]++\t++[\"']", re.MULTILINE)
_ENTITY = re.compile(r"&#?\w{1,10};")
_HUNK_HEADER = re.compile(r"@@(?: (?:[-+\d, ]+|\.\.\. )@@(?P<title>.*))?\s*")
_PATCH_HEADER = re.compile(
    r"diff --git \"?a/.+ \"?b/.+|index [0-9a-f]+\.\.[0-9a-f]+(?: \d{6})?|(?:new|deleted) file mode \d{6}"
    r"|(?:old|new) mode \d{6}|similarity index \d+%|rename (?:from|to) \S+|(?:---|\+\+\+) (?:\"?[ab]/.+|/dev/null)"
)


class QuoteLine(NamedTuple):
    text: str
    number: int | None = None  # a line number that was removed from the front
    mark: str = ""  # a diff's + or - that was removed from the front
    starts_line: bool = False  # the removed prefix can only have stood at the start of a line
    number_may_be_text: bool = False  # as in `30 days`, so the number has to be the right line number


class Guess(NamedTuple):
    """One guess at the text behind a quote."""

    lines: tuple[QuoteLine, ...]
    hunk_titles: tuple[str, ...] = ()  # the code that its hunk headers show after the numbers
    exact_breaks: bool = False  # its line breaks were spelled out, so they can't come from wrapping

    @property
    def texts(self) -> list[str]:
        return [line.text for line in self.lines]

    @property
    def text(self) -> str:
        return "\n".join(self.texts)

    @property
    def marks(self) -> set[str]:
        return {line.mark for line in self.lines if line.mark}

    @property
    def is_plain_text(self) -> bool:
        """Tell whether the guess could be rebuilt from its text, with no numbers or marks to lose."""
        return self == Guess(_split(self.text))

    def with_lines(self, lines: Iterable[QuoteLine]) -> "Guess":
        return self._replace(lines=tuple(lines))

    def with_texts(self, texts: Iterable[str]) -> "Guess":
        pairs = zip(self.lines, texts, strict=True)
        return self.with_lines(line._replace(text=text) for line, text in pairs)


def guesses_for(quote: str, file: str | None = None) -> list[Guess]:
    """List what a quote from this file may stand for, starting with the quote as it was written.

    >>> [guess.text for guess in guesses_for("`6:total = 0`")]
    ['`6:total = 0`', '6:total = 0', 'total = 0']
    """
    as_written = Guess(_split(quote))
    steps: list[Callable[[Guess], Iterator[Guess]]] = [
        _decode_json_escapes,
        _decode_html_entities,
        _decode_markdown_escapes,
        _strip_block_quote,
        _restore_line_breaks,
        _strip_fences,
        _unwrap,
        _strip_annotations,
        _split_code_spans,
        partial(_strip_file_name, file=file),
        partial(_strip_line_numbers, file=file),
        _strip_diff_marks,
        _unwrap_each_line,
        _restore_escapes,
        partial(_restore_clause, file=file),
    ]
    guesses = [as_written]
    for step in steps:
        guesses = list(dict.fromkeys(chain(guesses, *map(step, guesses))))
    return list(dict.fromkeys([as_written, *map(_mark_gaps, guesses)]))


def _split(text: str) -> tuple[QuoteLine, ...]:
    return tuple(map(QuoteLine, text.replace("\r\n", "\n").strip("\n").split("\n")))


def _mark_gaps(guess: Guess) -> Guess:
    return guess.with_texts(GAP if _LEFT_OUT.fullmatch(text.strip()) else text for text in guess.texts)


def _has_content(line: QuoteLine) -> bool:
    text = line.text.strip()
    return bool(text) and not _LEFT_OUT.fullmatch(text)


# The steps, in the order in which they run


def _decode_json_escapes(guess: Guess) -> Iterator[Guess]:
    text = _JSON_ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), guess.text)
    # A tab in a string stays escaped, or `split('\t')` would match `split(' ')`.
    if text != guess.text and not _TAB_IN_A_STRING.search(text):
        yield Guess(_split(text), exact_breaks=text.count("\n") > guess.text.count("\n"))


def _decode_html_entities(guess: Guess) -> Iterator[Guess]:
    yield guess.with_texts(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text) for text in guess.texts)


def _decode_markdown_escapes(guess: Guess) -> Iterator[Guess]:
    yield guess.with_texts(re.sub(r"\\([_*`])", r"\1", text) for text in guess.texts)


def _strip_block_quote(guess: Guess) -> Iterator[Guess]:
    texts = [text.lstrip() for text in guess.texts]
    if all(text.startswith(">") for text in texts if text):
        may_be_comparison = len(re.findall(r"\w+", guess.text)) < 3
        yield guess.with_lines(QuoteLine(text[1:].removeprefix(" "), starts_line=may_be_comparison) for text in texts)


def _restore_line_breaks(guess: Guess) -> Iterator[Guess]:
    if _SHOWN_BREAK.search(guess.text):
        yield Guess(_split(_SHOWN_BREAK.sub("\n", guess.text)), exact_breaks=True)


def _strip_fences(guess: Guess) -> Iterator[Guess]:
    texts = [GAP if _FENCE.fullmatch(text) else text for text in guess.texts]
    if texts != guess.texts:
        # Models often close a fence on the last line of code.
        texts[-1] = texts[-1].rstrip().removesuffix("```")
        yield guess.with_texts(texts)
    elif fenced := _FENCE_ON_ONE_LINE.fullmatch(guess.text.strip()):
        yield guess.with_texts([fenced[1]])


def _unwrap(guess: Guess) -> Iterator[Guess]:
    """Remove backticks, quotation marks or tags from around the whole quote."""
    inner = _inner_text(guess.text)
    if inner != guess.text:
        yield guess.with_lines(_split(inner))


def _inner_text(text: str) -> str:
    for wrapper in _WRAPPERS:
        if match := wrapper.fullmatch(text.strip()):
            return match["inner"]
    return text


def _strip_annotations(guess: Guess) -> Iterator[Guess]:
    """Remove underlines and notes such as `(line 6)`, and separate a leading `...` from its word."""
    kept = [line for line in guess.lines if not _UNDERLINE.fullmatch(line.text)]
    lines = [line._replace(text=_LINE_NOTE.sub("", line.text)) for line in kept]
    if lines:
        lines[0] = lines[0]._replace(text=_LEADING_ELLIPSIS.sub("... ", lines[0].text))
        yield guess.with_lines(lines)


def _split_code_spans(guess: Guess) -> Iterator[Guess]:
    """Treat a list of code spans as separate lines, with a gap between each two."""
    if _BETWEEN_SPANS.search(guess.text):
        yield guess.with_lines(_split(_BETWEEN_SPANS.sub(f"\n{GAP}\n", guess.text)))


def _strip_file_name(guess: Guess, file: str | None) -> Iterator[Guess]:
    """Remove the file's name where it is a heading, or where it starts each line as in `grep -r`."""
    path = _path_pattern(file)
    heading = re.compile(rf"(?:(?:#|//) )?{path}(?::\d+(?:-\d+)?)?:?")
    yield guess.with_texts(GAP if heading.fullmatch(text.strip()) else text for text in guess.texts)
    prefix = re.compile(rf"^\s*+{path}:")
    yield guess.with_texts(prefix.sub("", text) for text in guess.texts)


def _path_pattern(file: str | None) -> str:
    """Return a pattern for the file's name, with any folders before it."""
    if not file:
        return "(?!)"
    return rf"(?:(?:[^\s:\\]{{0,300}}/)?(?:{re.escape(file)}|{re.escape(file.rpartition('/')[2])}))"


def _strip_line_numbers(guess: Guess, file: str | None) -> Iterator[Guess]:
    """Remove the line numbers that grep, rg, nl, cat -n, an agent's read tool or a compiler prints.

    Make one guess in which every line has a number, and one in which only the first line has.
    """
    prefix = re.compile(
        r"\s*+(?P<mark>[+-]?)>?\s*+"
        rf"(?P<path>(?:{_path_pattern(file)}|[\w./\\-]{{1,300}}?\.[A-Za-z]\w{{0,9}})[:-])?"
        r"(?:L|[Ll]ines? |(?P<bracket>[\[(]))?(?P<number>\d{1,9})(?:[-–]L?\d{1,9}(?=:))?(?(bracket)[\])])"
        r"(?:(?(path):\d{1,5}:|(?!))| *+[|│┃→]|[:\t]|(?P<weak_separator>-|[.)]?[ \xa0]|\s*+$))"
    )

    def strip_number(line: QuoteLine) -> QuoteLine:
        if line.text.strip() == "--":  # grep prints this between groups of lines
            return QuoteLine(GAP)
        match = prefix.match(line.text)
        if match is None:
            return line
        text = match["mark"] + line.text[match.end() :]
        return QuoteLine(text, int(match["number"]), number_may_be_text=match["weak_separator"] is not None)

    lines = [strip_number(line) for line in guess.lines]
    if all(line.number is not None for line in lines if _has_content(line)):
        # Consecutive numbers are line numbers, even if they are wrong. But a stray number with
        # nothing after it may be the line's real text.
        numbers = {line.number for line in lines if line.number is not None}
        consecutive = {number for number in numbers if number - 1 in numbers or number + 1 in numbers}
        if all(line.number in consecutive for line in lines if line.number is not None and not line.text.strip()):
            yield guess.with_lines(
                line._replace(number_may_be_text=False) if line.number in consecutive else line for line in lines
            )
    first = next((index for index, line in enumerate(guess.lines) if _has_content(line)), None)
    if first is not None and _has_content(lines[first]):
        yield guess.with_lines([*guess.lines[:first], lines[first], *guess.lines[first + 1 :]])


def _strip_diff_marks(guess: Guess) -> Iterator[Guess]:
    # A space before a + or - may be the mark of a context line, or the whole quote may be indented.
    dedented = textwrap.dedent(guess.text).split("\n")
    for texts in (guess.texts, dedented, [text.lstrip() for text in guess.texts]):
        if any(text.startswith(("+", "-", "@@")) for text in texts):
            headers = filter(None, map(_HUNK_HEADER.fullmatch, texts))
            titles = tuple(header["title"] for header in headers if header["title"])
            lines = tuple(map(_strip_diff_mark, guess.with_texts(texts).lines))
            diff = guess._replace(lines=lines, hunk_titles=titles)
            yield diff
            # With only one kind of mark, it may be a bullet or a slip, so either side may match.
            if len(diff.marks) == 1:
                yield diff.with_lines(line._replace(mark="") for line in diff.lines)


def _strip_diff_mark(line: QuoteLine) -> QuoteLine:
    if _HUNK_HEADER.fullmatch(line.text) or _PATCH_HEADER.fullmatch(line.text):
        return QuoteLine(GAP)
    if line.text.strip() == "\\ No newline at end of file":
        return line._replace(text="")
    if line.text.startswith(("+", "-")):
        return line._replace(text=line.text[1:], mark=line.text[0], starts_line=True)
    return line


def _unwrap_each_line(guess: Guess) -> Iterator[Guess]:
    if all(_inner_text(line.text) != line.text for line in guess.lines if _has_content(line)):
        yield guess.with_texts(_inner_text(text) for text in guess.texts)


def _restore_escapes(guess: Guess) -> Iterator[Guess]:
    """Turn a short quote's line breaks back into `\\n`, in case the model forgot to escape a backslash in JSON."""
    if len(guess.lines) <= 5 and guess.is_plain_text:
        escapes = {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\b": r"\b"}
        yield guess.with_lines([QuoteLine(guess.text.strip().translate(str.maketrans(escapes)))])


def _restore_clause(guess: Guess, file: str | None) -> Iterator[Guess]:
    """Undo an added full stop, or a change to the first letter's case, in a quote from prose."""
    text = guess.text.strip()
    if is_prose(file) and len(text.split()) >= MIN_SENTENCE_WORDS and guess.is_plain_text:
        clause = re.sub(r"(?<=\w)\.$", "", text)
        yield Guess(_split(clause))
        if re.match(r"[^\W\d_][a-z]* ", clause):
            yield Guess(_split(clause[0].swapcase() + clause[1:]))
