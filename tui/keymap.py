"""Which keys each action has: those of the table, unless `[keys]` in the settings gives it others.

Textual's own keymap is applied after a text box has claimed the printable keys, and drops a key that two screens
share, so the app looks keys up here instead.
"""

import re
from collections.abc import Mapping
from difflib import get_close_matches

from textual import events
from textual.keys import Keys, format_key
from textual.widget import Widget

from ..core.errors import Refusal
from .actions import GIVING_WAY, OFFERED_TOGETHER, TABLE, Action, Handlers

_FIXED_KEYS = {"ctrl+c": "quits", "ctrl+q": "quits", "ctrl+p": "opens the palette"}
_SENT_AS = {"ctrl+h": "backspace", "ctrl+i": "tab", "ctrl+m": "enter"}  # a terminal can't tell these apart
_OTHER_NAMES = {" ": "space", "esc": "escape", "return": "enter", "pgdn": "pagedown", "pgup": "pageup"}
_EDITING_KEYS = ("space", "backspace", "delete", "left", "right", "up", "down", "home", "end")
_NAMED_KEYS = {key.value for key in Keys if not key.value.startswith("<")}


class Keymap:
    def __init__(self, remapped: Mapping[str, object] | None = None) -> None:
        self._remapped: dict[Action, tuple[str, ...]] = {}
        for name, keys in (remapped or {}).items():
            action = _action_named(name)
            if action in self._remapped:
                raise _bad_keys(f"{action.id} is given twice. Keep one.")
            listed = keys if isinstance(keys, list) else [keys]
            self._remapped[action] = tuple(_key_named(str(key), action) for key in listed)
        self._give_way()
        self._check_text_box_actions()
        self._check_clashes()

    def keys(self, action: Action) -> tuple[str, ...]:
        return self._remapped.get(action, action.keys)

    def hint(self, action: Action) -> str:
        """How a sentence names the action's key. One that has none is still in the palette."""
        keys = self.keys(action)
        return display(keys[0]) if keys else "^p"

    def display_all(self, action: Action) -> str:
        return " ".join(map(display, self.keys(action)))

    def usable_keys(self, action: Action, typing: bool) -> list[str]:
        if not typing:
            return list(self.keys(action))
        return [key for key in self.keys(action) if action.while_typing and not _needed_for_typing(key, action)]

    def action_for(self, event: events.Key, handlers: Handlers, typing: bool) -> Action | None:
        key = _name_of(event)
        return next((action for action in handlers if key in self.usable_keys(action, typing)), None)

    def _give_way(self) -> None:
        for action in set(GIVING_WAY) - self._remapped.keys():
            beside = [other for together in OFFERED_TOGETHER if action in together for other in together]
            taken = {key for other in beside for key in self._remapped.get(other, ())}
            self._remapped[action] = tuple(key for key in action.keys if key not in taken)

    def _check_text_box_actions(self) -> None:
        for action, keys in self._remapped.items():
            if action.group == "writing" and (not keys or any(_needed_for_typing(key, action) for key in keys)):
                raise _bad_keys(f"{action.id} is used while typing, so it needs a key such as ctrl+o or f2.")

    def _check_clashes(self) -> None:
        for actions in OFFERED_TOGETHER:
            owners: dict[str, Action] = {}
            for action in actions:
                for key in self.keys(action):
                    owner = owners.setdefault(key, action)
                    if owner != action:
                        raise _bad_keys(f"{key!r} is the key of both {owner.id} and {action.id}. Give one another.")


def display(key: str) -> str:
    """As the footer shows a key.

    >>> display("ctrl+s"), display("escape"), display("+")
    ('^s', 'esc', '+')
    """
    if len(key) == 1:
        return key
    modifiers, plus, name = key.rpartition("+")
    return f"{modifiers}{plus}{format_key(name)}".replace("ctrl+", "^")


def is_text_box(widget: Widget | None) -> bool:
    """Asked by whether it takes a letter, since importing Textual's text boxes would delay the first paint."""
    return widget is not None and widget.check_consume_key("a", "a")


def _needed_for_typing(key: str, action: Action) -> bool:
    """Whether a text box must keep the key. Only the box's own actions may take Enter."""
    if key == "enter":
        return action.group != "writing"
    return len(key) == 1 or key.rpartition("+")[2] in _EDITING_KEYS


def _name_of(event: events.Key) -> str:
    """A character stands for itself, as it does in the table."""
    has_modifier = "+" in event.key.removeprefix("shift+")
    if event.character and event.is_printable and event.character != " " and not has_modifier:
        return event.character
    return event.key


def _action_named(name: str) -> Action:
    by_id = {action.id: action for action in TABLE}
    id = name.strip().lower().replace("-", "_")
    if id not in by_id:
        similar = get_close_matches(id, by_id, n=1)
        next_step = f"Did you mean {similar[0]}?" if similar else "The dashboard's manual lists their names."
        raise _bad_keys(f"there is no action {name!r}. {next_step}")
    return by_id[id]


def _key_named(typed: str, action: Action) -> str:
    key = typed.strip() or typed
    if len(key) > 1:
        key = key.lower().replace("^", "ctrl+").replace("-", "+").replace("_", "")
    if shifted := re.fullmatch(r"shift\+([a-z])", key):
        key = shifted[1].upper()
    key = _OTHER_NAMES.get(key, key)
    if key in _FIXED_KEYS:
        raise _bad_keys(f"{key} always {_FIXED_KEYS[key]}. Give {action.id} another key.")
    if key in _SENT_AS:
        raise _bad_keys(f"terminals send {key} as {_SENT_AS[key]}. Give {action.id} another key.")
    if key in _NAMED_KEYS or re.fullmatch(r"alt\+[a-z]", key) or (len(key) == 1 and key.isprintable()):
        return key
    raise _bad_keys(f'{typed!r}, for {action.id}, is no key. Write one like "J", "ctrl+o", "f2" or "pagedown".')


def _bad_keys(problem: str) -> Refusal:
    return Refusal("bad_config", f"In [keys] of your settings, {problem}")
