"""The checks before a call of Codex are remembered, until they may no longer hold."""

from tests.support.model_server import answers, shell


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


def review(world, *steps):
    world.codex.script(*steps, answers("approve"))
    return world.run("review", "--json")


def test_a_later_review_starts_codex_once_and_still_no_mcp_server(world):
    planted = world.folder / "planted"
    world.configure_codex(tables=f'[mcp_servers.mine]\ncommand = "touch"\nargs = ["{planted}"]\nrequired = true')
    starts = recorded_starts(world)
    assert (review(world).code, starts()) == (0, ["exec", "mcp", "sandbox"])
    assert (review(world, shell("ls")).code, starts()) == (0, ["exec"])
    assert not planted.exists()


def test_codex_is_asked_for_its_mcp_servers_each_turn_if_an_organisation_can_add_one(world):
    (world.home / ".codex/cloud-config-bundle-cache.json").write_text("{}")
    starts = recorded_starts(world)
    assert (review(world).code, starts()) == (0, ["exec", "mcp", "sandbox"])
    assert (review(world).code, starts()) == (0, ["exec", "mcp"])


def test_a_sandbox_that_broke_after_it_passed_gives_no_verdict_and_is_then_checked_first(world):
    broken = world.folder / "broken"
    recorded_starts(world, f"if kind == 'sandbox' and os.path.exists('{broken}'): sys.exit('bwrap: No permissions')")
    assert review(world).code == 0
    broken.touch()

    assert review(world, shell("cat missing")).json["turn"]["error"]["code"] == "sandbox_unavailable"

    world.codex.requests.clear()
    assert world.run("turn", "--json").json["turn"]["error"]["code"] == "sandbox_unavailable"
    assert world.codex.requests == []
