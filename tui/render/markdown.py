"""Markdown through Rich, set up so that no word of it is hidden or becomes a live link."""

from functools import cache, lru_cache

from markdown_it import MarkdownIt
from rich import markdown
from rich.console import Console, ConsoleOptions, RenderResult
from rich.padding import Padding
from rich.style import Style
from rich.text import Text
from rich.theme import Theme

from ...core.base.text import inert
from .lines import Line
from .theme import RenderTheme

# HTML and link definitions would vanish, and an entity could bring back a control character.
_PARSER = (
    MarkdownIt("commonmark", {"html": False}).enable("table").disable(["entity", "reference", "image", "autolink"])
)


class _Heading(markdown.Heading):
    LEVEL_ALIGN = {}


class _Code(markdown.CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Padding(Text(self.text.plain.rstrip(), "markdown.code", overflow="fold"), (0, 0, 0, 2))


class _Markdown(markdown.Markdown):
    elements = markdown.Markdown.elements | {"heading_open": _Heading, "fence": _Code, "code_block": _Code}

    def __init__(self, text: str) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = _PARSER.parse(inert(text).expandtabs(4))
        for token in self._flatten_tokens(self.parsed):
            if token.type == "softbreak":  # people press Enter to start a line
                token.type = "hardbreak"


@cache
def _console(theme: RenderTheme) -> Console:
    styles = dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6", "table.header"), theme.primary + theme.bold)
    styles |= dict.fromkeys(
        ("block_quote", "hr", "item.bullet", "item.number", "link_url", "table.border"), theme.muted
    )
    styles |= {"code": theme.warning, "link": Style(underline=True), "list": Style()}
    rich_theme = Theme({f"markdown.{name}": style for name, style in styles.items()})
    return Console(theme=rich_theme, color_system="truecolor", width=80, height=25)


@lru_cache(maxsize=100)
def render(text: str, width: int, theme: RenderTheme) -> list[Line]:
    console = _console(theme)
    rows = console.render_lines(_Markdown(text), console.options.update_width(max(4, width)), pad=False)
    starts_blank = rows and not any(segment.text.strip() for segment in rows[0])  # as a list does
    return rows[1:] if starts_blank else rows
