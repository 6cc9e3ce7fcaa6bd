"""A server that reports far fewer input tokens than we sent has cut the prompt."""

from dataclasses import replace
from pathlib import Path

import pytest

from review_negotiator.core.agents.protocol import Request
from review_negotiator.core.jobs.answers import require_uncut_prompt
from review_negotiator.core.model.turn import Usage
from tests.support.model_server import answers, calls
from tests.support.outcomes import failed

CODE = "".join(f"price_{number} = total(prices) / len(prices)\n" for number in range(1000))
READS = {
    "codex": calls("exec_command", {"cmd": "ls", "login": False}),
    "claude": calls("Glob", {"pattern": "*"}),
    "gemini": calls("glob", {"pattern": "*"}),
}


@pytest.mark.parametrize("agent", READS)
def test_a_cut_prompt_fails_the_turn_though_the_sum_of_its_requests_is_plausible(world, agent):
    world.commit({"prices.py": CODE})
    steps = [READS[agent], READS[agent], answers("approve")]
    getattr(world, agent).script(*(replace(step, input_tokens=4096) for step in steps))
    error = failed(world.run("review", "--json", "--reviewer", agent))
    assert error["code"] == "too_large" and "only 4,096 tokens" in error["message"]


def test_the_advice_to_lower_part_size_works(world):
    world.commit({"prices.py": CODE})
    world.codex.otherwise = lambda request: replace(answers("approve"), input_tokens=min(request.tokens, 4096))
    assert "NEGOTIATOR_PART_SIZE" in failed(world.run("review", "--json"))["message"]
    assert world.run("turn", "--json", env={"NEGOTIATOR_PART_SIZE": "20000"}).json["status"] == "agreed"


@pytest.mark.parametrize(
    ("prompt", "usage"),
    [
        (CODE, Usage()),
        (CODE, Usage(input_tokens=20, cached_input_tokens=10_000)),
        (("#" + "-" * 99 + " " * 99 + "\n") * 500, Usage(input_tokens=1500)),
        ("a 1 " * 10_000, Usage(input_tokens=10_000)),
    ],
    ids=["no count", "cached tokens counted apart", "text that takes few tokens", "a count that is an estimate"],
)
def test_an_honest_server_is_never_suspected(prompt, usage):
    require_uncut_prompt("codex", Request(prompt, Path()), usage)
