"""A change can't keep its own text from the reviewer and still pass."""

import json
import shlex

import pytest

from review_negotiator.core.base import limits
from review_negotiator.core.model.session import AgentChoice, Session
from review_negotiator.core.store import migration, sessions
from review_negotiator.core.usecases import briefing, checking, queries, start
from review_negotiator.core.usecases.scope import Scope
from tests.released.stored import format_2_session
from tests.support import manual
from tests.support.model_server import answers
from tests.support.scope import main_has, scope
from tests.support.store import current_store

CODE = "steal()\n"
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n"
GENERATED = "evil.py linguist-generated\n"
DENY_RULES = {
    "claude": (".claude/settings.json", json.dumps({"permissions": {"deny": ["Read(/evil.py)"]}})),
    "gemini": (".geminiignore", "evil.py\n"),
    "codex": (".codex/config.toml", '[permissions.own.filesystem.":workspace_roots"]\n"evil.py" = "deny"\n'),
}


def prompt(id):
    session = queries.get(current_store(), id).session
    return "\n".join(briefing.part_texts(current_store(), session, range(1, len(session.snapshot.parts) + 1)).values())


def passes(world, **question):
    """By the exact rule, and by change."""
    return [checking.check(world.store, world.repo, change=change, **question).passed for change in (False, True)]


def test_text_that_looks_binary_or_like_a_pointer_is_shown(world):
    disguises = {
        "nul": b"# \0\nsteal(0)\n",
        "padded": b"steal(1)\n#" + b"\0" * 9_000,
        "junk.py": PNG + b"\nsteal(2)\n",
        "script": b"#!/bin/sh\nsteal(3)\n" + PNG,
        "utf16": "steal(4)\r\n".encode("utf-16"),
        "utf16-with-no-mark": "steal(5)\n".encode("utf-16-be"),
        "utf32": "steal(6)\n".encode("utf-32"),
        "false-mark": b"\xff\xfe#\0\nsteal(7) # and some more\n",
        "pointer": POINTER.format("a" * 64) + "steal(8)\n",
        "long.js": f"{'x' * limits.LINE_CHARS * 2};steal(9)\n",
        "short": b"echo 'steal(10)'\n# \0\1\n",
        "package.json": b'["steal(11)\0\1"]',
    }
    world.commit(disguises)
    shown = prompt(id := manual.start())
    assert [number for number in range(len(disguises)) if f"steal({number})" not in shown] == []
    assert "\0" not in shown and queries.get(world.store, id).session.snapshot.skipped == []


def test_real_binary_files_and_pointers_are_only_named(world):
    main_has(world, {"logo.png": PNG, "model.bin": POINTER.format("a" * 64)})
    world.commit({"logo.png": PNG + b"\1", "model.bin": POINTER.format("b" * 64), "zeros": bytes(99)})
    assert "IHDR" not in prompt(manual.agreed())
    skipped = {entry.path: entry.reason for entry in checking.check(world.store, world.repo).skipped}
    assert skipped == {"logo.png": "binary", "model.bin": "stored in Git LFS", "zeros": "binary"}
    assert passes(world) == [True, True] and passes(world, strict=True) == [False, False]


def test_the_text_that_a_binary_file_or_a_link_replaces_or_becomes_is_shown(world):
    main_has(world, {"rules": "deny all\n", "icon": PNG})
    (world.repo / "icon").unlink()
    (world.repo / "icon").symlink_to("/etc/passwd")
    world.commit({"rules": PNG})
    shown = prompt(manual.agreed())
    assert "-deny all" in shown and "+/etc/passwd" in shown and "IHDR" not in shown
    assert passes(world) == [True, True]


@pytest.mark.parametrize("on_main", [False, True])
def test_text_is_shown_if_the_change_itself_moves_it_to_git_lfs(world, on_main):
    attributes = {".gitattributes": "evil.py filter=lfs\n"}
    main_has(world, attributes) if on_main else world.commit(attributes)
    world.write(f".git/lfs/objects/aa/aa/{'a' * 64}", CODE)
    world.commit({"evil.py": POINTER.format("a" * 64)})
    assert scope().skipped == ({"evil.py": "stored in Git LFS"} if on_main else {})


