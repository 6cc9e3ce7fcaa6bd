"""The glyph of each state of a session, and the status line."""

import re
from collections.abc import Sequence

from ..rules.attention import State

GLYPHS = {
    State.RUNNING: "◉",
    State.YOUR_MOVE: "●",
    State.AUTHORS_MOVE: "○",
    State.DEADLOCKED: "✗",
    State.UPHELD: "✗",
    State.FAILED: "✗",
    State.CANCELLED: "○",
    State.AWAITING_REVIEW: "○",
    State.ACCEPTED: "✓",
    State.DELIVERED: "✓",
    State.STALE: "!",
    State.ENDED: "·",
}

_MOST_NAMED = 3
_NAME_CHARS = 20
# tmux and the shells' prompts give a meaning to many characters, such as # % $ ` \ and !, so only these few are kept.
_NOT_PLAIN = re.compile(r"[^\w ./:-]")


def need_you(number: int, more: bool = False) -> str:
    """Count the sessions that need the user.

    >>> need_you(1), need_you(2, more=True)
    ('1 needs you', '2 more need you')
    """
    return f"{number:,}{' more' if more else ''} {'needs' if number == 1 else 'need'} you"


def status_line(waiting: Sequence[tuple[State, str]], running: int) -> str:
    """Name the first few branches that need the user, and count the rest and the running turns.

    >>> status_line([(State.YOUR_MOVE, "retry"), (State.FAILED, "#(id)$x")], running=2)
    '● retry ✗ __id__x ◉ 2 running'
    """
    parts = [f"{GLYPHS[state]} {_plain(name)}" for state, name in waiting[:_MOST_NAMED]]
    if len(waiting) > _MOST_NAMED:
        parts.append(f"+{len(waiting) - _MOST_NAMED}")
    if running:
        parts.append(f"{GLYPHS[State.RUNNING]} {running} running")
    return " ".join(parts)


def _plain(name: str) -> str:
    name = _NOT_PLAIN.sub("_", name.replace("PR #", "PR "))
    return name if len(name) <= _NAME_CHARS else f"…{name[1 - _NAME_CHARS :]}"  # a branch's end says the most
