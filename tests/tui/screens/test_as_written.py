"""Words and code reach each screen as they were written, and what is shared says where the session stands."""

import pytest

from review_negotiator.core.model.answer import Answer
from review_negotiator.core.usecases import moves
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import finding
from tests.support.screen import dashboard
from tests.support.world import FIXED

SUGGESTION = 'if __name__ == "__main__": self.__class__'


def fenced(name):
    return f"```py\nif {name}:\n    {name}()\n```"


async def test_a_card_shows_bare_code_as_written(world):
    id = manual.objected(finding("In __init__.py", body="See __main__.py and a*b*c.", suggestion=SUGGESTION))
    async with dashboard(id) as screen:
        await screen.sees("In __init__.py", "See __main__.py and a*b*c.", f"Suggestion: {SUGGESTION}")


async def test_a_card_shows_a_replacement_as_written(world):
    async with dashboard(manual.objected(finding(replacement=SUGGESTION))) as screen:
        await screen.sees("In place of the quote", f"+ {SUGGESTION}")


async def test_a_fenced_block_is_code_in_a_suggestion_and_in_either_kind_of_ruling(world):
    id = manual.objected(finding(suggestion=fenced("suggested")), max_rounds=2)
    manual.reply(id, pushback={"F1": "No."})
    ruling = {"finding": "F1", "ruling": "upheld", "reason": fenced("upheld")}
    moves.post_review(
        world.store, id, Answer(verdict="request_changes", summary="No.", rulings=[ruling], findings=[]), "codex"
    )
    moves.decide(world.store, id, "reviewer", fenced("decided"))
    code = ["      suggested()", "      upheld()", "      decided()"]
    async with dashboard(id, (160, 60)) as screen:
        await screen.sees("final position", *code, without="```")
        await screen.press("escape")
        await screen.sees("Scratchpad", *code[1:], without="```")


async def test_a_deadlock_shows_all_of_a_title_that_is_too_long_for_its_border(world):
    id = manual.objected(finding("A long title " * 8 + "ends here"), max_rounds=1)
    async with dashboard(id, (80, 24)) as screen:
        await screen.sees("final position", "ends here")


async def test_a_skipped_file_keeps_its_name_in_a_narrow_list(world):
    world.write("deep/" * 20 + "the.lock", "x\n")
    id = manual.start(scope=Scope(exclude=["*.lock"]))
    async with dashboard(id, (120, 40)) as screen:
        await screen.sees("deep/the.lock skipped")


async def test_a_copy_of_the_review_says_that_the_agreement_is_stale(world):
    async with dashboard(manual.agreed()) as screen:
        world.write("calc.py", FIXED)
        await screen.press("Y")
        await screen.until(lambda: screen.app.clipboard.startswith("## Stale: 1 file changed"))


@pytest.mark.parametrize("suffix", ["md", "json", "sarif"])
async def test_an_export_from_the_dashboard_names_what_changed_since_the_agreement(world, suffix):
    id, exported = manual.agreed(), world.home / f"review.{suffix}"
    async with dashboard(id) as screen:
        world.write("calc.py", FIXED)
        await screen.press("x")
        await screen.sees("Export to")
        screen.app.focused.value = str(exported)
        await screen.press("enter")
        await screen.sees("Wrote")
    assert "and not reviewed: calc.py" in exported.read_text()
