"""What commands print."""

import subprocess

from review_negotiator.core.usecases import export, queries
from tests.support import manual
from tests.support.model_server import answers, finding


def test_escape_codes_are_inert_in_plain_output(world):
    nasty = "[/x]\x1b]0;title\x07\x9b\u202e\r"
    world.write("\x1b[2J.py", "1\n")
    manual.objected(finding(nasty, body=nasty, file=nasty, quote=nasty), opening=nasty)
    commands = (["show"], ["list"], ["review", "--dry-run"], ["show", nasty], [nasty])
    results = [world.run(*command) for command in commands]
    printed = "".join(result.out + result.err for result in results)
    assert "[/x]␛]0;title␇<U+009B><U+202E>" in printed
    assert not set(printed) & set("\x1b\x07\x9b\u202e\r")


def test_a_reader_that_leaves_early_causes_no_traceback(world):
    manual.start("line\n" * 19_000)
    piped = subprocess.run("negotiator show | head -1", shell=True, env=world.env, capture_output=True, text=True)
    assert (piped.stdout, piped.stderr) == ("Awaiting review in round 1 of 4\n", "")


COMMANDS = "::error::x\n \t\u00a0::Add-Mask::x\nok\r::stop-commands::x\nsee ##[error]x\n```\n::warning file=a::x\n```"


def workflow_commands(output):
    """Return the lines that the runner of GitHub Actions would try to obey."""
    return [line for line in output.splitlines() if line.lstrip().startswith("::") or "##[" in line]


def test_no_text_becomes_a_command_in_github_actions(world):
    world.env["GITHUB_ACTIONS"] = "true"
    world.write("##[group]x.py", "1\n")
    world.codex.script(answers("request_changes", COMMANDS, [finding(COMMANDS, body=COMMANDS, suggestion=COMMANDS)]))
    commands = [["review", "--no-tui"], ["show"], ["list"], ["review", "--dry-run"], ["show", COMMANDS]]
    as_json = [["show", "--json"], ["export", "--format", "json"], ["export", "--format", "sarif"]]
    results = [world.run(*command) for command in commands + as_json]
    results.insert(1, world.run("export", env={}))  # into a real pipe, as on a runner
    assert workflow_commands("\n".join(result.out + result.err for result in results)) == []
    assert "::error::x" in results[0].out
    shown, exported, sarif = (result.json for result in results[-3:])
    assert "see ##[error]x" in shown["findings"][0]["body"] and exported == shown and sarif["runs"]


def test_an_export_to_a_file_is_exact_in_github_actions(world):
    id = manual.objected(finding(body=COMMANDS))
    with (world.home / "review.md").open("w") as file:
        world.spawn("export", env={"GITHUB_ACTIONS": "true"}, stdout=file).communicate()
    assert (world.home / "review.md").read_text() == export.export(
        world.store, queries.get(world.store, id), "markdown"
    ) + "\n"
