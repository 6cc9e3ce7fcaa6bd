from review_negotiator.core.usecases import queries
from review_negotiator.demo.story import PLAN, REPORTS
from tests.support.model_server import Gate, answers, fails, says
from tests.support.screen import dashboard, use_editor


async def merge_three_reports(world, screen):
    names = " ".join(world.write(name, text).name for name, text in zip("abc", REPORTS.values(), strict=True))
    await screen.press("c", "down", "tab", *names, "enter")


async def test_a_failed_consensus_is_run_again_to_its_plan(world):
    world.codex.script(fails(400, message="Broken."), gate := Gate(says(PLAN)))
    async with dashboard() as screen:
        await merge_three_reports(world, screen)
        await screen.sees("No plan was written", "Broken.")
        await screen.press("R")
        await screen.sees("planning", "Where the mirror fails")
        gate.release()
        await screen.sees("plan ready", "Architecture")


async def test_the_plan_as_edited_is_what_gets_published_or_negotiated(world, github):
    use_editor(world, "file.write_text(file.read_text() + '\\nEdited.\\n')")
    world.codex.script(says(PLAN), answers("approve"))
    async with dashboard() as screen:
        await merge_three_reports(world, screen)
        await screen.sees("plan ready", "Architecture")
        await screen.press("e", "a")
        await screen.sees("Create the GitHub issue")
        await screen.press("escape")
        await screen.until(lambda: "Create the GitHub issue" not in screen.text)
        await screen.idle()
        assert github.issue_changes == []

        await screen.press("a")
        await screen.sees("Create the GitHub issue")
        await screen.press("enter")
        await screen.sees(f"Published: {github.issue_url}")
        await screen.press("r")
        await screen.sees("Agreed after 1 round")
    ((_, issue),) = github.issue_changes
    assert (issue["title"], issue["body"]) == ("Keep orders readable while the shop is down", PLAN + "\nEdited.\n")
    assert queries.plan(world.store, queries.find(world.store, None).session) == issue["body"]
