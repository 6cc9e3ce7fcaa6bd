"""How $VISUAL and $EDITOR are read, and how each editor is told a line."""

from pathlib import Path

import pytest

from review_negotiator.core.errors import Refusal
from review_negotiator.tui.terminal import editor_command

FILE = Path("/a b/{c}.md")


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("", ["vi", "+7", "/a b/{c}.md"]),
        ("nano -w", ["nano", "-w", "+7", "/a b/{c}.md"]),
        ("code", ["code", "--wait", "--goto", "/a b/{c}.md:7"]),
        ("/opt/Code.exe -w", ["/opt/Code.exe", "-w", "--goto", "/a b/{c}.md:7"]),
        ("'/my apps/subl' -n", ["/my apps/subl", "-n", "--wait", "/a b/{c}.md:7"]),
        ("A=1 hx", ["env", "A=1", "hx", "/a b/{c}.md:7"]),
        ("pycharm.sh", ["pycharm.sh", "--wait", "--line", "7", "/a b/{c}.md"]),
        ("kate", ["kate", "--block", "--line", "7", "/a b/{c}.md"]),
        ("gvim", ["gvim", "-f", "+7", "/a b/{c}.md"]),
        ("open -t", ["open", "-t", "-W", "/a b/{c}.md"]),
        ("emacsclient -a code", ["emacsclient", "-a", "code", "+7", "/a b/{c}.md"]),
    ],
)
def test_each_editor_is_told_the_line_and_to_wait_in_its_own_way(empty_world, monkeypatch, setting, expected):
    monkeypatch.setenv("EDITOR", setting)
    assert editor_command(FILE, 7, wait=True) == expected


@pytest.mark.parametrize("home", ["~", "$HOME"])
def test_the_programs_path_may_have_spaces_and_be_a_link(empty_world, monkeypatch, home):
    empty_world.stand_in("code", "")
    link = empty_world.home / "my editor"
    link.symlink_to(empty_world.bin / "code")
    monkeypatch.setenv("VISUAL", f"{home}/my editor -n")
    monkeypatch.setenv("EDITOR", "ed")
    assert editor_command(FILE, 7, wait=False) == [str(link), "-n", "--goto", "/a b/{c}.md:7"]


def test_an_unclosed_quote_is_named(empty_world, monkeypatch):
    monkeypatch.setenv("EDITOR", "'code")
    with pytest.raises(Refusal, match="Fix its quotes"):
        editor_command(FILE, 1, wait=True)
