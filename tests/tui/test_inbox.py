"""Going to the next session that needs the user, and announcing the turns that end."""

import psutil

from review_negotiator.core.usecases import moves, personal, queries
from review_negotiator.tui import alerts
from tests.support import manual
from tests.support.model_server import finding
from tests.support.screen import NARROW, dashboard
from tests.support.terminal import Terminal
from tests.support.worktrees import add_worktree
from tests.support.world import until


def waiting_on(world, *branches):
    return [
        manual.objected(finding(file=None, line=None, quote=None), scope=add_worktree(world, it)) for it in branches
    ]


async def test_the_key_goes_round_the_waiting_sessions_and_escape_leads_back_to_the_start(world):
    _, two, _ = waiting_on(world, "one", "two", "three")
    async with dashboard(two, NARROW) as screen:
        await screen.sees("! 2 more need you")
        for branch, depth in (("one", 2), ("three", 2), ("two", 1), ("one", 2)):
            await screen.press("!")
            await screen.sees(f"{branch} ← main")
            assert len(screen.app.screen_stack) == depth
        await screen.press("escape")
        await screen.sees("two ← main")


async def test_an_answer_survives_going_to_the_next_session(world):
    _, two = waiting_on(world, "one", "two")
    async with dashboard() as screen:
        await screen.sees("! 2 need you")
        await screen.press("!", "f", "!")
        await screen.sees("one ← main")
        await screen.until(lambda: personal.draft(world.store, two))
    assert list(personal.draft(world.store, two).responses) == ["F1"]


async def test_a_form_keeps_its_text_during_a_visit(world):
    waiting_on(world, "one")
    async with dashboard() as screen:
        await screen.sees("! 1 needs you")
        await screen.press("n", "tab", "tab", *"HEAD!", "f2")
        await screen.sees("one ← main")
        await screen.press("escape")
        assert screen.pane("field-base").value == "HEAD!"


async def test_the_key_is_not_offered_for_the_session_in_view(world):
    async with dashboard(manual.objected()) as screen:
        await screen.press("!")
        await screen.sees("No other session needs you", without="more need")


async def test_a_dead_worker_of_another_worktree_is_announced_and_a_cancel_is_not(world, monkeypatch):
    announced = []
    monkeypatch.setattr(alerts.Alerts, "alert", lambda _, news: announced.extend(news))
    cancelled, _ = world.held_turn()
    monkeypatch.setattr(world, "repo", add_worktree(world, "other").folder)
    lost, _ = world.held_turn()
    async with dashboard(cancelled["session_id"]) as screen:
        moves.cancel(world.store, cancelled["session_id"])
        await screen.sees("turn cancelled")
        psutil.Process(queries.get(world.store, lost["session_id"]).turn.pid).kill()
        await screen.sees("other ← main: The turn failed", "! 1 more needs you")
    assert len(announced) == 1


def test_an_alert_waits_for_the_editor_and_the_title_is_restored(world):
    done = world.folder / "done"
    world.stand_in("edit", f"import os, time\nprint('EDITING')\nwhile not os.path.exists('{done}'): time.sleep(0.02)")
    session, gate = world.held_turn()
    with Terminal(["negotiator", "open"], world.env | {"EDITOR": "edit"}, world.repo) as screen:
        screen.sees("Codex is reviewing")
        screen.send("e")
        screen.sees("EDITING")
        gate.release()
        until(lambda: not queries.get(world.store, session["session_id"]).running)
        done.touch()
        screen.until(lambda: b"\x1b]2;negotiator: feature" in screen.output)
        screen.send("q")
        assert screen.exit_code() == 0
    before, _, after = screen.output.rpartition(b"\x1b[?1049h")
    assert b"negotiator: " not in before
    assert [after.count(code) for code in (b"\x1b]9;", b"\x1b[22;2t", b"\x1b[23;2t")] == [1, 1, 1]


def test_no_text_becomes_an_escape_code_or_a_parameter():
    hostile = "4;1\x07\x1b\\\x9c\n#(id)#[blink]"
    text = "negotiator: 4,1␇␛\\<U+009C>␊# (id)# [blink]"
    assert alerts.title(hostile) == f"\x1b]2;{text}\x1b\\"
    assert alerts.notification(hostile, through_tmux=True) == f"\x1bPtmux;\x1b\x1b]9;{text}\x1b\x1b\\\x1b\\"
