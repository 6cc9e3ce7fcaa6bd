"""Whatever an editor saves is kept, and it opens where the code is now."""

import os
from pathlib import Path

import pytest

from review_negotiator.core.usecases import personal
from tests.support import manual
from tests.support.model_server import finding
from tests.support.screen import dashboard, store_locked, use_editor
from tests.support.store import current_store
from tests.support.terminal import Terminal
from tests.support.world import BUGGY, until

LIKE_CODE = "file = pathlib.Path(sys.argv[-1].rpartition(':')[0])\nif '--wait' in sys.argv: file.write_text('Saved.')"


def message(id):
    draft = personal.draft(current_store(), id)
    return draft and draft.body


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("code", LIKE_CODE),
        ("renames", "new = file.with_name('new'); new.write_text('Saved.'); file.unlink(); new.rename(file)"),
        ("windows", "file.write_bytes(b'\\xef\\xbb\\xbfSaved.\\r\\n')"),
        ("fails", "file.write_text('Saved.'); sys.exit(1)"),
    ],
    ids=lambda value: value if value.isalpha() else "",
)
async def test_the_text_comes_back_however_the_editor_saves_it(world, name, script):
    use_editor(world, script, name)
    async with dashboard(id := manual.objected()) as screen:
        await screen.press("r", "m", *"Old", "ctrl+g", *" More.")
        await screen.until(lambda: message(id) == "Saved. More.")
        assert ("ended with status 1" in screen.text) == (name == "fails")


async def test_an_unknown_launcher_that_returns_at_once_is_still_heard(world):
    runs = use_editor(world)
    async with dashboard(id := manual.objected(finding(), finding("Other"))) as screen:
        await screen.press("p", "ctrl+g", "enter", "}", "p")
        await screen.sees("Why F2 is wrong")
        Path(runs()[0][-1]).write_text("Saved later.")
        await screen.sees("Saved later.")
        await screen.until(
            lambda: (
                personal.draft(world.store, id)
                and personal.draft(world.store, id).responses["F1"].note == "Saved later."
            )
        )
    assert list((world.state / "scratch").iterdir()) == []


async def test_an_editor_that_cannot_start_is_named_and_the_text_stays(world):
    os.environ["EDITOR"] = "missing"
    async with dashboard(id := manual.objected()) as screen:
        await screen.press("r", "m", *"Old", "ctrl+g", *"er")
        await screen.sees("Can't start missing")
        await screen.until(lambda: message(id) == "Older")


async def test_a_plan_that_is_saved_with_only_other_line_ends_is_not_revised(world):
    runs = use_editor(world, "file.write_bytes(file.read_bytes().replace(b'\\n', b'\\r\\n') + b'\\r\\n')")
    async with dashboard(manual.agreed(plan="One.\nTwo.", mode="advise")) as screen:
        await screen.press("e", "r")
        await screen.sees("Say where you stand")
        assert runs()


async def test_the_editor_opens_while_the_store_is_locked(world):
    use_editor(world, "file.write_text(file.read_text() + ' and edited')")
    async with dashboard(id := manual.objected()) as screen:
        with store_locked(world):
            await screen.press("r", "m", *"Typed", "ctrl+g")
            await screen.sees("Typed and edited")
        await screen.until(lambda: message(id) == "Typed and edited")


@pytest.mark.parametrize("ending", ["hang up", "kill", "interrupt"])
def test_what_an_open_editor_has_saved_outlives_the_dashboard(world, ending):
    id = manual.objected()
    use_editor(world, "file.write_text('Saved.'); print('editing', flush=True); time.sleep(100)")
    with Terminal(["negotiator", "open"], world.env, world.repo) as screen:
        screen.sees("push back")
        screen.send("rm\x07")
        screen.until(lambda: b"editing" in screen.output)
        if ending == "hang up":
            screen.hang_up()
        elif ending == "kill":
            until(lambda: message(id))
            screen.process.kill()
        else:
            screen.send("\x03")
            screen.sees("edit was ended by signal 2. Whatever it had saved is")  # the toast wraps here
            screen.sees("kept.")
            screen.send("\x03")
        until(lambda: (ending == "interrupt" and screen.read(0)) or screen.process.poll() is not None)
    assert message(id) == "Saved."


@pytest.mark.parametrize("git_command", ["version", "write-tree"])
def test_the_reply_can_be_sent_after_ctrl_c_in_the_editor_has_also_ended_git(world, git_command):
    manual.objected()
    use_editor(world, "print('editing', flush=True); time.sleep(100)")
    may_hold, held = world.folder / "may hold", world.folder / "held"
    world.faulty_git(
        f"""if {git_command!r} in sys.argv and os.path.exists({str(may_hold)!r}):
    os.rename({str(may_hold)!r}, {str(held)!r})
    time.sleep(100)"""
    )
    with Terminal(["negotiator", "open"], world.env, world.repo) as screen:
        screen.sees("push back")
        may_hold.touch()
        screen.send("frm\x07")  # fixed, reply, message, and ^g for the editor
        screen.until(lambda: b"editing" in screen.output and held.exists())  # the send dialog reads the work tree
        screen.send("\x03")
        screen.sees("edit was ended by signal 2")
        screen.sees("Try again")
        screen.send("\r")
        screen.sees("⏎ sends")


@pytest.mark.parametrize(
    ("now", "line"),
    [
        (BUGGY, 2),
        ("# added\n" * 10 + BUGGY, 12),
        ("\ufeff" + ("# added\n" * 10 + BUGGY).replace("\n", "\r\n"), 12),
        ("import x\n\ndef divide(a, b):\n    return x.safe(a, b)\n", 4),
        ("def divide(a, b):\n    if b:\n        return a / b\n", 3),
        ("", 1),
    ],
    ids=["unchanged", "lines above", "other line ends", "rewritten", "indented", "emptied"],
)
async def test_e_opens_where_the_finding_is_now(world, now, line):
    runs, id = use_editor(world), manual.objected()
    world.write("calc.py", now)
    async with dashboard(id) as screen:
        await screen.press("}", "e")
        await screen.until(runs)
    assert runs() == [[f"+{line}", str(world.repo / "calc.py")]]


async def test_e_follows_a_row_of_an_earlier_round(world):
    runs, id = use_editor(world), manual.objected()
    world.write("calc.py", "# one\n" + BUGGY)
    manual.reply(id, fixed=["F1"])
    world.write("calc.py", "# one\n# two\n# three\n" + BUGGY)
    async with dashboard(id) as screen:
        await screen.press("<", *"/a / b", "enter")
        await screen.cursor_reaches("a / b")
        await screen.press("e")
        await screen.until(runs)
    assert runs()[0][0] == "+5"


async def test_e_on_a_deleted_line_opens_where_that_was(world):
    world.write("calc.py", "# added\n" * 3 + BUGGY)
    runs, id = use_editor(world), manual.objected(finding(quote="-    pass"))
    async with dashboard(id) as screen:
        await screen.press("}", "e")
        await screen.until(runs)
    assert runs()[0][0] == "+5"


async def test_e_follows_a_finding_into_a_revised_plan(world):
    runs = use_editor(world, "file.write_text('New.\\n' + file.read_text())")
    async with dashboard(manual.objected(finding(file=None, line=1, quote="Drop it."), plan="Drop it.\n")) as screen:
        await screen.press("}", "e", "e")
        await screen.until(lambda: len(runs()) == 2)
    assert [line for line, _ in runs()] == ["+1", "+2"]
