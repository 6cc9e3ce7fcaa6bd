"""A review of some files and folders alone."""

import pytest

from review_negotiator.core.gate import staleness
from review_negotiator.core.rules.flags import raised_flags
from review_negotiator.core.usecases import checking, queries, start
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import finding
from tests.support.scope import refusal, scope


@pytest.fixture
def world(world):
    world.commit({"src/a.py": "one\n", "src2/b.py": "one\n", "[x]*.py": "one\n"})
    return world


@pytest.mark.parametrize("source", [{}, {"commit": "HEAD"}, {"range": "main.."}, {"staged": True, "base_ref": "main"}])
def test_a_folder_limits_any_source(world, source):
    assert set(scope(paths=["src"], **source).files) == {"src/a.py"}


@pytest.mark.parametrize("typed", [".", "a.py", "../src/", "./../src//a.py", "{repo}/src", "{link}/src"])
def test_a_path_starts_where_it_was_typed(world, typed):
    (link := world.folder / "link").symlink_to(world.repo)
    paths = [typed.format(repo=world.repo, link=link)]
    assert set(scope(folder=world.repo / "src", paths=paths).files) == {"src/a.py"}


def test_a_path_is_a_name_and_no_pattern(world):
    assert set(scope(paths=["[x]*.py"]).files) == {"[x]*.py"}


def test_the_root_limits_nothing(world):
    assert start.preview(world.store, Scope(paths=["src", "."])).subject.paths == []


def test_a_deleted_file_can_be_named(world):
    (world.repo / "README.md").unlink()
    assert scope(paths=["README.md"]).files == {"README.md": (0, 1)}


@pytest.mark.parametrize(
    ("typed", "advice"),
    [("scr", "spelling"), ("main", "--range or --base"), ("main..feature", "--range"), ("..", "outside"), ("", "Name")],
)
def test_one_wrong_path_among_right_ones_is_refused(world, typed, advice):
    assert advice in refusal(scope, paths=["src", typed]).message


def test_what_lies_outside_the_paths_is_not_listed_as_skipped(world):
    world.write(".env", "KEY=1\n")
    world.write("src/.env", "KEY=1\n")
    assert set(scope(paths=["src"]).skipped) == {"src/.env"}


def objected_to_src():
    return manual.objected(finding(file="src/a.py", line=1, quote="one"), scope=Scope(paths=["src"]))


def test_a_later_round_reads_the_same_paths(world):
    id = objected_to_src()
    world.write("src/new.py", "one\n")
    world.write("src2/b.py", "two\n")
    manual.reply(id, fixed=["F1"])
    assert [file.path for file in queries.files(world.store, id, 2, "since")] == ["src/new.py"]


def test_an_edit_outside_the_paths_is_no_fix(world):
    id = objected_to_src()
    world.write("src2/b.py", "two\n")
    assert [flag.code for flag in raised_flags(manual.reply(id, fixed=["F1"]))] == ["nothing_changed"]


def test_only_an_edit_inside_the_paths_makes_an_agreement_stale(world):
    session = queries.get(world.store, manual.agreed(scope=Scope(paths=["src"]))).session
    world.write("src2/b.py", "two\n")
    world.write("src/a.py", "two\n")
    assert staleness.stale(world.store, session) == ["src/a.py"]


def test_the_gate_takes_it_for_those_paths_alone(world):
    manual.agreed(scope=Scope(paths=["src"]))
    judgement = checking.check(world.store, world.repo)
    assert not judgement.passed and "saw only src" in judgement.message


def test_the_gate_passes_where_the_paths_hold_all_of_the_change(world):
    manual.agreed(scope=Scope(paths=["src", "src2", "calc.py", "[x]*.py"]))
    assert checking.check(world.store, world.repo).passed
