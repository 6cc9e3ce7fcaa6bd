"""What people and models wrote."""

from rich.style import Style
from rich.text import Text

from .lines import Line, inline, prose, wrapped
from .theme import RenderTheme

_FIRST_PAINT_CHARS = 2000


def formatted(text: str, width: int, theme: RenderTheme, marks: bool = False) -> list[Line]:
    """As Markdown. With `marks`, the backticks and asterisks inside a line stay."""
    if not theme.detailed:
        return wrapped(prose(text[:_FIRST_PAINT_CHARS]), width)
    from . import markdown  # kept out of the first paint

    return list(markdown.render(text, width, theme, None, marks))


def verbatim(text: str, theme: RenderTheme) -> Text:
    """With every character in place, Markdown's marks too."""
    shown = prose(text)
    shown.highlight_regex(r"\*\*[^*\n]+\*\*|(?m:^F\d+ (fixed|pushback)\b)", theme.bold)
    shown.highlight_regex(r"`[^`\n]+`", theme.warning)
    shown.highlight_regex(r"\*\*|`", theme.faint)
    return shown


def labelled(label: str, style: Style, note: str, width: int, theme: RenderTheme, marks: bool = True) -> list[Line]:
    heading = (f"{label}: " if note else label, style)
    if not theme.detailed:
        return wrapped(Text.assemble(inline(heading), prose(note[:_FIRST_PAINT_CHARS])), width)
    from . import markdown

    return list(markdown.render(note, width, theme, heading, marks))


def ruling(sentence: str, width: int, theme: RenderTheme) -> list[Line]:
    """A person's, from `wording.rulings`."""
    label, _, reason = sentence.partition(": ")
    return labelled(f"§ {label}", theme.warning + theme.bold, reason, width, theme)
