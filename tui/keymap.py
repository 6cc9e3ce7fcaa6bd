"""The keys of each action: its defaults, or those under `[keys]` in the user's settings.

We don't use Textual's keymap. It is applied only after a text box has claimed the printable keys,
and it drops a key that two screens share.
"""

import re
from collections.abc import Mapping
from difflib import get_close_matches

from textual import events
from textual.keys import Keys, format_key
from textual.widget import Widget

from ..core.errors import Refusal
from .actions import OFFERED_TOGETHER, TABLE, Action, Handlers, in_groups

_FIXED_KEYS = {"ctrl+c": "quits", "ctrl+q": "quits", "ctrl+p": "opens the palette"}
_SENT_AS = {"ctrl+h": "backspace", "ctrl+i": "tab", "ctrl+m": "enter"}  # a terminal can't tell these apart
_ALIASES = {" ": "space", "esc": "escape", "return": "enter", "pgdn": "pagedown", "pgup": "pageup"}
_EARLIER_NAMES = {  # users' settings may still have these
    "for_proposer": "overrule_disputed",
    "for_reviewer": "uphold",
    "all_for_proposer": "overrule_all",
    "all_for_reviewer": "uphold_all",
    "take_back": "undo",
}
_EDITING_KEYS = ("space", "backspace", "delete", "left", "right", "up", "down", "home", "end")
_NAMED_KEYS = {key.value for key in Keys if not key.value.startswith("<")}


class Keymap:
    def __init__(self, settings: Mapping[str, object] | None = None) -> None:
        """Read the `[keys]` settings. A key that the user has chosen wins over a default key."""
        chosen = _parse_settings(settings or {})
        self._keys = dict(chosen)
        for offered in OFFERED_TOGETHER:
            taken = _claim_keys(offered, chosen)
            for action in offered:
                if action not in chosen:
                    self._keys[action] = tuple(key for key in self.keys(action) if key not in taken)
        for action in in_groups("writing"):
            keys = self.keys(action)
            if not keys or any(_needed_for_typing(key, action) for key in keys):
                raise _bad_keys(f"{action.id} is used while typing, so it needs a key such as ctrl+o or f2.")

    def keys(self, action: Action) -> tuple[str, ...]:
        return self._keys.get(action, action.keys)

    def hint(self, action: Action) -> str:
        """Return the key to name in a message. For an action without a key, that is the palette's key."""
        keys = self.keys(action)
        return display(keys[0]) if keys else "^p"

    def display_all(self, action: Action) -> str:
        return " ".join(map(display, self.keys(action)))

    def usable_keys(self, action: Action, typing: bool) -> list[str]:
        if not typing:
            return list(self.keys(action))
        return [key for key in self.keys(action) if action.while_typing and not _needed_for_typing(key, action)]

    def action_for(self, event: events.Key, handlers: Handlers, typing: bool) -> Action | None:
        key = _key_name(event)
        return next((action for action in handlers if key in self.usable_keys(action, typing)), None)


def display(key: str) -> str:
    """Format a key for the footer.

    >>> display("ctrl+s"), display("escape"), display("+")
    ('^s', 'esc', '+')
    """
    if len(key) == 1:
        return key
    modifiers, plus, name = key.rpartition("+")
    return f"{modifiers}{plus}{format_key(name)}".replace("ctrl+", "^")


def is_text_box(widget: Widget | None) -> bool:
    # An `isinstance` check would import Textual's text boxes, which delays the first paint.
    return widget is not None and widget.check_consume_key("a", "a")


def _needed_for_typing(key: str, action: Action) -> bool:
    """Tell whether a text box must keep the key. Only the box's own actions may take Enter."""
    if key == "enter":
        return action.group != "writing"
    return len(key) == 1 or key.rpartition("+")[2] in _EDITING_KEYS


def _key_name(event: events.Key) -> str:
    """Return the name that the table uses for a key press: for a character, the character itself."""
    has_modifier = "+" in event.key.removeprefix("shift+")
    if event.character and event.is_printable and event.character != " " and not has_modifier:
        return event.character
    return event.key


def _parse_settings(settings: Mapping[str, object]) -> dict[Action, tuple[str, ...]]:
    chosen: dict[Action, tuple[str, ...]] = {}
    for name, value in settings.items():
        action = _find_action(name)
        if action in chosen:
            raise _bad_keys(f"{action.id} is given twice. Keep one.")
        keys = value if isinstance(value, list) else [value]
        chosen[action] = tuple(_parse_key(str(key), action) for key in keys)
    return chosen


def _claim_keys(offered: list[Action], chosen: Mapping[Action, tuple[str, ...]]) -> set[str]:
    """Return the keys that the user has chosen for these actions, and refuse a key chosen twice."""
    owners: dict[str, Action] = {}
    for action in offered:
        for key in chosen.get(action, ()):
            owner = owners.setdefault(key, action)
            if owner != action:
                raise _bad_keys(f"{key!r} is the key of both {owner.id} and {action.id}. Change one of them.")
    return set(owners)


def _find_action(name: str) -> Action:
    by_id = {action.id: action for action in TABLE}
    id = name.strip().lower().replace("-", "_")
    id = _EARLIER_NAMES.get(id, id)
    if id not in by_id:
        similar = get_close_matches(id, by_id, n=1)
        next_step = f"Did you mean {similar[0]}?" if similar else "The dashboard's manual lists their names."
        raise _bad_keys(f"there is no action {name!r}. {next_step}")
    return by_id[id]


def _parse_key(typed: str, action: Action) -> str:
    key = typed.strip() or typed
    if len(key) > 1:
        key = key.lower().replace("^", "ctrl+").replace("-", "+").replace("_", "")
    if shifted := re.fullmatch(r"shift\+([a-z])", key):
        key = shifted[1].upper()
    key = _ALIASES.get(key, key)
    if key in _FIXED_KEYS:
        raise _bad_keys(f"{key} always {_FIXED_KEYS[key]}. Give {action.id} another key.")
    if key in _SENT_AS:
        raise _bad_keys(f"terminals send {key} as {_SENT_AS[key]}. Give {action.id} another key.")
    if key in _NAMED_KEYS or re.fullmatch(r"alt\+[a-z]", key) or (len(key) == 1 and key.isprintable()):
        return key
    raise _bad_keys(f'{typed!r}, for {action.id}, is not a key. Write one like "J", "ctrl+o", "f2" or "pagedown".')


def _bad_keys(problem: str) -> Refusal:
    return Refusal("bad_config", f"In [keys] of your settings, {problem}")
