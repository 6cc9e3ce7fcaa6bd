"""Choosing which real sandbox a world has, and who runs it."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.world import AGENTS, NEGOTIATOR, PROJECT, finish

(BWRAP,) = AGENTS.parent.glob("@openai/codex-*/vendor/*/codex-resources/bwrap")
_NOBODY = 65534


def _install(world, name, script):
    (world.bin / name).unlink(missing_ok=True)
    (world.bin / name).write_text(f"#!/bin/sh\n{script}\n")
    (world.bin / name).chmod(0o755)


def with_overlays(world):
    """The system has bubblewrap, and there is no Codex."""
    (world.bin / "codex").unlink()
    (world.bin / "bwrap").symlink_to(BWRAP)


def without_overlays(world):
    """As with version 0.6, which also can't limit a folder's size."""
    (world.bin / "codex").unlink()
    real = shlex.quote(str(BWRAP))
    _install(world, "bwrap", f'[ "$1" = --help ] || exec {real} "$@"\n{real} --help | grep -v -e overlay -e --size')


def with_codex_alone(world):
    """Behind a shim, Codex's bubblewrap can't be found. So its own sandbox is used, as on macOS."""
    _install(world, "codex", f'exec {shlex.quote(str(AGENTS / "codex"))} "$@"')


def run_as_an_ordinary_user(world, *args):
    """If this is root, it becomes `nobody`, for whom an outer bubblewrap opens the way to the world and to our code."""
    if os.geteuid() != 0:
        return world.run(*args)
    needed = sorted({world.folder, PROJECT, Path(sys.base_prefix).resolve()})
    closed = sorted({parent for path in needed for parent in path.parents if not parent.stat().st_mode & 0o001})
    command = [BWRAP, "--dev-bind", "/", "/"]
    command += [word for folder in closed for word in ("--tmpfs", folder)]
    command += [word for path in needed for word in ("--dir", path, "--bind", path, path)]
    command += [shutil.which("setpriv", path=os.defpath), f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups"]
    chown = [shutil.which("chown", path=os.defpath), "-hR"]
    subprocess.run([*chown, f"{_NOBODY}:{_NOBODY}", world.folder], check=True)
    try:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return finish(subprocess.Popen([*command, NEGOTIATOR, *args], cwd=world.repo, env=world.env, **pipes))
    finally:
        subprocess.run([*chown, "0:0", world.folder], check=True)
