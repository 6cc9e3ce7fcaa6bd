"""The copy tests the copy, and never the original."""

import json
import os
import subprocess

from review_negotiator.core import api
from tests.support import by_hand
from tests.support.proving import PYTHON, SCRIPT, proofs, provable, prove, with_python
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
    return site


def _of_the_shop():
    return provable(command="runner tests/zero.py", files={"tests/zero.py": SCRIPT.replace("calc", "shop")})


def test_an_editable_install_fails_and_then_passes(world):
    _with_an_editable_venv(world)
    id, before = by_hand.objected(_of_the_shop()), fingerprint(world.repo)
    assert _states(prove(id)) == ["reproduced"] and fingerprint(world.repo) == before
    world.write("src/shop/__init__.py", FIXED)
    assert _states(prove(id)) == ["fixed"]


def test_a_fix_that_is_not_staged_does_not_pass_for_what_is(world):
    _with_an_editable_venv(world)
    os.environ["NEGOTIATOR_HOME"] = str(world.home / "Application Support")  # no #! line can hold its space
    id = by_hand.objected(_of_the_shop(), scope=api.Scope(staged=True, base_ref="main"))
    world.write("src/shop/__init__.py", FIXED)
    assert _states(prove(id)) == ["reproduced"]


def test_an_installed_copy_of_the_project_is_never_run_in_its_place(world):
    site = _with_an_editable_venv(world)
    origin = {"url": world.repo.as_uri(), "dir_info": {}}
    world.write(site / "shop-1.0.dist-info" / "direct_url.json", json.dumps(origin))
    result = world.run("prove", by_hand.objected(_of_the_shop()))
    assert result.code == 1 and "pip install -e ." in result.out


def test_a_node_workspace_fails_and_then_passes(world):
    calc = "packages/calc/index.js"
    world.commit({".gitignore": "node_modules\n", calc: "exports.divide = (a, b) => a / b\n"})
    world.write("node_modules/check/cli.js", "#!/usr/bin/env node\nrequire(process.cwd() + '/zero.js')\n").chmod(0o755)
    (world.repo / "node_modules" / ".bin").mkdir()
    (world.repo / "node_modules" / ".bin" / "check").symlink_to("../check/cli.js")
    (world.repo / "node_modules" / "calc").symlink_to("../packages/calc")
    script = "require('assert').strictEqual(require('calc').divide(1, 0), null)"
    id = by_hand.objected(provable(command="check", expect="Infinity !== null", files={"zero.js": script}))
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
