"""The ways in which a model miscopies true lines. Each takes rows of (line number, text)."""

import html
import json
import textwrap

FILE = "shop/src/basket.py"


def _each(form):
    return lambda rows: "\n".join(form.format(number=number, text=text, file=FILE) for number, text in rows)


def _texts(rows):
    return [text for _, text in rows]


def _with_the_middle_left_out(mark):
    return lambda rows: "\n".join([rows[0][1], mark, rows[-1][1]] if len(rows) > 2 else _texts(rows))


# What a tool printed, or how the lines were put together.
LISTINGS = {
    "as it is": _each("{text}"),
    "grep -n": _each("{number}:{text}"),
    "grep -rn": _each("{file}:{number}:{text}"),
    "grep -r": _each("{file}:{text}"),
    "rg with context": _each("{number}-{text}"),
    "rg --vimgrep": _each("{file}:{number}:1:{text}"),
    "nl": _each("{number:6}\t{text}"),
    "an arrow": _each("{number:6}→{text}"),
    "a gutter": _each("{number:3} | {text}"),
    "L and a number": _each("L{number}: {text}"),
    "a number in brackets": _each("[{number}] {text}"),
    "a number in a comment": _each("{text}  # line {number}"),
    "underlined": _each("{text}\n    ~~^^^"),
    "with its breaks shown": lambda rows: " ⏎ ".join(_texts(rows)),
    "a patch": _each("+{text}"),
    "a numbered patch": _each("{number:4}\t+{text}"),
    "a hunk": lambda rows: "@@ -0,0 +1,9 @@\n" + _each("+{text}")(rows),
    "a whole patch": lambda rows: f"--- /dev/null\n+++ b/{FILE}\n@@ -0,0 +1,9 @@\n" + _each("+{text}")(rows),
    "under its file's name": lambda rows: "\n".join([f"# {FILE}", *_texts(rows)]),
    "dedented": lambda rows: textwrap.dedent("\n".join(_texts(rows))),
    "with tabs": lambda rows: "\n".join("\t" + text.lstrip() for text in _texts(rows)),
    "on one line": lambda rows: " ".join(map(str.strip, _texts(rows))),
    "with blank lines": lambda rows: "\n\n".join(_texts(rows)),
    "with ... for its middle": _with_the_middle_left_out("    ..."),
    "with a comment for its middle": _with_the_middle_left_out("# ..."),
    "with […] for its middle": _with_the_middle_left_out("[…]"),
    "trailing off": lambda rows: "\n".join(_texts(rows)) + " …",
}
# What then became of that text on its way into the answer.
WRAPPINGS = {
    "none": lambda text: text,
    "backticks": lambda text: f"`{text}`",
    "a fence": lambda text: f"```python\n{text}\n```",
    "a fence closed on the last line": lambda text: f"```\n{text}```",
    "HTML tags": lambda text: f"<pre><code>{text}</code></pre>",
    "a block quote": lambda text: textwrap.indent(text, "> "),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "curly quotes": lambda text: text.replace('"', "”").replace("'", "’"),
    "no-break spaces": lambda text: text.replace("  ", "\u00a0\u00a0"),
    "HTML entities": html.escape,
    "JSON escaped twice": lambda text: json.dumps(text)[1:-1],
}


def miscopied(rows, listing, wrapping):
    return WRAPPINGS[wrapping](LISTINGS[listing](rows))
