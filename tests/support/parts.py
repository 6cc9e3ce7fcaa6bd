"""A change of several parts, and a model that answers by which part it is shown."""

import os
import re

from tests.support.model_server import answers

PART_SIZE = 1_000


def write_parts(world, count, folder="pkg"):
    """Files that fill one part each. The first part also has calc.py."""
    world.env["NEGOTIATOR_PART_SIZE"] = os.environ["NEGOTIATOR_PART_SIZE"] = str(PART_SIZE)
    for number in range(1, count + 1):
        world.write(f"{folder}/part{number}.py", "".join(f"value_{number}_{line} = {line}\n" for line in range(28)))


def part_of(request):
    shown = re.search(r"## The patch.*, part (\d+) of", request.text)
    return int(shown[1]) if shown else 1


def by_part(steps, otherwise=None):
    return lambda request: steps.get(part_of(request), otherwise or answers("approve"))


def parts_asked(server):
    """Since it was last asked."""
    asked = sorted(map(part_of, server.requests))
    server.requests.clear()
    return asked
