"""The copy tests the copy, and never the original."""

import os
import subprocess

import pytest

from review_negotiator.core.usecases.scope import Scope
from tests.support import manual, sandboxes
from tests.support.proving import PYTHON, SCRIPT, commanding, proofs, provable, prove, with_python
from tests.support.world import BUGGY, FIXED, fingerprint

_CAPTURED = {"capture_output": True, "text": True, "check": True}


def _states(session):
    proofs = [finding["proof"] for finding in session["findings"]]
    return [proof if proof["state"] == "could_not_run" else proof["state"] for proof in proofs]


def _with_an_editable_venv(world, venv=None):
    """As pip leaves it: a .pth file that names the source, and a script that names the venv's Python."""
    world.commit({".gitignore": ".venv\n", "src/shop/__init__.py": BUGGY})
    venv = venv or world.repo / ".venv"
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", venv], check=True)
    (site,) = venv.glob("lib/*/site-packages")
    (site / "_shop.pth").write_text(f"{world.repo}/src\n")
    world.write(venv / "bin/runner", f"#!{venv}/bin/python\nimport sys\nexec(open(sys.argv[1]).read())\n").chmod(0o755)


def _of_the_shop():
    script = provable(command="runner tests/zero.py", files={"tests/zero.py": SCRIPT.replace("calc", "shop")})
    return script | {"file": "src/shop/__init__.py"}


def test_an_editable_install_fails_and_then_passes(world):
    _with_an_editable_venv(world)
    id, before = manual.objected(_of_the_shop()), fingerprint(world.repo)
    assert _states(prove(id)) == ["reproduced"] and fingerprint(world.repo) == before
    world.write("src/shop/__init__.py", FIXED)
    assert _states(prove(id)) == ["fixed"]


@pytest.mark.parametrize(
    ("install", "venv"),
    [
        (sandboxes.with_overlays, "home/env"),
        (sandboxes.with_codex_alone, "home/env"),
        (sandboxes.with_codex_alone, "repo/.venv"),
    ],
)
def test_a_fix_that_is_not_staged_does_not_pass_for_what_is(world, install, venv):
    install(world)
    _with_an_editable_venv(world, world.folder / venv)
    os.environ["PATH"] = f"{world.home}/env/bin:{world.bin}"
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


def test_a_link_in_the_change_leads_no_mount_point_onto_the_real_disk(world):
    world.commit({".gitignore": "node_modules\n", "web/index.js": ""})
    world.write("web/node_modules/left/index.js", "")
    (outside := world.folder / "outside").mkdir()
    link = subprocess.run(["git", "hash-object", "-w", "--stdin"], input=f"/oldroot{outside}", **_CAPTURED).stdout
    world.git("rm", "-q", "--cached", "web/index.js")
    world.git("update-index", "--add", "--cacheinfo", f"120000,{link.strip()},web")
    (proof,) = proofs(commanding("Runs", "true"), scope=Scope(staged=True, base_ref="main")).values()
    assert proof["state"] == "not_reproduced" and list(outside.iterdir()) == []


@pytest.mark.parametrize("install", [sandboxes.with_overlays, sandboxes.without_overlays])
def test_a_node_workspace_fails_and_then_passes(world, install):
    install(world)
    calc = "packages/calc/index.js"
    world.commit({".gitignore": "node_modules\n", calc: "exports.divide = (a, b) => a / b\n"})
    world.write("node_modules/check/cli.js", "#!/usr/bin/env node\nrequire(process.cwd() + '/zero.js')\n").chmod(0o755)
    (world.repo / "node_modules" / ".bin").mkdir()
    (world.repo / "node_modules" / ".bin" / "check").symlink_to("../check/cli.js")
    (world.repo / "node_modules" / "calc").symlink_to("../packages/calc")
    script = "fs = require('fs'); fs.mkdirSync('node_modules/.cache')\n"
    script += "require('assert').strictEqual(require('calc').divide(1, 0), null)"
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


def test_a_file_that_a_fix_puts_back_is_newer_than_what_was_built_from_it(world):
    world.git("switch", "-q", "main")
    world.commit({"table.in": "good", "table.h": "good"})
    world.git("switch", "-qc", "tables")
    world.commit({"table.in": "bad", "table.h": "bad"})
    id = manual.objected(commanding("Compares", "ls -t table.*"))
    world.write("table.in", "good")
    assert prove(id)["findings"][0]["proof"]["runs"][-1]["output"].split() == ["table.in", "table.h"]
