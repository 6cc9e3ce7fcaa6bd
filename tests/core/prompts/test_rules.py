"""Which of a repository's review rules reach the reviewer."""

import asyncio

from review_negotiator.core.base import limits
from review_negotiator.core.usecases import briefing, queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import answers


def brief(world, base, links=None, changed="shop/src/basket.py"):
    """The reviewer's brief on one changed file, over a base with these files."""
    for name, target in (links or {}).items():
        (world.repo / name).parent.mkdir(parents=True, exist_ok=True)
        (world.repo / name).symlink_to(target)
    world.commit(base)
    world.write(changed, "total = 0\n")
    session = queries.get(world.store, manual.start(scope=Scope(extent="uncommitted"))).session
    return asyncio.run(briefing.reviewer_brief(world.store, session, world.folder / "brief"))


def test_the_rules_of_each_folder_above_a_changed_file_are_given_outermost_first(world):
    base = {"AGENTS.md": "For all.", "shop/AGENTS.md": "For the shop.", "shop/src/claude.md": "For its source."}
    told = brief(world, base | {"bank/AGENTS.md": "For the bank.", "shop/CLAUDE.md": "Second choice."})
    assert told.index("For all.") < told.index("For the shop.") < told.index("For its source.")
    assert "shop/AGENTS.md, as it stood before this work, for the files under shop/" in told
    assert "For the bank." not in told and "Second choice." not in told


def test_a_dry_run_names_the_rules_that_apply(world):
    world.commit({"REVIEW.md": "Mind the money."})
    assert "Review rules" not in world.run("review", "--dry-run").out
    world.write("new.py", "x = 1\n")
    assert "Review rules, from the base: REVIEW.md." in world.run("review", "--dry-run", "--uncommitted").out


def test_a_folders_rules_that_the_change_itself_adds_are_not_rules(world):
    assert "review rules" not in brief(world, {"shop/a.py": ""}, changed="shop/AGENTS.md")


def test_rules_are_read_through_links_and_given_once(world):
    links = {"AGENTS.md": "handbook/rules.md", "handbook": "docs", "shop/AGENTS.md": "../AGENTS.md"}
    assert brief(world, {"docs/rules.md": "Mind the money."}, links).count("Mind the money.") == 1


def test_a_document_that_the_rules_import_is_given_but_no_other_file(world):
    base = {"CLAUDE.md": "See @docs/style.md and @deploy.key", "docs/style.md": "No globals.", "deploy.key": "HIDDEN"}
    told = brief(world, base)
    assert "No globals." in told and "HIDDEN" not in told


def test_rules_that_cannot_be_read_are_named_and_the_next_choice_is_given(world):
    (world.folder / "outside.md").write_text("HIDDEN")
    links = {"REVIEW.md": world.folder / "outside.md", "shop/AGENTS.md": "gone.md", "shop/src/AGENTS.md": "AGENTS.md"}
    told = brief(world, {"AGENTS.md": "Wide words.".encode("utf-16"), "CLAUDE.md": "Plain words."}, links)
    for name in (*links, "AGENTS.md"):
        assert f"The rules in {name} could not be read" in told
    assert "Plain words." in told and not any(text in told for text in ("HIDDEN", "\0", "\ufffd"))


def test_the_user_is_told_of_rules_that_cannot_be_read(world):
    world.commit({"AGENTS.md": "Café rules.".encode("latin-1")})
    world.write("new.py", "1\n")
    world.codex.script(answers("approve"))
    result = world.run("review", "--base", "HEAD")
    assert result.code == 0 and "The review rules in AGENTS.md could not be read: it is not UTF-8 text." in result.err


def test_long_rules_at_the_root_leave_room_for_a_folders_own(world):
    told = brief(world, {"AGENTS.md": "word " * limits.RULES_CHARS, "shop/AGENTS.md": "For the shop."})
    assert "For the shop." in told and "of 249,999 characters" in told and len(told) < limits.RULES_CHARS + 2_000
