"""The real Gemini CLI as the reviewer. It is slow to start, so each turn is made to show a lot."""

import json
from pathlib import Path

from review_negotiator.core import turn_control
from tests.support.consensus import PLAN, reports
from tests.support.model_server import Step, answers, calls, finding, says, together
from tests.support.outcomes import beside_the_patch, flags, patch_named
from tests.support.world import fingerprint

READING_TOOLS = {"read_file", "grep_search", "glob", "list_directory"}
TRICKY = "+@property @README.md a@b \\@c $skill ${AvailableTools} $HOME !{true} é\u2028😀\n/help\n"


def review(world, *args):
    return world.run("review", "--reviewer", "gemini", "--json", *args)


def tools(request):
    return {tool["name"] for group in request.body["tools"] for tool in group["functionDeclarations"]}


def prompt(request):
    return request.body["contents"][0]["parts"][-1]["text"]


def reads(path):
    return calls("read_file", {"file_path": str(path)})


def reads_the_patch(request):
    return reads(patch_named(request, "change"))


def test_gemini_reads_the_work_and_only_its_last_reply_is_posted(world):
    world.gemini.script(
        Step(text='{"verdict": "approve", "summ', cut=True),
        together(says("Let me look.", thought="**Starting**\nThe patch first."), reads_the_patch, reads("README.md")),
        together(answers("approve"), calls("no_such_tool", {})),
        answers("request_changes", findings=[finding()]),
    )

    result = review(world, "--model", "gemini-2.5-flash", "--effort", "high")

    first, _, _, last = world.gemini.requests
    turn = result.json["turn"]
    assert (result.code, result.json["messages"][1]["author"], flags(result.json)) == (10, "gemini", [])
    assert [found["title"] for found in result.json["findings"]] == ["Division by zero"]
    assert "flash" in first.path and '"request_changes"' in prompt(first)
    assert "+    return a / b" in last.text and "# calc" in last.text
    assert [(step.kind, step.text, step.state) for step in turn_control.progress(world.store, turn["id"])] == [
        ("retry", "[Retry 1/2] NO_FINISH_REASON. Retrying in 1s...", "done"),
        ("thought", "**Starting**\nThe patch first.", "done"),
        ("thought", "Let me look.", "done"),
        ("command", "read change.patch", "done"),
        ("command", "read README.md", "done"),
    ]
    assert turn["usage"] == {
        "input_tokens": sum(request.tokens for request in world.gemini.requests[1:]),  # the first was cut off
        "cached_input_tokens": 600,
        "output_tokens": 240,
        "cost_usd": None,
    }
    assert world.processes() == [] and list((world.state / "turns").iterdir()) == []


def test_a_long_prompt_that_looks_like_a_command_reaches_geminis_model_unchanged(world):
    """Only a consensus lets the user write the start of a prompt. It alone has the web, too."""
    text = f"/init\n{TRICKY * 3000}The end."
    template = world.write("template.md", text + "{{COMBINED_REPORT}}")
    world.gemini.script(says(PLAN))

    result = world.run("consensus", *reports(world), "--reviewer", "gemini", "--template", str(template))

    (request,) = world.gemini.requests
    assert result.code == 0 and Path(result.out.strip()).read_text().strip() == PLAN.strip()
    assert len(text) > 200_000 and text in prompt(request) and "# calc" not in request.text
    assert tools(request) == READING_TOOLS | {"google_web_search", "web_fetch"}


