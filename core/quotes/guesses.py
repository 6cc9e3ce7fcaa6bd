"""The ways in which a model miscopies text, undone. Each `Copy` is one guess at what it was looking at."""

import html
import json
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

from .languages import is_prose

WORDS_OF_A_SENTENCE = 4

GAP = "..."  # the text of a row that stands for lines that were left out

_FENCE = re.compile(r"\s*(?:`{3,}+|~{3,}+) ?[\w+#.:/-]*(?: title=\S+)?\s*")
_FENCE_ON_ONE_LINE = re.compile(r"```(?:python|py|js|javascript|ts|typescript|diff|json|yaml|bash|sh|text) (.+)```")
_UNDERLINE = re.compile(r"\s*+\|?\s*+~*+\^[~^]*+\s*+")  # as a compiler or a traceback draws it
_SHOWN_BREAK = re.compile(r"[⏎↵]\n?|<br ?/?>\n?")
_LINE_NOTE = re.compile(
    r"\s(?:\((?:[Ll]ines? |[\w./-]{1,300}\.[A-Za-z]{1,9}:)\d{1,9}(?:[-–]\d{1,9})?\)|(?:#|//) [Ll]ine \d{1,9})$"
)
_LEADING_ELLIPSIS = re.compile(r"\A\s*+\.{3}(?=\w++ \w)")  # before one word, it is more likely a spread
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
        r"[\"“](?=\S*\s)(?P<inner>.+)[\"”]",  # around one word, they are more likely a string's own
        r"['‘](?=\S*\s)(?P<inner>.+)['’]",
    )
]
_JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\[nrt"/\\])+')
_TAB_IN_A_STRING = re.compile(r"[\"']\t|^[ \t\d:+>-]*+[^\t\n]++\t++[\"']", re.MULTILINE)
_ENTITY = re.compile(r"&#?\w{1,10};")
_MARKDOWN_ESCAPE = re.compile(r"\\([_*`])")
_HUNK_HEADER = re.compile(r"@@(?: (?:[-+\d, ]+|\.\.\. )@@(?P<heading>.*))?\s*")
_PATCH_HEADER = re.compile(
    r"diff --git \"?a/.+ \"?b/.+|index [0-9a-f]+\.\.[0-9a-f]+(?: \d{6})?|(?:new|deleted) file mode \d{6}"
    r"|(?:old|new) mode \d{6}|similarity index \d+%|rename (?:from|to) \S+|(?:---|\+\+\+) (?:\"?[ab]/.+|/dev/null)"
)
_NO_NEWLINE = "\\ No newline at end of file"
_FEW_ROWS = 5


class QuoteLine(NamedTuple):
    text: str
    number: int | None = None  # the line number that a tool printed before it
    mark: str = ""  # a diff's + or -
    starts_line: bool = False  # what was taken from its front can only have stood before a whole line
    number_may_be_text: bool = False  # as in `30 days`, so it counts as a line number only if it is the right one


class Guess(NamedTuple):
    rows: tuple[QuoteLine, ...]
    headings: tuple[str, ...] = ()  # the lines that its hunk headers repeat
    exact_breaks: bool = False  # its line breaks were written `\n`, so they can't come from wrapping

    @property
    def text(self) -> str:
        return "\n".join(row.text for row in self.rows)

    @property
    def marks(self) -> set[str]:
        return {row.mark for row in self.rows if row.mark}

    def with_rows(self, rows: Iterable[QuoteLine]) -> "Guess":
        return self._replace(rows=tuple(rows))

    def with_texts(self, texts: Iterable[str]) -> "Guess":
        return self.with_rows(row._replace(text=text) for row, text in zip(self.rows, texts, strict=True))


def copies(quote: str, file: str | None = None) -> list[Guess]:
    """What a quote from this file may stand for, starting with the quote as it is.

    >>> [copy.text for copy in copies("`6:total = 0`")]
    ['`6:total = 0`', '6:total = 0', 'total = 0']
    """
    as_written = Guess(_rows(quote))
    steps: list[Callable[[Guess], Iterator[Guess]]] = [
        _without_json_escapes,
        _without_entities,
        _without_markdown_escapes,
        _without_block_quote,
        _with_breaks_restored,
        _without_fences,
        _unwrapped,
        _without_annotations,
        _span_by_span,
        partial(_without_file_name, file=file),
        partial(_without_numbers, file=file),
        _without_diff_marks,
        _unwrapped_by_row,
        _with_escapes_restored,
        partial(_as_part_of_a_sentence, file=file),
    ]
    found = [as_written]
    for step in steps:  # each is a guess, so what it was given stays too
        found = list(dict.fromkeys(chain(found, *map(step, found))))
    return list(dict.fromkeys([as_written, *map(_with_gaps, found)]))


def _rows(text: str) -> tuple[QuoteLine, ...]:
    return tuple(map(QuoteLine, text.replace("\r\n", "\n").strip("\n").split("\n")))


def _with_gaps(copy: Guess) -> Guess:
    return copy.with_texts(GAP if _LEFT_OUT.fullmatch(row.text.strip()) else row.text for row in copy.rows)


def _without_json_escapes(copy: Guess) -> Iterator[Guess]:
    text = _JSON_ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), copy.text)
    if text != copy.text and not _TAB_IN_A_STRING.search(text):  # `split('\t')` is no copy of `split(' ')`
        yield Guess(_rows(text), exact_breaks=text.count("\n") > copy.text.count("\n"))


