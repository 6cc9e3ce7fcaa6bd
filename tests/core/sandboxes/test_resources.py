"""The limits on a run, lowered so that a test can reach them."""

import shutil

import pytest

from review_negotiator.core.sandboxes import probe, resources
from review_negotiator.core.sandboxes.sandbox import Workspace
from review_negotiator.core.toolchains.project import IgnoredNeeds
from tests.support.proving import in_python, with_python

_HOLDS_40_MB = in_python("import time; held = b'x' * 40_000_000; time.sleep(60)")


async def _run(world, command):
    (with_python(world).home / ".cargo/registry").mkdir(parents=True)
    workspace = Workspace.create(world.folder / "run", [world.repo], IgnoredNeeds(), [])
    workspace.copy.mkdir(parents=True)
    return await probe.installed()[0].run(command, workspace, timeout=50)


@pytest.mark.parametrize(
    ("command", "excess"),
    [
        ("for n in $(seq 30); do sleep 60 & done; wait", "more than 20 processes"),
        (f"{_HOLDS_40_MB} & {_HOLDS_40_MB}; wait", "of memory"),
        ("head -c 70000000 /dev/zero > ~/.cargo/registry/large; sleep 60", "of memory"),
        ("head -c 70000000 /dev/zero > /dev/shm/large; sleep 60", "of memory"),
    ],
)
async def test_a_command_that_takes_too_much_is_stopped_with_no_result(empty_world, monkeypatch, command, excess):
    monkeypatch.setattr(resources, "MOST_PROCESSES", 20)
    monkeypatch.setattr(resources, "MOST_MEMORY_BYTES", 64 * 2**20)
    result = await _run(empty_world, command)
    assert result.exit_code is None and excess in result.why_stopped


async def test_a_command_that_fills_the_disk_is_stopped(empty_world, monkeypatch):
    real, large = shutil.disk_usage(empty_world.folder), empty_world.folder / "run/copy/large"
    monkeypatch.setattr(shutil, "disk_usage", lambda _: real._replace(used=0, free=0 if large.exists() else 100))
    assert "disk space" in (await _run(empty_world, "touch large; sleep 60")).why_stopped
