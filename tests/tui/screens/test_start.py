"""The form that starts a session."""

from review_negotiator.core import api
from tests.support.model_server import answers
from tests.support.screen import BOUND_KEYS, NARROW, dashboard


async def test_the_form_starts_the_review_that_it_previewed(world):
    world.write("new.py", "1\n")
    world.codex.script(answers("approve"))
    async with dashboard(size=NARROW) as screen:
        await screen.press("n")
        await screen.sees("feature against main", "calc.py", "with Codex")
        await screen.press("tab", *"HEA")
        await screen.sees("'HEA' is not a commit")
        await screen.press("D", "tab", *"My case.")
        await screen.sees("(1 file, +1 −0)")
        assert api.listing(None)[1] == 0
        await screen.press("enter")
        await screen.sees("Agreed after 1 round")
    session = api.find(None).session
    assert (session.base_ref, session.messages[0].body) == ("HEAD", "My case.")


async def test_the_form_starts_a_consult_on_a_plan(world):
    world.write("plan.md", "Drop it.\n")
    world.codex.script(answers("approve"))
    async with dashboard() as screen:
        await screen.press("n", "down", "down", "tab", *"Wise?", "tab", *"plan.md", "ctrl+s")
        await screen.sees("Advice given", "1   Drop it.")


async def test_the_form_says_so_when_its_folder_has_gone(empty_world):
    async with dashboard() as screen:
        empty_world.repo.rmdir()
        await screen.press("n")
        await screen.sees("Was it moved or deleted?")


async def test_every_printable_key_is_text_in_a_field(world):
    async with dashboard() as screen:
        await screen.press("c", "tab", *BOUND_KEYS)
        await screen.until(lambda: screen.app.focused.value == BOUND_KEYS)
