"""A snapshot's files, where its tree names content that is not at hand."""

import asyncio

import pytest

from review_negotiator.core.git.location import locate
from review_negotiator.core.git.repository import open_repository
from review_negotiator.core.git.trees import TreeFiles
from review_negotiator.core.model.answer import NewFinding
from review_negotiator.core.quotes import lookup
from review_negotiator.core.usecases import briefing, queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import finding


def test_a_quote_from_content_that_was_not_stored_is_unchecked(world):
    world.git("update-index", "--add", "--info-only", "--cacheinfo", f"100644,{'1' * 40},README.md")
    tree = world.git("write-tree", "--missing-ok")
    with open_repository(locate(world.repo)) as repo:
        files = TreeFiles(repo, tree, world.git("rev-parse", "main"))
        cited = [NewFinding(**it) for it in (finding(file="README.md", line=1, quote="# calc"), finding())]
        assert [lookup.check(it, files).evidence for it in cited] == ["unchecked", "verified"]


@pytest.fixture
def fetches(world, monkeypatch):
    """Moves into a sparse partial clone that never checked out main, and gives a count of its fetches so far."""
    world.git("switch", "-q", "main")
    (world.repo / "far").mkdir()
    (world.repo / "far/link.py").symlink_to("away.py")
    rules = {"AGENTS.md": "Old rules. @far/style.md", "far/style.md": "No globals."}
    world.commit({"far/away.py": "far_away()\n"} | rules)
    world.git("rebase", "-q", "main", "feature")
    world.commit({"AGENTS.md": "New rules."})
    world.git("config", "uploadpack.allowFilter", "true")
    clone, log, counter = (world.folder / name for name in ("clone", "fetches", "upload-pack"))
    world.git("clone", "-q", "--sparse", "--filter=blob:none", f"file://{world.repo}", str(clone))
    counter.write_text(f'#!/bin/sh\necho >> {log}\nexec git-upload-pack "$@"\n')
    counter.chmod(0o755)
    log.touch()
    world.git("config", "remote.origin.uploadpack", str(counter), cwd=clone)
    world.git("branch", "main", "origin/main", cwd=clone)
    monkeypatch.chdir(clone)
    return lambda: len(log.read_text())


def test_checking_a_quote_in_a_partial_clone_fetches_nothing(fetches):
    id = manual.start(scope=Scope(base_ref="main"))
    before = fetches()
    cited = [
        finding("deleted", quote="-    pass"),
        finding("invented", quote="return 0"),
        finding("not checked out", file="far/away.py", quote="far_away()"),
        finding("a link that is not checked out", file="far/link.py", quote="far_away()"),
    ]
    session = manual.review(id, findings=cited)
    assert [raised.evidence for raised in session.findings] == ["verified", "unverified", "unchecked", "unchecked"]
    assert fetches() == before > 0


def test_a_partial_clone_fetches_only_the_rules_that_neither_it_nor_the_round_has(world, fetches):
    session = queries.get(world.store, manual.start(scope=Scope(base_ref="main"))).session
    before = fetches()
    brief = asyncio.run(briefing.reviewer_brief(world.store, session, world.folder / "brief"))
    assert "Old rules." in brief and "No globals." in brief and fetches() == before + 1
