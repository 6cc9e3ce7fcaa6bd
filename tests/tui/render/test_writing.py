"""What people and models wrote, as it is drawn."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from review_negotiator.tui import appearance
from review_negotiator.tui.render import lines, markdown
from tests.support import writing as samples

VARIABLES = appearance.DARK.to_color_system().generate() | appearance.DARK.variables
THEME = appearance.make_render_theme(VARIABLES, "truecolor", detailed=True)


def plain(rows):
    return ["".join(segment.text for segment in row).rstrip() for row in rows]


def drawn(text, width=60):
    return plain(markdown.render(text, width, THEME))


@settings(max_examples=300)
@given(samples.texts, st.integers(6, 40) | st.integers(41, 300))
def test_no_word_is_lost_at_any_width(text, width):
    for rows in (drawn(text, width), plain(markdown.render_labelled("F1", THEME.bold, text, width, THEME))):
        assert max(map(cell_len, rows), default=0) <= width
        assert samples.lost(text, "".join(rows).replace("↪", "")) == []


@pytest.mark.parametrize(
    "text",
    [
        'if __name__ == "__main__": self.__class__',
        "See __init__.py, a*b*c and *args, **kwargs.",
        "[ref]: http://e.test 'title'",
        "<div>\nList<int> &amp; \\*\n</div>",
        "+ added",
        "const s = `a ${b}`; f(`c`); sql`d`",
        "# a comment\nx = 1",
        "Title\n===",
        "3. third\n7. seventh",
    ],
)
def test_what_may_be_code_is_left_as_written(text):
    assert drawn(text) == text.split("\n")


def test_code_and_emphasis_get_a_style_in_place_of_their_marks():
    ((*_, strong, _, code),) = markdown.render("It **must** be `None`", 60, THEME)
    assert (strong.text, strong.style.bold) == ("must", True)
    assert (code.text, code.style.color) == ("None", THEME.warning.color)


def test_a_table_wraps_its_long_cells():
    assert drawn("| Type | Why |\n|-|-|\n| `int \\| None` | it is missing when nothing was set |", 32) == [
        "Type       │ Why",
        "───────────┼────────────────────",
        "int | None │ it is missing when",
        "           │ nothing was set",
    ]


def test_a_table_that_is_too_wide_has_a_line_for_each_cell():
    rows = drawn("| Name | Type |\n|-|-|\n| a_long_name | `int | None` |", 20)
    assert rows[1:-1] == ["Name: a_long_name", "Type: int | None"]


def test_a_list_ten_deep_keeps_every_item():
    rows = drawn("\n".join(f"{'  ' * depth}- item{depth}" for depth in range(10)), 24)
    assert [row.strip() for row in rows] == [f"- item{depth}" for depth in range(10)]


def test_a_fenced_block_is_code_after_a_label_and_in_a_list():
    note = "```py\nif x:\n\ty()\n```\n1. Or:\n   ```\n   z\n   ```"
    rows = plain(markdown.render_labelled("Upheld", THEME.bold, note, 60, THEME))
    assert rows == ["Upheld:", "  if x:", "      y()", "1. Or:", "     z"]


def test_a_path_of_wide_characters_keeps_its_end():
    assert lines.path_end("漢字/漢字/a.py", 10) == "…漢字/a.py"
