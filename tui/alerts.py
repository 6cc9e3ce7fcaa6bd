"""Getting the user's attention: the terminal's bell, its title and a desktop notification."""

from typing import Any

from textual.app import App

from ..core.base.text import clip, one_line
from .terminal import is_inside_tmux

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"
_LINE_CHARS = 200


class Alerts:
    """Writes alerts to the terminal, except while an editor or the shell has it."""

    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._has_set_title = False
        self.has_the_terminal = True
        app.app_suspend_signal.subscribe(app, self._give_up_the_terminal, immediate=True)
        app.app_resume_signal.subscribe(app, self._take_the_terminal, immediate=True)

    def _give_up_the_terminal(self, _: object) -> None:
        self.restore_title()
        self.has_the_terminal = False

    def _take_the_terminal(self, _: object) -> None:
        self.has_the_terminal = True

    def alert(self, news: list[str]) -> None:
        """Ring once, send a notification for each line, and show the last in the title."""
        self._app.bell()
        for line in news:
            self._write(notification(line, is_inside_tmux()))
        self._write(("" if self._has_set_title else _SAVE_TITLE) + title(news[-1]))
        self._has_set_title = True

    def restore_title(self) -> None:
        if self._has_set_title:
            self._has_set_title = False
            # A terminal that can't save a title shows its default for an empty one.
            self._write(f"\x1b]2;\x1b\\{_RESTORE_TITLE}")

    def _write(self, codes: str) -> None:
        if driver := self._app._driver:  # Textual has no public way to write an escape code
            driver.write(codes)


def title(line: str) -> str:
    return f"\x1b]2;{_as_text(line)}\x1b\\"


def notification(line: str, through_tmux: bool) -> str:
    """Return OSC 9, which more terminals know than any other. Sending several kinds would notify twice in some."""
    code = f"\x1b]9;{_as_text(line)}\x1b\\"
    if through_tmux:
        return "\x1bPtmux;" + code.replace("\x1b", "\x1b\x1b") + "\x1b\\"
    return code


def _as_text(line: str) -> str:
    """Make a line safe inside an escape code.

    After OSC 9, a leading number is a command, and a semicolon starts a parameter. tmux reads `#[` in a title as a
    style, and may be set to expand `#(` and `#{` too.
    """
    text = clip(one_line(line), _LINE_CHARS).replace(";", ",")
    for bracket in "[({":
        text = text.replace(f"#{bracket}", f"# {bracket}")
    return f"negotiator: {text}"
