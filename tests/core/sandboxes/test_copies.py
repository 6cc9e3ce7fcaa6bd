"""The copy tests the copy, and never the original."""

import json
import os
import subprocess

import pytest

from review_negotiator.core import toolchains
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.proving import PYTHON, SCRIPT, proofs, provable, prove, with_python
from tests.support.scope import refusal
from tests.support.world import BUGGY, FIXED, fingerprint


def _states(session):
    return [finding["proof"]["state"] for finding in session["findings"]]


def _with_an_editable_venv(world):
    """As pip leaves it: a .pth file that names the source, and a script that names the venv's Python."""
    world.commit({".gitignore": ".venv\n", "src/shop/__init__.py": BUGGY})
    venv = world.repo / ".venv"
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", venv], check=True)
    (site,) = venv.glob("lib/*/site-packages")
    (site / "_shop.pth").write_text(f"{world.repo}/src\n")
    world.write(".venv/bin/runner", f"#!{venv}/bin/python\nimport sys\nexec(open(sys.argv[1]).read())\n").chmod(0o755)


def _of_the_shop():
    return provable(command="runner tests/zero.py", files={"tests/zero.py": SCRIPT.replace("calc", "shop")})


def test_an_editable_install_fails_and_then_passes(world):
    _with_an_editable_venv(world)
    id, before = manual.objected(_of_the_shop()), fingerprint(world.repo)
    assert _states(prove(id)) == ["reproduced"] and fingerprint(world.repo) == before
    world.write("src/shop/__init__.py", FIXED)
    assert _states(prove(id)) == ["fixed"]


def test_a_fix_that_is_not_staged_does_not_pass_for_what_is(world):
    _with_an_editable_venv(world)
    os.environ["NEGOTIATOR_HOME"] = str(world.home / "Application Support")  # no #! line can hold its space
    id = manual.objected(_of_the_shop(), scope=Scope(staged=True, base_ref="main"))
    world.write("src/shop/__init__.py", FIXED)
    assert _states(prove(id)) == ["reproduced"]


def test_a_linked_work_tree_that_shares_the_main_ones_venv_tests_its_own_code(world):
    _with_an_editable_venv(world)
    world.git("worktree", "add", "-q", linked := world.folder / "linked")
    (linked / ".venv").symlink_to(world.repo / ".venv")
    world.write("src/shop/__init__.py", FIXED)
    os.environ["NEGOTIATOR_PROVE_READ"] = str(world.repo)
    assert _states(prove(manual.objected(_of_the_shop(), scope=Scope(linked)))) == ["reproduced"]


@pytest.mark.parametrize(
    ("name", "source", "advice"), [("my_shop", None, "-e ./`"), ("vendored", "vendor/v", "-e ./vendor/v`")]
)
def test_an_installed_copy_of_the_projects_code_is_refused(tmp_path, name, source, advice):
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "My-Shop"\n')
    (record := tmp_path / f".venv/lib/python3.11/site-packages/{name}-1.0.dist-info").mkdir(parents=True)
    (tmp_path / ".venv" / "pyvenv.cfg").touch()
    if source:
        (record / "direct_url.json").write_text(json.dumps({"url": (tmp_path / source).as_uri(), "dir_info": {}}))
    assert advice in refusal(toolchains.check_dependencies, [tmp_path], [tmp_path / ".venv"]).message


def test_a_node_workspace_fails_and_then_passes(world):
    calc = "packages/calc/index.js"
    world.commit({".gitignore": "node_modules\n", calc: "exports.divide = (a, b) => a / b\n"})
    world.write("node_modules/check/cli.js", "#!/usr/bin/env node\nrequire(process.cwd() + '/zero.js')\n").chmod(0o755)
    (world.repo / "node_modules" / ".bin").mkdir()
    (world.repo / "node_modules" / ".bin" / "check").symlink_to("../check/cli.js")
    (world.repo / "node_modules" / "calc").symlink_to("../packages/calc")
    script = "require('assert').strictEqual(require('calc').divide(1, 0), null)"
    id = manual.objected(provable(command="check", expect="Infinity !== null", files={"zero.js": script}))
    assert _states(prove(id)) == ["reproduced"]
    world.write(calc, "exports.divide = (a, b) => (b ? a / b : null)\n")
    assert _states(prove(id)) == ["fixed"]


def test_an_excluded_file_is_in_the_copy_and_a_denied_one_is_not(world):
    with_python(world).write("data/rates.csv", "1,2\n")
    world.write("private.txt", "hidden\n")
    world.configure_claude({"permissions": {"deny": ["Read(./private.txt)"]}})
    os.environ.update(NEGOTIATOR_EXCLUDE="data", NEGOTIATOR_REVIEWER="claude")
    (proof,) = proofs(provable(command="cat data/rates.csv private.txt")).values()
    assert proof["runs"][0]["output"] == "1,2\ncat: private.txt: No such file or directory"
