"""What later rounds show: the change since, and whatever no round had room for."""

import re

import pytest

from review_negotiator.core.rules.flags import raised_flags
from review_negotiator.core.usecases import briefing, queries
from tests.support import manual
from tests.support.parts import write_parts
from tests.support.store import current_store


def lines(name, count):
    return "".join(f"{name}_{number} = {number}\n" for number in range(count))


def shown(id):
    """The changed lines of the one part that a review by hand is given."""
    return re.findall(
        r"(?m)^ *\d+ ([+-].*)$", briefing.part_texts(current_store(), queries.get(current_store(), id).session, [1])[1]
    )


def read_to_the_end(id):
    seen = []
    while True:
        seen += shown(id)
        if not manual.review(id, "approve").snapshot.unshown:
            return seen
        manual.reply(id)


def test_a_later_round_shows_only_what_has_changed(world):
    id = manual.objected()
    world.write("new.py", "x = 1\n")
    manual.reply(id, fixed=["F1"])
    assert shown(id) == ["+x = 1"]


def test_rounds_go_on_inside_a_file_that_is_longer_than_all_their_parts(world):
    write_parts(world, 0)
    world.write("long.py", lines("long", 100))
    id = manual.start(max_rounds=9)
    assert [line for line in read_to_the_end(id) if "long" in line] == [f"+long_{n} = {n}" for n in range(100)]
    assert raised_flags(queries.get(world.store, id).session) == []


@pytest.mark.parametrize("edit", ["change", "rename"])
def test_a_file_that_was_not_shown_is_shown_whole_after_an_edit(world, edit):
    write_parts(world, 2)
    id = manual.agreed(max_rounds=9)
    path = world.repo / "pkg/part2.py"
    if edit == "rename":
        path.rename(world.repo / "moved.py")
    else:
        path.write_text(path.read_text() + "more = 1\n")
    manual.reply(id)
    assert {f"+value_2_{number} = {number}" for number in range(28)} <= set(read_to_the_end(id))


def test_a_rename_that_was_not_shown_and_is_then_rewritten_shows_the_lines_that_it_removes(world):
    world.git("switch", "-q", "main")
    world.commit({"zz/old.py": lines("old", 20)})
    world.git("rebase", "-q", "main", "feature")
    write_parts(world, 2)
    world.git("mv", "zz/old.py", "zz/new.py")
    id = manual.agreed(max_rounds=9)
    world.write("zz/new.py", "rewritten = 1\n")
    manual.reply(id)
    assert {"-old_19 = 19", "+rewritten = 1"} <= set(read_to_the_end(id))


def test_a_binary_file_that_becomes_text_is_shown(world):
    world.write("notes", b"\0\1\2")
    id = manual.agreed()
    world.write("notes", "a note\n")
    manual.reply(id)
    assert shown(id) == ["+a note"]
