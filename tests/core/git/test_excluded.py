"""What is excluded is not diffed, stored or counted against a limit, and yet it is part of the content."""

import os

import pytest

from review_negotiator.core.base import limits
from review_negotiator.core.errors import Refusal
from review_negotiator.core.usecases import checking, start
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.scope import scope
from tests.support.store import current_store
from tests.support.world import FIXED

WITHOUT_DATA = Scope(exclude=["data"])


def digest(**options):
    return start.preview(current_store(), Scope(**options)).snapshot.digest


@pytest.mark.parametrize("committed", [False, True])
def test_excluded_files_are_not_stored(world, committed):
    world.write("data/noise.bin", os.urandom(5 * 2**20))
    if committed:
        world.commit()
    id = manual.objected(scope=WITHOUT_DATA)
    world.write("data/noise.bin", os.urandom(5 * 2**20))
    world.write("calc.py", FIXED)
    assert manual.reply(id, fixed=["F1"]).snapshot.since.files == 1
    assert sum(path.stat().st_size for path in world.state.rglob("*") if path.is_file()) < 2**20


@pytest.mark.parametrize("limit", ["CHANGE_BYTES", "CHANGE_FILES"])
def test_excluded_files_do_not_count_against_a_limit(world, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 100)
    for number in range(101):
        world.write(f"data/{number}.csv", "1\n")
    with pytest.raises(Refusal, match="past the limit"):
        scope()
    manual.agreed(scope=WITHOUT_DATA)
    assert checking.check(world.store, world.repo).passed


def test_excluding_a_file_does_not_change_the_contents_id(world):
    world.write("data/rows.csv", "1\n")
    world.write("data/.env", "SECRET=1\n")
    (world.repo / "data" / "link").symlink_to("rows.csv")
    assert digest(exclude=["data"]) == digest(exclude=["data"]) == digest()


@pytest.mark.parametrize("change", ["edit", "delete", "add"])
def test_a_change_to_an_excluded_file_that_was_seen_before_is_noticed(world, change):
    rows = world.write("data/rows.csv", "1\n")
    world.write("data/other.csv", "1\n")
    before = digest(exclude=["data"])
    if change == "delete":
        rows.unlink()
    else:
        world.write("data/rows.csv" if change == "edit" else "data/more.csv", "2\n")
    assert before != digest(exclude=["data"]) == digest()


@pytest.mark.parametrize("suffix", [".index", ".pack"])
def test_a_damaged_cache_of_hashes_changes_nothing(world, suffix):
    world.write("data/rows.csv", "1\n")
    before = digest(exclude=["data"])
    (kept,) = (world.state / "hashes").glob(f"*{suffix}")
    kept.write_bytes(kept.read_bytes()[:30])
    assert digest(exclude=["data"]) == before


def test_a_folder_of_very_many_excluded_files_is_listed_once(world):
    for number in range(1_001):
        world.write(f"data/{number}.csv", "")
    assert scope(exclude=["data"]).skipped == {"data/": "1,001 files excluded by data"}


@pytest.mark.parametrize("glob", ["app/(shop)/[id]/page.tsx", "app/(shop)/[id]", "app/*/[id]/page.*"])
def test_brackets_in_an_exclude_match_themselves(world, glob):
    world.write("app/(shop)/[id]/page.tsx", "1\n")
    assert list(scope(exclude=[glob]).skipped) == ["app/(shop)/[id]/page.tsx"]


def test_an_exclude_that_is_a_path_matches_no_other_file(world):
    for folder in ("[id]", "i"):
        world.write(f"app/{folder}/page.tsx", "1\n")
    assert list(scope(exclude=["app/[id]/page.tsx"]).skipped) == ["app/[id]/page.tsx"]


@pytest.mark.parametrize("glob", ["data/people.csv", "./data/people.csv", "data/*.csv", "../web/data", "{web}/data"])
def test_an_exclude_that_was_typed_in_a_subfolder_finds_its_file(world, glob):
    web = world.write("web/data/people.csv", "1\n").parents[1]
    assert list(scope(folder=web, exclude=[glob.format(web=web)]).skipped) == ["web/data/people.csv"]
