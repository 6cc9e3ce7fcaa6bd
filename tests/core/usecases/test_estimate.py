"""What `review --dry-run` says that the next step would cost."""

import pytest

from review_negotiator.core.model.session import AgentChoice
from review_negotiator.core.store import rehearsal, turns
from review_negotiator.core.usecases import continuing, queries, specs, start
from review_negotiator.core.usecases.estimate import Estimate, estimate
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import answers
from tests.support.parts import write_parts
from tests.support.spending import spend
from tests.support.world import FIXED


def estimated(world, spec=None, **choice):
    request = continuing.Request(AgentChoice(**choice))
    work = start.preview(world.store, Scope(), request.choice)
    if spec:
        work = specs.attach_text(work, spec)
    return estimate(world.store, continuing.plan(world.store, work, request))


def dump(world):
    with world.store.reading() as db:
        return list(db.iterdump())


def test_it_grows_by_what_codex_really_sends(world):
    small = estimated(world)
    world.write("values.py", "".join(f"value_{line} = {line}\n" for line in range(2000)))
    large = world.run("review", "--dry-run", "--json").json
    world.codex.script(answers("approve"))
    world.run("review")
    (request,) = world.codex.requests
    prompt = request.body["input"][-1]["content"][0]["text"]
    assert large["calls"] == 1 and len(prompt) // 4 < large["estimated_input_tokens"] < request.tokens
    patch = prompt[prompt.index("## The patch") : prompt.index("value_1999")]
    assert large["estimated_input_tokens"] - small.input_tokens == pytest.approx(len(patch) / 4, rel=0.03)


def test_each_reviewer_reads_each_part_and_one_reads_the_spec(world):
    write_parts(world, 2)
    plain, with_spec = (estimated(world, spec, reviewer="codex,claude") for spec in (None, "Divide. " * 1000))
    assert plain.calls == with_spec.calls == 4
    assert 2000 < with_spec.input_tokens - plain.input_tokens < 4000


def test_a_later_round_counts_only_what_is_new_and_stores_nothing(world):
    write_parts(world, 3)
    manual.objected(choice=AgentChoice(max_parts=3))
    world.write("calc.py", FIXED)
    before = dump(world)
    assert estimated(world).calls < 3
    assert dump(world) == before and list((world.state / "scratch").iterdir()) == []


def test_a_step_that_only_reports_costs_nothing(world):
    manual.objected()
    assert estimated(world) == Estimate(calls=0, input_tokens=0)


def test_a_step_that_would_be_refused_says_so(world):
    spend(manual.start(choice=AgentChoice(token_budget=1000)), 1000)
    result = world.run("review", "--dry-run")
    assert result.code == 0 and "It would be refused" in result.out and "its budget is 1,000" in result.out


def test_a_running_turn_is_not_taken_for_a_lost_one_in_the_copy(world):
    id = manual.start()
    running = spend(id, 0, state="running")
    with rehearsal.copy_of(world.store) as copy:
        assert queries.get(copy, id).side_jobs == []
    with world.store.reading() as db:
        assert turns.load(db, running.id).running
