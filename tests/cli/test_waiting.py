"""Following a turn from the shell."""

import re
import signal

from review_negotiator.core.usecases import moves
from tests.support import manual
from tests.support.model_server import Gate, answers, shell
from tests.support.outcomes import patch_named
from tests.support.world import finish


def test_the_reviewers_progress_shows_on_stderr(world):
    world.codex.script(
        lambda request: shell(f"cat {patch_named(request, 'change')}", thought="**Reading the patch**"),
        answers("approve"),
    )
    result = world.run("review")
    assert re.search(r"Reviewing feature against main at \w+ \(1 file, \+1 −1\), with Codex", result.err)
    assert "Reading the patch" in result.err
    assert "$ cat change.patch" in result.err


def test_ctrl_c_leaves_the_turn_running(world):
    world.codex.script(gate := Gate(answers("approve")))
    process = world.spawn("review")
    gate.wait()
    process.send_signal(signal.SIGINT)
    result = finish(process)
    assert result.code == 130 and "goes on" in result.err and "negotiator cancel" in result.err
    gate.release()
    assert world.run("wait").code == 0


def test_wait_reports_a_closed_session_by_its_outcome(world):
    agreed, unfinished = manual.agreed(), manual.objected()
    for id in (agreed, unfinished):
        moves.close(world.store, id)
    assert [world.run("wait", id).code for id in (agreed, unfinished)] == [0, 1]
