import os

from tests.support.proving import commanding, proofs


def _proof_of_a_write(world):
    return proofs(commanding("Writes", f"touch {world.folder}/ran"))["Writes"]


def test_nothing_is_run_in_a_sandbox_that_does_not_confine(world):
    world.stand_in("codex", "import os, sys\nrest = sys.argv[sys.argv.index('--') + 1 :]\nos.execv(rest[0], rest)")
    proof = _proof_of_a_write(world)
    assert proof["state"] == "could_not_run" and "does not hold" in proof["reason"]
    assert not (world.folder / "ran").exists()


def test_nothing_is_run_if_the_settings_would_show_the_home_folder(world):
    os.environ["NEGOTIATOR_PROVE_READ"] = "~"
    proof = _proof_of_a_write(world)
    assert f"could read {world.home}/" in proof["reason"] and proof["runs"][0]["exit_code"] is None


def test_a_sandbox_that_cannot_start_names_the_next_step(world):
    world.stand_in("codex", "import sys; sys.exit('bwrap: No permissions to create a new namespace')")
    assert "user namespaces" in _proof_of_a_write(world)["reason"]


def test_setup_only_warns_that_proof_needs_codex_until_proof_is_on(world):
    (world.bin / "codex").unlink()
    world.stand_in("claude", "")

    def check():
        return next(it for it in world.run("setup", "--json").json["checks"] if it["name"] == "proof")

    assert check()["state"] == "warning" and "npm install -g @openai/codex" in check()["detail"]
    world.env["NEGOTIATOR_PROVE"] = "true"
    assert check()["state"] == "failed"
