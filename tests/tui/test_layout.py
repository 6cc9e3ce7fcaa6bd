"""Pictures that hold the layout. After a wanted change: make test ARGS='tests/tui/test_layout.py --snapshot-update'"""

from datetime import UTC, datetime

import pytest

from review_negotiator.core.base import clock
from review_negotiator.core.model.round import Response
from review_negotiator.core.store import sessions
from review_negotiator.core.usecases import queries
from review_negotiator.demo import story, workspace
from review_negotiator.tui.app import NegotiatorApp
from tests.support import manual
from tests.support.proving import record_comparison, record_run
from tests.support.screen import NARROW, WIDE, Driver
from tests.support.store import current_store

OUTPUT = "POST /orders/A7/charges\n" * 2 + story.DOUBLE_CHARGE.expect


@pytest.fixture
def argued(empty_world, monkeypatch):
    """The demo's change after two rounds, at a fixed time and under a fixed id."""
    monkeypatch.setenv("COLORTERM", "truecolor")
    monkeypatch.setattr(sessions, "new_id", lambda: "k3f9x2")
    monkeypatch.setattr(clock, "now", lambda: datetime(2026, 1, 2, 3, 4, tzinfo=UTC))
    workspace.make_repository(empty_world.repo)
    id = manual.start(story.OPENING, max_rounds=3)
    manual.review(
        id, findings=[point.finding.model_dump() for point in story.FINDING_SCRIPTS.values()], author="scripted"
    )
    record_run(id, "F1", "failed", output=OUTPUT)
    record_comparison(id, "on_base", "passed", output="Charged once")
    record_comparison(id, "with_replacement", "passed", output="Charged once")
    workspace.make_fixes(queries.get(empty_world.store, id), [Response(finding="F2", disposition="fixed")])
    manual.reply(
        id, fixed=["F2"], pushback={"F1": "The shop drops repeated charges.", "F3": "There are only three clients."}
    )
    record_run(id, "F1", "failed", output=OUTPUT)
    manual.review(id, rulings={"F1": "upheld", "F2": "resolved", "F3": "withdrawn"}, author="scripted")
    return id


def pressing(*keys):
    async def run(pilot):
        screen = Driver(pilot)
        await screen.until(lambda: pilot.app.appearance.theme.detailed)
        for key in keys:
            await screen.press(key)
            await pilot.pause()
        await screen.until(lambda: getattr(getattr(pilot.app.screen, "model", None), "draft_is_saved", True))
        await pilot.app.workers.wait_for_complete()

    return run


@pytest.mark.parametrize(
    ("size", "keys"),
    [
        (WIDE, ""),
        (NARROW, ""),
        (WIDE, "td"),
        (NARROW, ["tab"]),
        (WIDE, "pNo"),
        (NARROW, "pNo"),
        (NARROW, "fr"),
        (NARROW, "?"),
        (WIDE, "|"),
    ],
    ids=[
        "wide",
        "narrow",
        "light-since",
        "narrow-scratchpad",
        "pushback-wide",
        "pushback-narrow",
        "send",
        "help",
        "side-by-side",
    ],
)
def test_review(argued, snap_compare, size, keys):
    assert snap_compare(
        NegotiatorApp(current_store(), queries.get(current_store(), argued)),
        terminal_size=size,
        run_before=pressing(*keys),
    )


@pytest.mark.parametrize("size", [WIDE, NARROW], ids=["wide", "narrow"])
def test_deadlock(argued, snap_compare, size):
    manual.reply(argued, "I stand by it.", pushback={"F1": "Their support told us so."})
    manual.review(argued, rulings={"F1": "upheld"}, author="scripted")
    assert snap_compare(
        NegotiatorApp(current_store(), queries.get(current_store(), argued)),
        terminal_size=size,
        run_before=pressing("g"),
    )


def test_proof(argued, snap_compare):
    record_run(argued, "F1", "passed", digest="edited", output="Charged once")
    assert snap_compare(
        NegotiatorApp(current_store(), queries.get(current_store(), argued)),
        terminal_size=NARROW,
        run_before=pressing("b"),
    )


def test_start(argued, snap_compare):
    """On a source whose preview holds no commit id, which would differ from run to run."""
    assert snap_compare(NegotiatorApp(current_store()), terminal_size=NARROW, run_before=pressing("n", "left", "tab"))


def test_home(argued, snap_compare):
    assert snap_compare(NegotiatorApp(current_store()), terminal_size=NARROW, run_before=pressing())
