"""Proof on ordinary set-ups, with no setting and unaltered commands. `make test-toolchains` runs the slow ones too."""

import os
from dataclasses import replace

import pytest

from review_negotiator.core.model.session import AgentChoice
from tests.support import manual
from tests.support.model_server import finding
from tests.support.proving import reproduction
from tests.toolchains import other_setups, python_setups
from tests.toolchains.case import EXPECTED
from tests.toolchains.user import User

SETUPS = [
    python_setups.itsdangerous_with_uv,
    python_setups.itsdangerous_in_conda,
    python_setups.diskcache_in_virtualenvs,
    python_setups.tomlkit_with_poetry,
    python_setups.humanize_with_a_generated_version,
    python_setups.pebble_with_multiprocessing,
    python_setups.pre_commit_hooks_with_our_test_that_commits,
    other_setups.own_npm_package_with_nvm,
    other_setups.own_pnpm_workspace_with_a_build,
    other_setups.google_uuid_with_go_outside_home,
    other_setups.own_go_module_with_go_in_sdk,
    other_setups.own_crate_with_rustup,
    other_setups.own_maven_project,
    other_setups.own_c_library_with_cmake,
]


@pytest.fixture
def user(empty_world):
    user = User(empty_world)
    os.chdir(user.project)
    return user


def edit(user, file, old, new):
    text = (user.project / file).read_text()
    assert text.count(old) == 1
    (user.project / file).write_text(text.replace(old, new))


def plant_bug(user, case):
    """First the tests must pass outside the sandbox. That leaves builds and caches of the old code."""
    user.run(case.test)
    user.run("git add -A && git commit --allow-empty -m 'Set up'")  # a set-up may write a lock file
    user.world.git("switch", "-qc", "feature")
    edit(user, case.file, case.right, case.wrong)
    user.world.commit()


def fix_bug(user, case):
    edit(user, case.file, case.wrong, case.right)


def review(user, case):
    """The id of a session that has found the bug."""
    line = (user.project / case.file).read_text().partition(case.wrong)[0].count("\n") + 1
    script = reproduction(case.reproduce, EXPECTED, case.scripts)
    found = finding("The planted bug", file=case.file, line=line, quote=case.wrong, reproduction=script)
    return manual.objected(found, choice=AgentChoice(test=case.test))


def prove(user, id, expect):
    """Runs `negotiator prove`, expecting these states of the reproduction and the tests. Returns their reasons."""
    result = user.world.run("prove", id, "--json")
    assert result.json["error"] is None, result.out
    claims = result.json["findings"][0]["proof"], result.json["tests"]
    details = "\n".join(f"{claim['reason']}\n{claim['runs'][-1]['output']}" for claim in claims)
    assert tuple(claim["state"] for claim in claims) == expect, details
    return [claim["reason"] for claim in claims]


def reproduce_and_fix(user, case, id):
    prove(user, id, ("reproduced", "failed"))
    fix_bug(user, case)
    prove(user, id, ("fixed", "passed"))


@pytest.mark.toolchains
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("set_up", SETUPS)
def test_a_bug_is_reproduced_and_then_fixed(user, set_up):
    case = set_up(user)
    plant_bug(user, case)
    reproduce_and_fix(user, case, review(user, case))


def test_an_installed_copy_could_not_run_until_it_is_made_editable(user):
    case = python_setups.itsdangerous_installed_as_a_copy(user)
    plant_bug(user, case)
    id = review(user, case)
    for reason in prove(user, id, ("could_not_run", "could_not_run")):
        assert "pip install -e" in reason

    user.run("uv pip install -e .")
    reproduce_and_fix(user, case, id)


def test_an_old_build_of_an_extension_could_not_run_until_the_commands_build_it(user):
    case = python_setups.markupsafe_with_an_old_build(user)
    plant_bug(user, case)
    id = review(user, case)
    for reason in prove(user, id, ("could_not_run", "could_not_run")):
        assert "build" in reason

    assert user.world.run("delete", id, "--yes").code == 0  # or the next review would inherit the old script
    build = "python setup.py -q build_ext --inplace"
    case = replace(case, test=f"{build} && {case.test}", reproduce=f"{build} && {case.reproduce}")
    reproduce_and_fix(user, case, review(user, case))
