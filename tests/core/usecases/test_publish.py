import pytest

PLAN = "# --web Dark mode\n\nDo it & `more`. 日本語\n"


@pytest.mark.parametrize("answer", ["", "n\n", "\n"])
def test_nothing_is_published_without_approval(world, github, answer):
    result = world.run("publish", world.write("plan.md", PLAN), stdin=answer)
    assert (result.code, github.requests) == (2, []) and "Nothing was published" in result.err


def test_approval_creates_an_issue_with_the_plan_however_it_was_saved(world, github):
    world.write("plan.md", "\ufeff\r\n" + PLAN.replace("\n", "\r\n"))
    assert world.run("publish", "plan.md", stdin="y\n").out == f"{github.issue_url}\n"
    ((mutation, issue),) = github.issue_changes
    assert (mutation, issue["title"], issue["body"]) == ("createIssue", "--web Dark mode", PLAN)


def test_an_issues_plan_offers_to_update_that_issue(world, github):
    plan = world.write("issue-9-consensus.md", PLAN)
    assert "Replace the body of GitHub issue #9" in world.run("publish", plan, stdin="yes\n").err
    world.run("publish", plan, "--new", "--yes")
    (updated, old), (created, _) = github.issue_changes
    assert (updated, old["id"], old["body"], created) == ("updateIssue", "I9", PLAN, "createIssue")


def publishing_error(world, plan):
    return world.run("publish", plan, "--yes", "--json").json["error"]


def test_a_missing_gh_is_named(world):
    assert publishing_error(world, world.write("plan.md", PLAN)) == "not_installed"


def test_a_body_that_is_too_long_never_reaches_github(world, github):
    assert publishing_error(world, world.write("long.md", "x" * 65_537)) == "too_large"
    assert github.requests == []


def test_a_failure_at_github_is_reported(world, github):
    github.failures.append((502, {"message": "Bad Gateway"}, {}))
    assert publishing_error(world, world.write("plan.md", PLAN)) == "publish_failed"


def test_without_a_login_the_plan_is_kept(world, github):
    del world.env["GH_TOKEN"], world.env["GH_HOST"]
    plan = world.write("plan.md", PLAN)
    assert publishing_error(world, plan) == "not_logged_in"
    assert plan.read_text() == PLAN