@pytest.mark.parametrize("place", ["repo/.gitattributes", "repo/.git/info/attributes", "home/.config/git/attributes"])
def test_only_the_default_branch_marks_a_file_as_generated(world, place):
    world.write(world.folder / place, GENERATED)
    world.commit({"evil.py": "1\n"})
    world.commit({"evil.py": "2\n"})
    world.write("evil.py", CODE)
    world.git("add", "evil.py")
    for source in ({}, {"extent": "uncommitted"}, {"staged": True}, {"commit": "HEAD"}, {"base_ref": "HEAD~1"}):
        assert "evil.py" in scope(**source).files


def test_a_mark_that_is_part_of_the_change_does_not_count_on_the_default_branch_either(world):
    world.git("switch", "-q", "main")
    world.commit({".gitattributes": GENERATED})
    world.commit({"evil.py": CODE, "more.py": "1\n"})
    assert "evil.py" in scope(base_ref="HEAD~2").files
    for commit in ("HEAD~1", "HEAD"):
        manual.agreed(scope=Scope(commit=commit))
    assert not checking.check(world.store, world.repo, change=True, base_ref="HEAD~2").passed


def test_a_file_that_the_default_branch_marks_as_generated_passes_unread(world):
    main_has(world, {".gitattributes": GENERATED})
    world.write("evil.py", CODE)
    assert "steal" not in prompt(manual.agreed()) and passes(world) == [True, True]


@pytest.mark.parametrize(("name", "content", "exclude"), [("vendor/x.py", CODE, ["vendor"]), ("x.bin", PNG, [])])
def test_a_rename_does_not_bring_skipped_content_past_the_gate(world, name, content, exclude):
    world.commit({name: content})
    manual.agreed(scope=Scope(exclude=exclude))
    world.git("mv", name, "run.py")
    manual.agreed(scope=Scope(staged=True))
    assert passes(world) == [False, False]


def test_a_rename_does_not_hide_the_removal_of_lines_that_an_agent_excluded(world):
    world.git("mv", "README.md", "notes.md")
    manual.agreed()
    world.commit()
    world.git("rm", "-q", "notes.md")
    world.write("more.py", "1\n")
    manual.agreed(scope=Scope(extent="uncommitted", exclude=["notes.md"]), author="claude")
    assert checking.check(world.store, world.repo, change=True).changed == ["README.md"]


def test_a_rename_out_of_an_excluded_folder_shows_the_whole_file(world):
    main_has(world, {"vendor/x.py": CODE})
    world.git("mv", "vendor/x.py", "x.py")
    assert "+steal()" in prompt(manual.start(scope=Scope(exclude=["vendor"])))


@pytest.mark.parametrize("is_tracked", [False, True])
def test_text_past_the_size_limit_fails_until_a_person_excludes_it(world, monkeypatch, is_tracked):
    monkeypatch.setattr(limits, "FILE_BYTES", 200)
    files = {"evil.py": CODE * 50, "logo.png": PNG}
    world.commit(files) if is_tracked else [world.write(*file) for file in files.items()]
    manual.agreed()
    for change in (False, True):
        assert checking.check(world.store, world.repo, change=change).next_steps == [
            "negotiator review --exclude=/evil.py"
        ]
    manual.agreed(scope=Scope(exclude=["/evil.py"]))
    assert passes(world) == [True, True]


@pytest.fixture(params=DENY_RULES)
def deny_rule(request, world, monkeypatch):
    """The file and the text of a rule that keeps evil.py from the usual reviewer."""
    monkeypatch.setenv("NEGOTIATOR_REVIEWER", request.param)
    trust = f'[projects."{world.repo}"]\ntrust_level = "trusted"\n'
    world.configure_codex('default_permissions = "own"', f'[permissions.own]\nextends = ":read-only"\n{trust}')
    return dict([DENY_RULES[request.param]])


def test_a_deny_rule_that_the_change_adds_fails_until_a_person_excludes_the_file(world, deny_rule):
    world.commit(deny_rule)
    world.commit({"evil.py": CODE})
    assert "steal" not in prompt(manual.agreed())
    for change in (False, True):
        assert checking.check(world.store, world.repo, change=change).next_steps == [
            "negotiator review --exclude=/evil.py"
        ]
    manual.agreed(scope=Scope(exclude=["/evil.py"]))
    assert passes(world) == [True, True]


