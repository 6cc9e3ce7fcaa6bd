"""Widgets that only show text: panes that scroll without a cursor, and the bars above and below the panes."""

from collections.abc import Callable

from rich.style import Style
from rich.text import Text
from textual.widget import Widget

from ...core.base.text import duration
from ...core.model import names
from ...core.model.session import Session
from ...core.model.turn import PROVING, Progress, Turn
from .. import actions
from ..actions import Action, Handler, Handlers
from ..appearance import Appearance
from ..keymap import display
from ..render import lines, messages
from ..render.lines import Line, RenderTheme, prose
from .rows import Position, Rows

DrawBlock = Callable[[int, RenderTheme], list[Line]]  # draws a block of text at a given width

_STEP_MARKS = {"note": "·", "thought": "∴", "retry": "↻", "warning": "!"}
_COMMAND_MARKS = {"running": "…", "done": "✓", "failed": "✗"}
_ALWAYS_SHOWN = (actions.NEXT_SESSION, actions.HELP, actions.BACK, actions.QUIT)
_GAP = "  "


class TextPane(Rows):
    """A pane that shows blocks of text, one below the other."""

    def __init__(self, appearance: Appearance, id: str, title: str = "") -> None:
        super().__init__(appearance, id, title)
        self._blocks: tuple[DrawBlock, ...] = ()

    def show(self, *blocks: DrawBlock, from_top: bool = False) -> None:
        self._blocks = blocks
        if from_top:
            self.top = Position(0)
        self.redraw()

    @property
    def length(self) -> int:
        return len(self._blocks)

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        return self._blocks[index](width, theme)


class Scratchpad(Rows):
    """A pane that shows a session's messages."""

    def __init__(self, appearance: Appearance, session: Session) -> None:
        super().__init__(appearance, "scratchpad", "Scratchpad")
        self._session = session
        self._messages = session.messages  # kept, since the session builds them anew each time
        self._has_all_summaries = False
        self.top = Position(len(self._messages) - 1)

    def handlers(self) -> Handlers:
        has_several = any(len(message.readings) > 1 for message in self._messages)
        why_not = None if has_several else "Each review here has only one summary."
        label = "fewer summaries" if self._has_all_summaries else ""
        return {actions.ALL_SUMMARIES: Handler(self._toggle_summaries, why_not, label=label)} | super().handlers()

    def _toggle_summaries(self) -> None:
        self._has_all_summaries = not self._has_all_summaries
        self.redraw()

    def show(self, session: Session) -> None:
        """Update the messages, and scroll to a new one unless the user is reading further up."""
        if session == self._session:
            return
        latest = session.messages
        if len(latest) > len(self._messages):
            self.has_unread = not self.has_focus
            if not self.touched or self.at_end:
                self.top = Position(len(latest) - 1)
            else:
                self.set_titles(self.tab, "↓ new message")
        self._session, self._messages = session, latest
        self.redraw()

    def after_move(self) -> None:
        if self.in_view(self.length - 1):
            self.set_titles(self.tab)

    @property
    def length(self) -> int:
        return len(self._messages)

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        drawn = messages.message_lines(self._session, self._messages[index], self._has_all_summaries, width, theme)
        return drawn if index == self.length - 1 else [*drawn, []]


