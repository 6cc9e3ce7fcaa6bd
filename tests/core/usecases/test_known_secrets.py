"""`post`, `export` and `publish` never output a secret that we know of."""

import json
import os
import shutil

import pytest

from review_negotiator.core.secret_rules.matching import MASK
from review_negotiator.core.usecases import export, queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.decoys import GITHUB_TOKEN, KEY_HEADER, noise
from tests.support.github import HOST
from tests.support.model_server import finding
from tests.support.posting import objected, post
from tests.support.scope import refusal
from tests.support.screen import dashboard

SECRET = "k7Qp_4f9*Qz81_x7"  # escaping alters it


def ignored(world, name, content):
    world.write(".git/info/exclude", ".env\nlocal/\n")
    world.write(name, content)


def test_an_export_masks_secrets_from_every_place_in_every_format(world):
    values = [noise(14, seed) for seed in range(12)]
    take = iter(values).__next__
    ignored(world, ".env", f"STRIPE={take()}\nHOST=localhost\nPORT=5432\n")
    ignored(world, "web/.env", f"A={take()}\n".encode("utf-16"))
    ignored(world, "local/deep/db.yaml", f"password: {take()}\n")
    world.write("secrets.yaml", f"stripe: {take()}\n")
    world.git("remote", "add", "origin", f"https://me:{take()}@git.invalid/shop.git")
    world.git("config", f"url.https://me:{take()}@git.invalid/.insteadOf", "shop:")
    world.git("config", "http.extraHeader", f"Authorization: Bearer {take()}")
    (world.home / ".codex" / "auth.json").write_text(json.dumps({"tokens": [{"refresh_token": take()}]}))
    (world.home / ".aws").mkdir()
    (world.home / ".aws" / "credentials").write_text(f"[default]\naws_secret_access_key = {take()}\n")
    os.environ.update(CODEX_API_KEY=take(), DATABASE_URL=f"postgres://shop:{take()}@localhost/shop")
    world.write("staged.tfstate", f'{{"result": "{take()}"}}')
    said = f"On localhost:5432 it sends {', '.join(values)} and {GITHUB_TOKEN}."
    view = queries.get(
        world.store, manual.objected(finding(said, body=said, suggestion=said, replacement=said), opening=said)
    )
    world.git("add", "staged.tfstate")
    for format in ("markdown", "json", "sarif"):
        warnings = []
        text = export.export(world.store, view, format, warn=warnings.append)
        assert [value for value in (*values, GITHUB_TOKEN[4:]) if value[:8] in text + str(warnings)] == []
        assert "localhost:5432" in text and MASK in warnings[0]
        assert format == "markdown" or json.loads(text)


def test_an_export_masks_secrets_from_settings_in_code_a_submodule_and_a_venv(world):
    values = ["Summer2026!x", "g&#myw6$eb^v#aw!l=-bb1_tkv(lvyl^16j)", "qwer tyui opas", *map(noise, (14, 15, 16))]
    take = iter(values).__next__
    world.git("clone", "-q", world.repo, world.repo / "lib")
    world.commit({".gitignore": ".env\n.venv\n", "config.yml": "password: changeme\n"})
    world.git("update-index", "--skip-worktree", "config.yml")
    world.write("local_settings.py", f"DB_PASSWORD = '{take()}'\nSECRET_KEY = '{take()}'\n")
    world.write(".env", f"MAIL_PASSWORD={take()}\n")
    world.write("lib/.env", f"API_KEY={take()}\n")
    world.write("config.yml", f"password: {take()}\n")
    world.write(".venv/pyvenv.cfg", "")
    world.write(".venv/pip.conf", f"index-url = https://me:{take()}@index.invalid/simple\n")
    text = export.export(
        world.store, queries.get(world.store, manual.objected(finding(body=" and ".join(values)))), "json"
    )
    assert json.loads(text)["findings"][0]["body"] == " and ".join([MASK] * len(values))


def test_a_secret_that_a_table_would_cut_short_is_masked_first(world):
    world.env["CODEX_API_KEY"] = SECRET
    manual.objected(*(finding(f"{'word ' * length}{SECRET}") for length in range(10, 70)))
    result = world.run("export", "--fit")
    assert SECRET[:4] not in result.out and "CODEX_API_KEY" in result.err


