"""Merging two edits of a draft."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from review_negotiator.core.model.draft import Draft, merge, merge_text
from review_negotiator.core.model.round import Response

TEXTS = st.text("ab\n", max_size=5)


def answering(disposition, note=""):
    return Draft(round=1).with_response(Response(finding="F1", disposition=disposition, note=note))


@given(TEXTS, TEXTS, TEXTS)
def test_every_line_that_either_side_wrote_is_in_the_merge(base, mine, theirs):
    written = {*mine.split("\n"), *theirs.split("\n")} - {*base.split("\n")}
    assert all(line in merge_text(base, mine, theirs) for line in written)


@given(TEXTS, TEXTS)
def test_an_edit_that_meets_no_other_stands_as_it_is(base, edited):
    assert merge_text(base, edited, base) == merge_text(base, base, edited) == edited


def test_typing_on_after_a_merge_repeats_nothing():
    assert merge_text("Mi", "Mine", merge_text("", "Mi", "Theirs")) == "Theirs\nMine"


@pytest.mark.parametrize(
    ("base", "mine", "merged"),
    [
        (Draft(round=1), answering("fixed"), answering("fixed", "Why")),
        (answering("pushback"), Draft(round=1), answering("pushback", "Why")),
    ],
    ids=["answered as fixed", "taken back"],
)
def test_a_note_outlives_another_windows_key_on_its_finding(base, mine, merged):
    assert merge(base, mine, answering("pushback", "Why")) == merged


def test_an_undone_note_comes_back_with_the_next_answer_of_its_kind():
    undone = answering("pushback", "No.").with_answer_undone("F1")
    assert undone.responses == {}
    assert undone.with_answer("F1", "pushback").responses["F1"].note == "No."
    assert undone.with_answer("F1", "pushback", "An agent's.").responses["F1"].note == "An agent's."


def test_undoing_a_fix_brings_back_the_pushback_that_it_replaced():
    draft = answering("pushback", "No.")
    assert draft.with_answer("F1", "fixed").with_answer_undone("F1") == draft
