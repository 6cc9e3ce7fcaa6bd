from review_negotiator.core.model.finding import Run
from review_negotiator.tui.render import proof
from tests.tui.render.test_writing import THEME


def test_what_was_expected_stands_out_however_it_is_spaced():
    run = Run(round=1, result="failed", command="tape", digest="d", exit_code=1, output="not ok\n actual:   7\nend")
    _, *output = proof.run_lines(run, "actual: 7", True, 60, THEME)
    assert [part.text for row in output for part in row if part.style and part.style.bold] == ["actual:   7"]
