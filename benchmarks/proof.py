"""What `negotiator prove` adds to a command: beside a `.venv` of real packages, and to a Go test with a warm cache."""

import shutil
import subprocess
import sysconfig
from functools import partial
from pathlib import Path
from unittest import mock

from benchmarks import repositories, timing
from benchmarks.table import row
from review_negotiator.core.usecases import queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import finding
from tests.support.proving import PYTHON, reproduction, with_python
from tests.support.store import current_store
from tests.toolchains import other_setups
from tests.toolchains.user import User

VENV_BYTES = 50 * 2**20
LARGEST_PACKAGE_BYTES = 12 * 2**20  # so that it is many small files, which are slower to copy than a few large ones
ROUNDS = 11
CHANGED_FILE = "src/pkg00/mod0000.py"
COMMAND = f"""python -c 'import time; open("{CHANGED_FILE}").read(); time.sleep(2)'"""
AT_ONCE = 4
GO_TEST = "go test -count=1 ./..."


def _sizes(folder):
    return [path.stat().st_size for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]


def _packages():
    """50 MB of the packages of the venv that runs this."""
    total, packages = 0, []
    for package in sorted(Path(sysconfig.get_path("purelib")).glob("*/__init__.py")):
        size = sum(_sizes(package.parent))
        if total < VENV_BYTES and size <= LARGEST_PACKAGE_BYTES:
            packages.append(package.parent)
            total += size
    assert total >= VENV_BYTES
    return packages


def _project_with_a_venv(world, times):
    repo = repositories.make(world, f"proof{times}", *repositories.SIZES["S"])
    (repo / ".git" / "info" / "exclude").write_text(".venv\n")
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", repo / ".venv"], check=True)
    (site,) = repo.glob(".venv/lib/*/site-packages")
    (site / "_project.pth").write_text(f"{repo}/src\n")
    for package in _packages():
        for number in range(times):
            shutil.copytree(package, site / f"{package.name}{number}")
    sizes = _sizes(repo / ".venv")
    row(f"a .venv of {len(sizes):,} files", sum(sizes) / 2**20, "MB")
    return repo


def _session(repo, file, command, number=1):
    """The id of a session with reproductions that pass, so that `prove` runs each one once and exits with 0."""
    cited = {"file": file, "line": 1, "quote": (repo / file).read_text().splitlines()[0]}
    found = [finding(str(it), **cited, reproduction=reproduction(command, files={})) for it in range(number)]
    return manual.objected(*found, scope=Scope(repo))


def _python(world):
    usual, large = (_project_with_a_venv(world, times) for times in (1, 10))
    in_the_venv = world.env | {"PATH": f"{usual}/.venv/bin:{world.env['PATH']}"}
    probes = {"bare": partial(timing.run, ["sh", "-c", COMMAND], in_the_venv, usual)}
    for name, repo, number in (("usual", usual, 1), ("large", large, 1), ("several", usual, AT_ONCE)):
        id = _session(repo, CHANGED_FILE, COMMAND, number)
        probes[name] = partial(timing.run, ["negotiator", "prove", id], world.env, repo)
    took = timing.interleaved(ROUNDS, probes)
    added = {name: took[name] - took["bare"] for name in ("usual", "large")}
    row("a command of 2 s, bare", took["bare"], "ms")
    row("negotiator prove", took["usual"], "ms", took["usual"] / took["bare"], "bare")
    row("what proof adds", added["usual"], "ms")
    row("what it adds with ten times the dependencies", added["large"], "ms", added["large"] / added["usual"], "that")
    row(f"{AT_ONCE} such reproductions", took["several"], "ms", took["several"] / took["usual"], "one")


def _go(world):
    user = User(world)
    case = other_setups.own_go_module_with_go_in_sdk(user)
    world.commit()
    world.write(case.file, (user.project / case.file).read_text() + "\n// A change.\n")
    user.run(GO_TEST)  # this fills Go's cache
    id = _session(user.project, case.file, GO_TEST)

    def latest_run():
        return queries.get(current_store(), id).session.findings[0].runs[-1].seconds * 1000

    run = partial(timing.run, env=world.env, cwd=user.project)
    probes = {"bare": partial(run, ["sh", "-c", GO_TEST]), "prove": partial(run, ["negotiator", "prove", id])}
    took = timing.interleaved(ROUNDS, probes | {"run": latest_run})
    row("a Go test with a warm cache, bare", took["bare"], "ms")
    row("its run in the sandbox", took["run"], "ms", took["run"] / took["bare"], "bare")
    row("all of negotiator prove", took["prove"], "ms", took["prove"] / took["bare"], "bare")


def measure(world):
    _python(with_python(world))
    with mock.patch.dict(world.env):  # later parts should not have Go's PATH
        _go(world)
