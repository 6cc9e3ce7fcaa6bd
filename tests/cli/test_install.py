"""Installed outside the checkout, it runs in a repository whose folders have the same names as ours."""

import os
import shutil
import subprocess

import pytest

from tests.support.model_server import answers
from tests.support.terminal import Terminal
from tests.support.world import PROJECT

MACHINE = dict(os.environ)  # uv needs the machine's own cache and index settings


def uv(*arguments):
    subprocess.run([PROJECT / ".tools/uv/bin/uv", "--quiet", *arguments], cwd=PROJECT, env=MACHINE, check=True)


def wheel(world):
    uv("build", "--out-dir", world.folder / "dist")  # by way of the sdist
    return next((world.folder / "dist").glob("*.whl"))


def git_url(world):
    source = world.folder / "source"
    shutil.copytree(PROJECT, source, symlinks=True, ignore=shutil.ignore_patterns(".*", "tests", "screenshots"))
    for command in ("init -q", "add -A", "commit -qm source"):
        world.git(*command.split(), cwd=source)
    return f"git+file://{source}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_reviews_a_repository_with_its_own_core_folder(world, source):
    target, pins = world.folder / "venv", world.folder / "pins.txt"
    uv("venv", target)
    uv("export", "--locked", "--no-dev", "--no-emit-project", "--no-hashes", "--output-file", pins)
    uv("pip", "install", "--python", target, "--constraints", pins, source(world))
    (world.bin / "negotiator").unlink()
    (world.bin / "negotiator").symlink_to(target / "bin" / "negotiator")
    for decoy in ("core/__init__.py", "core/worker.py", "review_negotiator/__init__.py", "pydantic.py", "psutil.py"):
        world.write(decoy, "raise SystemExit('the decoy ran')\n")
    world.codex.script(answers("approve"))

    assert world.run("review").code == 0
    with Terminal(["negotiator", "open"], world.env, world.repo) as screen:
        screen.sees("Agreed after 1 round")
