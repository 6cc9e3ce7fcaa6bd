"""Applying a finding's replacement, and undoing it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from review_negotiator.core.errors import Refusal
from review_negotiator.core.model.draft import Draft
from review_negotiator.core.model.finding import Place
from review_negotiator.core.model.round import Response
from review_negotiator.core.quotes import replacement
from review_negotiator.core.usecases import fixes, personal
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import finding
from tests.support.rules import raised
from tests.support.store import current_store

FILE = "def f(a, b):\n    x = a / b\n    return x\n"
GUARDED = "if not b:\n        return 0\n    x = a / b"


def objected(world, text=FILE, quote="x = a / b", new="x = a // b", line=2, **options):
    world.write("f.py", text)
    return manual.objected(finding(file="f.py", line=line, quote=quote, replacement=new), **options)


def text_of(world):
    return (world.repo / "f.py").read_bytes().decode()


def refusal(id, finding_id="F1", **options):
    with pytest.raises(Refusal) as refused:
        fixes.apply(current_store(), id, finding_id, **options)
    return refused.value.message


def test_it_keeps_the_bom_the_line_ends_and_the_mode_and_undo_restores_the_bytes(world):
    saved = "\ufeff" + FILE.replace("\n", "\r\n")
    world.write("f.py", saved).chmod(0o750)
    id = objected(world, saved, new=GUARDED)
    fixes.apply(world.store, id, "f1")
    assert text_of(world) == saved.replace("x = a / b", GUARDED.replace("\n", "\r\n"))
    assert (world.repo / "f.py").stat().st_mode & 0o777 == 0o750
    assert personal.draft(world.store, id).responses["F1"].disposition == "fixed"
    session = fixes.apply(world.store, id, "F1", undo=True).session
    assert (text_of(world), personal.draft(world.store, id)) == (saved, None)
    assert [step.action for step in session.findings[0].history] == ["raised", "applied", "undone"]


def test_it_is_not_applied_twice(world):
    id = objected(world, new=GUARDED)
    fixes.apply(world.store, id, "F1")
    assert "there already" in refusal(id)


def test_a_replacement_that_the_reviewed_text_has_already_is_not_added_again(world):
    assert "there already" in refusal(objected(world, quote="x = a", new="x = a / b"))


def test_it_and_its_undo_follow_lines_that_have_moved(world):
    id = objected(world)
    world.write("f.py", "import os\n" + FILE)
    assert fixes.preview_apply(world.store, id, "F1").line == 3
    fixes.apply(world.store, id, "F1")
    world.write("f.py", "import re\n" + text_of(world))
    fixes.apply(world.store, id, "F1", undo=True)
    assert text_of(world) == "import re\nimport os\n" + FILE


def test_of_two_copies_it_takes_the_one_at_the_findings_line(world):
    fixes.apply(world.store, objected(world, FILE + FILE.replace("f(", "g("), line=5), "F1")
    assert text_of(world) == FILE + FILE.replace("f(", "g(").replace("/", "//")


@pytest.mark.parametrize(
    ("reviewed", "line", "now", "words"),
    [
        (FILE, 2, FILE.replace("a / b", "a % b"), "has changed"),
        (FILE, 2, FILE + FILE, "another copy"),
        (FILE + FILE, 3, FILE + FILE, "another copy"),
        (FILE + FILE.replace("f(", "g("), 2, FILE.replace("/", "%") + FILE.replace("f(", "g("), "has changed"),
        (FILE.replace("x = a", "x  =  a"), 2, FILE.replace("x = a", "x  =  a"), "not exactly"),
        (FILE, 2, FILE.replace("a / b", "a / b_safe"), "has changed"),
        (FILE, 2, FILE.replace("x = a / b", "x = 0  # was: x = a / b"), "has changed"),
        (FILE, 2, FILE.replace("/", "%") + "\n" * 9 + "def g(a, b):\n    x = a / b\n", "has changed"),
        (FILE.replace("return x", "x = a / b"), 2, "def f(a, b):\n    x = a / b\n", "another copy"),
    ],
    ids=[
        "edited",
        "copied",
        "cited between twins",
        "only its twin is left",
        "miscopied",
        "made longer",
        "in a comment",
        "written again elsewhere",
        "one of two in a row is gone",
    ],
)
def test_text_that_is_not_plainly_the_quoted_text_is_left_alone(world, reviewed, line, now, words):
    id = objected(world, reviewed, line=line)
    world.write("f.py", now)
    assert words in refusal(id)
    assert (text_of(world), personal.draft(world.store, id)) == (now, None)


def test_an_edit_other_than_the_one_that_was_shown_is_refused(world):
    id = objected(world)
    shown = fixes.preview_apply(world.store, id, "F1")
    world.write("f.py", FILE.replace("return x", "return -x"))
    assert "since the edit was shown" in refusal(id, shown=shown)


def test_lines_that_were_edited_since_are_not_undone(world):
    id = objected(world)
    fixes.apply(world.store, id, "F1")
    world.write("f.py", FILE.replace("a / b", "a // b or 1"))
    assert "manually" in refusal(id, undo=True)


def test_undo_leaves_alone_a_twin_of_a_line_that_was_edited_since(world):
    twin = FILE.replace("/", "//")
    id = objected(world, FILE + twin)
    fixes.apply(world.store, id, "F1")
    world.write("f.py", FILE.replace("/", "%") + twin)
    assert "manually" in refusal(id, undo=True)


def test_a_deletion_of_one_of_two_like_lines_is_made_once(world):
    id = objected(world, "a\ncharge()\ncharge()\nb\n", quote="charge()", new="", line=3)
    fixes.apply(world.store, id, "F1")
    assert "there already" in refusal(id) and text_of(world) == "a\ncharge()\nb\n"


def test_twins_each_get_the_same_guard(world):
    world.write("f.py", FILE + FILE.replace("f(", "g("))
    twins = [finding(f"At {n}", file="f.py", line=n, quote="x = a / b", replacement=GUARDED) for n in (2, 5)]
    id = manual.objected(*twins)
    fixes.apply(world.store, id, "F1")
    fixes.apply(world.store, id, "F2")
    assert text_of(world).count(GUARDED) == 2


def test_undo_brings_back_the_pushback_that_was_in_the_draft(world):
    id, pushback = objected(world), Response(finding="F1", disposition="pushback", note="Callers check.")
    personal.save_draft(world.store, id, Draft(round=1).with_response(pushback))
    fixes.apply(world.store, id, "F1")
    assert personal.draft(world.store, id).responses["F1"].note == ""
    fixes.apply(world.store, id, "F1", undo=True)
    assert personal.draft(world.store, id).responses == {"F1": pushback}


def test_a_reply_by_flags_leaves_nothing_of_it_in_the_draft(world):
    fixes.apply(world.store, id := objected(world), "F1")
    manual.reply(id, fixed=["F1"])
    assert personal.draft(world.store, id) is None


def test_a_plan_is_edited_in_its_file_whether_or_not_the_finding_names_that(world):
    plan = world.write("p.md", "Ship on Friday.\n")
    cited = finding(file="p.md", line=1, quote="Friday", replacement="Monday")
    fixes.apply(world.store, manual.objected(cited, scope=Scope(plan_file=plan)), "F1")
    assert plan.read_text() == "Ship on Monday.\n"


def test_it_writes_through_no_link(world):
    id = objected(world)
    (outside := world.folder / "outside.py").write_text(FILE)
    (world.repo / "f.py").unlink()
    (world.repo / "f.py").symlink_to(outside)
    assert "link" in refusal(id) and outside.read_text() == FILE


def test_it_is_staged_in_a_review_of_the_index_and_the_persons_other_edits_are_not(world):
    filler = "\n" * 9
    world.write("f.py", FILE + filler)
    world.git("add", "f.py")
    id = objected(world, FILE + filler + "mine = 1\n", scope=Scope(staged=True))
    fixes.apply(world.store, id, "F1")
    assert "a // b" in world.git("show", ":f.py") and "mine" not in world.git("show", ":f.py")


def test_it_is_refused_in_a_review_of_a_commit(world):
    id = manual.objected(finding(replacement="return a // b"), scope=Scope(commit="HEAD"))
    assert "edits no file" in refusal(id)


def test_a_plan_with_no_file_is_revised_in_the_draft(world):
    id = manual.objected(
        finding(file=None, quote="on Friday", replacement="on Monday"), plan="# Plan\nShip on Friday.\n"
    )
    fixes.apply(world.store, id, "F1")
    assert personal.draft(world.store, id).plan == "# Plan\nShip on Monday.\n"
    fixes.apply(world.store, id, "F1", undo=True)
    assert personal.draft(world.store, id) is None


def test_the_command_shows_the_edit_and_reply_sends_the_draft(world):
    id = objected(world)
    assert "+     x = a // b" in world.run("apply", "F1", "--dry-run").out and text_of(world) == FILE
    assert world.run("apply", id, "F1", "--json").json["edit"]["after"] == "    x = a // b\n"
    sent = world.run("reply", "--draft", "--detach", "--json").json
    assert [it["disposition"] for it in sent["messages"][-1]["responses"]] == ["fixed"]


def test_the_command_shows_a_change_of_indentation_alone(world):
    world.write("Makefile", "all:\n    cc a.c\n")
    manual.objected(finding(file="Makefile", line=1, quote="all:\n    cc a.c", replacement="all:\n\tcc a.c"))
    shown = world.run("apply", "F1", "--dry-run").out
    assert "- ····cc a.c" in shown and "+ →   cc a.c" in shown


LINES = st.lists(st.sampled_from(["a\n", "a\r\n", "\n", "b\x0cc\n"]), max_size=3).map("".join)


@settings(max_examples=200)
@given(LINES, st.sampled_from(["", "\n", "\r\n"]), LINES, st.sampled_from(["", "w", "x\ny", "QUOTE\nz"]))
def test_undoing_any_edit_gives_the_text_back(above, line_end, below, new):
    text, line = above + "QUOTE" + (line_end and line_end + below), above.count("\n") + 1
    places = {1: Place(file="f", line=line)}
    it = raised(id="F1", severity="nit", title="", body="", quote="QUOTE", replacement=new, places=places)
    edit = replacement.edit_for_finding(it, text.split("\n"), text, lambda line: (line, True))
    edited = replacement.apply_edit(text, edit)
    assert edited != text and replacement.apply_edit(edited, replacement.undo_edit("F1", edit, edited)) == text
