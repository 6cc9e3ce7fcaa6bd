import pytest

from tests.support import manual
from tests.support.model_server import finding
from tests.support.screen import NARROW, WIDE, dashboard

NASTY = "[/x][b +\x1b[31m\u202e\t<T>&#x202e;"

# From Home through the deadlock, each pane of the review and the reply: a key, and what shows once it has acted.
TOUR = [
    ("enter", "final position"),
    ("escape", "x = '"),
    *[("tab", "Scratchpad")] * 4,
    ("E", "round 2/3"),
    ("}", "F1 major"),
    ("m", "1 marked"),
    ("l", "Defer F1"),
    ("escape", "F1 major"),
    ("f", "✎ fixed"),
    ("r", "⏎ sends"),
]


@pytest.mark.parametrize("size", [WIDE, NARROW])
async def test_hostile_text_stays_text_on_every_screen(world, size):
    world.git("switch", "-qc", "(/x]]b")
    world.write("[b +\x1b[31m.py", f"x = '{NASTY}'\n")
    id = manual.objected(finding(NASTY, body=NASTY, file=NASTY, quote=NASTY), opening=NASTY, max_rounds=2)
    manual.reply(id, NASTY, pushback={"F1": NASTY})
    manual.review(id, summary=NASTY, rulings={"F1": "upheld"})
    async with dashboard(None, size) as screen:
        await screen.sees(id)
        seen = [screen.text]
        for key, landmark in TOUR:
            await screen.press(key)
            await screen.pilot.pause()
            await screen.sees(landmark)
            seen.append(screen.text)
        screen.app.warn("Toast " + NASTY)
        await screen.sees("Toast [/x][b +␛[31m<U+202E>")
    assert not {"\x1b", "\u202e", "\t"} & set("".join(seen))
    assert sum("[/x][b +␛[31m<U+202E>" in text for text in seen) >= 6
    assert "<T>&#x202e;" in "".join(seen[2:5])