def test_a_linked_work_tree_knows_the_secrets_of_the_main_one(world):
    ignored(world, ".env", f"STRIPE={SECRET}\n")
    world.git("worktree", "add", "-qb", "other", linked := world.folder / "linked")
    id = manual.objected(finding(body=SECRET), scope=Scope(folder=linked))
    assert SECRET not in export.export(world.store, queries.get(world.store, id), "json")


def test_an_export_is_masked_after_its_repository_is_gone(world):
    os.environ["CODEX_API_KEY"] = SECRET
    view = queries.get(world.store, manual.objected(finding(body=SECRET)))
    (world.home / ".codex" / "config.toml").write_text("broken [")
    shutil.rmtree(world.repo)
    assert json.loads(export.export(world.store, view, "json"))["findings"][0]["body"] == MASK


async def test_the_dashboard_masks_what_it_copies_and_says_so(world):
    ignored(world, ".env", f"STRIPE={SECRET}\n")
    async with dashboard(manual.objected(finding(body=f"It sends {SECRET}."))) as screen:
        for key, start in (("y", "#### F1"), ("Y", "## ")):
            await screen.press(key)
            await screen.until(lambda start=start: screen.app.clipboard.startswith(start))
            assert "secret masked" in screen.app.clipboard and SECRET[-2:] + "." not in screen.app.clipboard
        await screen.sees("Masked a value from .env")


def test_a_post_that_quotes_a_secret_is_refused_without_repeating_it(world, github):
    ignored(world, ".env", f"STRIPE={SECRET}\n")
    id = objected(finding(body=f"It sends {SECRET} along."))
    results = [world.run("post", *flags) for flags in (["--yes"], ["--dry-run", "--json"])]
    assert results[1].json["error"] == "holds_secret" and "F1 holds a value from .env" in results[0].err
    assert not github.reviews and not any(it.code != 2 or SECRET[:4] in it.out + it.err for it in results)
    assert "--without" in results[0].err and world.run("post", id, "--without", "F1", "--yes").code == 0
    assert len(github.reviews) == 1 and SECRET[:4] not in github.reviews[0]["body"]


def test_ghs_own_token_is_not_posted(world, github):
    id = objected(finding(body=f"It sends {SECRET} along."))
    del os.environ["GH_TOKEN"]
    os.environ["GH_CONFIG_DIR"] = str(folder := world.home / "gh")
    folder.mkdir()
    (folder / "config.yml").write_text('version: "1"\n')
    (folder / "hosts.yml").write_text(f"{HOST}:\n  oauth_token: {SECRET}\n")
    assert "F1 holds gh's token" in refusal(post, id).message


def test_a_private_key_in_the_summary_is_not_posted(world, github):
    id = manual.start(scope=Scope(pull_request="7"))
    manual.review(id, "approve", summary=KEY_HEADER)
    assert refusal(post, id).code == "holds_secret"


@pytest.mark.parametrize(
    ("step", "flags", "place"), [(SECRET, [], "line 3 of"), ("it", ["--title", SECRET], "the title")]
)
def test_a_plan_that_holds_a_secret_is_not_published(world, github, step, flags, place):
    ignored(world, ".env", f"STRIPE={SECRET}\n")
    (plan := world.home / "plan.md").write_text(f"# Pay\n\nUse {step}.\n")
    result = world.run("publish", plan, *flags, stdin="y\n")
    assert (result.code, github.issue_changes) == (2, []) and place in result.err and SECRET not in result.err


def test_nothing_is_exported_if_git_is_killed_while_it_lists_its_settings(world):
    world.git("config", "http.extraheader", f"Authorization: {SECRET}")
    id = manual.objected(finding(f"It sends {SECRET}"))
    world.faulty_git("if sys.argv[3:5] == ['config', '--list']: os.kill(os.getpid(), 9)")
    result = world.run("export", id)
    assert result.code == 2 and "git was ended by signal 9" in result.err and not result.out