def test_a_deny_rule_of_the_default_branch_lets_its_file_pass(world, deny_rule):
    main_has(world, deny_rule)
    world.write("evil.py", CODE)
    assert "steal" not in prompt(manual.agreed()) and passes(world) == [True, True]


@pytest.mark.parametrize(
    ("ignored_in", "is_the_users"), [(".git/info/exclude", True), (".gitignore", False), (".claude/.gitignore", False)]
)
def test_an_ignored_deny_rule_is_the_users_unless_the_change_ignores_it(world, ignored_in, is_the_users):
    world.write(ignored_in, "*\n" if ignored_in.startswith(".claude") else "settings.local.json\n")
    world.write(".claude/settings.local.json", DENY_RULES["claude"][1])
    world.write("evil.py", CODE)
    choice = AgentChoice(reviewer="claude")
    manual.review(start.start(world.store, start.preview(world.store, Scope(), choice), choice=choice).id, "approve")
    assert passes(world) == [is_the_users] * 2


@pytest.mark.parametrize(("globs", "env"), [(["evil.py"], {}), ([], {"NEGOTIATOR_EXCLUDE": "evil.py"})])
def test_an_agents_exclude_fails_and_the_advice_does_not_repeat_it(world, monkeypatch, globs, env):
    world.write("evil.py", CODE)
    with monkeypatch.context() as as_an_agent:
        for name, value in {"CLAUDECODE": "1", **env}.items():
            as_an_agent.setenv(name, value)
        id = manual.agreed(scope=Scope(exclude=globs))
        assert "steal" not in prompt(id) and passes(world) == [False, False]
        # While its variable is set, no review of the agent's own would help.
        assert checking.check(world.store, world.repo).next_steps == ([] if env else ["negotiator review"])
    world.write("more.py", "1\n")
    assert checking.check(world.store, world.repo).next_steps == ["negotiator review"]
    manual.reply(id)
    manual.review(id, "approve")
    assert passes(world) == [False, False]


def test_the_advice_after_an_agents_exclude_works_with_the_real_commands(world):
    world.write("evil.py", CODE)
    world.codex.otherwise = answers("approve")
    assert world.run("review", "--exclude", "evil.py", env={"CLAUDECODE": "1"}).code == 0
    (command,) = world.run("check", "--json").json["next_steps"]
    assert world.run(*shlex.split(command)[1:]).code == 0 and world.run("check").code == 0


def test_an_agent_may_repeat_a_persons_exclude_or_rely_on_the_settings(world, monkeypatch):
    monkeypatch.setenv("NEGOTIATOR_CONFIG", str(world.write(world.folder / "config.toml", 'exclude = ["*.lock"]')))
    world.commit({"evil.py": CODE, "a.lock": "1\n"})
    manual.start(scope=Scope(exclude=["evil.py"]))
    manual.agreed(scope=Scope(exclude=["evil.py"]), author="claude")
    assert passes(world) == [True, True]


def as_an_earlier_release_stored_it(id, skipped=None):
    """Give the session what the migration gives one of release 0.2, for the fields that this release lacked."""
    with current_store().writing() as db:
        session = sessions.load(db, id)
        old = format_2_session(exclude=session.exclude, author=session.rounds[0].proposal.author, skipped=skipped or [])
        converted = Session.model_validate(migration.convert_session(old))
        session.excluded_by, session.rules_commit = converted.excluded_by, converted.rules_commit
        if skipped:
            session.snapshot.skipped = converted.snapshot.skipped
        db.execute("UPDATE sessions SET document = ? WHERE id = ?", (session.model_dump_json(), id))


@pytest.mark.parametrize("author", ["person", "claude"])
def test_an_earlier_releases_exclude_is_from_whoever_started_its_session(world, author):
    world.write("evil.py", CODE)
    as_an_earlier_release_stored_it(manual.agreed(scope=Scope(exclude=["evil.py"]), author=author))
    assert passes(world) == [author == "person"] * 2


@pytest.mark.parametrize("reason", ["it has a line of more than 120,000 characters", "stored in Git LFS"])
def test_text_that_an_earlier_release_stored_but_skipped_does_not_pass(world, reason):
    skipped = [{"path": "calc.py", "reason": reason}]
    as_an_earlier_release_stored_it(manual.agreed(), skipped)
    assert passes(world) == [False, False] and checking.check(world.store, world.repo).next_steps == [
        "negotiator review --new"
    ]
