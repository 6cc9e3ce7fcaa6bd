import os

import pytest

from review_negotiator.core import forges
from review_negotiator.core.errors import Refusal
from tests.support import manual
from tests.support.github import HOST, GitHub
from tests.support.github_server import TOKEN


def refusal(world, reference="7"):
    with pytest.raises(Refusal) as refused:
        forges.connect(world.repo).find_pull_request(reference)
    return refused.value


def test_a_pull_request_is_found_by_its_number_or_a_pasted_url(world, github):
    pasted = [github.url, f" {github.url}/files?w=1#diff-1\n", f"{HOST}/shop/client/pull/7#issuecomment-1"]
    for reference in ["7", "#7", *pasted]:
        found = forges.connect(world.repo).find_pull_request(reference)
        assert (found.pull_request.url, found.head, found.base_branch) == (github.url, github.head, "main")


def test_reading_it_again_gives_its_new_head(world, github):
    found = forges.connect(world.repo).find_pull_request("7")
    pushed = github.push({"new.py": "x = 1\n"}, force=True)
    assert forges.connect(world.repo).read_pull_request(found.pull_request).head == pushed != found.head


def test_a_number_is_looked_up_on_the_remotes_host_though_another_is_the_default(world, github):
    del os.environ["GH_HOST"]
    settings = world.home / ".config" / "gh"
    settings.mkdir(parents=True)
    (settings / "config.yml").write_text('version: "1"\n')
    (settings / "hosts.yml").write_text(f"other.localhost:\n  oauth_token: x\n{HOST}:\n  oauth_token: {TOKEN}\n")
    assert forges.connect(world.repo).find_pull_request("7").pull_request.host == HOST


def test_settings_that_colour_ghs_output_do_no_harm(world, github):
    os.environ.update(CLICOLOR_FORCE="1", GH_FORCE_TTY="80")
    assert forges.connect(world.repo).find_pull_request("7").title == "A change"


@pytest.mark.parametrize("reference", ["", "0", "--web", "feature", GitHub.issue_url, f"{HOST}/shop/../pull/7"])
def test_what_names_no_pull_request_is_refused(empty_world, reference):
    assert refusal(empty_world, reference).code == "bad_input"


def test_an_unknown_number_is_named(world, github):
    assert "no pull request #8" in refusal(world, "8").message


def test_with_several_remotes_review_and_post_name_the_repository_that_was_asked(world, github):
    id = manual.objected()
    world.git("remote", "add", "upstream", f"http://{HOST}/maker/library.git")
    for command in (["review"], ["post", id, "--yes"]):
        said = world.run(*command, "--pr", "7").err
        assert "no pull request #7 in maker/library" in said and "URL" in said and "gh repo set-default" in said
    assert forges.connect(world.repo).find_pull_request(github.url).head == github.head
    world.git("config", "remote.origin.gh-resolved", "base")  # as `gh repo set-default` does
    assert forges.connect(world.repo).find_pull_request("7").head == github.head


def test_a_name_from_the_server_that_could_pass_for_a_flag_is_refused(world, github):
    github.clone_url = "--upload-pack=true"
    assert refusal(world).code == "github_failed"


def test_without_a_login_it_says_how_to_log_in(world, github):
    del os.environ["GH_TOKEN"], os.environ["GH_HOST"]
    assert "gh auth login" in refusal(world).message


def test_an_enterprise_token_is_kept_from_a_host_that_only_a_url_names(world):
    world.stand_in("gh", "import os, sys\nsys.exit(os.environ.get('GH_ENTERPRISE_TOKEN', 'no token'))")
    os.environ.update(GH_HOST="own.localhost", GH_ENTERPRISE_TOKEN="the token")
    assert refusal(world, "own.localhost/shop/client/pull/7").message.endswith("the token")
    assert refusal(world, "other.localhost/shop/client/pull/7").message.endswith("no token")
