"""A snapshot's files, where its tree names content that is not at hand."""

import pytest

from review_negotiator.core import api
from review_negotiator.core.git.location import locate
from review_negotiator.core.git.repository import opened
from review_negotiator.core.git.tree_files import TreeFiles
from review_negotiator.core.negotiation import evidence
from review_negotiator.core.negotiation.answer import NewFinding
from tests.support import by_hand
from tests.support.model_server import finding


def test_a_quote_from_content_that_was_not_stored_is_unchecked(world):
    world.git("update-index", "--add", "--info-only", "--cacheinfo", f"100644,{'1' * 40},README.md")
    tree = world.git("write-tree", "--missing-ok")
    with opened(locate(world.repo)) as repo:
        files = TreeFiles(repo, tree, world.git("rev-parse", "main"))
        cited = [NewFinding(**it) for it in (finding(file="README.md", line=1, quote="# calc"), finding())]
        assert [evidence.check(it, files).evidence for it in cited] == ["unchecked", "verified"]


@pytest.fixture
def fetches(world, monkeypatch):
    """Moves into a sparse partial clone that never checked out main, and gives a count of its fetches so far."""
    world.git("switch", "-q", "main")
    world.commit({"far/away.py": "far_away()\n"})
    world.git("rebase", "-q", "main", "feature")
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


def test_a_partial_clone_fetches_only_the_old_side_of_a_changed_file_that_is_cited(fetches):
    id = by_hand.start(scope=api.Scope(base_ref="main"))
    before = fetches()
    cited = [
        finding("deleted", quote="-    pass"),
        finding("invented", quote="return 0"),
        finding("not checked out", file="far/away.py", quote="far_away()"),
    ]
    session = by_hand.review(id, findings=cited)
    assert [raised.evidence for raised in session.findings] == ["verified", "unverified", "unchecked"]
    assert fetches() - before <= 1
