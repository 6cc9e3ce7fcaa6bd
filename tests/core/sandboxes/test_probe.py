import pytest

from review_negotiator.core.sandboxes import bubblewrap, probe
from review_negotiator.core.sandboxes.sandbox import Workspace
from review_negotiator.core.toolchains.project import IgnoredNeeds
from tests.support import manual, sandboxes
from tests.support.proving import commanding, proofs

_RUN_THE_REAL_ONE = f"os.execv({str(sandboxes.BWRAP)!r}, arguments)"


def _faulty_bwrap(world, script):
    world.stand_in("bwrap", f"import os, sys\narguments = sys.argv\n{script}\n{_RUN_THE_REAL_ONE}")


def _proof_of_a_write(world):
    return proofs(commanding("Writes", f"touch {world.folder}/ran"))["Writes"]


async def _chosen(world):
    return await probe.choose(Workspace.create(world.folder / "probe", [world.repo], IgnoredNeeds(), []))


def test_nothing_is_run_in_a_sandbox_that_does_not_confine(world):
    _faulty_bwrap(
        world, "if '--' in arguments:\n rest = arguments[arguments.index('--') + 1 :]\n os.execv(rest[0], rest)"
    )
    proof = _proof_of_a_write(world)
    assert proof["state"] == "could_not_run" and "does not hold" in proof["reason"]
    assert not (world.folder / "ran").exists()


@pytest.mark.parametrize(("name", "leak"), [("socket", "reach a Unix socket"), ("credentials", "read .*/credentials")])
async def test_the_probe_notices_what_is_left_uncovered_in_a_cache(world, monkeypatch, name, leak):
    sandboxes.without_overlays(world)
    masks = bubblewrap.Bubblewrap._masks
    monkeypatch.setattr(bubblewrap.Bubblewrap, "_masks", lambda *it: [m for m in masks(*it) if m.place.name != name])
    with pytest.raises(Exception, match=f"does not hold.* could {leak}"):
        await _chosen(world)


def test_nothing_is_run_if_the_settings_would_show_the_home_folder(world):
    world.env["NEGOTIATOR_PROVE_READ"] = "~"
    result = world.run("prove", manual.objected(commanding("Reads", "ls ~")))
    assert result.code == 1 and "holds your logins" in result.out


async def test_a_sandbox_that_cannot_start_names_the_next_step(world):
    (world.bin / "codex").unlink()
    _faulty_bwrap(world, "sys.exit('bwrap: No permissions to create a new namespace')")
    with pytest.raises(Exception, match="user namespaces"):
        await _chosen(world)


async def test_the_systems_bubblewrap_is_preferred(world):
    (world.bin / "bwrap").symlink_to(sandboxes.BWRAP)
    assert (await _chosen(world)).description == str(world.bin / "bwrap")


async def test_codexs_bubblewrap_is_preferred_to_one_without_overlays(world):
    _faulty_bwrap(world, "if '--help' in arguments: sys.exit()")
    assert (await _chosen(world)).description == "Codex's bubblewrap"


async def test_a_kernel_that_refuses_overlays_gets_none(world):
    (world.bin / "codex").unlink()
    _faulty_bwrap(world, "if '--tmp-overlay' in arguments: sys.exit('bwrap: Invalid argument')")
    assert "without overlays" in (await _chosen(world)).description


def test_setup_names_the_sandbox_or_says_how_to_get_one(world):
    def check():
        return next(it for it in world.run("setup", "--json").json["checks"] if it["name"] == "proof")

    world.stand_in("claude", "")
    world.env["NEGOTIATOR_REVIEWER"] = "claude"
    assert "holds: Codex's bubblewrap" in check()["detail"]
    (world.bin / "codex").unlink()
    without = check()
    assert without["state"] == "warning" and "Proof needs bubblewrap" in without["detail"]
    world.env["NEGOTIATOR_PROVE"] = "true"
    assert check()["state"] == "failed"
