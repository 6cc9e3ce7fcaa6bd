"""What a widget needs to know of the world around it. It is handed one, and never asks the app."""

from collections.abc import Callable

from textual.geometry import Size

from .keymap import Keymap
from .render.theme import RenderTheme


class Appearance:
    def __init__(self, make_theme: Callable[[], RenderTheme], terminal_size: Callable[[], Size], keymap: Keymap):
        self._make_theme = make_theme
        self._theme: RenderTheme | None = None
        self.terminal_size = terminal_size
        self.keymap = keymap

    @property
    def theme(self) -> RenderTheme:
        """The same object until `forget_theme`, so that it can key a cache of drawn lines."""
        if self._theme is None:
            self._theme = self._make_theme()
        return self._theme

    def forget_theme(self) -> None:
        self._theme = None
