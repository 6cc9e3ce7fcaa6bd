from hypothesis import given
from hypothesis import strategies as st

from review_negotiator.core.diff.patch import NEW_SIDE, OLD_SIDE, FilePatch
from review_negotiator.core.git import diffs

LINES = st.lists(st.sampled_from(["a", "b", "c", "", "@@ -1 +1 @@", "+x", "\\"]), min_size=1, max_size=30)


@given(LINES, LINES)
def test_each_row_gets_the_numbers_that_its_text_has_in_the_files(old, new):
    for file, text in diffs.diff_texts("a.py", "\n".join(old) + "\n", "\n".join(new) + "\n"):
        patch = FilePatch(text)
        assert len(patch) == file.rows
        for index in range(len(patch)):
            row = patch.row(index)
            assert row.kind not in OLD_SIDE or old[row.old - 1] == row.text
            assert row.kind not in NEW_SIDE or (new[row.new - 1], patch.find(row.new)) == (row.text, (index, True))
