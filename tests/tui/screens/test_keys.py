"""Remapped keys, and the keys of actions that can't be done."""

from review_negotiator.core.base import paths
from review_negotiator.core.usecases import personal
from review_negotiator.tui import actions
from review_negotiator.tui.keymap import Keymap
from tests.support import manual
from tests.support.screen import dashboard


def set_keys(*lines):
    config = paths.config_file()
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text("\n".join(["[keys]", *lines]))


async def test_a_remapped_key_acts(world):
    set_keys('reply = "w"')
    async with dashboard(manual.objected()) as screen:
        await screen.press("w")
        await screen.sees("Disposition")


async def test_a_remapped_action_loses_its_usual_key(world):
    set_keys('reply = "w"')
    async with dashboard(manual.objected()) as screen:
        await screen.press("r", "?")
        await screen.sees("w           Look your reply over")


async def test_the_footer_and_the_hints_name_the_remapped_key(world):
    set_keys('run_turn = "ctrl+r"')
    async with dashboard(manual.start()) as screen:
        await screen.sees("^r run the turn", "^r runs the turn")


async def test_a_key_that_edits_text_is_left_to_the_text_box(world):
    set_keys('help = "backspace"')
    id = manual.objected()
    async with dashboard(id) as screen:
        await screen.press("p", *"Noo", "backspace")
        await screen.until(
            lambda: personal.draft(world.store, id) and personal.draft(world.store, id).responses["F1"].note == "No"
        )


async def test_with_a_mistake_in_the_keys_the_usual_ones_apply(world):
    set_keys('reply = "w"', 'fixed = "p"', 'push_back = "p"')
    async with dashboard(manual.objected()) as screen:
        await screen.sees("In [keys] of your settings", "f fixed")


def test_setup_names_a_mistake_in_the_keys(world):
    set_keys('fixed = "p"', 'push_back = "p"')
    assert "both fixed and push_back" in world.run("setup").out


async def test_a_disabled_action_says_why(world):
    async with dashboard(manual.start()) as screen:
        await screen.press("r")
        await screen.sees("It is the reviewer's move.", without="Disposition")


def test_a_mistake_in_the_keys_stops_no_review(world):
    set_keys("fixed = true")
    assert world.run("review", "--dry-run").code == 0


def test_a_mistake_in_another_setting_leaves_the_keys_alone(world):
    set_keys('reply = "w"')
    paths.config_file().write_text("max_round = 3\n" + paths.config_file().read_text())
    assert personal.key_settings() == {"reply": "w"}


def test_the_names_of_the_last_release_are_still_taken():
    names = "reply note take_back message disposition name_head send stop_writing new_line write_in_editor"
    keymap = Keymap({name: f"f{number}" for number, name in enumerate(names.split(), 3)})
    assert keymap.keys(actions.UNDO) == ("f5",) and keymap.keys(actions.DISPOSITION) == ("f7",)
