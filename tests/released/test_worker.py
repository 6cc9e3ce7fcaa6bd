import subprocess
import sys


def test_a_worker_that_is_given_no_turn_leaves_without_a_trace(empty_world):
    """A dashboard or an MCP server that outlives an upgrade still starts its workers in this way."""
    log = empty_world.folder / "spare.log"
    log.touch()
    command = [sys.executable, "-I", "-m", "review_negotiator.core.worker", log]
    done = subprocess.run(command, input=b"", env=empty_world.env, cwd="/", capture_output=True)
    assert (done.returncode, log.exists()) == (0, False), done.stderr
