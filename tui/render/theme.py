"""The styles that lines are drawn with."""

from typing import NamedTuple

from rich.color import Color, blend_rgb
from rich.style import Style

from ...core.diff.patch import RowKind


class Palette(NamedTuple):
    background: Color
    foreground: Color
    primary: Color
    secondary: Color
    success: Color
    error: Color
    warning: Color


class RenderTheme:
    def __init__(self, palette: Palette, can_blend: bool = True, detailed: bool = True) -> None:
        self._palette, self._can_blend = palette, can_blend
        self.detailed = detailed  # False leaves out syntax colours and Markdown, for a quick first paint

        self.plain = Style(color=palette.foreground, bgcolor=palette.background)
        self.bold = Style(bold=True)
        self.muted, self.faint = self._faded(0.68), self._faded(0.45)
        self.primary, self.secondary = Style(color=palette.primary), Style(color=palette.secondary)
        self.good, self.bad = Style(color=palette.success), Style(color=palette.error)
        self.warning = Style(color=palette.warning)

        added, removed = RowKind.ADDED, RowKind.REMOVED
        self.changed_row = {added: self._tint(palette.success, 0.12), removed: self._tint(palette.error, 0.13)}
        self.changed_word = {
            added: self._tint(palette.success, 0.3, otherwise="bold underline"),
            removed: self._tint(palette.error, 0.3, otherwise="bold underline"),
        }
        self.sign = {added: self.good, removed: self.bad}
        self.card, self.band = self._tint(palette.foreground, 0.05), self._tint(palette.foreground, 0.12)
        self.hunk = self._tint(palette.primary, 0.08)
        self.selected = self._tint(palette.primary, 0.22, otherwise="bold")
        self.match = self.warning + Style(reverse=True)

        self.severity = {"blocker": self.bad + self.bold, "major": self.bad, "minor": self.warning, "nit": self.muted}
        self.role = {"proposer": self.primary, "reviewer": self.secondary}
        self.turn = {"running": self.secondary, "succeeded": self.good, "failed": self.bad, "cancelled": self.bad}
        self.status = {
            "agreed": self.good,
            "advised": self.primary,
            "deadlocked": self.bad,
            "awaiting_proposer": self.warning,
            "awaiting_reviewer": self.secondary,
            "closed": self.muted,
        }

    def _over_background(self, colour: Color, strength: float) -> Color:
        background = self._palette.background.get_truecolor()
        return Color.from_triplet(blend_rgb(background, colour.get_truecolor(), strength))

    def _tint(self, colour: Color, strength: float, otherwise: str = "none") -> Style:
        return Style(bgcolor=self._over_background(colour, strength)) if self._can_blend else Style.parse(otherwise)

    def _faded(self, strength: float) -> Style:
        if not self._can_blend:
            return Style(dim=True)
        return Style(color=self._over_background(self._palette.foreground, strength))
