"""The documented workflow: how it sets up the runner, and its own commands after that."""

import json
import re
import subprocess
from itertools import count

import pytest
import yaml

from tests.support import conda_forge
from tests.support.github import ACTIONS
from tests.support.github_server import TOKEN
from tests.support.model_server import answers, fails, finding, shell
from tests.support.world import FIXED, PROJECT

MANUAL = (PROJECT / "docs" / "pull-requests.md").read_text()
WORKFLOW = re.search(r"(?s)```yaml\n(.*?)```", MANUAL)[1]
JOB = yaml.safe_load(WORKFLOW)["jobs"]["review"]
STEPS = [step for step in JOB["steps"] if step.get("run", "").startswith("negotiator ")]
(SET_STATE_FOLDER,) = (step["run"] for step in JOB["steps"] if "GITHUB_ENV" in step.get("run", ""))
VALUES = {
    "github.base_ref": "main",
    "github.event.pull_request.number": "7",
    "github.token": TOKEN,
    "secrets.CODEX_API_KEY": "a-dummy-model-key",
}


def test_the_workflow_passes_actionlint():
    actionlint = conda_forge.usual_folder("actionlint") / "bin" / "actionlint"
    checked = subprocess.run([actionlint, "-"], input=WORKFLOW, text=True, capture_output=True)
    assert (checked.returncode, checked.stdout) == (0, "")


def test_the_workflow_prepares_a_runner_on_which_the_tested_codex_can_start():
    tested = json.loads((PROJECT / "tests/agents/package.json").read_text())["dependencies"]["@openai/codex"]
    set_up = "\n".join(step.get("run", "") for step in JOB["steps"][: JOB["steps"].index(STEPS[0])])
    assert f"@openai/codex@{tested}\n" in set_up and "kernel.apparmor_restrict_unprivileged_userns=0" in set_up
    assert JOB["runs-on"] == "ubuntu-24.04"


def test_the_job_is_never_skipped_since_that_would_count_as_passed():
    refusal = JOB["steps"][0]
    assert "if" not in JOB and "dependabot" in refusal["if"] and refusal["run"].endswith("exit 1\n")


@pytest.fixture
def run_job(world, github):
    """Runs the steps as a runner would, with a new clone and state folder. Gives their exit codes, and the last log."""
    github.viewer, numbers = ACTIONS, count()

    def run(*model_steps):
        folder = world.folder / f"runner-{next(numbers)}"
        clone = folder / "client"
        world.git("clone", "-q", github.clone_url, clone)
        world.git("fetch", "-q", "origin", "refs/pull/7/head", cwd=clone)
        world.git("switch", "-q", "--detach", "FETCH_HEAD", cwd=clone)
        runner = {name: value for name, value in world.env.items() if name != "GH_TOKEN"}
        runner |= {"GITHUB_ACTIONS": "true", "RUNNER_TEMP": str(folder), "GITHUB_ENV": str(folder / "env")}
        subprocess.run(["bash", "-ec", SET_STATE_FOLDER], env=runner, check=True)
        runner |= dict(line.split("=", 1) for line in (folder / "env").read_text().splitlines())
        world.codex.script(*model_steps)
        codes = []
        for step in STEPS:
            given = JOB["env"] | step.get("env", {})
            env = {name: re.sub(r"\$\{\{ (\S+) \}\}", lambda it: VALUES[it[1]], given[name]) for name in given}
            command = ["bash", "-ec", step["run"]]
            done = subprocess.run(command, cwd=clone, env=runner | env, input="", capture_output=True, text=True)
            codes.append(done.returncode)
            if done.returncode:
                break
        return codes, done.stdout

    return run


def test_five_pushes_end_green_with_one_thread_for_each_finding(world, github, run_job):
    github.push({"names.py": "x = 1\n", "wait.py": "sleep(60)\n"})
    bad_name = finding("A bad name", file="names.py", line=1, quote="x = 1")
    slow = finding("Slow", file="wait.py", line=1, quote="sleep(60)")
    look_for_the_token = shell("env; cat /proc/[0-9]*/environ | tr '\\0' '\\n' | grep TOKEN")
    codes, log = run_job(look_for_the_token, answers("request_changes", findings=[finding(), bad_name, slow]))
    assert codes == [0, 0, 1] and "/defer REASON" in log and "ession" not in log
    assert "PATH=" in world.codex.requests[-1].text and TOKEN not in world.codex.requests[-1].text
    division, name, wait = (thread[0] for thread in github.threads)

    github.push({"calc.py": FIXED})
    github.reply(name, "I disagree, I will not change this.")
    rulings = {"F2": "upheld", "F3": "upheld"}
    assert run_job(answers("request_changes", rulings={"F1": "resolved", **rulings}))[0] == [0, 0, 1]
    assert "replied: author wrote:\nI disagree, I will not change this." in world.codex.requests[-1].text

    github.push({"README.md": "# Calc\n"}, force=True)
    assert run_job(answers("request_changes", rulings=rulings))[0] == [0, 0, 1]

    github.reply(name, "/defer It is renamed in the next release.", "maintainer", "NONE")
    github.push({"README.md": "# The calculator\n"})
    codes, log = run_job(answers("request_changes", rulings={"F3": "upheld"}))
    assert codes == [0, 0, 1] and "To clear F3," in log

    github.push({"wait.py": "pass\n"})
    codes, log = run_job(answers("approve", rulings={"F3": "resolved"}))
    assert codes == [0, 0, 0] and "F2 deferred" in log
    assert "x = 1" in world.codex.requests[-1].text and "return None" in world.codex.requests[-1].text
    assert [len(thread) for thread in github.threads] == [2, 5, 2]
    assert all(map(github.is_resolved, (division, name, wait)))
    assert len(github.reviews) == 5 and "## Agreed; F2 deferred" in github.reviews[-1]["body"]


def test_a_failed_turn_posts_nothing_and_says_to_run_the_job_again(github, run_job):
    codes, log = run_job(fails(400, message="Broken."))
    assert (codes, github.reviews) == ([1], []) and "re-run the job" in log and "negotiator turn" not in log
