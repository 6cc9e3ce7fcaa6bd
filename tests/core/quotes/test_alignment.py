"""However a model misaligns a quote and its replacement, `apply` and a suggestion give the intended file or refuse.

The generator picks the intended file first, and only then writes a quote and a replacement for it, well or badly.
"""

import difflib
import os
import random
import textwrap
from collections import Counter
from dataclasses import dataclass
from itertools import count
from types import SimpleNamespace

import pytest

from review_negotiator.core.errors import Refusal
from review_negotiator.core.model.finding import Place
from review_negotiator.core.present.anchors import find_anchor
from review_negotiator.core.quotes import replacement
from tests.support.rules import raised

SEEDS = range(*map(int, os.environ.get("ALIGNMENT_SEEDS", "0:120").split(":")))


@dataclass
class Language:
    file: str
    steps: list[str]  # one level of indentation
    top: str
    statements: list[str]
    block: str
    end: str | None = None


LANGUAGES = [
    Language("cart.py", ["    ", "  ", "\t"], "def {}(p):", ["x = {}(p)", "return {}(p)", "log({})"], "if {}(p):"),
    Language("cart.js", ["  ", "    "], "function {}(p) {{", ["x = {}(p);", "return {}(p);"], "if ({}(p)) {{", "}"),
    Language("cart.go", ["\t"], "func {}(p P) {{", ["x := {}(p)", "return {}(p)"], "if {}(p) {{", "}"),
    Language("cart.rb", ["  "], "def {}(p)", ["x = {}(p)", "puts {}"], "if {}(p)", "end"),
    Language("cart.sh", ["  ", "\t"], "if {} -a; then", ["echo {}", "x=$({} p)"], "if {} p; then", "fi"),
    Language("cart.yml", ["  ", "    "], "{}:", ["{}: true", "{}: 30"], "{}:"),
]


class Case:
    """A file, some whole statements in it, and the lines that should take their place."""

    def __init__(self, seed, language):
        self.random, self.language, self.names = random.Random(f"{seed}{language.file}"), language, count(100)
        self.step, self.spans, self.lines = self.random.choice(language.steps), [], []
        for _ in range(2):
            self._block(self.lines, 0, language.top)
        self.start, self.stop, depth = self.random.choice(self.spans)
        self.old, self.new = self.lines[self.start : self.stop], []
        self.indent = self.step * depth
        for kind in self.random.choice(["s", "b", "ss", "bs", "sb", "ks", "bk", "sk", "s s", "bb"]):
            if kind == "b":
                self._block(self.new, depth, language.block)
            else:
                self.new += {"s": [self._line(depth)], "k": self.old, " ": [""]}[kind]
        self.line_end = self.random.choice(["\n", "\n", "\r\n"])
        self.intended = [*self.lines[: self.start], *self.new, *self.lines[self.stop :]]

    def _line(self, depth, pattern=None):
        pattern = pattern or self.random.choice(self.language.statements)
        return self.step * depth + pattern.format(f"name{next(self.names)}")

    def _block(self, lines, depth, opening):
        lines.append(self._line(depth, opening))
        starts = []
        for _ in range(self.random.randint(1, 3 if depth < 2 else 1)):
            starts.append(len(lines))
            if depth < 2 and self.random.random() < 0.35:
                self._block(lines, depth + 1, self.language.block)
            else:
                lines.append(self._line(depth + 1))
            self.spans += [(start, len(lines), depth + 1) for start in starts[-2:]]
        if self.language.end:
            lines.append(self.step * depth + self.language.end)

    def clean_forms(self):
        old, new = "\n".join(self.old), "\n".join(self.new)
        yield "whole lines", old, new
        yield "both from the first word", old.lstrip(), new.lstrip()
        yield "a line break after the quote", f"{old}\n", new
        yield "a line break after the replacement", old, f"{new}\n"
        yield "a line break before the quote", f"\n{old}", new
        yield "CRLF in the replacement", old, f"{new}\n".replace("\n", "\r\n")
        yield "CRLF in the quote", old.replace("\n", "\r\n"), new
        shared = len(os.path.commonprefix([self.old[0], self.new[0]]).rpartition("name")[0])  # noqa: RUF071
        if self.old[0][:shared].strip() and len(self.new) == 1:
            yield "both from the middle of a line", old[shared:], new[shared:]

    def misaligned_forms(self):
        old, new = "\n".join(self.old), "\n".join(self.new)
        quotes = {"whole": old, "stripped": old.lstrip(), "dedented": textwrap.dedent(old)}
        if len(self.old) == 1 and " " in old.strip():
            quotes["mid-line"] = old.strip().partition(" ")[2]
        for quote_name, quote in quotes.items():
            for name, text in self._bad_replacements(new):
                if quote_name != "mid-line" or self.new[0].split()[0] == old.split()[0]:
                    yield f"{quote_name} quote, {name}", quote, text

    def _bad_replacements(self, new):
        above, below = self.lines[: self.start], self.lines[self.stop :]
        other_step = "    " if self.step == "\t" else "\t"
        yield "indented", new
        yield "first line stripped", new.lstrip()
        yield "dedented", textwrap.dedent(new)
        yield "one level too deep", textwrap.indent(new, self.step)
        yield "one level too shallow", "\n".join(line.removeprefix(self.step) for line in self.new)
        yield "only the first line indented", self.indent + textwrap.dedent(new)
        yield "the other kind of indentation", new.replace(self.step, other_step)
        yield "fenced", f"```\n{new}\n```"
        yield "a line break first", f"\n{new}"
        yield "added rows", "\n".join(f"+{line}" for line in self.new)
        yield "a diff", "\n".join([*(f"-{line}" for line in self.old), *(f"+{line}" for line in self.new)])
        yield "a context row's space", "\n".join(f" {line}" for line in self.new)
        for separator in (": ", "\t", " +", "  ", " | "):
            numbered = (f"{number}{separator}{line}" for number, line in enumerate(self.new, self.start + 1))
            yield f"numbered with {separator!r}", "\n".join(numbered)
        for extra in (1, 2):
            for name, lines in (("above", above[-extra:] + self.new), ("below", self.new + below[:extra])):
                yield f"with lines from {name}", "\n".join(lines)
                yield f"dedented with lines from {name}", textwrap.dedent("\n".join(lines))

    def finding(self, quote, new):
        places = {1: Place(file=self.language.file, line=self.start + 1)}
        fields = {"quote": quote, "replacement": new, "places": places, "evidence": "verified"}
        return raised(id="F1", severity="major", title="", body="", **fields)

    def applied(self, quote, new):
        """The file's lines after `apply`, or None for a refusal."""
        text = self.line_end.join([*self.lines, ""])
        try:
            edit = replacement.edit_for_finding(self.finding(quote, new), self.lines, text, lambda line: (line, True))
        except Refusal:
            return None
        return replacement.apply_edit(text, edit).split(self.line_end)[:-1]

    def suggested(self, quote, new, base=()):
        """The file's lines after GitHub commits the suggestion, or None if none is posted."""
        rows = list(difflib.unified_diff(base, self.lines, lineterm="", n=99))[2:]
        files = SimpleNamespace(lines=lambda *_: [line + self.line_end[:-1] for line in self.lines])
        posted = find_anchor(self.finding(quote, new), 1, {self.language.file: "\n".join(rows)}, files, ())
        if posted.suggested is None:
            return None
        covered = self.lines[posted.first - 1 : posted.last]
        if len(covered) > 1 and posted.suggested:
            assert covered[0] != posted.suggested[0] and covered[-1] != posted.suggested[-1]
        new_rows = [index for index, row in enumerate(rows) if row[0] in " +"]
        assert not any(row[0] == "-" for row in rows[new_rows[posted.first - 1] : new_rows[posted.last - 1]])
        return [*self.lines[: posted.first - 1], *posted.suggested, *self.lines[posted.last :]]


