"""Driving the dashboard in this process."""

import asyncio
import json
import os
import sqlite3
import string
import time
from contextlib import asynccontextmanager, closing, contextmanager, nullcontext

from textual import events

from review_negotiator.core.store import database
from review_negotiator.core.store.database import Store
from review_negotiator.core.usecases import queries
from review_negotiator.tui.app import NegotiatorApp

WIDE, NARROW = (160, 45), (80, 24)
_POLL_SECONDS = 0.05  # each look draws the screen, with CPU that what is awaited needs
BOUND_KEYS = string.punctuation + string.digits + "dfnpqtuxyDEY"  # printable, and apt to be taken for commands


def mouse(kind, x, y):
    return kind(None, x, y, 0, 0, 1, False, False, False)


def click(x, y):
    return [mouse(events.MouseDown, x, y), mouse(events.MouseUp, x, y)]


def key(name):
    return events.Key(name, name if len(name) == 1 else " " if name == "space" else None)


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def rows(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.rows)

    def pane(self, id):
        return self.app.screen.query_one(f"#{id}")

    def under_cursor(self):
        diff = self.pane("diff")
        return next((strip.text for position, strip in diff.window if position == diff.cursor), "")

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def type(self, text):
        await self.pilot.press(*text)

    async def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.text
            await self.pilot.pause(_POLL_SECONDS)

    async def sees(self, *texts, without=None):
        def is_so():
            shown = self.text
            return all(text in shown for text in texts) and not (without and without in shown)

        await self.until(is_so)

    async def cursor_reaches(self, text):
        await self.until(lambda: text in self.under_cursor())

    async def idle(self):
        """Until the screen has finished its work in the background, and takes another action."""
        await self.until(lambda: not (self.app.screen.tasks.pending or self.app.screen.reads.pending))

    async def burst(self, events):
        """Post them all at once, and wait until the app has taken them, or has crashed."""
        for event in events:
            self.app.post_message(event)
        taken = asyncio.Event()
        self.app.call_later(taken.set)
        deadline = time.monotonic() + 60
        while not (taken.is_set() or self.app.return_code):
            assert time.monotonic() < deadline, "the app is stuck"
            await asyncio.sleep(0.02)

    async def send(self):
        await self.press("ctrl+s")
        await self.sees("⏎ sends")
        await self.press("enter")


@asynccontextmanager
async def dashboard(subject=None, size=WIDE, app_class=NegotiatorApp):
    store = Store()
    app = app_class(store, queries.get(store, subject) if isinstance(subject, str) else subject)
    # The app's `gc.freeze` keeps it and its store alive for good. Close this thread's connection, which the
    # running app does not use, or a long run of tests would open more files than `select` can watch.
    store.close()
    app.suspend = nullcontext  # there is no terminal to hand to an editor
    async with app.run_test(size=size, notifications=True) as pilot:
        driver = Driver(pilot)
        await driver.until(lambda: app.appearance.theme.detailed)
        await pilot.pause()
        yield driver


@contextmanager
def store_locked(world):
    with closing(sqlite3.connect(world.state / database.FILE, isolation_level=None)) as other_writer:
        other_writer.execute("BEGIN IMMEDIATE")
        yield other_writer


def use_editor(world, script="", name="edit"):
    """Sets $EDITOR to a script in which `file` is its last argument. Returns what lists the arguments of its runs."""
    log = world.folder / "editor.log"
    log.touch()
    start = "import json, os, pathlib, subprocess, sys, time\nfile = pathlib.Path(sys.argv[-1])\n"
    world.stand_in(
        name, f"{start}with open({str(log)!r}, 'a') as log: print(json.dumps(sys.argv[1:]), file=log)\n{script}"
    )
    os.environ["EDITOR"] = world.env["EDITOR"] = name
    return lambda: [json.loads(line) for line in log.read_text().splitlines()]