class TurnLog(Rows):
    """A pane that shows what an agent is reading and thinking, and how its turn ended."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__(appearance, "progress", "Progress")
        self._turn: Turn | None = None
        self._steps: list[Progress] = []
        self._hint = ""

    def show(self, turn: Turn | None, steps: list[Progress], hint: str) -> None:
        """Update the log, and keep its end in view. `hint` says what the user can do next."""
        is_same_turn = turn and self._turn and turn.id == self._turn.id
        following = not is_same_turn or not self.touched or self.at_end
        self._turn, self._steps, self._hint = turn, steps, hint
        if following:
            self.top, self.touched = Position(self.length - 1), False
        if turn:
            self.set_titles(_turn_title(turn), hint)
        self.set_class(bool(turn and turn.state == "failed"), "failed")
        self.redraw()

    @property
    def length(self) -> int:
        if self._steps and self._turn and not self._turn.ended_badly:
            return len(self._steps)
        return len(self._steps) + 1  # the last item is the status

    def draw(self, index: int, width: int, theme: RenderTheme) -> list[Line]:
        if index == len(self._steps):
            return lines.wrapped(self._status(theme), width)
        step = self._steps[index]
        if step.kind == "command":
            colour = {"done": theme.good, "failed": theme.bad}.get(step.state, theme.muted)
            return lines.hanging(prose(step.summary), width, f"{_COMMAND_MARKS[step.state]} ", colour)
        style = theme.warning if step.kind in ("retry", "warning") else theme.muted
        return lines.hanging(prose(step.summary, style), width, f"{_STEP_MARKS[step.kind]} ", theme.muted)

    def _status(self, theme: RenderTheme) -> Text:
        turn = self._turn
        if turn is None:
            return Text(f"No turn has run. {self._hint}", theme.muted)
        if turn.error is None:
            texts = {"running": "Starting…", "succeeded": "Done."}
            return Text(texts.get(turn.state, turn.ending), theme.muted)
        raw_answer = f"\nWhat came back:\n{turn.error.raw_answer}" if turn.error.raw_answer else ""
        heading = (f"✗ {turn.ending}\n", theme.bad + theme.bold)
        return Text.assemble(heading, prose(turn.error.message), prose(raw_answer, theme.muted))


def _turn_title(turn: Turn) -> str:
    if turn.running and turn.proving:
        return f"{PROVING} · round {turn.round} · {duration(turn.seconds)}"
    state = turn.activity if turn.running else turn.state.replace("succeeded", "done")
    round = f"round {turn.round}" if turn.round else None
    who = ["Panel"] if len(turn.agents) > 1 else [names.title(turn.agent), turn.model]
    facts = [*who, ", ".join(turn.handed) or round, state, duration(turn.seconds)]
    return " · ".join(fact for fact in facts if fact)


class Bar(Widget):
    """A row of text that is drawn again for the current width on every refresh."""

    def __init__(self, appearance: Appearance, id: str, draw: Callable[[int, RenderTheme], Text]) -> None:
        super().__init__(id=id)
        self._appearance = appearance
        self._draw = draw
        self.auto_links = False

    def render(self) -> Text:
        # A widget has no size until the first layout.
        width = self.size.width or self._appearance.terminal_size().width - 2
        return self._draw(width, self._appearance.theme)


class Banner(Bar):
    """The notices below the status bar. The banner is hidden when there are none."""

    def __init__(self, appearance: Appearance, notices: Callable[[RenderTheme], list[Text]]) -> None:
        super().__init__(appearance, "banner", lambda _, theme: Text("\n").join(notices(theme)))
        self._notices = notices
        self._shown: list[str] | None = None

    def update(self) -> None:
        notices = [notice.plain for notice in self._notices(self._appearance.theme)]
        self.display = bool(notices)
        self.refresh(layout=notices != self._shown)
        self._shown = notices


class Footer(Bar):
    """The keys that work right now.

    Textual's footer would show only Textual's bindings, and mounts a widget for each key.
    """

    def __init__(self, appearance: Appearance, handlers: Callable[[], Handlers], typing: Callable[[], bool]) -> None:
        super().__init__(appearance, "keys", self._draw_keys)
        self._handlers = handlers
        self._typing = typing
        self._shown: list[tuple[Action, str, str]] = []

    def refresh_if_changed(self) -> None:
        if self._entries() != self._shown:
            self.refresh()

    def _entries(self) -> list[tuple[Action, str, str]]:
        """List each action that belongs in the footer, with the key and the label to show for it."""
        keymap, typing = self._appearance.keymap, self._typing()
        entries = []
        for action, handler in self._handlers().items():
            label = handler.label or action.label
            if not label or not handler.in_footer or handler.why_not:
                continue
            if keys := keymap.usable_keys(action, typing):
                entries.append((action, display(keys[0]), label))
        return entries

    def _draw_keys(self, width: int, theme: RenderTheme) -> Text:
        """Draw as many entries as fit. Those that lead off the screen are never dropped."""
        self._shown = self._entries()
        optional: list[Text] = []
        always: list[Text] = []
        for action, keys, label in self._shown:
            text = Text.assemble((keys, theme.accent), f" {label}")
            text.stylize(clickable(f"screen.perform({action.id!r})"))
            (always if action in _ALWAYS_SHOWN else optional).append(text)
        while optional and sum(text.cell_len + len(_GAP) for text in optional + always) > width + len(_GAP):
            optional.pop()
        return Text(_GAP).join(optional + always)


def clickable(textual_action: str) -> Style:
    """Return a style that runs a Textual action when its text is clicked."""
    return Style.from_meta({"@click": textual_action})
