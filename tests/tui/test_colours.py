"""A terminal that has fewer colours than the themes ask for."""

import pytest

from review_negotiator.core.usecases import personal
from tests.support import manual
from tests.support.terminal import Terminal


@pytest.mark.parametrize("theme", ["negotiator-dark", "negotiator-light", "gruvbox"])
def test_with_256_colours_added_rows_are_green_and_removed_ones_red(world, theme):
    manual.start()
    personal.save_preference(world.store, "theme", theme)
    with Terminal(["negotiator", "open"], world.env | {"COLORTERM": ""}, world.repo) as screen:
        screen.sees("return a / b")
        added, removed, unchanged, heading = map(screen.background, ["return a / b", "pass", "def divide", "@@"])
    assert b"48;2;" not in screen.output
    assert len({added, removed, unchanged}) == 3 and heading != unchanged
    red, green, blue = bytes.fromhex(added)
    assert green > max(red, blue)
    red, green, blue = bytes.fromhex(removed)
    assert red > max(green, blue)
