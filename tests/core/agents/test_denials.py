"""A patch holds no file that its reader's own settings deny it."""

import re
import shlex
from pathlib import Path

import pytest

from tests.support import manual
from tests.support.model_server import answers, calls, returns, shell, together
from tests.support.outcomes import failed, patch_named

NAMES = """notes sub/notes notes.txt keys/a sub/keys/a config/a.json config/x/a.json sub/config/a.json a.dump sub/a.dump
top/a sub/top/a n/a n/ok b1 b3 dir/a sub/dir/a c.yml whole/a far/away/a""".split()  # noqa: SIM905


def write_all(world):
    return [world.write(name, f"HELD BY {name};\n") for name in NAMES]


def held(text):
    return set(re.findall(r"HELD BY (\S+);", text))


def reading_the_patch(then, patches):
    def step(request):
        patches.append(Path(patch_named(request, "change")).read_text())
        return then

    return step


def test_claudes_patch_holds_just_what_claude_code_lets_it_read(world):
    rules = ["./notes", "./keys/**", "config/*.json", "./*.DUMP", "n/*", "!n/ok", "b[12]", "./dir/", "*.{yml,yaml}"]
    rules += [f"/{world.repo}/whole/**", "//**/repo/far/**", "~/*.txt", "broken\\"]
    world.configure_claude({"permissions": {"deny": [f"Read({rule})" for rule in rules]}})
    from_the_change = {"permissions": {"deny": ["Read(/top/**)", "Read(!notes)"]}}
    world.configure_claude(from_the_change, world.repo / ".claude/settings.json")
    reads, patches = together(*(calls("Read", {"file_path": str(path)}) for path in write_all(world))), []
    world.claude.script(reading_the_patch(reads, patches), answers("approve"))

    result = world.run("review", "--json", "--reviewer", "claude")

    free = {"notes.txt", "config/x/a.json", "sub/config/a.json", "sub/top/a", "n/ok", "b3", "c.yml"}
    assert held(patches[0]) == held(world.claude.requests[-1].text) == free
    assert {entry["path"] for entry in result.json["skipped"]} == set(NAMES) - free


def test_codexs_patch_holds_just_what_codex_lets_it_read(world):
    rules = '{"**/*.dump"="deny", "*.txt"="deny", keys="deny", "*.{yml,yaml}"="deny", "notes"="deny"}'
    world.configure_codex(
        'default_permissions = "mine"',
        f'[permissions.mine]\nextends = ":workspace"\n[permissions.mine.filesystem]\nglob_scan_max_depth = 3\n'
        f'":workspace_roots" = {rules}\n"{world.repo}/whole" = "deny"\n"~/.ssh" = "deny"',
    )
    write_all(world)
    patches = []
    world.codex.script(reading_the_patch(shell(f"cat {' '.join(NAMES)}; true"), patches), answers("approve"))

    assert world.run("review").code == 0

    denied = {"a.dump", "sub/a.dump", "notes.txt", "keys/a", "c.yml", "notes", "whole/a"}
    assert held(patches[0]) == held(world.codex.requests[-1].text) == set(NAMES) - denied


@pytest.fixture
def with_a_file_that_claude_is_denied(world):
    world.configure_claude({"permissions": {"deny": ["Read(./keys/**)"]}})
    world.write("keys/a", "HELD BY keys/a;\n")


def test_a_later_round_skips_a_denied_file_too_and_the_gate_names_it(world, with_a_file_that_claude_is_denied):
    world.claude.otherwise = answers("approve")
    assert world.run("review", "--reviewer", "claude").code == 0
    world.write("keys/b", "more")
    world.write("more.py", "pass\n")
    assert [entry["path"] for entry in world.run("reply", "--json").json["skipped"]] == ["keys/a", "keys/b"]
    check = world.run("check")
    assert check.code == 0 and "keys/b" in check.out and world.run("check", "--strict").code == 1


def test_a_second_reviewer_that_is_denied_more_gets_a_review_of_its_own(world, with_a_file_that_claude_is_denied):
    manual.start()
    error = failed(world.run("turn", "--json", "--reviewer", "claude"))
    assert error["code"] == "bad_config" and "keys/a" in error["message"] and world.claude.requests == []

    world.claude.script(answers("approve"))
    _, *advised = shlex.split(re.search("`(.+)`", error["message"])[1])
    assert world.run(*advised).code == 0


def test_the_proposer_is_not_handed_what_it_is_denied(world, with_a_file_that_claude_is_denied):
    manual.objected()
    reply = {"summary": "No.", "responses": [{"finding": "F1", "disposition": "pushback", "note": "No."}], "plan": None}
    patches = []
    world.claude.script(reading_the_patch(returns(reply), patches))
    world.codex.script(answers("approve", rulings={"F1": "withdrawn"}))
    assert world.run("auto").code == 0
    assert "return a / b" in patches[0] and not held(patches[0])


def skipped(world, reviewer):
    result = world.run("review", "--dry-run", "--json", "--reviewer", reviewer)
    return [entry["path"] for entry in result.json["skipped"]]


def configure_profile(world, rules, extends='extends = ":workspace"'):
    profile = f"[permissions.mine]\n{extends}\n[permissions.mine.filesystem]\n{rules}"
    world.configure_codex('default_permissions = "mine"', profile)


def test_a_rule_holds_through_a_link(world):
    world.write("data/real/a", "1\n")
    (world.repo / "keys").symlink_to("data/real")
    world.commit()
    world.configure_claude({"permissions": {"deny": ["Read(./keys/**)"]}})
    configure_profile(world, '":project_roots" = {keys = "deny"}')
    assert "data/real/a" in skipped(world, "claude") and "data/real/a" in skipped(world, "codex")


def test_a_rule_for_the_main_work_tree_holds_in_a_linked_one(world):
    world.commit({"keys/a": "1\n"})
    world.configure_claude({"permissions": {"deny": [f"Read(/{world.repo}/keys/**)"]}})
    world.git("worktree", "add", "-q", "--detach", linked := world.folder / "linked")
    world.repo = linked
    assert skipped(world, "claude") == ["keys/a"]


def test_a_profile_that_lists_what_may_be_read_denies_the_rest(world):
    world.commit({"src/a": "1\n", "src/deep/b": "1\n", "src/key": "1\n"})
    configure_profile(world, '":minimal" = "read"\n":workspace_roots" = {src = "write", "src/key" = "deny"}', "")
    assert skipped(world, "codex") == ["calc.py", "src/key"]


def test_review_rules_do_not_bring_in_a_denied_file(world):
    world.git("switch", "-q", "main")
    world.commit({"CLAUDE.md": "Be kind. @keys/notes.md", "keys/notes.md": "HELD BY keys/notes.md;"})
    world.git("rebase", "-q", "main", "feature")
    world.configure_claude({"permissions": {"deny": ["Read(./keys/**)"]}})
    world.claude.script(answers("approve"))
    assert "keys/notes.md could not be read" in world.run("review", "--reviewer", "claude").err
    assert "Be kind." in world.claude.requests[0].text and not held(world.claude.requests[0].text)


def test_after_a_new_deny_rule_the_gate_advises_a_new_review(world):
    world.write("keys/a", "1\n")
    manual.agreed()
    configure_profile(world, '":workspace_roots" = {keys = "deny"}')
    world.write("more.py", "1\n")
    assert world.run("check", "--json").json["next_steps"] == ["negotiator review"]
