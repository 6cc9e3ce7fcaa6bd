import pytest

from review_negotiator.tui.render import syntax


@pytest.mark.parametrize(
    "start", [["    words.", '    """'], ['    words."""'], ["def f():", '    """', '    Doc."""'], ['x = r"""', '"""']]
)
def test_code_after_a_docstring_is_coloured_as_code_wherever_the_hunk_starts(start):
    rows = syntax.spans("a.py", [*start, "    return x"])
    assert [next(rows) for _ in range(len(start) + 1)][-1] == [(4, 10, "keyword")]
