"""Seeded repositories whose work tree holds a change of a given size."""

import random

MARKER = "FIRST_CHANGE"
SIZES = {"S": (10, 300), "M": (100, 10_000), "L": (1_000, 100_000), "ONE": (1, 100_000)}
_WORDS = ["user", "order", "token", "batch", "cache", "route", "event", "query"]
_SHAPES = [
    "{a}_{n} = load_{b}({b}, limit={n}, strict=True)",
    "{a}s = [item.{b} for item in {b}s if item.size > {n}]",
    'log.debug("sent {a} %s after {n} attempts", {b}.name)',
    "# The {a} must be ready before any {b} is ({n}).",
    "{a} = {b}.flush(timeout={n} / 1000) if {b} is not None else None",
]


def _module(dice, changed):
    """Its lines before and after: functions, each with two lines replaced by four."""

    def statements(number):
        values = (
            {"a": dice.choice(_WORDS), "b": dice.choice(_WORDS), "n": dice.randrange(10**5)} for _ in range(number)
        )
        return ["    " + dice.choice(_SHAPES).format(**it) for it in values]

    before, after = [], []
    for number in range(max(1, changed // 6)):
        head, tail = [f"def step_{number}(data: dict[str, int]) -> object:", *statements(4)], [*statements(4), "", ""]
        before += head + statements(2) + tail
        after += head + statements(4) + tail
    return before, after


def make(world, name, files, changed):
    """It becomes the world's repository. The change is uncommitted, so that every viewer shows it at once."""
    dice, world.repo = random.Random(0), world.folder / name
    modules = {f"src/pkg{at // 20:02}/mod{at:04}.py": _module(dice, changed // files) for at in range(files)}
    next(iter(modules.values()))[1][5] = f"    {MARKER} = True"
    world.repo.mkdir()
    world.git("init", "-qb", "main")
    world.commit({path: "\n".join(before) + "\n" for path, (before, _) in modules.items()})
    for path, (_, after) in modules.items():
        world.write(path, "\n".join(after) + "\n")
    return world.repo


def with_dependencies(world, files):
    """A change of size S among 2,000 files, beside an untracked node_modules."""
    make(world, f"dependencies{files}", *SIZES["S"])
    for number in range(1_990):
        world.write(f"lib/part{number // 20}/file{number}.py", f"value = {number}\n")
    world.git("add", "lib")
    world.git("commit", "-qm", "The rest")
    for number in range(files):
        world.write(f"node_modules/package{number // 10}/file{number}.js", f"exports.value = {number};\n" * 40)
    return world.repo
