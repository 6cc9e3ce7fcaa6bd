"""The shell steps of the documented workflow, after its installation."""

import re
import subprocess

import pytest

from tests.support.github import ACTIONS
from tests.support.model_server import answers, fails, finding
from tests.support.world import PROJECT

STEPS = re.findall(r"(?m)^ +run: (negotiator .*)", (PROJECT / "docs" / "pull-requests.md").read_text())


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
