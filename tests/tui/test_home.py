from review_negotiator.core import api
from review_negotiator.core.demo.debate import PLAN, REPORTS
from review_negotiator.tui import editor
from tests.support import by_hand
from tests.support.gh import stand_in_gh
from tests.support.model_server import Gate, answers, fails, says
from tests.support.screen import NARROW, dashboard


async def test_outside_a_repository_it_says_what_to_do(empty_world):
    async with dashboard(size=NARROW) as screen:
        await screen.sees("no git repository", "No sessions here yet", "negotiator demo")
        await screen.press("enter", "n")
        await screen.sees("--plan")


async def test_sessions_that_need_you_come_first_live_and_open_and_can_be_deleted(world):
    waiting = by_hand.start()
    async with dashboard() as screen:
        done = by_hand.agreed()
        by_hand.review(waiting, findings=[{"severity": "major", "title": "Wrong", "body": ""}])
        await screen.sees(done, "your move")
        assert screen.text.index(waiting) < screen.text.index(done)
        await screen.press("enter")
        await screen.sees("F1 major")
        await screen.press("escape", "j", "D", "enter")
        await screen.sees("1 session")
    assert [view.id for view in api.listing(None)[0]] == [waiting]


async def test_the_form_previews_its_scope_and_starts_a_review(world):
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


async def test_a_consensus_is_followed_run_again_edited_approved_and_negotiated(world, monkeypatch):
    monkeypatch.setattr(editor, "edit_file", lambda _, path: path.write_text(path.read_text() + "\nEdited.\n"))
    published = stand_in_gh(world)
    names = " ".join(world.write(role, text).name for role, text in zip("abc", REPORTS.values(), strict=True))
    world.codex.script(fails(400, message="Broken."), gate := Gate(says(PLAN)), answers("approve"))
    async with dashboard() as screen:
        await screen.press("c", "down", "tab", *names, "enter")
        await screen.sees("No plan was written", "Broken.")
        await screen.press("R")
        await screen.sees("planning", "Where the mirror fails")
        gate.release()
        await screen.sees("plan ready", "Architecture")
        await screen.press("e", "a")
        await screen.sees("Create the GitHub issue")
        await screen.press("escape")
        assert published() == []
        await screen.press("a", "enter")
        await screen.sees("Published: https://example.test/issues/9")
        await screen.press("r")
        await screen.sees("Agreed after 1 round")
    ((arguments, body),) = published()
    assert (arguments[2], body) == ("--title=Keep orders readable while the shop is down", PLAN + "\nEdited.\n")
    assert api.plan(api.find(None).session) == body


async def test_a_session_that_is_deleted_while_open_leads_back_home(world):
    id = by_hand.objected()
    async with dashboard() as screen:
        await screen.press("enter", "r", "?")
        api.delete(id)
        await screen.sees("No sessions here yet")


async def test_the_form_says_so_when_its_folder_has_gone(empty_world):
    async with dashboard() as screen:
        empty_world.repo.rmdir()
        await screen.press("n")
        await screen.sees("Was it moved or deleted?")
