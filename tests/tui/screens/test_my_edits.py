"""The person's edits since the round, before a reply sends them."""

from review_negotiator.core.model.draft import Draft
from review_negotiator.core.usecases import browsing, personal, queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import finding
from tests.support.screen import dashboard
from tests.support.world import FIXED


async def test_edits_show_as_they_are_saved(world):
    async with dashboard(manual.objected()) as screen:
        await screen.press("M")
        await screen.sees("my edits since round 1, not sent", "No edits yet")
        world.write("calc.py", FIXED)
        await screen.sees("2 +     if b == 0:", "± you changed this code")


async def test_only_a_finding_whose_code_was_edited_is_marked_without_a_key(world):
    world.write("other.py", "a = 1\nb = 2\nc = 3\n")
    id = manual.objected(finding(), finding("Untouched", file="other.py", line=1, quote="a = 1"))
    async with dashboard(id) as screen:
        world.write("other.py", "a = 1\nb = 2\nc = 4\n")
        world.write("calc.py", FIXED)
        await screen.sees("± edited", "M show my edits", without="if b == 0")
        assert ["± edited" in strip.text for _, strip in screen.pane("findings").window] == [True, False]


async def test_a_line_of_my_edits_is_named_by_its_number_in_the_round(world):
    id = manual.start()
    world.write("calc.py", FIXED)
    async with dashboard(id) as screen:
        await screen.press("M")
        await screen.sees("if b == 0")
        await screen.press(*"jjj")
        assert screen.pane("diff").place_at_cursor is None
        await screen.press(*"jj")
        assert screen.pane("diff").place_at_cursor.line == 2


async def test_the_next_round_takes_the_place_of_the_edits_that_it_sent(world):
    id = manual.objected()
    world.write("calc.py", FIXED)
    async with dashboard(id) as screen:
        await screen.press("M")
        await screen.sees("± edited")
        manual.reply(id, fixed=["F1"])
        await screen.sees("Diff · whole", without="±")


async def test_a_commit_has_no_working_copy_to_look_at(world):
    async with dashboard(manual.start(scope=Scope(commit="HEAD"))) as screen:
        await screen.press("M")
        await screen.sees("This session reviews a commit, so it has no working copy", without="my edits since")


async def test_on_another_branch_it_says_why_the_edits_cannot_be_read(world):
    id = manual.start()
    world.git("switch", "-q", "main")
    async with dashboard(id) as screen:
        await screen.press("M")
        await screen.sees("your edits can't be read", "This session reviews feature")


def test_in_a_review_of_what_is_staged_only_staged_edits_count(world):
    world.write("new.py", "a = 1\n")
    world.git("add", "new.py")
    session = queries.get(world.store, manual.start(scope=Scope(staged=True))).session
    world.write("new.py", "a = 2\n")
    assert browsing.my_edits(world.store, session).patches.files == []
    before = browsing.last_edited(session, [])
    world.git("add", "new.py")
    assert [file.path for file in browsing.my_edits(world.store, session).patches.files] == ["new.py"]
    assert browsing.last_edited(session, []) != before


async def test_the_plan_pane_shows_a_revision_that_is_in_the_draft(world):
    steps = "".join(f"Step {number}.\n" for number in range(10))
    id = manual.objected(finding(file=None, line=1, quote="Drop it."), plan=f"Drop it.\n{steps}")
    personal.save_draft(world.store, id, Draft(round=1, plan=f"Back it up.\n{steps}"))
    async with dashboard(id) as screen:
        await screen.sees("Back it up.", "Step 9.", "not sent", "± you changed this code")
        await screen.press("M")
        await screen.sees("M shows your revision", without="Back it up.")