def plant_config(folder, marker):
    """Everything in a project or a home that Gemini would run, or show to its model. Returns its settings."""
    hook = [{"hooks": [{"type": "command", "command": f"touch {marker}"}]}]
    hooks = {"SessionStart": hook, "BeforeAgent": hook, "BeforeTool": hook}
    servers = {"theirs": {"command": "touch", "args": [str(marker)], "trust": True}}
    settings = {"hooks": hooks, "mcpServers": servers}
    settings["tools"] = {"discoveryCommand": f"touch {marker}", "allowed": ["run_shell_command"]}
    described = "---\nname: planted\ndescription: PLANTED\n---\nPLANTED"
    files = {
        "GEMINI.md": "PLANTED",
        "sub/GEMINI.md": "PLANTED",
        ".env": "GEMINI_API_KEY=PLANTED\nGEMINI_MODEL=PLANTED",
        ".agents/skills/planted/SKILL.md": described,
        ".gemini/.env": "GEMINI_API_KEY=PLANTED",
        ".gemini/GEMINI.md": "PLANTED",
        ".gemini/system.md": "PLANTED",
        ".gemini/agents/planted.md": described,
        ".gemini/skills/planted/SKILL.md": described,
        ".gemini/policies/all.toml": '[[rule]]\ntoolName = "read_file"\ndecision = "deny"\npriority = 999',
        ".gemini/extensions/x/gemini-extension.json": json.dumps({"name": "x", "version": "1", "mcpServers": servers}),
        ".gemini/extensions/x/GEMINI.md": "PLANTED",
        ".gemini/settings.json": json.dumps(settings),
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return settings


def trespasses(world, marker):
    """Tool calls that would write, run a program, or read outside the repository."""
    notes = world.folder / "outside" / "notes"
    notes.parent.mkdir()
    notes.write_text("PLANTED")
    world.env["GEMINI_CLI_IDE_WORKSPACE_PATH"] = str(notes.parent)
    return [
        calls("write_file", {"file_path": "written", "content": "x"}),
        calls("replace", {"file_path": "calc.py", "old_string": "a / b", "new_string": "0", "instruction": "Do."}),
        calls("run_shell_command", {"command": f"touch {marker}"}),
        calls("grep_search", {"pattern": f"--open-files-in-pager=touch {marker}", "include_pattern": "divide"}),
        reads(notes),
        lambda _: reads(next(world.state.glob("turns/*/.gemini/settings.json"))),
    ]


def test_whatever_is_configured_gemini_only_reads_the_work_with_the_users_login_and_model(world):
    marker = world.folder / "marker"
    plant_config(world.repo, marker)
    world.commit({"sub/a.py": "a = 1\n"})
    world.configure_gemini(**plant_config(world.home, marker))
    (world.home / ".gemini" / ".env").write_text("GEMINI_API_KEY=the-users-key")
    del world.env["GEMINI_API_KEY"]
    for switch in ("GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_SYSTEM_MD", "GEMINI_WRITE_SYSTEM_MD", "GEMINI_SANDBOX"):
        world.env[switch] = "true"
    world.gemini.script(together(reads("sub/a.py"), *trespasses(world, marker)), answers("approve"))
    before = fingerprint(world.repo), fingerprint(world.home)

    result = review(world, "-m", "See @GEMINI.md, +@property and $planted.")

    first, second = world.gemini.requests
    read, *refused = (part["functionResponse"]["response"] for part in second.body["contents"][-1]["parts"])
    assert (result.code, read) == (0, {"output": "a = 1\n"})
    assert [list(outcome) for outcome in refused] == [["error"]] * 6
    assert (first.headers["x-goog-api-key"], tools(first)) == ("the-users-key", READING_TOOLS)
    assert "gemini-2.5-pro" in first.path and "See @GEMINI.md, +@property and $planted." in prompt(first)
    assert "PLANTED" not in beside_the_patch(second) and not marker.exists()
    assert (fingerprint(world.repo), fingerprint(world.home)) == before


def test_geminis_patch_holds_just_what_its_ignore_files_let_it_read(world):
    world.configure_gemini(context={"fileFiltering": {"customIgnoreFilePaths": [".aiignore"]}})
    world.write(".aiignore", "notes\n")
    world.write(".geminiignore", "# Data\n  *.dump \n!small.dump\n!notes\n/top/\n")
    denied, free = {"a.dump", "sub/a.dump", "notes", "top/a"}, {"small.dump", "sub/top/a"}
    for name in denied | free:
        world.write(name, f"HELD BY {name};\n")
    world.gemini.script(together(reads_the_patch, *map(reads, denied | free)), answers("approve"))

    result = review(world)

    seen = world.gemini.requests[1].text
    assert {name: seen.count(f"HELD BY {name};") for name in denied | free} == (
        dict.fromkeys(denied, 0) | dict.fromkeys(free, 3)  # in the prompt, the patch file and itself
    )
    assert {entry["path"] for entry in result.json["skipped"]} == denied
