"""The review screen while the negotiation goes on."""

from review_negotiator.core.base.text import tokens
from review_negotiator.core.usecases import queries
from tests.support import manual
from tests.support.mcp_client import connected
from tests.support.model_server import Gate, answers, fails, shell
from tests.support.screen import NARROW, dashboard
from tests.support.world import FIXED


async def test_another_processes_message_shows_live_without_taking_the_scroll_or_the_focus(world, three_hunks):
    id = manual.objected(opening="\n\n".join(f"Paragraph {n}." for n in range(60)))
    async with dashboard(id) as screen, connected(world) as call:
        await screen.sees("return a / b")
        await screen.press(".", "]", "]", "tab", "g")
        await screen.cursor_reaches("@@ -97,7")
        before = screen.under_cursor()
        await call("post_message", session_id=id, role="proposer", body="**From afar**", disposition="pushback")
        await screen.sees("round 2/4", "new message")
        assert (screen.under_cursor(), screen.app.focused.id) == (before, "scratchpad")
        assert "Paragraph 0." in screen.text
        await screen.press("G")
        await screen.sees("From afar")
        assert "**" not in screen.text


async def test_a_turn_that_another_process_started_shows_live(world):
    id = manual.objected()
    manual.reply(id, "No.", disposition="pushback")
    gate = Gate(answers("approve", rulings={"F1": "withdrawn"}))
    world.codex.script(shell("cat calc.py", thought="**Weighing it**"), gate)
    async with dashboard(id) as screen, connected(world) as call:
        await call("run_turn", session_id=id, wait_seconds=0)
        await screen.sees("Codex is reviewing", "∴ Weighing it", "✓ cat calc.py")
        gate.release()
        await screen.sees("Agreed after 2 rounds", "F1 withdrawn")
        await screen.sees(tokens(world.codex.input_tokens + 160))


async def test_a_failure_and_a_verdict_ring_and_a_cancel_does_not(world, monkeypatch):
    session, _ = world.held_turn()
    world.codex.script(fails(429, type="usage_limit_reached"), answers("approve"))
    async with dashboard(session["session_id"]) as screen:
        rung = []
        monkeypatch.setattr(screen.app, "bell", lambda: rung.append(True))
        await screen.press("s")
        await screen.sees("turn cancelled")
        await screen.idle()
        await screen.press("R")
        await screen.sees("rate_limited", "usage limit", "O gives it to Claude")
        await screen.idle()
        await screen.press("R")
        await screen.sees("Agreed after 1 round")
        await screen.until(lambda: len(rung) >= 2)
    assert [turn.state for turn in queries.get(world.store, session["session_id"]).turns] == [
        "cancelled",
        "failed",
        "succeeded",
    ]
    assert len(rung) == 2


async def test_auto_asks_first(world):
    id = manual.objected()
    async with dashboard(id) as screen:
        await screen.press("a")
        await screen.sees("will edit files")
        assert queries.get(world.store, id).turns == []


async def test_auto_shows_claude_at_work_until_it_is_stopped(world):
    world.claude.script(Gate())
    async with dashboard(manual.objected()) as screen:
        await screen.press("a")
        await screen.sees("will edit files")
        await screen.press("enter")
        await screen.sees("Claude is answering")
        await screen.idle()
        await screen.press("s")
        await screen.sees("r takes over")


async def test_an_agreement_shows_every_reason_to_doubt_it(world):
    id = manual.objected()
    manual.reply(id, fixed=["F1"])
    manual.review(id, "approve", rulings={"F1": "resolved"})
    world.write("calc.py", FIXED)
    async with dashboard(id, NARROW) as screen:
        await screen.sees("Agreed after 2 rounds, with 2 warnings", "Stale: 1 file changed since (calc.py)")
