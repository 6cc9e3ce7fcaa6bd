import subprocess
import sys

import pytest

from review_negotiator.core import api
from tests.released import names
from tests.released.pinning import broken, pinned

MODULES, OBJECTS = pinned("names"), pinned("objects")


@pytest.mark.parametrize("module", MODULES)
def test_a_module_keeps_each_name_with_its_signature(module):
    assert broken(MODULES[module], names.describe(module, MODULES[module]), module) == []


def test_a_list_of_the_apis_exports_leaves_out_no_released_name():
    assert set(MODULES["api"]) <= set(getattr(api, "__all__", MODULES["api"]))


def test_what_the_api_returns_keeps_its_attributes(empty_world):
    returned = names.returned_objects(empty_world)
    assert broken(OBJECTS, {label: names.attributes(returned[label], OBJECTS[label]) for label in OBJECTS}) == []


def test_a_worker_that_is_given_no_turn_leaves_without_a_trace(empty_world):
    """A dashboard or an MCP server that outlives an upgrade still starts its workers in this way."""
    log = empty_world.folder / "spare.log"
    log.touch()
    command = [sys.executable, "-I", "-m", "review_negotiator.core.worker", log]
    done = subprocess.run(command, input=b"", env=empty_world.env, cwd="/", capture_output=True)
    assert (done.returncode, log.exists()) == (0, False), done.stderr