def _with_escapes_restored(copy: Guess) -> Iterator[Guess]:
    """A `\\n` in the source becomes a line break where the model's JSON fails to escape its backslash."""
    if len(copy.rows) <= _FEW_ROWS and copy == Guess(_rows(copy.text)):  # with no numbers or marks to lose
        escapes = {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\b": r"\b"}
        yield copy.with_rows([QuoteLine(copy.text.strip().translate(str.maketrans(escapes)))])


def _with_breaks_restored(copy: Guess) -> Iterator[Guess]:
    if _SHOWN_BREAK.search(copy.text):
        yield Guess(_rows(_SHOWN_BREAK.sub("\n", copy.text)), exact_breaks=True)


def _without_entities(copy: Guess) -> Iterator[Guess]:
    yield copy.with_texts(_ENTITY.sub(lambda entity: html.unescape(entity[0]), row.text) for row in copy.rows)


def _without_markdown_escapes(copy: Guess) -> Iterator[Guess]:
    yield copy.with_texts(_MARKDOWN_ESCAPE.sub(r"\1", row.text) for row in copy.rows)


def _without_block_quote(copy: Guess) -> Iterator[Guess]:
    texts = [row.text.lstrip() for row in copy.rows]
    if all(text.startswith(">") for text in texts if text):
        could_be_a_comparison = len(re.findall(r"\w+", copy.text)) < 3
        yield copy.with_rows(QuoteLine(text[1:].removeprefix(" "), starts_line=could_be_a_comparison) for text in texts)


def _without_fences(copy: Guess) -> Iterator[Guess]:
    texts = [GAP if _FENCE.fullmatch(row.text) else row.text for row in copy.rows]
    if texts != [row.text for row in copy.rows]:
        texts[-1] = texts[-1].rstrip().removesuffix("```")  # models often close it on the last line of code
        yield copy.with_texts(texts)
    elif fenced := _FENCE_ON_ONE_LINE.fullmatch(copy.text.strip()):
        yield copy.with_texts([fenced[1]])


def _without_annotations(copy: Guess) -> Iterator[Guess]:
    """What says where the text is, and nothing of what it is."""
    rows = [row._replace(text=_LINE_NOTE.sub("", row.text)) for row in copy.rows if not _UNDERLINE.fullmatch(row.text)]
    if rows:
        yield copy.with_rows([rows[0]._replace(text=_LEADING_ELLIPSIS.sub("... ", rows[0].text)), *rows[1:]])


def _inner(text: str) -> str:
    return next((match["inner"] for wrapper in _WRAPPERS if (match := wrapper.fullmatch(text.strip()))), text)


def _unwrapped(copy: Guess) -> Iterator[Guess]:
    if (inner := _inner(copy.text)) != copy.text:
        yield copy.with_rows(_rows(inner))


def _span_by_span(copy: Guess) -> Iterator[Guess]:
    if _BETWEEN_SPANS.search(copy.text):
        yield copy.with_rows(_rows(_BETWEEN_SPANS.sub(f"\n{GAP}\n", copy.text)))


def _as_part_of_a_sentence(copy: Guess, file: str | None) -> Iterator[Guess]:
    """A model gives a clause a capital and a full stop, or takes the capital away."""
    text = copy.text.strip()
    if is_prose(file) and len(text.split()) >= WORDS_OF_A_SENTENCE and copy == Guess(_rows(copy.text)):
        clause = re.sub(r"(?<=\w)\.$", "", text)
        yield Guess(_rows(clause))
        if re.match(r"[^\W\d_][a-z]* ", clause):
            yield Guess(_rows(clause[0].swapcase() + clause[1:]))


def _unwrapped_by_row(copy: Guess) -> Iterator[Guess]:
    if all(_inner(row.text) != row.text for row in copy.rows if _has_content(row)):
        yield copy.with_texts(_inner(row.text) for row in copy.rows)


def _has_content(row: QuoteLine) -> bool:
    text = row.text.strip()
    return bool(text) and not _LEFT_OUT.fullmatch(text)


def _path_pattern(file: str | None) -> str:
    """The file's name, with any folders before it."""
    if not file:
        return "(?!)"
    return rf"(?:(?:[^\s:\\]{{0,300}}/)?(?:{re.escape(file)}|{re.escape(file.rpartition('/')[2])}))"


def _without_file_name(copy: Guess, file: str | None) -> Iterator[Guess]:
    """As a heading, or before each line as `grep -r` puts it."""
    path = _path_pattern(file)
    heading = re.compile(rf"(?:(?:#|//) )?{path}(?::\d+(?:-\d+)?)?:?")
    yield copy.with_texts(GAP if heading.fullmatch(row.text.strip()) else row.text for row in copy.rows)
    prefix = re.compile(rf"^\s*+{path}:")
    yield copy.with_texts(prefix.sub("", row.text) for row in copy.rows)


def _without_numbers(copy: Guess, file: str | None) -> Iterator[Guess]:
    """Those of grep, rg, nl, cat -n, an agent's own tool for reading, or a compiler's message."""
    prefix = re.compile(
        r"\s*+(?P<mark>[+-]?)>?\s*+"
        rf"(?P<path>(?:{_path_pattern(file)}|[\w./\\-]{{1,300}}?\.[A-Za-z]\w{{0,9}})[:-])?"
        r"(?:L|[Ll]ines? |(?P<bracket>[\[(]))?(?P<number>\d{1,9})(?:[-–]L?\d{1,9}(?=:))?(?(bracket)[\])])"
        r"(?:(?(path):\d{1,5}:|(?!))| *+[|│┃→]|[:\t]|(?P<weak_separator>-|[.)]?[ \xa0]|\s*+$))"
    )

    def unnumbered(row: QuoteLine) -> QuoteLine:
        if not (match := prefix.match(row.text)):
            return row
        text = match["mark"] + row.text[match.end() :]
        return QuoteLine(text, int(match["number"]), number_may_be_text=match["weak_separator"] is not None)

    rows = [QuoteLine(GAP) if row.text.strip() == "--" else unnumbered(row) for row in copy.rows]
    if all(row.number is not None for row in rows if _has_content(row)):
        # Numbers that count up are line numbers, even if they are off. A stray one may be a line of its own.
        numbers = {row.number for row in rows if row.number is not None}
        in_a_series = {number for number in numbers if number - 1 in numbers or number + 1 in numbers}
        if all(row.number in in_a_series for row in rows if row.number is not None and not row.text.strip()):
            yield copy.with_rows(
                row._replace(number_may_be_text=False) if row.number in in_a_series else row for row in rows
            )
    first = next((index for index, row in enumerate(copy.rows) if _has_content(row)), None)
    if first is not None and _has_content(rows[first]):
        yield copy.with_rows(rows[first] if index == first else row for index, row in enumerate(copy.rows))


def _without_diff_marks(copy: Guess) -> Iterator[Guess]:
    texts = [row.text for row in copy.rows]
    # A space before a + or - is the diff's own mark for context, unless the whole quote was indented.
    for lines in (texts, textwrap.dedent(copy.text).split("\n"), [text.lstrip() for text in texts]):
        if any(line.startswith(("+", "-", "@@")) for line in lines):
            hunks = filter(None, map(_HUNK_HEADER.fullmatch, lines))
            headings = tuple(hunk["heading"] for hunk in hunks if hunk["heading"])
            marked = copy.with_rows(map(_unmarked, copy.with_texts(lines).rows))._replace(headings=headings)
            yield marked
            if len(marked.marks) == 1:  # with no before and after to mix up, it may be a bullet or a slip
                yield marked.with_rows(row._replace(mark="") for row in marked.rows)


def _unmarked(row: QuoteLine) -> QuoteLine:
    if _HUNK_HEADER.fullmatch(row.text) or _PATCH_HEADER.fullmatch(row.text):
        return QuoteLine(GAP)
    if row.text.strip() == _NO_NEWLINE:
        return row._replace(text="")
    if row.text.startswith(("+", "-")):
        return row._replace(text=row.text[1:], mark=row.text[0], starts_line=True)
    return row
