"""The current theme's colours, as the styles that lines are drawn with."""

from collections.abc import Mapping

from rich.style import Style
from textual.color import Color


class Look:
    def __init__(self, variables: Mapping[str, str], colourless: bool, detailed: bool) -> None:
        self.detailed = detailed  # syntax colours and Markdown wait until the first paint is out
        paper, ink = Color.parse(variables["background"]), Color.parse(variables["foreground"])
        roles = ("primary", "secondary", "success", "error", "warning")
        blue, purple, green, red, yellow = (Color.parse(variables[f"text-{role}"]) for role in roles)
        # A terminal's own palette can't be blended, and without colour a tint would be only a grey.
        flat = colourless or paper.ansi is not None

        def tint(colour: Color, strength: float, otherwise: str = "none") -> Style:
            return Style.parse(otherwise) if flat else Style(bgcolor=paper.blend(colour, strength).rich_color)

        def fade(strength: float) -> Style:
            return Style(dim=True) if flat else Style(color=paper.blend(ink, strength).rich_color)

        self.plain = Style(color=ink.rich_color, bgcolor=paper.rich_color)
        self.bold = Style(bold=True)
        self.muted, self.faint = fade(0.68), fade(0.45)
        self.primary, self.secondary, self.good, self.bad, self.warning = (
            Style(color=colour.rich_color) for colour in (blue, purple, green, red, yellow)
        )
        self.rows = {"+": tint(green, 0.12), "-": tint(red, 0.13)}
        self.words = {"+": tint(green, 0.3, "bold underline"), "-": tint(red, 0.3, "bold underline")}
        self.signs = {"+": self.good, "-": self.bad}
        self.card, self.band, self.hunk = tint(ink, 0.05), tint(ink, 0.12), tint(blue, 0.08)
        self.selected = tint(blue, 0.22, "bold")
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
