"""Our two themes. Any of Textual's can be chosen too."""

from collections.abc import Mapping
from dataclasses import replace

from textual.color import Color
from textual.theme import Theme

from .render.theme import BaseColours, RenderTheme, Tints, grey

_ROLES = ("primary", "secondary", "success", "error", "warning")
_TINTS: dict[str | None, Tints] = {"truecolor": "any", "256": "256"}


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


def for_terminal(theme: Theme, colour_system: str | None) -> Theme:
    """With 256 colours our neutral ones are greys, or they would all become black, white or a loud blue."""
    if colour_system != "256":
        return theme
    neutrals = (theme.foreground, theme.background, theme.surface, theme.panel)
    foreground, background, surface, panel = (grey(Color.parse(it or "").rich_color).name for it in neutrals)
    return replace(theme, foreground=foreground, background=background, surface=surface, panel=panel)


def for_rendering(variables: Mapping[str, str], colour_system: str | None, detailed: bool) -> RenderTheme:
    """From the CSS variables of Textual's current theme, and Rich's name for the terminal's colours, if it has any."""
    names = ["background", "foreground", *(f"text-{role}" for role in _ROLES)]
    palette = BaseColours(*(Color.parse(variables[name]).rich_color for name in names))
    # A terminal's own palette can't be blended, and 16 colours or none have no tints.
    tints = "none" if palette.background.is_system_defined else _TINTS.get(colour_system, "none")
    return RenderTheme(palette, tints, detailed)
