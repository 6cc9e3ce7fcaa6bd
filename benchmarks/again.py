"""What running `negotiator review` again asks of the model, in a change of 4 parts."""

from benchmarks import timing
from benchmarks.readings import Change
from benchmarks.repositories import MARKER
from benchmarks.table import row
from tests.support.model_server import answers, finding

_FAULTY_FILE = "src/pkg00/mod0000.py"


def _review(world, model, code):
    """The size of each request that the model got, in KB. That includes Codex's own instructions and tools."""
    world.codex.otherwise = model
    world.codex.requests.clear()
    timing.run(["negotiator", "review", "--no-tui"], world.env, world.repo, code=code)
    return [len(request.text.encode()) / 1000 for request in world.codex.requests]


def _objects_to_the_marker(request):
    if MARKER not in request.text:
        return answers("approve")
    return answers("request_changes", findings=[finding(file=_FAULTY_FILE, line=6, quote=f"{MARKER} = True")])


def measure(world):
    change = Change(world, "4 parts", folder="again")
    assert change.parts() == 4
    first = _review(world, _objects_to_the_marker, code=10)
    row("the first review of 4 parts: calls", len(first), "")
    row("the first review of 4 parts: input", sum(first), "KB")
    row("again, with nothing changed: calls", len(_review(world, _objects_to_the_marker, code=10)), "")

    faulty = change.repo / _FAULTY_FILE
    faulty.write_text(faulty.read_text().replace(f"{MARKER} = True", f"{MARKER} = False"))
    resolves = answers("approve", rulings={"F1": "resolved"})
    second = _review(world, resolves, code=0)
    row("again, after a one-line fix: calls", len(second), "")
    row("again, after a one-line fix: input", sum(second), "KB", sum(second) / sum(first), "the first")
    row("again, agreed and with nothing changed: calls", len(_review(world, resolves, code=0)), "")
