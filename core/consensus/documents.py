"""Reading what reports and plans say of themselves, and combining three reports into one."""

import re
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt

UNKNOWN = "Unknown Feature"
ROLES = {"bold": "Bold proposal", "critique": "Critique", "reducer": "Reduction"}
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
_TAGS = r"(?:(?:\[[^\[\]]*\](?!\()[ \t]*+)++:?[ \t]*+)?"
_LABEL = re.compile(
    rf"(?i) {{0,3}}(?:#{{1,6}}[ \t]*+|[-*] )?{_TAGS}"
    r"(\*\*|__|)(?:feature request|feature|title)[ \t]*+(\1[ \t]*+:|:\1|:)(.*)"
)
_PART = re.compile(rf"(?m)^## Report: ({'|'.join(ROLES.values())})\n")
_HEADING = re.compile(r" {0,3}(?:#{1,6}[ \t]+(.*)|\*\*([^*]+)\*\*:?\s*$)")
_REFUSAL = re.compile(r"(?i)\bI(['’]m| am)? (sorry|can['’]?t|cannot|unable|not able|won['’]t|will not|must decline)\b")
_NO_DOCUMENT = re.compile(r"(?i)^\W*(I|sorry|unfortunately)\b|\b(can['’]?t|cannot|unable|won['’]t)\b|\?\s*$")


def _prose(text: str) -> Iterator[str]:
    """The lines that are outside code fences."""
    tokens = MarkdownIt("commonmark", {"html": False}).disable("inline").parse(text)
    fenced = {row for token in tokens if token.type == "fence" and token.map for row in range(*token.map)}
    return (line for row, line in enumerate(text.split("\n")) if row not in fenced)


def _label(line: str) -> str:
    if not (match := _LABEL.match(line)):
        return ""
    mark, colon, name = match[1], match[2], match[3].strip()
    name = name.removesuffix(mark) if colon == ":" else name  # **Feature: X**
    return " ".join(re.sub(rf"^{_TAGS}", "", name).split())


def feature_name(reports: Iterable[str]) -> str:
    for report in reports:
        lines = list(_prose(report))
        titles = (line[len(_TITLE) :].strip() for line in lines if line.lower().startswith(_TITLE.lower()))
        if name := next(filter(None, titles), None) or next(filter(None, map(_label, lines)), None):
            return name
    return UNKNOWN


def combine(name: str, reports: dict[str, str]) -> str:
    """The reports, by role, in the order given."""
    parts = (f"## Report: {ROLES[role]}\n\n{text}".removesuffix("\n") + "\n" for role, text in reports.items())
    return "\n".join([f"{_TITLE}{name}\n", *parts])


def split(combined: str) -> dict[str, str]:
    """A combined report's parts, by title. One that we did not make is a single part."""
    _, *pieces = _PART.split(combined)
    ours = pieces[::2] == list(ROLES.values())
    return dict(zip(pieces[::2], pieces[1::2], strict=True)) if ours else {"Report": combined}


def headings(plan: str) -> list[str]:
    return [(match[1] or match[2] or "").strip() for match in map(_HEADING.match, _prose(plan)) if match]


def missing_sections(plan: str) -> list[str]:
    found = "\n".join(headings(plan)).lower()
    return [name for name, stem in SECTIONS.items() if not re.search(rf"\b{stem}", found)]


def declines(answer: str) -> bool:
    """Whether an answer is a few words of refusal or a question, where a document was asked for."""
    if len(answer) > 2000 or len(missing_sections(answer)) < len(SECTIONS):
        return False
    structured = headings(answer) or re.search(r"(?m)^ *(\d+\.|[-*]) ", answer)
    return bool(_REFUSAL.search(answer[:200]) or (not structured and _NO_DOCUMENT.search(answer)))
