"""The documented workflow: how it sets up the runner, and its steps after that."""

import json
import re
import subprocess

import pytest
import yaml

from tests.support.github import ACTIONS
from tests.support.model_server import answers, fails, finding
from tests.support.world import PROJECT

MANUAL = (PROJECT / "docs" / "pull-requests.md").read_text()
JOB = yaml.safe_load(re.search(r"(?s)```yaml\n(.*?)```", MANUAL)[1])["jobs"]["review"]
SCRIPTS = [step["run"] for step in JOB["steps"] if "run" in step]
STEPS = [script for script in SCRIPTS if script.startswith("negotiator ")]


def test_the_workflow_prepares_a_runner_on_which_the_tested_codex_can_start():
    tested = json.loads((PROJECT / "tests/agents/package.json").read_text())["dependencies"]["@openai/codex"]
    set_up = "\n".join(SCRIPTS[: SCRIPTS.index(STEPS[0])])
    assert f"@openai/codex@{tested}\n" in set_up and "kernel.apparmor_restrict_unprivileged_userns=0" in set_up
    assert JOB["runs-on"] == "ubuntu-24.04" and "github.actor != 'dependabot[bot]'" in JOB["if"]


@pytest.mark.parametrize(
    ("answer", "codes", "reviews"),
    [
        (answers("approve"), [0, 0, 0], 1),
        (answers("request_changes", findings=[finding()]), [0, 0, 1], 1),
        (fails(400, message="Broken."), [1], 0),
    ],
    ids=["agreed", "objected", "failed"],
)
def test_the_workflow_posts_a_verdict_and_passes_only_an_agreement(world, github, answer, codes, reviews):
    github.viewer = ACTIONS
    world.git("switch", "-q", "--detach")
    world.codex.script(answer)
    env, ended = world.env | {"BASE": "origin/main", "NUMBER": "7"}, []
    for step in STEPS:
        if not any(ended):
            ended.append(subprocess.run(["bash", "-ec", step], env=env, stdin=subprocess.DEVNULL).returncode)
    assert (ended, len(github.reviews)) == (codes, reviews)
