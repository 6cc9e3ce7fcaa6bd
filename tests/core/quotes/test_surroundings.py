import pytest

from review_negotiator.core.quotes.evidence import place_at
from review_negotiator.core.quotes.surroundings import Surroundings

DIVIDE, RATIO = ["def divide(a, b):", "    return a / b", ""], ["def ratio(a, b):", "    return a / b", ""]


@pytest.mark.parametrize(
    ("before", "line", "after", "expected"),
    [
        (DIVIDE, 2, RATIO + DIVIDE, 5),
        (DIVIDE, 2, DIVIDE + RATIO, 2),
        (DIVIDE, 2, [*RATIO, DIVIDE[0], "    # A comment.", "\treturn a / b"], 6),
        (RATIO + DIVIDE, 5, ["# A comment."] * 10 + RATIO + DIVIDE, 15),
        (RATIO + DIVIDE, 2, DIVIDE + RATIO, 5),
        (DIVIDE, 2, ["pass"], None),
        (DIVIDE, 2, [DIVIDE[0], "    return 0", *RATIO], None),
        (["x = 1"], 1, ["y = 2", "x = 1"], 2),
    ],
)
def test_a_line_is_told_from_its_copies_by_its_neighbours(before, line, after, expected):
    assert Surroundings.of(place_at("calc.py", line, before)).likeliest_line(after, near=line) == expected
