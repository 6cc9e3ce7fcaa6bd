"""Parts and panels, on a scripted model that takes 5 s a request, beside `codex exec review` on the same change."""

import json
import subprocess
import time
from functools import partial

from benchmarks import repositories, timing
from benchmarks.table import row
from tests.support.model_server import answers, returns, shell, together

MODEL_SECONDS = 5
ROUNDS = 5
CHANGES = {"30 KB": (8, 200), "1 part": (20, 720), "4 parts": (80, 2_880), "12 parts": (250, 9_000)}
PEER = ["codex", "exec", "review", "--uncommitted", "--json", "--ephemeral"]
OURS = ["negotiator", "review", "--new", "--no-tui"]
_PIECE_BYTES = 36_000  # Codex cuts a longer output
_NO_FINDINGS = {"findings": [], "overall_correctness": "patch is correct", "overall_explanation": "Scripted."}


def _slowly(step):
    def model(request):
        time.sleep(MODEL_SECONDS)
        return step

    return model


class Change:
    def __init__(self, world, name, folder=None):
        self.world, self.repo = world, repositories.make(world, folder or name, *CHANGES[name])
        self.patch = world.git("diff").split("\n")
        self.changed_lines = {line for line in self.patch if line.startswith(("+    ", "-    "))}

    def parts(self):
        listed = subprocess.check_output([*OURS, "--dry-run", "--json"], env=self.world.env, cwd=self.repo)
        return len(json.loads(listed)["parts"])

    def ours(self, *flags):
        self.world.codex.otherwise = self.world.claude.otherwise = _slowly(answers("approve"))
        return self._run([*OURS, *flags])

    def peer(self):
        """At its very best: it knows how long the patch is, and asks for every piece in its first request."""
        lines = _PIECE_BYTES * len(self.patch) // len("\n".join(self.patch))
        starts = range(1, len(self.patch) + 1, lines)
        reads = together(*(shell(f"git diff | sed -n {start},{start + lines - 1}p") for start in starts))
        self.world.codex.script(_slowly(reads), _slowly(returns(_NO_FINDINGS)))
        return self._run(PEER)

    def _run(self, command):
        self.world.codex.requests.clear()
        return timing.run(command, self.world.env, self.repo)

    def requests_to_see_it_all(self):
        """Of the run that has just ended."""
        unseen = self.changed_lines
        for number, request in enumerate(self.world.codex.requests, 1):
            text = request.text.replace('\\"', '"')  # a command's output is in JSON
            if not (unseen := {line for line in unseen if line not in text}):
                return number
        raise AssertionError(f"the model never saw {len(unseen)} changed lines")


def measure(world):
    small, one, four, twelve = (Change(world, name) for name in CHANGES)
    assert [change.parts() for change in (small, one, four, twelve)] == [1, 1, 4, 12]
    for name, change in {"30 KB": small, "4 parts": four}.items():
        for who, review in {"ours": change.ours, "codex exec review": change.peer}.items():
            review()
            row(f"requests to see {name}: {who}", change.requests_to_see_it_all(), "")

    took = timing.interleaved(ROUNDS, {"one": one.ours, "four": four.ours, "peer": four.peer})
    row("1 part, to its verdict", took["one"], "ms")
    row("4 parts, to their verdict", took["four"], "ms", took["four"] / took["one"], "1 part")
    row("4 parts: codex exec review", took["peer"], "ms", took["peer"] / took["four"], "ours")

    panels = ("codex", "claude", "codex,claude")
    took = timing.interleaved(ROUNDS, {panel: partial(small.ours, "--reviewer", panel) for panel in panels})
    for panel in panels:
        row(f"--reviewer {panel}", took[panel], "ms", took[panel] / max(took["codex"], took["claude"]), "the slower")

    for name, with_watchdogs in {"the worker": False, "the worker and its watchdogs": True}.items():
        counted = partial(timing.python_children, recursive=with_watchdogs)
        row(f"memory at 12 parts: {name}", timing.footprint(OURS, world.env, twelve.repo, counted), "MB")
