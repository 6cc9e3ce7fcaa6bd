"""What people and models wrote."""

from rich.style import Style
from rich.text import Text

from .lines import Line, inline, prose, wrapped
from .theme import RenderTheme

_FIRST_PAINT_CHARS = 2000


def formatted(text: str, width: int, theme: RenderTheme) -> list[Line]:
    """As Markdown."""
    if not theme.detailed:
        return wrapped(prose(text[:_FIRST_PAINT_CHARS]), width)
    from . import markdown  # slow to import

    return list(markdown.render(text, width, theme))


def verbatim(text: str, theme: RenderTheme) -> Text:
    """With every character in place, Markdown's marks too."""
    shown = prose(text)
    shown.highlight_regex(r"\*\*[^*\n]+\*\*|(?m:^F\d+ (fixed|pushback)\b)", theme.bold)
    shown.highlight_regex(r"`[^`\n]+`", theme.warning)
    shown.highlight_regex(r"\*\*|`", theme.faint)
    return shown


def labelled(label: str, style: Style, note: str, width: int, theme: RenderTheme) -> list[Line]:
    heading = inline((f"{label}: " if note else label, style))
    return wrapped(Text.assemble(heading, verbatim(note, theme)), width)
