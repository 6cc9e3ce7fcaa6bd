"""Our two themes. Any of Textual's can be chosen too."""

from collections.abc import Mapping

from textual.color import Color
from textual.theme import Theme

from .render.theme import Palette, RenderTheme

_ROLES = ("primary", "secondary", "success", "error", "warning")


def _theme(name: str, dark: bool, **colours: str) -> Theme:
    # Textual pales its text colours for contrast. These have enough as they are.
    variables = {f"text-{role}": colours[role] for role in _ROLES}
    return Theme(name, dark=dark, variables=variables, accent=colours["primary"], **colours)  # type: ignore[arg-type]


DARK = _theme(
    "negotiator-dark",
    True,
    primary="#6cb6ff",
    secondary="#d2a8ff",
    success="#6bd587",
    error="#ff8078",
    warning="#e8bb5a",
    foreground="#dbe2ea",
    background="#10141b",
    surface="#181e27",
    panel="#222a36",
)
LIGHT = _theme(
    "negotiator-light",
    False,
    primary="#0a5cc2",
    secondary="#7a3fd1",
    success="#17753a",
    error="#c4202c",
    warning="#8f5c00",
    foreground="#1f2630",
    background="#fdfdfe",
    surface="#f1f4f8",
    panel="#e1e7ef",
)


def for_rendering(variables: Mapping[str, str], colourless: bool, detailed: bool) -> RenderTheme:
    """From the CSS variables of Textual's current theme."""
    names = ["background", "foreground", *(f"text-{role}" for role in _ROLES)]
    palette = Palette(*(Color.parse(variables[name]).rich_color for name in names))
    # A terminal's own palette can't be blended, and without colour a tint would be only a grey.
    can_blend = not colourless and not palette.background.is_system_defined
    return RenderTheme(palette, can_blend, detailed)
