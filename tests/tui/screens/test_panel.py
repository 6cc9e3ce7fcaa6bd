"""A panel, and a change of several parts, on the dashboard."""

from review_negotiator.core.usecases import personal
from tests.support.model_server import Gate, answers, fails, finding
from tests.support.parts import by_part, write_parts
from tests.support.screen import NARROW, dashboard

TWO_MODELS = "codex:big,codex:small"


def by_model(world, **steps):
    world.codex.otherwise = lambda request: steps[request.body["model"]]


def objects(summary, *findings):
    return answers("request_changes", summary, findings)


async def test_each_parts_progress_shows_while_it_is_read(world):
    write_parts(world, 3)
    world.codex.otherwise = by_part({2: (gate := Gate(answers("approve")))})
    async with dashboard(world.run("review", "--detach", "--json").json["session_id"], NARROW) as screen:
        await screen.sees("Codex  ✓1 ◉2 ✓3  2 of 3 parts read")
        gate.release()
        await screen.sees("Agreed after 1 round", without="parts read")


async def test_findings_at_one_place_stand_together_and_one_key_answers_them(world):
    elsewhere = finding("Elsewhere", line=1, quote="def divide(a, b):")
    by_model(world, big=objects("No.", finding("By zero"), elsewhere), small=objects("No.", finding("No guard")))
    id = world.run("review", "--reviewer", TWO_MODELS, "--json").json["session_id"]
    async with dashboard(id) as screen:
        await screen.sees("raised by Codex (big)", "same place as F3")
        await screen.press("f")
        await screen.until(lambda: personal.draft(world.store, id))
        assert set(personal.draft(world.store, id).responses) == {"F1", "F3"}


async def test_a_second_answer_changes_one_finding_at_a_place_alone(world):
    by_model(world, big=objects("No.", finding("By zero")), small=objects("No.", finding("No guard")))
    id = world.run("review", "--reviewer", TWO_MODELS, "--json").json["session_id"]
    async with dashboard(id) as screen:
        await screen.sees("same place as F2")
        await screen.press("f", "p")
        await screen.sees("Why F1 is wrong")
        await screen.until(
            lambda: (
                personal.draft(world.store, id)
                and personal.draft(world.store, id).responses["F1"].disposition == "pushback"
            )
        )
        assert personal.draft(world.store, id).responses["F2"].disposition == "fixed"


async def test_a_deadlock_shows_each_reviewers_last_position(world):
    by_model(world, big=objects("It must not ship.", finding()), small=answers("approve", "I saw no fault."))
    id = world.run("review", "--reviewer", TWO_MODELS, "--max-rounds", "1", "--json").json["session_id"]
    async with dashboard(id, NARROW) as screen:
        await screen.sees(
            "Codex (big) requests changes", "It must not ship.", "Codex (small) approves", "I saw no fault."
        )


async def test_the_form_starts_a_panel_which_goes_on_without_a_reviewer_that_failed(world):
    by_model(world, big=answers("approve"), small=fails(429, type="usage_limit_reached"))
    async with dashboard() as screen:
        await screen.press("n", "enter", "tab", "tab", "tab", "tab")
        screen.app.focused.insert_text_at_cursor(TWO_MODELS)
        await screen.sees("2 calls")
        await screen.press("enter")
        await screen.sees("Codex (small) failed", "rate_limited", "O goes on with Codex (big) alone")
        await screen.press("O")
        await screen.sees("Agreed after 1 round", "went on without Codex (small)")
    assert len(world.codex.requests) == 2


async def test_going_on_with_fewer_says_to_wait_while_another_reviewer_still_reads(world):
    by_model(world, big=Gate(), small=fails(429, type="usage_limit_reached"))
    id = world.run("review", "--reviewer", TWO_MODELS, "--detach", "--json").json["session_id"]
    async with dashboard(id) as screen:
        await screen.sees("Codex (small) failed")
        await screen.press("O")
        await screen.sees("Wait for it")


async def test_a_lone_reviewers_finding_at_its_predecessors_place_says_when_it_was_raised(world):
    by_model(world, big=objects("No.", finding("By zero")), small=objects("No.", finding("No guard")))
    id = world.run("review", "--reviewer", "codex:big", "--json").json["session_id"]
    world.run("reply", id, "--pushback", "F1=It is checked.", "--reviewer", "codex:small")
    async with dashboard(id) as screen:
        await screen.sees("raised in round 2 · same place as F1")
