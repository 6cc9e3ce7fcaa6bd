"""After a rebase or a merge, a round shows the author's own edits, and nothing else."""

import pytest

from review_negotiator.core.diff.changes import lines_with_mark
from review_negotiator.core.usecases import queries
from tests.support import manual
from tests.support.model_server import finding
from tests.support.scope import main_has

LONG = "".join(f"line {number}\n" for number in range(40))
OURS = LONG.replace("line 20\n", "ours\n")


@pytest.fixture
def branch(world):
    """A branch that edits the middle of long.py."""
    main_has(world, {"long.py": LONG})
    world.commit({"long.py": OURS})


def merge_main(world, files, *options):
    world.git("switch", "-q", "main")
    world.commit(files)
    world.git("switch", "-q", "feature")
    world.git("merge", "-m", "Merge", *options, "main")


def next_round(world, id):
    """The removed and the added lines that it shows of each file."""
    round = manual.reply(id, pushback={"F1": "No."}).round
    patches = {file.path: queries.patch(world.store, file) for file in queries.files(world.store, id, round, "since")}
    return {path: (lines_with_mark(patch, b"-"), lines_with_mark(patch, b"+")) for path, patch in patches.items()}


@pytest.mark.parametrize("take_in", [main_has, merge_main], ids=["rebase", "merge"])
def test_mains_lines_are_not_shown_but_move_a_finding(world, branch, take_in):
    id = manual.objected(finding(file="long.py", line=21, quote="ours"))
    take_in(world, {"long.py": f"theirs\n{LONG}"})
    session = manual.reply(id, pushback={"F1": "No."})
    assert session.snapshot.since.files == 0
    assert (session.findings[0].place.line, session.findings[0].place.outdated) == (22, False)


def test_edits_to_files_that_main_touched_are_shown_alone(world, branch):
    id = manual.objected()
    main_has(world, {"long.py": f"theirs\n{LONG}", "README.md": "theirs\n"})
    world.write("long.py", f"theirs\n{OURS}mine\n")
    world.write("README.md", "theirs\nmine\n")
    assert next_round(world, id) == {"long.py": ([], [b"mine"]), "README.md": ([], [b"mine"])}


def test_a_renamed_file_takes_in_mains_edit_unseen(world, branch):
    world.git("mv", "long.py", "moved.py")
    world.commit()
    id = manual.objected()
    main_has(world, {"long.py": f"theirs\n{LONG}"})
    assert next_round(world, id) == {}


def test_a_merge_that_drops_mains_lines_shows_their_removal(world, branch):
    id = manual.objected()
    merge_main(world, {"long.py": f"theirs\n{LONG}"}, "-s", "ours")
    assert next_round(world, id) == {"long.py": ([b"theirs"], [])}


@pytest.mark.parametrize(("side", "lost", "kept"), [("ours", b"theirs", b"ours"), ("theirs", b"ours", b"theirs")])
def test_a_resolved_conflict_is_shown_whatever_the_default_merge_driver(world, branch, side, lost, kept):
    id = manual.objected()
    merge_main(world, {"long.py": LONG.replace("line 20\n", "theirs\n")}, "-X", side)
    world.git("config", "merge.default", "keep")
    world.git("config", "merge.keep.driver", "true")
    assert next_round(world, id) == {"long.py": ([lost], [kept])}


def test_nothing_is_shown_when_main_takes_in_a_part_of_the_change(world, branch):
    world.commit({"long.py": OURS.replace("ours\n", "ours\nmore\n")})
    id = manual.objected()
    main_has(world, {"long.py": OURS})
    assert next_round(world, id) == {}


def test_a_folder_of_mains_that_a_reviewed_file_replaces_is_shown_as_deleted(world):
    world.commit({"tools": "ours\n"})
    id = manual.objected()
    merge_main(world, {"tools/guard.py": "theirs\n"}, "-s", "ours")
    assert next_round(world, id)["tools/guard.py"] == ([b"theirs"], [])
