"""A stand-in for `gh`, which the project can't install for itself. tests/core/github/real_gh.py drives the real one."""

import json


def stand_in_gh(world, exit_code=0):
    """Returns a function that lists the calls so far, each as its arguments and its stdin."""
    log = world.folder / "gh.jsonl"
    log.touch()
    world.stand_in(
        "gh",
        f"import json, sys\nprint(json.dumps([sys.argv[1:], sys.stdin.read()]), file=open({str(log)!r}, 'a'))\n"
        f"print('https://example.test/issues/9'); sys.exit({exit_code})",
    )
    return lambda: [json.loads(line) for line in log.read_text().splitlines()]
