"""Clean-up ends what it can, and never raises."""

import subprocess

import psutil
import pytest

from review_negotiator.core.process import reaper


@pytest.mark.parametrize(
    ("owner", "name"), [(psutil.Process, "environ"), (psutil.Process, "children"), (psutil, "process_iter")]
)
def test_a_program_is_ended_whatever_psutil_raises(monkeypatch, owner, name):
    def broken(*_, **__):
        raise SystemError("returned a result with an exception set")

    monkeypatch.setattr(owner, name, broken)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as program:
        reaper.reap("a marker that nothing has", [program.pid])
        assert program.wait(60) < 0
