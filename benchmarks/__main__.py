"""`make bench`, or `make bench ARGS='paint scroll'`."""

import os
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks import again, checkout, history, inbox, proof, readings, rebase, repositories, timing, views
from benchmarks.repositories import MARKER, SIZES
from benchmarks.table import row
from review_negotiator.core.store import sessions
from review_negotiator.core.usecases import queries
from review_negotiator.core.usecases.scope import Scope
from tests.support import conda_forge, manual
from tests.support.model_server import answers, finding
from tests.support.store import current_store
from tests.support.terminal import Terminal
from tests.support.world import World

ROUNDS = 21
EMPTY_APP = f"""
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("{MARKER}")
Empty().run()
"""
LAZYGIT = """
disableStartupPopups: true
gui: {scrollHeight: 1}
git: {autoFetch: false, autoRefresh: false}
update: {method: never}
"""
PEERS = {"tig": ["sh", "-c", "git diff | tig"], "lazygit": ["lazygit"]}
PAGE_DOWN = "\x1b[6~"
PROSE = (
    "The retry in `send()` drops the **deadline**, so a slow call can outlast its budget.\n\n- one case\n- another\n\n"
)


class Bench:
    def __init__(self, world):
        self.world = world
        self.repos = {name: repositories.make(world, name, *size) for name, size in SIZES.items()}
        self.ids = {name: manual.start("Please review.", scope=Scope(repo)) for name, repo in self.repos.items()}

    def _paint(self, command, size, marker=MARKER):
        return partial(timing.first_paint, command, self.world.env, self.repos[size], marker)

    def _open(self, id):
        return Terminal(["negotiator", "open", id], self.world.env, self.repos["S"], timing.SIZE)

    def _long_session(self):
        id = manual.start(PROSE * 40, scope=Scope(self.repos["S"]), max_rounds=5)
        for round in range(4):
            if round:
                manual.reply(id, PROSE * 40, pushback={f"F{n + 1}": PROSE for n in range(10 * round)})
            found = [
                finding(f"Fault {round}.{n}", file=f"src/pkg00/mod000{n}.py", line=20 + round, body=PROSE * 3)
                for n in range(10)
            ]
            manual.review(id, summary=PROSE * 40, findings=found)
        return id

    def paint(self):
        probes = {"empty app": self._paint([sys.executable, "-c", EMPTY_APP], "S")}
        for size, id in self.ids.items():
            probes[f"negotiator {size}"] = self._paint(["negotiator", "open", id], size)
            probes |= {f"{peer} {size}": self._paint(PEERS[peer], size) for peer in PEERS}
            if size in ("L", "ONE"):
                probes[f"negotiator {size}, side by side"] = views.side_by_side(probes[f"negotiator {size}"])
        probes["long session"] = self._paint(["negotiator", "open", self._long_session()], "S", "Fault 0.0")
        took = timing.interleaved(ROUNDS, probes)
        for name, value in took.items():
            row(f"first paint: {name}", value, "ms", value / took["empty app"], "the empty app")
        for name in ("negotiator L", "long session"):
            row(f"first paint: {name}", took[name], "ms", took[name] / took["negotiator S"], "S")

    def _session_with_long_findings(self):
        """Create a session whose findings are long and close together, so that one is on screen during any scroll."""
        places = [{"file": "src/pkg00/mod0000.py", "line": 6 + 15 * number, "quote": None} for number in range(12)]
        found = [finding(f"Fault {number}", body=PROSE * 6, **place) for number, place in enumerate(places)]
        return manual.objected(*found, scope=Scope(self.repos["L"]))

    def scroll(self):
        with ExitStack() as stack:
            viewers = {}

            def start(name, terminal):
                viewers[name] = stack.enter_context(terminal)
                timing.arrival(terminal, MARKER)

            start("negotiator", self._open(self.ids["L"]))
            with views.remembered("side_by_side"):
                start("side by side", self._open(self.ids["L"]))
            start("12 long findings", self._open(self._session_with_long_findings()))
            ours = list(viewers)
            for peer, command in PEERS.items():
                start(peer, Terminal(command, self.world.env, self.repos["L"], timing.SIZE))

            keys = dict.fromkeys(viewers, "j") | {"lazygit": "J"}
            for name, viewer in viewers.items():
                timing.settle(viewer, 1)
                viewer.send(keys[name] * 50)  # so that the cursor is at the edge, and each press scrolls
                timing.settle(viewer, 1)
            # Lines are timed apart from pages, which would soon leave the findings behind.
            line = timing.interleaved(60, {name: partial(timing.key, viewers[name], keys[name]) for name in viewers})
            page = timing.interleaved(60, {name: partial(timing.key, viewers[name], PAGE_DOWN) for name in ours})
            for name, took in line.items():
                row(f"a line: {name}", took, "ms", took / line["lazygit"], "lazygit")
            for name, took in page.items():
                row(f"a page: {name}", took, "ms", took / line[name], "a line")
            for name in (*ours, "lazygit"):
                row(f"memory at L, after that: {name}", timing.memory(viewers[name]), "MB")
            row("CPU while idle", timing.idle_cpu(viewers["negotiator"], 20), "%")

    def views(self):
        views.measure(self.world, self.repos["L"])

    def inbox(self):
        inbox.measure(self.world)

    def live(self):
        id, delays = manual.objected(scope=Scope(self.repos["S"]), max_rounds=50), []
        with self._open(id) as screen:
            for number in range(20):
                timing.settle(screen, 1 if number == 0 else 0.3)
                manual.reply(id, f"LIVE{number}X", disposition="pushback")
                posted = time.perf_counter()
                delays.append((timing.arrival(screen, f"LIVE{number}X") - posted) * 1000)
                manual.review(id, rulings={"F1": "upheld"})
        row("another process's message on screen: median", statistics.median(delays), "ms")
        row("another process's message on screen: worst", max(delays), "ms")

    def turn(self):
        self.world.codex.otherwise = answers("approve")
        run = partial(timing.run, env=self.world.env, cwd=self.repos["S"])
        bare = partial(run, ["codex", "exec", "--json", "-s", "read-only", "--ephemeral", "-"], stdin=b"Review.")
        took = timing.interleaved(
            ROUNDS, {"bare": bare, "ours": partial(run, ["negotiator", "review", "--new", "--no-tui"])}
        )
        row("a bare codex exec turn", took["bare"], "ms")
        row("review --no-tui, S", took["ours"], "ms", took["ours"] / took["bare"], "bare")

    def readings(self):
        readings.measure(self.world)

    def again(self):
        again.measure(self.world)

    def checkout(self):
        checkout.measure(self.world)

    def proof(self):
        proof.measure(self.world)

    def history(self):
        history.measure(self.world)

    def rebase(self):
        rebase.measure(self.world)

    def scale(self):
        world = self.world
        world.codex.otherwise = answers("approve")

        def change(measure, times):
            # One round can't show all of either, so neither is agreed.
            return measure(
                ["negotiator", "review", "--new"], world.env, self.repos["M" if times == 1 else "L"], code=10
            )

        def plan(measure, times):
            (path := world.folder / "plan.md").write_text(PROSE * 400 * times)
            return measure(["negotiator", "review", "--new", "--plan", path], world.env, self.repos["S"])

        def findings(measure, times):
            cited = {"file": "src/pkg00/mod0000.py", "quote": MARKER, "body": PROSE * 5}
            found = [finding(str(number), "nit", **cited) for number in range(20 * times)]
            world.codex.script(answers("approve", PROSE * 80 * times, found))
            return measure(["negotiator", "review", "--new"], world.env, self.repos["S"])

        for name, work in {"a review of L": change, "a plan of 430 KB": plan, "200 findings": findings}.items():
            for measure, unit, rounds in ((timing.run, "ms", 5), (timing.footprint, "MB", 1)):
                took = timing.interleaved(rounds, {times: partial(work, measure, times) for times in (1, 10)})
                row(name, took[10], unit, took[10] / took[1], "a tenth of it")

    def excluded(self):
        world = self.world
        world.codex.otherwise = answers("approve")
        repos = {files: repositories.with_dependencies(world, files) for files in (0, 20_000)}
        commands = {"review": ["review", "--new", "--exclude", "node_modules"], "check": ["check"]}
        for name, words in commands.items():
            run = partial(timing.run, ["negotiator", *words], world.env)
            took = timing.interleaved(7, {files: partial(run, repo) for files, repo in repos.items()})
            row(f"{name}, with 20,000 excluded files", took[20_000], "ms", took[20_000] / took[0], "with none")
        with Terminal(["negotiator", "open"], world.env, repos[20_000], timing.SIZE) as screen:
            timing.settle(screen, 5)
            row("CPU while idle beside them", timing.idle_cpu(screen, 60), "%")

    def sessions(self):
        model = queries.get(current_store(), manual.objected(scope=Scope(self.repos["S"]))).session
        probes = {}
        for total in (50, 5000):
            env = self.world.env | {"NEGOTIATOR_HOME": str(self.world.folder / f"state{total}")}
            os.environ.update(env)
            with current_store().writing() as db:
                for number in range(total):
                    sessions.create(db, model.model_copy(update={"session_id": f"{number:06}"}))
            probes["list", total] = lambda env=env: timing.run(["negotiator", "list"], env, self.repos["S"])
            probes["Home", total] = partial(timing.first_paint, ["negotiator"], env, self.repos["S"], "your move")
        os.environ.update(self.world.env)
        took = timing.interleaved(ROUNDS, probes)
        for name in ("list", "Home"):
            row(f"{name}, with 5,000 sessions", took[name, 5000], "ms", took[name, 5000] / took[name, 50], "with 50")


def main(parts):
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        for peer in PEERS:
            (world.bin / peer).symlink_to(conda_forge.usual_folder(peer) / "bin" / peer)
        (world.home / ".config/lazygit").mkdir(parents=True)
        (world.home / ".config/lazygit/config.yml").write_text(LAZYGIT)
        os.environ.clear()
        os.environ.update(world.env)
        try:
            bench = Bench(world)
            for part in parts:
                getattr(bench, part)()
                with world.store.writing() as db:  # or the next part's reviews would inherit its findings
                    db.execute("DELETE FROM sessions WHERE has_objections")
        finally:
            world.end()


PARTS = [
    "paint",
    "scroll",
    "views",
    "inbox",
    "live",
    "turn",
    "checkout",
    "readings",
    "again",
    "proof",
    "scale",
    "excluded",
    "sessions",
    "history",
    "rebase",
]
main(sys.argv[1:] or PARTS)
