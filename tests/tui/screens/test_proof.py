"""Proof on the screens. No test here starts a sandbox."""

import pytest

from review_negotiator.core.model.session import AgentChoice
from review_negotiator.core.present.proof_wording import SAVED_FILES_RUN_FREELY
from review_negotiator.core.usecases import queries, scheduling
from tests.support import manual
from tests.support.model_server import answers, finding
from tests.support.proving import EXPECTED, SCRIPT, provable, record_comparison, record_run
from tests.support.screen import NARROW, dashboard

NASTY = "[/x][b]\x1b[31m\u202e"


@pytest.fixture
def endless_sandbox(world):
    """A Codex whose sandbox never gets going."""
    world.stand_in("codex", "import time; time.sleep(600)")


async def test_each_state_has_its_own_words_in_the_list(world):
    id = manual.objected(*(provable(f"Fault {number}") for number in range(5)))
    for name, result in (
        ("F1", "failed"),
        ("F2", "failed"),
        ("F3", "passed"),
        ("F4", "could_not_run"),
        (None, "failed"),
    ):
        record_run(id, name, result)
    record_run(id, "F2", "passed", digest="edited")
    async with dashboard(id, NARROW) as screen:
        await screen.press("tab", "tab")
        await screen.sees("▲ reproduced", "✓ failed, now passes on later edits", "△ not reproduced", "! could not run")
        await screen.sees("· reproduction not run", "▲ tests fail")


async def test_a_fixed_findings_script_both_runs_and_the_tests_are_shown_as_inert_text(world):
    id = manual.objected(provable(command=NASTY, expect=NASTY, files={f"{NASTY}.py": f"x = '{NASTY}'"}))
    record_run(id, "F1", "failed", output=f"Before {NASTY}")
    record_run(id, "F1", "passed", digest="edited", output="After")
    record_run(id, None, "could_not_run", reason="Install pytest.", output="No pytest")
    async with dashboard(id) as screen:
        await screen.press("b")
        await screen.sees("Round 1: failed", "On edits after round 1: passed", "After")
        assert screen.text.count("[/x][b]␛[31m<U+202E>") == 5
        await screen.press("}")
        await screen.sees("$ pytest", "Install pytest.", "No pytest")


async def test_a_long_reason_is_whole_on_a_narrow_screen(world):
    id = manual.objected(provable())
    record_run(id, "F1", "could_not_run", reason=" ".join(f"word{number}" for number in range(30)))
    async with dashboard(id, NARROW) as screen:
        await screen.press("b")
        await screen.sees(*(f"word{number}" for number in range(30)))


async def test_without_proof_its_keys_say_why_and_stay_out_of_the_footer(world):
    async with dashboard(manual.objected(finding())) as screen:
        assert "proof" not in screen.text
        await screen.press("b")
        await screen.sees("F1 has no reproduction")


async def test_a_run_tells_its_result(world):
    (world.bin / "codex").unlink()
    async with dashboard(manual.objected(provable())) as screen:
        await screen.press("T")
        await screen.sees("F1: could not run.")


async def test_a_run_shows_that_it_is_running_and_can_be_stopped(world, endless_sandbox):
    async with dashboard(manual.objected(provable()), NARROW) as screen:
        await screen.press("b", "B")
        await screen.sees("◉ running now", "Proof is running on your work tree")
        await screen.press("s")
        await screen.sees("Proof was stopped", "reproduction not run")


async def test_a_run_whose_worker_dies_says_so(world, endless_sandbox):
    async with dashboard(id := manual.objected(provable())) as screen:
        await screen.press("b", "B")
        await screen.until(lambda: any(turn.pid for turn in queries.get(world.store, id).proofs))
        (worker,) = (it for it in world.processes() if it.pid == queries.get(world.store, id).proofs[0].pid)
        worker.kill()
        await screen.sees("The last run did not finish")


async def test_a_reproduction_is_saved_only_after_it_is_shown(world):
    saved = world.repo / "test_zero.py"
    async with dashboard(manual.objected(provable()), NARROW) as screen:
        await screen.press("S")
        await screen.sees(SAVED_FILES_RUN_FREELY[:40], EXPECTED, "Save (enter)")
        assert not saved.exists()
        await screen.press("enter")
        await screen.sees("Saved test_zero.py.")
    assert saved.read_text() == SCRIPT


async def test_a_file_that_configures_tools_is_saved_only_after_a_typed_yes(world):
    saved = world.repo / "conftest.py"
    async with dashboard(manual.objected(provable(files={"conftest.py": SCRIPT})), NARROW) as screen:
        await screen.press("S")
        await screen.sees("conftest.py may configure", "Save (enter)")
        await screen.press("enter")
        await screen.sees("Type yes to save")
        await screen.press("enter")
        assert not saved.exists()
        await screen.press(*"yes", "enter")
        await screen.sees("Saved conftest.py.")
    assert saved.read_text() == SCRIPT


async def test_a_deadlock_whose_reproductions_still_run_can_be_ruled_on_and_stopped(world, endless_sandbox):
    world.claude.script(answers("request_changes", findings=[provable()]))
    id = manual.start(max_rounds=1, choice=AgentChoice(reviewer="claude", prove=True))
    async with dashboard(scheduling.start_review(world.store, id)) as screen:
        await screen.sees("final position", "◉ running now", "Proof is running", without="reviewing")
        await screen.press("2", *"Real.", "enter")
        await screen.sees("1 ruled on", "◉ running now")
        await screen.press("s")
        await screen.sees("reproduction not run", "o overrule")
        await screen.press("escape", "tab", "tab", "tab")
        await screen.sees("The verdict stands.", without="no verdict")


async def test_the_start_form_says_that_proof_is_on(world, monkeypatch):
    monkeypatch.setenv("NEGOTIATOR_PROVE", "true")
    async with dashboard() as screen:
        await screen.press("n")
        await screen.sees("Proof is on")


async def test_a_long_script_fills_the_question_about_saving_it(world):
    script = "".join(f"line_{number} = 1\n" for number in range(1, 61))
    async with dashboard(manual.objected(provable(files={"test_long.py": script})), NARROW) as screen:
        await screen.press("S")
        await screen.sees("line_14 =", "Save (enter)")
        await screen.press(*"j" * 20)
        await screen.sees("line_60 =", "Save (enter)")


async def test_a_replacement_that_does_not_cure_shows_on_the_card_with_the_runs_and_before_it_is_applied(world):
    record_run(id := manual.objected(provable(replacement="return a // b")), "F1", "failed")
    record_comparison(id, "on_base", "passed")
    record_comparison(id, "with_replacement", "failed", output="Still wrong")
    line = "passes on main, fails here, still fails with the suggested fix"
    async with dashboard(id) as screen:
        await screen.sees(line)
        await screen.press("b")
        await screen.sees(line, "On main: passed", "With the suggested fix: failed", "Still wrong")
        await screen.press("escape", "A")
        await screen.sees("This may not fix F1", "Apply (enter)")


async def test_the_reason_for_no_script_is_on_the_card_as_inert_text(world):
    async with dashboard(manual.objected(finding(why_no_reproduction=NASTY)), NARROW) as screen:
        await screen.sees("No reproduction: [/x][b]␛[31m<U+202E>")
