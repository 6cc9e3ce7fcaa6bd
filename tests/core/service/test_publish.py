import pytest

from tests.support.gh import stand_in_gh

PLAN = "# --web Dark mode\n\nDo it.\n"


@pytest.mark.parametrize("answer", ["", "n\n", "\n"])
def test_nothing_is_published_without_approval(world, answer):
    calls = stand_in_gh(world)
    result = world.run("publish", world.write("plan.md", PLAN), stdin=answer)
    assert (result.code, calls()) == (2, []) and "Nothing was published" in result.err


def test_approval_creates_an_issue_with_the_plan_however_it_was_saved(world):
    calls = stand_in_gh(world)
    world.write("plan.md", "\ufeff\r\n" + PLAN.replace("\n", "\r\n"))
    assert world.run("publish", "plan.md", stdin="y\n").out == "https://example.test/issues/9\n"
    assert calls() == [[["issue", "create", "--title=--web Dark mode", "--body-file", "-"], PLAN]]


def test_an_issues_plan_offers_to_update_that_issue(world):
    calls, plan = stand_in_gh(world), world.write("issue-9-consensus.md", PLAN)
    assert "Replace the body of GitHub issue #9" in world.run("publish", plan, stdin="yes\n").err
    world.run("publish", plan, "--new", "--yes")
    assert [arguments[:3] for arguments, _ in calls()] == [
        ["issue", "edit", "9"],
        ["issue", "create", "--title=--web Dark mode"],
    ]


def publishing_error(world, plan):
    return world.run("publish", plan, "--yes", "--json").json["error"]


def test_a_missing_gh_is_named(world):
    assert publishing_error(world, world.write("plan.md", PLAN)) == "not_installed"


def test_a_body_that_is_too_long_never_reaches_gh(world):
    calls = stand_in_gh(world, exit_code=4)
    assert publishing_error(world, world.write("long.md", "x" * 65_537)) == "too_large"
    assert calls() == []


def test_without_a_login_the_plan_is_kept(world):
    stand_in_gh(world, exit_code=4)
    plan = world.write("plan.md", PLAN)
    assert publishing_error(world, plan) == "not_logged_in"
    assert plan.read_text() == PLAN
