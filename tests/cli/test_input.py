"""What people type, save and pipe in."""

import subprocess
import sys

import pytest

from review_negotiator.core.usecases import queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import Gate
from tests.support.world import finish


@pytest.mark.parametrize(
    "arguments",
    [
        ["--efort", "high"],
        ["high"],
        ["--base", "main", "--whole-tree"],
        ["--max-rounds", "0"],
        ["--model=-c"],
        ["-F", "nope"],
    ],
)
def test_bad_usage_starts_nothing(world, arguments):
    result = world.run("review", *arguments, "--json")
    assert (result.code, set(result.json)) == (2, {"error", "message", "currentStatus"})
    assert queries.listing(world.store, None)[1] == 0


def test_a_reply_saved_as_windows_text_reads_as_a_clean_one(world):
    id = manual.objected(scope=Scope(plan_file=world.write("plan.md", "One.\nTwo.\n")))
    world.write("reply.md", "\ufeffNo.\r\nReally.\r\n")
    world.codex.script(Gate())
    world.run("reply", "-d", "pushback", "-F", "reply.md", "--detach")
    assert queries.get(world.store, id).session.messages[-1].body == "No.\nReally.\n"


def test_endless_input_is_refused_at_the_limit(world):
    with subprocess.Popen([sys.executable, "-c", "while True: print('x' * 999)"], stdout=subprocess.PIPE) as source:
        result = finish(world.spawn("review", "--plan", "-", stdin=source.stdout), None)
        source.kill()
    assert result.code == 2 and "600,000" in result.err


def completions(world, line):
    words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" ")), "_NEGOTIATOR_COMPLETE": "bash_complete"}
    return world.run(env=words).out.split()


def test_the_shell_completes_a_command(world):
    assert completions(world, "negotiator rev") == ["plain,review"]


def test_the_shell_completes_an_id(world):
    id = manual.start()
    assert completions(world, f"negotiator show {id[0]}") == [f"plain,{id}"]


def test_running_out_of_memory_is_a_refusal(world):
    script = "from review_negotiator.core.usecases import start; start.preview = lambda *_: bytearray(2**60); "
    script += "from review_negotiator.cli.entry import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "review", "--dry-run"], capture_output=True, text=True)
    assert done.returncode == 2 and done.stderr.startswith("Error: There is not enough memory")
