"""What stays out of a review, and how that is told."""

import os

from tests.support.scope import refusal, scope


def sparse_file(world, name, megabytes):
    with (world.repo / name).open("wb") as file:
        file.truncate(megabytes * 2**20)


def test_what_is_no_regular_file_is_skipped(world):
    world.git("init", "-q", "nested")
    os.mkfifo(world.repo / "pipe")
    _, files, skipped = scope()
    assert skipped == {"nested": "a nested repository", "pipe": "not a regular file"}
    assert files == {"calc.py": (1, 1)}


def test_an_unreadable_file_is_named_as_skipped(world):
    world.write("locked.py", "1\n").chmod(0)
    skipped = world.run("review", "--dry-run", "--json", unprivileged=True).json["skipped"]
    assert skipped == [{"path": "locked.py", "reason": "unreadable: Permission denied"}]


def test_a_file_past_the_limit_is_skipped(world):
    sparse_file(world, "huge.bin", 51)
    assert scope().skipped == {"huge.bin": "larger than 50 MB"}


def test_a_change_past_the_limit_is_refused(world):
    for number in range(11):
        sparse_file(world, f"part{number}.bin", 49)
    assert refusal(scope).code == "too_large"
