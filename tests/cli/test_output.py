"""What commands print, and what they load to print it."""

import subprocess

from tests.support import by_hand
from tests.support.model_server import finding


def test_escape_codes_are_inert_in_plain_output(world):
    nasty = "[/x]\x1b]0;title\x07\x9b\u202e\r"
    world.write("\x1b[2J.py", "1\n")
    by_hand.objected(finding(nasty, body=nasty, file=nasty, quote=nasty), opening=nasty)
    commands = (["show"], ["list"], ["review", "--dry-run"], ["show", nasty], [nasty])
    results = [world.run(*command) for command in commands]
    printed = "".join(result.out + result.err for result in results)
    assert "[/x]␛]0;title␇<U+009B><U+202E>" in printed
    assert not set(printed) & set("\x1b\x07\x9b\u202e\r")


def test_a_reader_that_leaves_early_causes_no_traceback(world):
    by_hand.start("line\n" * 19_000)
    piped = subprocess.run("negotiator show | head -1", shell=True, env=world.env, capture_output=True, text=True)
    assert (piped.stdout, piped.stderr) == ("Awaiting review in round 1 of 4\n", "")


def test_showing_a_session_loads_no_dashboard_git_library_or_mcp(world):
    by_hand.start()
    profile = world.run("show", env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    imported = {line.rpartition(" ")[2] for line in profile.split("\n")}
    assert "pydantic" in imported
    assert not imported & {"textual", "git", "mcp"}
