"""Add what is new to the pins. A pin that no longer holds is reported, and its file is left as it was."""

import sys
from tempfile import TemporaryDirectory

from tests.released import commands
from tests.released.mcp_tour import McpTour
from tests.released.pinning import PINS, broken, laid_out, living_in, pinned
from tests.released.tour import Tour


def _in_a_world(walk):
    with TemporaryDirectory() as folder, living_in(folder) as world:
        return walk(world)


def surface():
    tour, mcp = _in_a_world(Tour), _in_a_world(McpTour)
    return {
        "commands": commands.grammar(),
        "outputs": tour.shapes(),
        "agent-schemas": tour.schemas(),
        "mcp-tools": mcp.tools,
        "mcp-results": mcp.extras(tour.shapes()["session"]),
    }


def main():
    faults = []
    for name, now in surface().items():
        if found := broken(pinned(name), now, name):
            faults += found
        else:
            (PINS / f"{name}.json").write_text(laid_out(now) + "\n")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
