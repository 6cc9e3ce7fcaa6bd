"""Reading, writing and comparing the pins."""

import json
import os
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest import mock

from tests.support.world import World

PINS = Path(__file__).with_name("pins")


def pinned(name):
    return json.loads((PINS / f"{name}.json").read_text())


def laid_out(value, indent=""):
    """JSON with each small part on one line, so that a pin reads as a table."""
    line = json.dumps(value)
    if not isinstance(value, dict) or len(indent + line) <= 100:
        return line
    entries = (f"{indent}  {json.dumps(key)}: {laid_out(it, indent + '  ')}" for key, it in value.items())
    return "{\n" + ",\n".join(entries) + f"\n{indent}}}"


def broken(then, now, at=""):
    """How `now` would break whoever relies on `then`. A list may grow, and so may a table, by what is not required."""
    if isinstance(then, list) and isinstance(now, list):
        return [f"{at}: {it!r} is gone" for it in then if it not in now]
    if not (isinstance(then, dict) and isinstance(now, dict)):
        return [] if then == now else [f"{at}: was {then!r}, is {now!r}"]
    faults = []
    for key, it in then.items():
        faults += broken(it, now[key], f"{at}/{key}") if key in now else [f"{at}/{key} is gone"]
    for key, it in now.items():
        if key not in then and isinstance(it, dict) and it.get("required") is True:
            faults.append(f"{at}/{key} is new, but required")
    if at.endswith("/parameters") and [key for key in then if key in now] != [key for key in now if key in then]:
        faults.append(f"{at}: the order has changed")
    return faults


@contextmanager
def living_in(folder):
    """As the `empty_world` fixture, for scripts and for what a whole module shares."""
    world = World(Path(folder))
    try:
        with chdir(world.repo), mock.patch.dict(os.environ, world.env, clear=True):
            yield world
    finally:
        world.end()