every_language = pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language.file)


@every_language
def test_a_replacement_that_lines_up_is_applied_and_suggested(language):
    for seed in SEEDS:
        case = Case(seed, language)
        for name, quote, new in case.clean_forms():
            assert case.applied(quote, new) == case.intended, (seed, name, quote, new)
            assert case.suggested(quote, new) == case.intended, (seed, name, quote, new)
        base = [*case.lines[: case.start + 1], "deleted", *case.lines[case.start + 1 :]]
        assert case.suggested("\n".join(case.old), "\n".join(case.new), base) in (case.intended, None)


@every_language
def test_a_misaligned_replacement_gives_the_intended_file_or_a_refusal(language):
    outcomes = Counter()
    for seed in SEEDS[::3]:
        case = Case(seed, language)
        for name, quote, new in case.misaligned_forms():
            for result in (case.applied(quote, new), case.suggested(quote, new)):
                assert result in (case.intended, None), (seed, name, quote, new)
                outcomes[result is None] += 1
    assert outcomes[True] and outcomes[False]


MEAN = "def mean(prices):\n    return total(prices) / len(prices)"
RETURN = "return total(prices) / len(prices)"
GUARDED = f"    if not prices:\n        return 0\n    {RETURN}"


def spliced(file, text, quote, new):
    lines = text.split("\n")
    change = replacement.splice(file, lines, quote, new)
    return change and "\n".join([*lines[: change.first - 1], *change.lines, *lines[change.last :]])


@pytest.mark.parametrize(
    ("quote", "new"),
    [(RETURN, GUARDED), (f"    {RETURN}", textwrap.dedent(GUARDED)), (RETURN, textwrap.dedent(GUARDED))],
)
def test_indentation_that_one_side_lacks_is_restored(quote, new):
    assert spliced("cart.py", MEAN, quote, new) == f"def mean(prices):\n{GUARDED}"


def test_yaml_is_re_indented_where_only_one_reading_parses():
    result = spliced("a.yml", "steps:\n  - run: a", "- run: a", "- run: b\n  shell: bash")
    assert result == "steps:\n  - run: b\n    shell: bash"


