"""Texts as people and models write them: Markdown, bare code, and what looks like either."""

from hypothesis import strategies as st

# Each must be shown character for character.
AS_WRITTEN = [
    "__init__.py",
    "self.__class__",
    "_private_",
    "a*b*c",
    "x**2+y**2",
    "f(*args,**kwargs)",
    "src/**/*.py",
    "*.py",
    "List<int>",
    "<div>",
    "</details>",
    "<!--note-->",
    r"C:\dir\_x\*",
    r"\d+\.\(",
    "end\\",
    "&amp;",
    "&#35;",
    "[text](http://e.test/a_b)",
    "![alt](u.png)",
    "[ref]:",
    "[^1]",
    "[x]",
    "https://e.test/__a__?b=1&c=2",
    "~~old~~",
    "~/.ssh",
    "$HOME/$USER",
    "std::thread::spawn",
    "@octocat",
    "#12",
    "漢字かな漢字かな",
    "e\u0301🙂",
    "a_very_long_name_" * 4,
]
_INDENTS = st.sampled_from(["", "", "", " ", "  ", "    ", "\t", " " * 20])
_MARKERS = st.sampled_from(["", "", "", "- ", "* ", "+ ", "1. ", "7) ", "> ", "> > - ", "# ", "### "])
_WORDS = st.lists(
    st.tuples(st.sampled_from(["{}", "{}", "{}", "`{}`", "**so {} it**"]), st.sampled_from(AS_WRITTEN)).map(
        lambda pair: pair[0].format(pair[1])
    ),
    min_size=1,
    max_size=5,
).map(" ".join)
_LINE = st.tuples(_INDENTS, _MARKERS, _WORDS).map("".join)
_ROW = st.lists(_WORDS | st.just(r"`int \| None`"), min_size=1, max_size=5).map(lambda it: f"| {' | '.join(it)} |")
_TABLE = st.tuples(_ROW, st.lists(_ROW, max_size=3)).map(lambda it: "\n".join([it[0], "|---|:-:|", *it[1]]))
_ODD_LINE = st.sampled_from(["", "", "---", "===", "```", "```py", "````", "~~~", "- ```", "> ```", "-", "1."])

texts = st.lists(_LINE | _TABLE | _ODD_LINE, max_size=8).map("\n".join)


def lost(text, shown):
    """The words of the text that are shown less often than they were written, however the rows were broken."""
    unbroken = "".join(shown.replace("\u200b", "").split())
    return [word for word in AS_WRITTEN if unbroken.count(word) < text.count(word)]
