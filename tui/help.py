"""The list of a screen's keys."""

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding

from . import actions
from .actions import Handlers
from .appearance import Appearance
from .dialogs import Dialog
from .render import lines
from .render.lines import Line
from .render.theme import RenderTheme
from .widgets.texts import TextPane

_TWO_COLUMNS_ABOVE = 130


class HelpDialog(Dialog):
    BINDINGS = [Binding("escape,question_mark,q,f1", "dismiss", priority=True)]

    def __init__(self, appearance: Appearance, handlers: Handlers) -> None:
        super().__init__()
        self._appearance, self._handlers = appearance, handlers

    def compose(self) -> ComposeResult:
        hint = self._appearance.keymap.hint
        scroll = f"{hint(actions.LINE_DOWN)} {hint(actions.LINE_UP)} scroll"
        pane = TextPane(self._appearance, "help")
        pane.set_titles("Keys", f"(not now: its key says why) · {scroll} · esc closes")
        pane.show(self._draw)
        yield pane

    def _draw(self, width: int, theme: RenderTheme) -> list[Line]:
        sections = self._sections(theme)
        sections[-1].append(_key_row("^p", "Find any action by name", True, theme))
        if width <= _TWO_COLUMNS_ABOVE or len(sections) == 1:
            return _stacked(sections)
        splits = [(_stacked(sections[:at]), _stacked(sections[at:])) for at in range(1, len(sections))]
        left, right = min(splits, key=lambda columns: max(map(len, columns)))
        return lines.columns(left, right, (width - 3) // 2, theme.faint)

    def _sections(self, theme: RenderTheme) -> list[list[Line]]:
        heading_of = {group: heading for heading, groups in actions.HELP_HEADINGS.items() for group in groups}
        rows: dict[str, list[Line]] = {heading: [] for heading in ("", *actions.HELP_HEADINGS)}
        place_in_table = {action: index for index, action in enumerate(actions.TABLE)}
        for action in sorted(self._handlers, key=lambda action: place_in_table.get(action, 0)):
            keys, is_enabled = self._appearance.keymap.display_all(action), not self._handlers[action].why_not
            rows[heading_of.get(action.group, "")].append(_key_row(keys, action.help, is_enabled, theme))
        titles = {heading: [lines.as_line(Text(heading, theme.bold))] for heading in actions.HELP_HEADINGS}
        return [titles.get(heading, []) + listed for heading, listed in rows.items() if listed]


def _key_row(keys: str, text: str, is_enabled: bool, theme: RenderTheme) -> Line:
    if is_enabled:
        return lines.as_line(lines.inline((f"{keys:<11} ", theme.primary + theme.bold), text))
    return lines.as_line(lines.inline((f"{keys:<11} ({text})", theme.faint)))


def _stacked(sections: list[list[Line]]) -> list[Line]:
    return [row for section in sections for row in ([], *section)][1:]
