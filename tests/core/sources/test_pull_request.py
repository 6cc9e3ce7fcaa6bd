"""A pull request as the source, through the real `gh`."""

import pytest

from review_negotiator.core.gate import staleness
from review_negotiator.core.rules.flags import raised_flags
from review_negotiator.core.usecases import queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import answers, shell
from tests.support.scope import refusal, scope
from tests.support.world import FIXED, fingerprint

PULL = Scope(pull_request="7")


def test_a_head_that_the_clone_lacks_is_reviewed_without_touching_the_clone(world, github):
    github.title, github.body = "Add sums", "Tested by hand."
    github.push({"other.py": "THEIRS\n"}, ref="refs/heads/main")
    head = github.push({"sums.py": "PUSHED\n"})
    world.git("switch", "-q", "main")
    before = fingerprint(world.repo)
    world.codex.script(shell("git log -p -1 --format=SUBJECT:%s"), answers("approve"))
    session = world.run("review", "--pr", github.url, "--json").json
    assert (session["source"], session["head_commit"], session["pull_request"]["number"]) == ("pull_request", head, 7)
    prompt, with_output = (request.text for request in world.codex.requests)
    claims = prompt.partition("unverified claims")[2]
    assert all(claim in claims for claim in ("Add sums", "Tested by hand.", "A pushed commit"))
    assert "PUSHED" in prompt and "THEIRS" not in prompt and "SUBJECT:A pushed commit" in with_output
    assert fingerprint(world.repo) == before


def test_a_force_push_is_compared_with_the_head_that_it_dropped(world, github):
    github.push({"sums.py": "one\n"})
    id = manual.objected(scope=PULL)
    github.push({"calc.py": FIXED}, force=True)
    world.git("gc", "-q", "--prune=now", cwd=github.bare)
    manual.reply(id, fixed=["F1"])
    assert [file.path for file in queries.files(world.store, id, 2, "since")] == ["calc.py"]


def test_a_turn_needs_no_network_once_the_round_is_stored(world, github):
    github.push({"sums.py": "one\n"})
    id, asked = manual.start(scope=PULL), len(github.requests)
    github.bare.rename(world.folder / "away")
    world.codex.script(answers("approve"))
    assert world.run("turn", id, "--max-parts", "3", "--json").json["status"] == "agreed"
    assert len(github.requests) == asked


def test_in_a_fork_it_is_fetched_from_the_base_repository(world, github):
    github.push({"sums.py": "one\n"})
    world.git("remote", "rename", "origin", "upstream")
    world.git("remote", "add", "origin", "http://github.localhost/me/client.git")
    assert set(scope(pull_request="7").files) == {"calc.py", "sums.py"}


def test_the_url_of_a_repository_that_is_no_remote_here_is_refused(world, github):
    world.git("remote", "set-url", "origin", "http://github.localhost/me/other.git")
    assert "git remote add" in refusal(scope, pull_request=github.url).message


def clone(world, github, *options):
    world.git("config", "uploadpack.allowFilter", "true", cwd=github.bare)
    world.git("clone", "-q", *options, github.clone_url, folder := world.folder / "clone")
    return folder


def test_a_shallow_clone_without_the_merge_base_says_how_to_get_it(world, github):
    github.push({"other.py": "one\n"}, ref="refs/heads/main")
    folder = clone(world, github, "--depth=1")
    before = fingerprint(folder)
    assert "git fetch --unshallow" in refusal(scope, folder=folder, pull_request="7").message
    assert fingerprint(folder) == before
    world.git("fetch", "-q", "--unshallow", cwd=folder)
    assert set(scope(folder=folder, pull_request="7").files) == {"calc.py"}


@pytest.mark.parametrize("option", ["--filter=blob:none", "--depth=1"])
def test_a_partial_or_shallow_clone_that_has_the_merge_base_is_enough(world, github, option):
    github.push({"sums.py": "one\n"})
    folder = clone(world, github, option, "--no-checkout")
    before = fingerprint(folder)
    world.codex.script(shell("cat README.md"), answers("approve"))
    assert world.run("review", "--pr", "7", cwd=folder).code == 0
    assert "# calc" in world.codex.requests[-1].text and fingerprint(folder) == before


def test_an_agreement_is_stale_once_the_head_has_moved(world, github):
    session = queries.get(world.store, manual.agreed(scope=PULL)).session
    assert staleness.stale(world.store, session) == []
    github.push({"sums.py": "one\n"})
    assert staleness.stale(world.store, session) == ["sums.py"]


def test_the_teams_settings_come_from_the_base_though_the_clone_lags(world, github):
    github.push({".negotiator.toml": 'exclude = ["*.lock"]\n'}, ref="refs/heads/main")
    world.git("update-ref", "refs/pull/7/head", "main", cwd=github.bare)
    github.push({".negotiator.toml": 'exclude = ["*.py"]\n', "a.lock": "one\n", "sums.py": "one\n"})
    assert set(scope(pull_request="7").skipped) == {"a.lock"}


def test_a_base_whose_name_only_ends_the_default_branchs_does_not_set_the_teams_settings(world, github):
    world.git("update-ref", "refs/remotes/origin/release/main", "main")
    world.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/release/main")
    github.push({".negotiator.toml": 'exclude = ["*.py"]\n'}, ref="refs/heads/main")
    world.git("update-ref", "refs/pull/7/head", "main", cwd=github.bare)
    github.push({"notes.md": "one\n", "sums.py": "one\n"})
    assert set(scope(pull_request="7").files) == {"notes.md", "sums.py"}


def test_a_base_that_moves_back_makes_an_agreement_stale_and_a_reply_shows_what_it_adds(world, github):
    world.git("push", "-qf", github.bare, "feature:main")
    github.push({"sums.py": "one\n"})
    id = manual.agreed(scope=PULL)
    world.git("push", "-qf", github.bare, "main:main")
    assert staleness.stale(world.store, queries.get(world.store, id).session) == ["calc.py"]
    assert raised_flags(manual.reply(id)) == []
    assert [file.path for file in queries.files(world.store, id, 2, "since")] == ["calc.py"]
