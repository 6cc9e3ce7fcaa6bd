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


def test_a_missing_gh_no_login_and_a_long_body_each_get_their_own_message(world):
    def refusal(name):
        return world.run("publish", name, "--yes", "--json").json["error"]

    plan = world.write("plan.md", PLAN)
    assert refusal(plan) == "not_installed"
    calls = stand_in_gh(world, exit_code=4)
    assert refusal(world.write("long.md", "x" * 65_537)) == "too_large" and calls() == []
    assert refusal(plan) == "not_logged_in" and plan.read_text() == PLAN
