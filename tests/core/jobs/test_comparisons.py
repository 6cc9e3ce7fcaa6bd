"""Real runs of a reproduction on the base and with the replacement, and of a fix three times."""

import pytest

from review_negotiator.core.usecases import moves, proofs, queries
from tests.support import manual
from tests.support.model_server import answers, finding, returns
from tests.support.proving import EXPECTED, provable, prove, record_run, with_python
from tests.support.world import BUGGY, FIXED, fingerprint, until

GUARD = "return a / b if b else None"
CATCHES_ALL = f"""\
import calc
try:
    calc.half(None)
except Exception as error:
    raise SystemExit(f"{EXPECTED}: {{error}}")
"""


@pytest.fixture
def world(world):
    return with_python(world)


def _results(finding):
    return finding["proof"]["state"], finding["proof"]["on_base"], finding["proof"]["with_replacement"]


def test_a_review_compares_a_new_reproduction_and_tells_both_sides(world):
    findings = [provable(replacement=GUARD), finding("Slow", "minor", why_no_reproduction="It takes\nan hour.")]
    world.codex.script(answers("request_changes", findings=findings), answers("approve", rulings={"F1": "withdrawn"}))
    responses = [{"finding": id, "disposition": "pushback", "note": "Callers check."} for id in ("F1", "F2")]
    world.claude.script(returns({"summary": "No.", "responses": responses, "plan": None}))
    first, second = world.run("review", "--prove", "--auto", "--json").json["findings"]
    assert _results(first) == ("reproduced", "passed", "passed") and second["why_no_reproduction"]
    for request in (world.claude.requests[0], world.codex.requests[-1]):
        told = ("On main: passed", "With the suggested fix: passed", "No reproduction: It takes an hour.")
        assert [text for text in told if text not in request.text] == []


def test_each_kind_of_replacement_gets_its_own_result_and_no_file_of_the_users_is_touched(world):
    world.write("calc.py", "\ufeff" + BUGGY.replace("\n", "\r\n"))
    id = manual.objected(
        provable("Cures", replacement=GUARD),
        provable("Does not cure", replacement="return a // b"),
        provable("Breaks", replacement="return a / undefined"),
        provable("Invented", replacement=GUARD) | {"quote": "return a % b"},
    )
    before = fingerprint(world.repo)
    cures, same, breaks, invented = (it["proof"] for it in prove(id)["findings"])
    results = [it["with_replacement"] for it in (cures, same, breaks, invented)]
    assert results == ["passed", "failed", "failed", "could_not_run"]
    assert "may break the code" in breaks["replacement_run"]["reason"] and not same["replacement_run"]["reason"]
    assert "was not found" in invented["replacement_run"]["reason"]
    assert fingerprint(world.repo) == before


def test_a_script_that_needs_new_code_could_not_run_on_the_base_even_if_it_catches_the_error(world):
    world.write("calc.py", f"{BUGGY}def half(n):\n    return n / 2\n")
    (found,) = prove(manual.objected(provable(files={"test_zero.py": CATCHES_ALL})))["findings"]
    assert _results(found) == ("reproduced", "could_not_run", None)


def test_the_base_passes_even_if_only_the_change_leads_to_the_findings_file(world):
    world.commit({"calc.py": "def divide(a, b):\n    pass\n", "exact.py": BUGGY})
    world.git("branch", "-f", "main")
    world.write("calc.py", "from exact import divide\n")
    (found,) = prove(manual.objected(provable() | {"file": "exact.py"}))["findings"]
    assert _results(found) == ("reproduced", "passed", None)


def test_a_failure_shows_while_the_base_still_runs_and_a_cancel_keeps_it(world):
    id = manual.objected(provable(command="python3 test_zero.py && sleep 999"))
    proofs.prove(world.store, id)
    until(lambda: queries.get(world.store, id).session.findings[0].runs)
    assert _results(moves.cancel(world.store, id).as_json()["findings"][0]) == ("reproduced", None, None)


def test_prove_makes_up_for_missing_comparisons_on_the_round_that_failed_and_a_fix_passes_three_times(world):
    world.write("calc.py", f"# Only the store has this round.\n{BUGGY}")
    record_run(id := manual.objected(provable(replacement=GUARD)), "F1", "failed")
    world.write("calc.py", FIXED)
    manual.reply(id, fixed=["F1"])
    assert _results(prove(id)["findings"][0]) == ("fixed", "passed", "passed")
    assert queries.get(world.store, id).session.findings[0].runs[-1].passes == 3


def test_a_minor_finding_that_fails_counts_for_prove_only_if_it_is_named(world):
    manual.review(manual.start(), "approve", findings=[provable(severity="minor")])
    result = world.run("prove")
    assert result.code == 0 and "Not passing, but not blocking either: F1." in result.out
    assert "passes on main, fails here" in result.out
    assert (world.run("prove", "--finding", "F1").code, world.run("check", "--strict").code) == (1, 0)
