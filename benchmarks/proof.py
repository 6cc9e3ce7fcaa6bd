"""What `negotiator prove` adds to a command's own time, in a project with a 50 MB `.venv` of real packages."""

import shutil
import subprocess
import sysconfig
from functools import partial
from pathlib import Path

from benchmarks import repositories, timing
from benchmarks.table import row
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.proving import PYTHON, commanding, with_python

VENV_BYTES = 50 * 2**20
LARGEST_PACKAGE_BYTES = 12 * 2**20  # so that it is many small files, which are slower to copy than a few large ones
ROUNDS = 11
COMMAND = "python -c 'import time; time.sleep(2)'"
AT_ONCE = 4


def _sizes(folder):
    return [path.stat().st_size for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]


def _add_venv(repo):
    """It is filled with packages of the one that runs this."""
    (repo / ".git" / "info" / "exclude").write_text(".venv\n")
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", repo / ".venv"], check=True)
    (site,) = repo.glob(".venv/lib/*/site-packages")
    (site / "_project.pth").write_text(f"{repo}/src\n")
    total = 0
    for package in sorted(Path(sysconfig.get_path("purelib")).glob("*/__init__.py")):
        size = sum(_sizes(package.parent))
        if total < VENV_BYTES and size <= LARGEST_PACKAGE_BYTES:
            shutil.copytree(package.parent, site / package.parent.name)
            total += size
    assert total >= VENV_BYTES


def measure(world):
    repo = repositories.make(with_python(world), "proof", *repositories.SIZES["S"])
    _add_venv(repo)
    sizes = _sizes(repo / ".venv")
    row(f"the .venv, in {len(sizes):,} files", sum(sizes) / 2**20, "MB")
    in_the_venv = world.env | {"PATH": f"{repo}/.venv/bin:{world.env['PATH']}"}
    probes = {"bare": partial(timing.run, ["sh", "-c", COMMAND], in_the_venv, repo)}
    for number in (1, AT_ONCE):
        id = manual.objected(*(commanding(str(it), COMMAND) for it in range(number)), scope=Scope(repo))
        probes[number] = partial(timing.run, ["negotiator", "prove", id], world.env, repo)
    took = timing.interleaved(ROUNDS, probes)
    row("a command of 2 s, bare", took["bare"], "ms")
    row("negotiator prove", took[1], "ms", took[1] / took["bare"], "bare")
    row("what proof adds", took[1] - took["bare"], "ms")
    row(f"{AT_ONCE} such reproductions", took[AT_ONCE], "ms", took[AT_ONCE] / took[1], "one")
