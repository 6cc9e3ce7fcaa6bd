from hypothesis import given
from hypothesis import strategies as st

from review_negotiator.core.snapshots import plans
from review_negotiator.tui.drawing.patch import Patch

LINES = st.lists(st.sampled_from(["a", "b", "c", "", "@@ -1 +1 @@", "+x", "\\"]), min_size=1, max_size=30)


@given(LINES, LINES)
def test_each_row_gets_the_numbers_that_its_text_has_in_the_files(old, new):
    for file, text in plans.diff("\n".join(old) + "\n", "\n".join(new) + "\n"):
        patch = Patch(file.path, text)
        assert len(patch.rows) == file.rows
        for row, shown in enumerate(patch.rows):
            in_old, in_new = patch.numbers(row)
            assert shown[0] not in " -" or old[in_old - 1] == shown[1:]
            assert shown[0] not in " +" or (new[in_new - 1], patch.find(in_new)) == (shown[1:], (row, True))
