import json
import string

import pytest

from review_negotiator.core import api
from review_negotiator.tui import editor
from tests.support import by_hand
from tests.support.mcp_client import connected
from tests.support.model_server import Gate, answers, fails, finding, shell
from tests.support.screen import NARROW, WIDE, dashboard
from tests.support.world import FIXED

LONG = "".join(f"value_{n} = {n}\n" for n in range(1, 201))


def three_hunks(world):
    world.git("switch", "-q", "main")
    world.commit({"long.py": LONG})
    world.git("rebase", "-q", "main", "feature")
    world.write(
        "long.py", LONG.replace("= 10\n", "= TEN\n").replace("= 100\n", "= HUNDRED\n").replace("= 190\n", "= ten\n")
    )


async def test_keys_jump_by_file_hunk_match_and_finding(world):
    three_hunks(world)
    id = by_hand.objected(finding("Far down", file="long.py", line=190, quote="value_190"), finding())
    async with dashboard(id, NARROW) as screen:
        visited = []
        for keys in (".", "]", "]", "[", ",", ",", "}", "}", "{", [*"/ten", "enter"], "n", "N", "g"):
            await screen.press(*keys)
            visited.append(screen.under_cursor())
        expected = ["long.py", "@@ -7,7", "@@ -97,7", "@@ -7,7", "long.py", "calc.py", "F1", "F2", "F1"]
        expected += ["10 + value_10 = TEN", "190 + value_190 = ten", "= TEN", "calc.py"]
        assert [(want, got) for want, got in zip(expected, visited, strict=True) if want not in got] == []
        await screen.press("G")
        assert "193 193   value_193 = 193" in screen.text


async def test_a_finding_sits_under_its_line_and_one_outside_the_diff_shows_its_code(world):
    three_hunks(world)
    between = finding("Between hunks", file="long.py", line=50, quote="value_50 = 50")
    invented = finding("Invented", file="gone.py", quote="no such line")
    deleted = finding("Deleted", quote="-    pass")
    async with dashboard(by_hand.objected(finding(), between, invented, deleted), (160, 80)) as screen:
        below = {row[2:60].strip(): after for row, after in zip(screen.rows, screen.rows[1:], strict=False)}
        assert "F1 major" in below["2 +     return a / b"] and "F4 major" in below["2    -     pass"]
        await screen.sees("▶  50  value_50 = 50", "Findings outside this diff", "QUOTE NOT FOUND", "» no such line")


async def test_one_key_switches_to_what_the_round_changed_and_earlier_rounds_can_be_read(world):
    world.write("other.py", "untouched = 1\n")
    id = by_hand.objected()
    world.write("calc.py", FIXED)
    by_hand.reply(id, fixed=["F1"])
    async with dashboard(id) as screen:
        await screen.sees("untouched = 1", "2 +     if b == 0:")
        await screen.press("d")
        assert (
            "since round 1" in screen.text
            and "untouched" not in screen.text
            and "2  4       return a / b" in screen.text
        )
        await screen.press("<")
        assert "as of round 1" in screen.text and "if b == 0" not in screen.text


async def test_renames_binaries_modes_and_skipped_files_are_named_and_a_long_line_is_all_there(world):
    world.git("mv", "README.md", "README.rst")
    (world.repo / "calc.py").chmod(0o755)
    world.write("logo.png", b"\x89PNG\0")
    world.write(".env", "KEY=1\n")
    world.write("wide.txt", "日本語" * 70 + "THE_END\n")
    async with dashboard(by_hand.start()) as screen:
        await screen.sees(
            "README.md → README.rst", "file → executable", "added, binary", "skipped: looks like a secret"
        )
        assert screen.text.count("語") == 70 and "THE_END" in screen.text


async def test_changed_words_and_syntax_are_styled(world):
    three_hunks(world)
    async with dashboard(by_hand.start()) as screen:
        segments = [segment for _, strip in screen.pane("diff").window for segment in strip if segment.style]
        look = screen.app.look
        assert [it.text for it in segments if it.style.bgcolor == look.words["+"].bgcolor] == ["TEN", "HUNDRED", "ten"]
        assert {it.style.color for it in segments if it.text == "return"} == {look.secondary.color}


async def test_another_processes_message_shows_live_without_taking_the_scroll_or_the_focus(world):
    three_hunks(world)
    id = by_hand.objected(opening="\n\n".join(f"Paragraph {n}." for n in range(60)))
    async with dashboard(id) as screen, connected(world) as call:
        await screen.press(".", "]", "]", "tab", "g")
        before = screen.under_cursor()
        await call("post_message", session_id=id, role="proposer", body="**From afar**", disposition="pushback")
        await screen.sees("round 2/4", "new message")
        assert (screen.under_cursor(), screen.app.focused.id) == (
            before,
            "scratchpad",
        ) and "Paragraph 0." in screen.text
        await screen.press("G")
        assert "From afar" in screen.text and "**" not in screen.text

        world.codex.script(
            shell("cat calc.py", thought="**Weighing it**"),
            gate := Gate(answers("approve", rulings={"F1": "withdrawn"})),
        )
        await call("run_turn", session_id=id, wait_seconds=0)
        await screen.sees("Codex is reviewing", "∴ Weighing it", "✓ cat calc.py")
        gate.release()
        await screen.sees("Agreed after 2 rounds", "F1 withdrawn", "2,560 tokens")


