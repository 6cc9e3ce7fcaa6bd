"""Finding names and headings in reports and plans, and combining three reports into one."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from markdown_it import MarkdownIt

UNKNOWN = "Unknown Feature"
WHOLE_REPORT = "Report"  # the title of a combined report that we can't split
ROLES = {"bold": "Bold proposal", "critique": "Critique", "reducer": "Reduction"}
# Each section that our template asks for, and the word stem that identifies its heading.
SECTIONS = {
    "Summary": "summary",
    "Architecture": "architecture",
    "Steps": "step",
    "Tests": "test",
    "Risks": "risk",
    "Decisions": "decision",
    "Dissent": "dissent",
}

_TITLE = "# Multi-Agent Debate Report: "
# Leading tags, as in "[draft][ui]: ", but no Markdown link.
_TAGS = r"(?:(?>(?:\[[^\[\]]*\](?!\()[ \t]*+)+):?[ \t]*+)?"
# "Feature: X" as a heading, a bullet or plain. Its groups are the bold mark, the colon with that mark, and the name.
_LABEL = re.compile(
    rf"(?i) {{0,3}}(?:#{{1,6}}[ \t]*+|[-*] )?{_TAGS}"
    r"(\*\*|__|)(?:feature request|feature|title)[ \t]*+(\1[ \t]*+:|:\1|:)(.*)"
)
_PART = re.compile(rf"(?m)^## Report: ({'|'.join(ROLES.values())})\n")
# A Markdown heading, or a line that is all bold.
_HEADING = re.compile(r" {0,3}(?:#{1,6}[ \t]+(.*)|\*\*([^*]+)\*\*:?\s*$)")
_REFUSAL = re.compile(r"(?i)\bI(['’]m| am)? (sorry|can['’]?t|cannot|unable|not able|won['’]t|will not|must decline)\b")
_NO_DOCUMENT = re.compile(r"(?i)^\W*(I|sorry|unfortunately)\b|\b(can['’]?t|cannot|unable|won['’]t)\b|\?\s*$")


def feature_name(reports: Iterable[str]) -> str:
    """Return the feature's name from the first report that has a title or a label for it."""
    for report in reports:
        lines = list(_prose(report))
        titles = (line[len(_TITLE) :].strip() for line in lines if line.lower().startswith(_TITLE.lower()))
        for name in chain(titles, map(_label, lines)):
            if name:
                return name
    return UNKNOWN


def _label(line: str) -> str:
    """Return the name that a line gives the feature, or an empty string.

    >>> _label("## [draft] **Feature:** Dark   mode"), _label("**Title: Offline**"), _label("Features: many")
    ('Dark mode', 'Offline', '')
    """
    if not (match := _LABEL.match(line)):
        return ""
    mark, colon, name = match[1], match[2], match[3].strip()
    if colon == ":":  # the bold mark has not closed yet, as in **Feature: X**
        name = name.removesuffix(mark)
    return " ".join(re.sub(rf"^{_TAGS}", "", name).split())


def combine(name: str, reports: dict[str, str]) -> str:
    """Join reports, keyed by role, into one document in the order given."""
    parts = (f"## Report: {ROLES[role]}\n\n{text}".removesuffix("\n") + "\n" for role, text in reports.items())
    return "\n".join([f"{_TITLE}{name}\n", *parts])


def split(combined: str) -> dict[str, str]:
    """Split a combined report into its parts, by title. A report that we did not combine is one part."""
    _, *pieces = _PART.split(combined)
    titles, texts = pieces[::2], pieces[1::2]
    if titles != list(ROLES.values()):
        return {WHOLE_REPORT: combined}
    return dict(zip(titles, texts, strict=True))


def headings(plan: str) -> list[str]:
    return [(match[1] or match[2] or "").strip() for match in map(_HEADING.match, _prose(plan)) if match]


def missing_sections(plan: str) -> list[str]:
    all_headings = "\n".join(headings(plan)).lower()
    return [name for name, stem in SECTIONS.items() if not re.search(rf"\b{stem}", all_headings)]


def declines(answer: str) -> bool:
    """Tell whether an answer is a short refusal or a question, and not a document."""
    has_a_section = len(missing_sections(answer)) < len(SECTIONS)
    if len(answer) > 2000 or has_a_section:
        return False
    if _REFUSAL.search(answer[:200]):
        return True
    is_structured = headings(answer) or re.search(r"(?m)^ *(\d+\.|[-*]) ", answer)
    return not is_structured and bool(_NO_DOCUMENT.search(answer))


def _prose(text: str) -> Iterator[str]:
    """Yield the lines that are outside code fences."""
    tokens = MarkdownIt("commonmark", {"html": False}).disable("inline").parse(text)
    fenced = {row for token in tokens if token.type == "fence" and token.map for row in range(*token.map)}
    return (line for row, line in enumerate(text.split("\n")) if row not in fenced)