@pytest.mark.parametrize(
    ("file", "text", "quote", "new"),
    [
        ("a.py", "def f():\n    for p in q:\n        g(p)\n        return t", "        return t", "    return t"),
        ("a.py", "if a:\n    if b:\n        f()\n        g()\n    h()", "        g()\n    h()", "    h()"),
        ("a.py", "def f():\n    x = 1\n    main()", "    main()", "main()"),
        ("a.py", "def f():\n    x = 1", "x = 1", 'x = """\n    text\n    """'),
        ("a.js", "if (a) {\n  go();\n}", "  go();\n}", "}\ngo();"),
        ("a.py", "def f():\n    x = g(a)", "a)", "(a or 1))"),
        ("a.py", "def f():\n    x = g(y)", "y", "h(y)"),
        ("a.py", "x = (\n    a\n    - b\n)", "- b", "+ b"),
        ("a.py", "y = x\nz += 1", "z += 1", "x += 1"),
        ("a.py", "x = count", "count", "2 * count"),
        ("a.py", "def f():\n    if a:\n        return 1", "return 1", "return 1\n    else:\n        return 2"),
        ("a.py", "def f():\n    return 1", "    return 1", "    return g()\n\n\ndef g():\n    return 1"),
        ("a.py", "print 'old'\nx = 1", "x = 1", "x = 2"),
        ("a.js", "function f() {\n  go();\n}", "go();", "go();\n}\n\nfunction g() {\n  stop();"),
        ("a.js", "function f() {\n  go(a);\n}", "go(a);", 'go(a, ":(");'),
        ("a.go", "func f() {\n\tg()\n}", "g()", "switch x {\n\tcase 1:\n\t\tg()\n\t}"),
        ("a.c", "int f() {\n    g();\n}", "g();", "g();\n#ifdef A\n    h();\n#endif"),
        ("Makefile", "all:\n    cc a.c", "    cc a.c", "\tcc a.c"),
        ("a.md", "# Steps\n- Build\n- Ship", "- Ship", "- Test\n- Ship"),
        ("a.yml", "steps:\n  - run: a", "- run: a", "- run: b\n    shell: bash"),
        ("a.json", '{\n  "a": 1\n}', '"a": 1', '"a": 1,\n  "b": 2'),
    ],
)
def test_an_unusual_replacement_that_is_right_as_it_stands_is_taken_literally(file, text, quote, new):
    assert spliced(file, text, quote, new) == text.replace(quote, new)


@pytest.mark.parametrize(
    ("file", "text", "quote", "new"),
    [
        ("a.py", MEAN, RETURN, "Return 0 when there are no prices."),
        ("a.py", MEAN, RETURN, ""),
        ("a.py", MEAN, RETURN, f"    {RETURN}"),
        ("a.py", "def f():\n    x = 1\n    log(x)", "    log(x)", "log(x + 1)"),
        ("a.py", "def f():\n    for p in q:\n        g(p)\n    return t", "return t", "    return t + 1"),
        ("a.py", "def f():\n    x = 1\n    log(x)", "log(x)", "def f():\n        x = 2"),
        ("a.py", "def f():\n    x = a / b + 1", "a / b", "a // b  # whole"),
        ("a.py", "def f():\n    x = 1\n    log(x)", "x = 1\n    log(x)", "x = 2\n    # ... rest unchanged"),
        ("a.py", "def f():\n    return 1", "    return 1", 'if a:\n    return """\n    b"""\nreturn 1'),
        ("a.js", "function f() {\n  return a / b;\n}", "return a / b", "return a / c;"),
        ("a.js", "function f() {\n  return a / b;\n}", " a / b", "a / c"),
        ("a.js", "function f() {\n  go();\n}", "go();", "if (a) {\n    go();"),
        ("a.js", "function f() {\n  go();\n}", "go();", "`stop();`"),
        ("a.js", "function f() {\n  go();\n}", "go();", "stop();\\n  go();"),
        ("Makefile", "all:\n\tcc a.c", "\tcc a.c", "    cc b.c"),
        ("Makefile", "all:\n\tcc a.c", "cc a.c", "cc a.c\nstrip a.out"),
        ("a.json", '{\n  "a": 1,\n  "b": 2\n}', '"a": 1,', '"a": 2'),
        ("a.py", "def f():\n    for x in xs:\n        save(x)", "save(x)", "check(x)\n    save(x)"),
        ("a.py", "def f[T]():\n    return 1", "def f[T]():\n    return 1", "def f[T]():\nreturn 2"),
        ("a.yml", "may:\n  contents:   read", "  contents:   read", "contents: read"),
        ("a.yml", "may:\n  contents: write", "may:\n  contents: write", "may:\ncontents: read"),
        ("a.yml", "name: a\non: push", "name: a", "name: b\n  shell: bash"),
        ("Makefile", "all:\n\tcc  a.c", "\tcc  a.c", "cc a.c"),
        ("Makefile", "all:\n\tcc a.c", "\tcc a.c", "    cc a.c"),
        ("Makefile", "all: a.c\n\tcc a.c", "all: a.c\n\tcc a.c", "all: b.c\ncc b.c"),
    ],
)
def test_a_replacement_whose_meaning_is_in_doubt_is_refused(file, text, quote, new):
    assert spliced(file, text, quote, new) is None
