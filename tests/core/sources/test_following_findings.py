import pytest

from review_negotiator.core.usecases import browsing
from tests.support import manual
from tests.support.model_server import finding

BODY = "".join(f"line_{n} = {n}\n" for n in range(40))


@pytest.fixture
def moved(world):
    """The id of a session whose finding cites calc.py, which has since become maths.py with ten more lines on top."""
    world.commit({"calc.py": BODY})
    id = manual.objected(finding(line=21, quote="line_20 = 20"))
    (world.repo / "calc.py").unlink()
    world.write("maths.py", "# note\n" * 10 + BODY)
    return id


def test_a_finding_follows_its_line_into_a_renamed_file(moved):
    place = manual.reply(moved, pushback={"F1": "No."}).findings[0].place
    assert (place.file, place.line, place.outdated) == ("maths.py", 31, False)


def test_a_finding_stays_open_when_its_line_goes(world, moved):
    manual.reply(moved, pushback={"F1": "No."})
    manual.review(moved, rulings={"F1": "upheld"})
    world.write("maths.py", BODY.replace("line_20 = 20\n", ""))
    listed = manual.reply(moved, fixed=["F1"]).findings[0]
    assert (listed.state, listed.place.outdated) == ("open", True)


def test_a_finding_whose_line_is_rewritten_does_not_move_to_a_twin_of_it(world):
    world.commit({"calc.py": f"twin()\n{BODY}twin()\n"})
    id = manual.objected(finding(line=42, quote="twin()"))
    world.write("calc.py", rewritten := f"twin()\n{BODY}mended()\n")
    session = manual.reply(id, fixed=["F1"])
    places = session.findings[0].places
    assert (places[2].line, places[2].outdated) == (42, True)
    assert browsing.current_line(world.store, session, 1, places[1], rewritten) == 42


def test_a_finding_follows_its_moved_line_past_a_nearer_twin(world):
    world.commit({"calc.py": f"twin()\nbetween()\ntwin()\n{BODY}"})
    id = manual.objected(finding(line=3, quote="twin()"))
    world.write("calc.py", f"twin()\nbetween()\n{BODY}twin()\n")
    place = manual.reply(id, fixed=["F1"]).findings[0].place
    assert (place.line, place.outdated) == (43, False)
