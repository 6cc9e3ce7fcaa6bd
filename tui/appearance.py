"""The dashboard's two themes, and the `Appearance` that gives widgets the current one."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from textual.color import Color
from textual.geometry import Size
from textual.theme import Theme

from .keymap import Keymap
from .render.lines import BaseColours, RenderTheme, Tints, grey

_ROLES = ("primary", "secondary", "success", "error", "warning")
_TINTS: dict[str | None, Tints] = {"truecolor": "any", "256": "256"}


class Appearance:
    """The theme and keys that a widget draws with. They are passed in, so that no widget asks the app."""

    def __init__(self, make_theme: Callable[[], RenderTheme], terminal_size: Callable[[], Size], keymap: Keymap):
        self._make_theme = make_theme
        self._theme: RenderTheme | None = None
        self.terminal_size = terminal_size
        self.keymap = keymap

    @property
    def theme(self) -> RenderTheme:
        """Return the same object until `forget_theme` is called, so that it can be a cache key."""
        if self._theme is None:
            self._theme = self._make_theme()
        return self._theme

    def forget_theme(self) -> None:
        self._theme = None


def _define_theme(name: str, dark: bool, **colours: str) -> Theme:
    # Textual would lighten the text colours for contrast, but ours have enough already.
    variables = {f"text-{role}": colours[role] for role in _ROLES}
    return Theme(name, dark=dark, variables=variables, accent=colours["primary"], **colours)  # type: ignore[arg-type]


DARK = _define_theme(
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
LIGHT = _define_theme(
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


def adapt_to_terminal(theme: Theme, colour_system: str | None) -> Theme:
    """Make the neutral colours grey on a 256-colour terminal, which would show them as black or blue."""
    if colour_system != "256":
        return theme
    neutrals = (theme.foreground, theme.background, theme.surface, theme.panel)
    greys = (grey(Color.parse(colour or "").rich_color).name for colour in neutrals)
    foreground, background, surface, panel = greys
    return replace(theme, foreground=foreground, background=background, surface=surface, panel=panel)


def make_render_theme(variables: Mapping[str, str], colour_system: str | None, detailed: bool) -> RenderTheme:
    """Build our drawing styles from the CSS variables of any Textual theme.

    `colour_system` is Rich's name for the terminal's colour depth, or None without colours.
    """
    names = ["background", "foreground", *(f"text-{role}" for role in _ROLES)]
    colours = BaseColours(*(Color.parse(variables[name]).rich_color for name in names))
    # A terminal's own palette can't be blended, and 16 colours are too few for tints.
    tints = "none" if colours.background.is_system_defined else _TINTS.get(colour_system, "none")
    return RenderTheme(colours, tints, detailed)
