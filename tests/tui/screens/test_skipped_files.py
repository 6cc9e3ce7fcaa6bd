"""Each file that was not reviewed is listed once, and counted."""

from review_negotiator.core.model.session import AgentChoice
from review_negotiator.core.usecases import export, moves, queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import finding
from tests.support.screen import dashboard


def listed(screen):
    return [" ".join(strip.text.lstrip("▌").split()) for _, strip in screen.pane("files").window]


async def test_a_changed_file_that_is_not_text_is_listed_once_with_its_reason(world):
    world.write("logo.png", b"\x89PNG\0")
    world.write(".env", "KEY=1\n")
    async with dashboard(manual.objected(finding(file="logo.png", line=None, quote=None))) as screen:
        await screen.sees("2 skipped", "skipped: looks like a secret")
        _, binary, secret = listed(screen)
    assert binary == "logo.png ● 1 skipped: binary"
    assert secret.startswith(".env skipped")


async def test_the_preview_names_a_file_that_is_not_text_once_and_counts_what_it_has_no_room_for(world):
    world.write("a.png", b"\x89PNG\0")
    for number in range(202):
        world.write(f"key{number}/.env", "KEY=1\n")
    async with dashboard() as screen:
        await screen.press("n")
        await screen.sees("Skipped a.png: binary")
        preview = screen.pane("preview")
        preview.focus()
        await screen.press("end")
        await screen.sees("… and 3 more skipped", "calc.py", without="a.png")


async def test_a_folder_that_stands_for_many_files_counts_as_many_everywhere(world):
    for name in [*(f"a{number}.js" for number in range(10)), *(f"vendor/{number}.js" for number in range(1001))]:
        world.write(name, "x\n")
    id = manual.start(scope=Scope(exclude=["*.js"]))
    async with dashboard(id) as screen:
        await screen.sees("1,011 skipped")
    assert "… and 1,001 more skipped" in world.run("show").out
    for format in ("markdown", "sarif"):
        assert "1,011 files skipped, and not reviewed" in export.export(
            world.store, queries.get(world.store, id), format
        )
    assert [entry.get("files") for entry in queries.get(world.store, id).as_json()["skipped"]] == [None] * 10 + [1001]


async def test_a_settled_deadlock_with_unshown_files_offers_another_round_before_a_reply(world):
    for name in ("x.py", "y.py", "z.py"):
        world.write(name, "".join(f"value_{number} = {number}\n" for number in range(5000)))
    id = manual.objected(max_rounds=1, choice=AgentChoice(max_parts=1))
    assert moves.decide(world.store, id, "proposer", "We accept the risk.", "F1").session.snapshot.unshown
    async with dashboard(id) as screen:
        await screen.sees("Press E to allow another round, then r to send the rest.")
