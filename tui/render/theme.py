"""The styles that lines are drawn with."""

from typing import Literal, NamedTuple

from rich.color import Color, blend_rgb
from rich.style import Style

from ...core.diff.patch import RowKind


class BaseColours(NamedTuple):
    background: Color
    foreground: Color
    primary: Color
    secondary: Color
    success: Color
    error: Color
    warning: Color


Tints = Literal["any", "256", "none"]  # the backgrounds that the terminal can show

# Among 256 colours the nearest to a faint tint is black or white, so these are chosen by hand: a row's, then a word's.
_ON_DARK = {RowKind.ADDED: ("#005f00", "#008700"), RowKind.REMOVED: ("#5f0000", "#870000")}
_ON_LIGHT = {RowKind.ADDED: ("#d7ffd7", "#afffaf"), RowKind.REMOVED: ("#ffd7d7", "#ffafaf")}


class RenderTheme:
    def __init__(self, palette: BaseColours, tints: Tints = "any", detailed: bool = True) -> None:
        self._palette, self._tints = palette, tints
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
        self.changed_gutter = self.faint
        if tints == "256":  # these backgrounds are stronger, so what is on them needs more contrast
            self.changed_gutter = self._faded(0.85)
            is_dark = _lightness(palette.background) < _lightness(palette.foreground)
            for kind, (row, word) in (_ON_DARK if is_dark else _ON_LIGHT).items():
                self.changed_row[kind] = Style(bgcolor=row)
                self.changed_word[kind] = Style(color="#ffffff" if is_dark else None, bgcolor=word)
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
        blend = Color.from_triplet(blend_rgb(background, colour.get_truecolor(), strength))
        return grey(blend) if self._tints == "256" else blend

    def _tint(self, colour: Color, strength: float, otherwise: str = "none") -> Style:
        if self._tints == "none":
            return Style.parse(otherwise)
        return Style(bgcolor=self._over_background(colour, strength))

    def _faded(self, strength: float) -> Style:
        if self._tints == "none":
            return Style(dim=True)
        return Style(color=self._over_background(self._palette.foreground, strength))


def _lightness(colour: Color) -> int:
    return sum(colour.get_truecolor()) // 3


def grey(colour: Color) -> Color:
    """Of 256 colours, only the greys come in fine steps."""
    lightness = _lightness(colour)
    return Color.from_rgb(lightness, lightness, lightness)
