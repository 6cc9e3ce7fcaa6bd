"""The installed command, in a real pseudo-terminal."""

import re
import sys

import pytest

from review_negotiator.core.usecases import moves, personal, queries
from tests.support import manual
from tests.support.model_server import Gate, answers, finding
from tests.support.terminal import Terminal
from tests.support.world import FIXED, until


def terminal(world, *arguments, size=(160, 45), **env):
    return Terminal(["negotiator", *arguments], world.env | env, world.repo, size)


def test_a_whole_negotiation_with_a_fix_made_in_the_editor(world):
    world.stand_in("edit", f"import sys\nassert sys.argv[1] == '+2'\nopen(sys.argv[2], 'w').write({FIXED!r})")
    world.codex.script(answers("request_changes", findings=[finding()]), answers("approve", rulings={"F1": "resolved"}))
    with terminal(world, "review", size=(80, 24), EDITOR="edit") as screen:
        screen.sees("1 to answer")
        screen.send("e")
        screen.until(lambda: screen.output.count(b"\x1b[?1049h") == 2)
        screen.sees("f fixed")
        screen.send("f\x13")
        screen.sees("calc.py  +2 −0")
        screen.send("\r")
        screen.sees("Agreed after 2 rounds")
        screen.send("q")
        assert screen.exit_code() == 0 and b"\x07" in screen.output
    assert world.run("check").code == 0


def test_quitting_says_how_to_come_back_to_the_running_turn(world):
    world.codex.script(Gate())
    with terminal(world, "review") as screen:
        screen.sees("Codex is reviewing")
        screen.send("q")
        screen.exit_code()
    view = queries.find(world.store, None)
    assert view.running and f"negotiator open {view.id}".encode() in screen.output


@pytest.mark.parametrize("ending", ["quit", "hang up", "kill"])
def test_half_a_reply_is_there_on_reopening(world, ending):
    id = manual.objected()
    with terminal(world, "open") as screen:
        screen.sees("push back")
        screen.send("pCallers check/quit")
        screen.until(lambda: "Callers check/quit" in str(personal.draft(world.store, id)))
        {"quit": lambda: screen.send("\x03"), "hang up": screen.hang_up, "kill": screen.process.kill}[ending]()
        until(lambda: (ending == "quit" and screen.read(0)) or screen.process.poll() is not None)
    with terminal(world, "open") as screen:
        screen.sees("▎ Callers check/quit")


def test_under_no_color_marks_take_the_place_of_colours(world):
    manual.objected()
    with terminal(world, "open", NO_COLOR="1") as screen:
        screen.sees("2 +     return a / b")
        screen.sees("┏━ Diff")
    colours = re.findall(rb"[34]8;2;(\d+);(\d+);(\d+)", screen.output)
    assert all(len(set(colour)) == 1 for colour in colours)


def test_the_end_of_a_huge_change_can_be_reached(world):
    for number in range(2000):
        world.write(f"many/{number}.txt", f"{number}\n")
    world.write("z.py", "".join(f"line_{number} = 'of a very long file'\n" for number in range(700_000)))
    manual.start()
    with terminal(world, "open") as screen:
        screen.sees("2,002 files")
        screen.send("G")
        screen.sees("700000 + line_699999")


# What the demo shows, and the key that it asks for. Its runs are real.
TOUR = [
    ("F1 was reproduced", "b"),
    ("POST /orders/A7/charges", "\x1b"),
    ("applies the reviewer's fix", "A"),
    ("Apply (enter)", "\r"),
    ("Does the fix work?", "B"),
    ("The script that failed now passes", "}"),
    ("asks its reviewer", "i"),
    ("Which call", "\r"),
    ("applies this fix too", "A"),
    ("Apply (enter)", "\r"),
    ("defers it", "l"),
    ("SHOP-212", "\r"),
    ("sends your reply", "r"),
]


def test_the_demo_plays_through_without_touching_anything_of_the_users(world):
    with terminal(world, "demo") as screen:
        for advice, key in TOUR:
            screen.sees(advice)
            screen.send(key)
        screen.sees("to Scripted reviewer?")
        screen.sees("⏎ sends")
        screen.send("\r")
        screen.sees("Agreed after 2 rounds; F3 deferred")
        screen.send("W")
        screen.sees("plan ready")
        screen.send("a")
        screen.sees("The demo stops here")
        screen.send("q")
        assert screen.exit_code() == 0
    assert not world.state.exists() and not list((world.folder / "tmp").iterdir())
    assert world.codex.requests == world.claude.requests == []


def test_keys_that_come_in_one_burst_take_effect_in_order(world):
    id = manual.objected(finding(), finding("Other"), max_rounds=2)
    world.codex.script(answers("request_changes"))
    with terminal(world, "open") as screen:
        screen.sees("push back")
        screen.send("/div\r\r/x\x1b[Dy\r" + "pfirsx\x7ft\rpsecond\rrmA \x1b[200~pasted\x1b[201~ tail\r")
        screen.sees("⏎ sends")
        screen.send("\r\r")
        screen.sees("final position")
        screen.send("1one\r2two\r")
        screen.sees("2 ruled on")
    session = queries.get(world.store, id).session
    sent = session.messages[2]
    assert (sent.body, [it.note for it in sent.responses]) == ("A pasted tail", ["first", "second"])
    assert [(finding.id, decision.note) for finding, decision in session.decisions] == [("F1", "one"), ("F2", "two")]


def test_the_report_of_a_bug_shows_no_variables_and_no_escape_codes(world):
    manual.objected()
    faulty = """
import os
from review_negotiator.cli.entry import main
from review_negotiator.tui.app import NegotiatorApp

async def fail(self):
    token = os.environ["TOKEN"]
    raise ValueError("a \\x1b]2;title")

NegotiatorApp._start_watching_the_inbox = fail
main()
"""
    env = world.env | {"TOKEN": "not-for-a-report"}
    with Terminal([sys.executable, "-c", faulty, "open"], env, world.repo) as screen:
        assert screen.exit_code() == 2
    assert "ValueError: a ␛]2;title".encode() in screen.output and b"Please report it" in screen.output
    assert b"not-for-a-report" not in screen.output


def test_a_session_that_is_deleted_while_open_ends_with_a_plain_word(world):
    id = manual.objected()
    with terminal(world, "open") as screen:
        screen.sees("push back")
        screen.send("r")
        screen.sees("Disposition")
        moves.delete(world.store, id)
        assert screen.exit_code() == 0 and screen.output.endswith(f"Session {id} was deleted.\r\n".encode())


@pytest.mark.parametrize("from_home", [False, True], ids=["open", "from home"])
def test_a_deadlocks_first_frame_is_the_comparison(world, from_home):
    manual.objected(max_rounds=1)
    with terminal(world, *([] if from_home else ["open"])) as screen:
        if from_home:
            screen.sees("1 session")
            screen.send("\r")
        screen.sees("final position")
        assert b"Scratchpad" not in screen.output
        screen.send("\x1b")
        screen.sees("Scratchpad")
