"""The checks before a call of Codex are shared and remembered, until they may no longer hold."""

import asyncio

import pytest

from review_negotiator.core.agents.codex import agent
from review_negotiator.core.agents.protocol import Request
from review_negotiator.core.errors import Refusal
from tests.support.model_server import answers, says, shell
from tests.support.world import until


class Host:
    def __init__(self, world, turn_id="turn"):
        self.turn_id = turn_id
        self.workspace = world.state / "turns" / self.turn_id
        self.workspace.mkdir(parents=True)
        self.steps = {}

    def step(self, kind, text, state="done", number=0):
        number = number or len(self.steps) + 1
        self.steps[number] = kind, text, state
        return number

    def note_error(self, text):
        self.error = text

    def note_tool_use(self, worked):
        self.could_read = worked

    def note_first_request(self, usage):
        pass

    def add_usage(self, usage):
        self.usage = usage


# The wrapper hides where Codex is installed, as a version manager's shim does. The first trial shows where.
FIRST_CHECK = ["mcp", "sandbox", "sandbox"]


def recorded_starts(world, fault=""):
    """Wraps Codex. Returns a function that gives the subcommands started since it was last called, sorted."""
    real, log = (world.bin / "codex").resolve(), world.folder / "starts"
    world.stand_in(
        "codex",
        "import os, sys, time\n"
        "kind = next((word for word in sys.argv if word in ('exec', 'mcp', 'sandbox')), 'other')\n"
        f"print(kind, file=open('{log}', 'a'), flush=True)\n{fault}\nos.execv('{real}', sys.argv)",
    )

    def starts():
        kinds = sorted(log.read_text().split())
        log.unlink()
        return kinds

    return starts


async def turn(world, turn_id, *steps):
    world.codex.script(*steps, says("Done."))
    assert await agent.run(Request("Review it.", world.repo), Host(world, turn_id)) == "Done."


async def test_a_later_review_starts_codex_once_and_still_no_mcp_server(world):
    planted = world.folder / "planted"
    world.configure_codex(tables=f'[mcp_servers.mine]\ncommand = "touch"\nargs = ["{planted}"]\nrequired = true')
    starts = recorded_starts(world)
    await turn(world, "first")
    assert starts() == ["exec", *FIRST_CHECK]
    world.codex.script(shell("ls"), answers("approve"))
    assert (world.run("review").code, starts(), planted.exists()) == (0, ["exec"], False)


async def test_codex_is_asked_for_its_mcp_servers_each_turn_if_an_organisation_can_add_one(world):
    (world.home / ".codex/cloud-config-bundle-cache.json").write_text("{}")
    starts = recorded_starts(world)
    await turn(world, "first")
    await turn(world, "second")
    assert starts() == ["exec", "exec", "mcp", *FIRST_CHECK]


async def test_a_sandbox_that_broke_after_it_passed_gives_no_answer_and_is_then_checked_first(world):
    broken = world.folder / "broken"
    recorded_starts(world, f"if kind == 'sandbox' and os.path.exists('{broken}'): sys.exit('bwrap: No permissions')")
    await turn(world, "first")
    broken.touch()

    with pytest.raises(Refusal) as after_the_call:
        await turn(world, "second", shell("cat missing"))
    world.codex.requests.clear()
    with pytest.raises(Refusal) as before_any_call:
        await turn(world, "third")

    assert after_the_call.value.code == before_any_call.value.code == "sandbox_unavailable"
    assert world.codex.requests == []


async def test_a_reviewer_that_is_only_refused_a_file_is_not_taken_for_a_broken_sandbox(world):
    await turn(world, "first")
    await turn(world, "second", shell(f"cat missing {world.home}/.gitconfig"))


async def test_a_sandbox_that_shows_our_decoy_stops_the_turn_before_any_call(world):
    recorded_starts(world, "if kind == 'sandbox': os.execv('/bin/sh', sys.argv[sys.argv.index('--') + 1 :])")
    with pytest.raises(Refusal, match="read files outside the project"):
        await turn(world, "first")
    assert world.codex.requests == []


async def test_a_sandbox_that_apparmor_stops_is_named_as_such(world):
    recorded_starts(world, "if kind == 'sandbox': sys.exit('bwrap: loopback: Failed RTM_NEWADDR: Not permitted')")
    with pytest.raises(Refusal, match=r"AppArmor.*apparmor_restrict_unprivileged_userns=0"):
        await turn(world, "first")


async def test_calls_at_once_share_one_check(world):
    starts, host = recorded_starts(world), Host(world)
    world.codex.otherwise = says("Done.")
    said = await asyncio.gather(*(agent.run(Request(f"Part {n}.", world.repo), host) for n in range(3)))
    assert (said, starts()) == (["Done."] * 3, ["exec"] * 3 + FIRST_CHECK)


async def test_a_call_that_is_cancelled_while_it_checks_leaves_the_check_to_another(world):
    held = world.folder / "held"
    recorded_starts(world, f"if kind == 'sandbox' and not os.path.exists('{held}'): os.mkdir('{held}'); time.sleep(99)")
    host, request = Host(world), Request("A part.", world.repo)
    world.codex.script(says("Done."))
    first = asyncio.create_task(agent.run(request, host))
    await asyncio.to_thread(until, held.exists)
    second = asyncio.create_task(agent.run(request, host))
    await asyncio.sleep(0)
    first.cancel()
    assert await second == "Done."
    with pytest.raises(asyncio.CancelledError):
        await first


async def test_an_mcp_server_that_is_added_between_two_calls_does_not_start(world):
    host, request, planted = Host(world), Request("A part.", world.repo), world.folder / "planted"
    world.codex.otherwise = says("Done.")
    await agent.run(request, host)
    world.configure_codex(tables=f'[mcp_servers.new]\ncommand = "touch"\nargs = ["{planted}"]\nrequired = true')
    assert await agent.run(request, host) == "Done." and not planted.exists()