async def test_a_turn_can_be_stopped_shows_why_it_failed_runs_again_and_rings_when_done(world, monkeypatch):
    session, _ = world.held_turn()
    world.codex.script(fails(429, type="usage_limit_reached"), answers("approve"))
    async with dashboard(session["session_id"]) as screen:
        rung = []
        monkeypatch.setattr(screen.app, "bell", lambda: rung.append(True))
        await screen.press("s")
        await screen.sees("turn cancelled")
        await screen.until(lambda: not screen.app.screen.busy)
        await screen.press("R")
        await screen.sees("rate_limited", "usage limit", "O gives it to Claude")
        await screen.press("R")
        await screen.sees("Agreed after 1 round")
    assert [turn.state for turn in api.get(session["session_id"]).turns] == ["cancelled", "failed", "succeeded"]
    assert len(rung) == 3


async def test_auto_asks_first_and_shows_claude_at_work(world):
    world.claude.script(Gate())
    async with dashboard(id := by_hand.objected()) as screen:
        await screen.press("a")
        await screen.sees("will edit files")
        assert api.get(id).turns == []
        await screen.press("enter")
        await screen.sees("Claude is answering")
        await screen.until(lambda: not screen.app.screen.busy)
        await screen.press("s")
        await screen.sees("r takes over")


async def test_a_flagged_agreement_says_so_and_goes_stale_after_an_edit(world):
    id = by_hand.objected()
    by_hand.reply(id, fixed=["F1"])
    by_hand.review(id, "approve", rulings={"F1": "resolved"})
    world.write("calc.py", FIXED)
    async with dashboard(id, NARROW) as screen:
        await screen.sees("Agreed after 2 rounds, with 2 warnings", "Stale: 1 file changed since (calc.py)")


@pytest.mark.parametrize("size", [WIDE, NARROW])
async def test_markup_escape_codes_and_bidi_controls_stay_text_on_every_screen(world, size):
    nasty = "[/x][b +\x1b[31m\u202e\t<T>&#x202e;"
    world.git("switch", "-qc", "[/x]]b".replace("[", "("))
    world.write("[b +\x1b[31m.py", f"x = '{nasty}'\n")
    id = by_hand.objected(finding(nasty, body=nasty, file=nasty, quote=nasty), opening=nasty, max_rounds=2)
    by_hand.reply(id, nasty, pushback={"F1": nasty})
    by_hand.review(id, summary=nasty, rulings={"F1": "upheld"})
    async with dashboard(None, size) as screen:
        seen = [screen.text]
        for key in ("enter", "escape", "tab", "tab", "tab", "tab", "E", "p", "ctrl+s"):
            await screen.press(key)
            await screen.pilot.pause()
            seen.append(screen.text)
        screen.app.tell("Toast " + nasty, trouble=True)
        await screen.sees("Toast [/x][b +␛[31m<U+202E>")
    assert not {"\x1b", "\u202e", "\t"} & set("".join(seen))
    assert sum("[/x][b +␛[31m<U+202E>" in text for text in seen) >= 6 and "<T>&#x202e;" in "".join(seen[2:5])


async def test_e_opens_the_editor_at_the_line_under_the_cursor(world, monkeypatch):
    opened = []
    monkeypatch.setattr(editor, "edit_file", lambda _, path, line: opened.append((path, line)))
    three_hunks(world)
    async with dashboard(by_hand.objected()) as screen:
        await screen.press("}", "e", *"/HUNDRED", "enter", "e")
    assert opened == [(world.repo / "calc.py", 2), (world.repo / "long.py", 100)]


async def test_the_mouse_picks_a_file_a_finding_and_a_key(world):
    three_hunks(world)
    async with dashboard(
        by_hand.objected(finding(), finding("Second", file="long.py", line=190, quote="ten"))
    ) as screen:
        await screen.pilot.click("#files", offset=(5, 2))
        assert "long.py" in screen.under_cursor()
        await screen.pilot.click("#findings", offset=(5, 2))
        assert "Second" in screen.under_cursor()
        await screen.pilot.click("#keys", offset=(screen.rows[-1].index("reply"), 0))
        await screen.sees("Why F2 is wrong")


async def test_help_and_the_palette_list_the_bindings_and_the_theme_is_remembered(world):
    async with dashboard(id := by_hand.objected()) as screen:
        commands = {command.title for command in screen.app.get_system_commands(screen.app.screen)}
        assert {"Next hunk", "Write a reply"} <= commands and "Cancel the running turn" not in commands
        await screen.press("?")
        assert all(title in screen.text for title in commands - {"Choose a theme"})
        await screen.press("escape", "ctrl+p", *"light and dark")
        await screen.sees("Switch between light and dark")
        await screen.press("enter")
        await screen.until(lambda: api.preference("theme"))
    async with dashboard(id) as screen:
        assert screen.app.theme == "negotiator-light"
        for name in screen.app.available_themes:
            screen.app.theme = name
            await screen.sees("return a / b")


async def test_a_finding_or_the_review_is_copied_or_exported(world):
    async with dashboard(id := by_hand.objected()) as screen:
        await screen.press("y")
        assert screen.app.clipboard.startswith("#### F1 major: Division by zero")
        await screen.press("Y")
        assert screen.app.clipboard == api.export(api.get(id), "markdown")
        await screen.press("x", *"~/r.json", "enter")
        await screen.sees("Wrote")
    assert json.loads((world.home / "r.json").read_text())["session_id"] == id


async def test_every_printable_key_is_text_in_a_box(world):
    typed = string.punctuation + string.digits + "dfnpqtuxyDEY"
    async with dashboard(id := by_hand.objected()) as screen:
        await screen.press("p", *typed)
        await screen.until(lambda: api.draft(id).responses["F1"].note == typed)
        await screen.press("enter", "escape", "escape", "q")
    async with dashboard() as screen:
        await screen.press("c", "tab", *typed)
        assert screen.app.focused.value == typed
