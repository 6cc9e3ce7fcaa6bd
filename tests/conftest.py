import gc
import os
import signal
import threading
import time
from contextlib import closing
from unittest import mock

import pytest
from hypothesis import settings

from review_negotiator.tui.tasks import DAEMON_THREAD
from tests.support.github import scripted_github
from tests.support.preloaded import Preloaded
from tests.support.world import SECRET_RULES, World

IN_CI = bool(os.environ.get("CI"))
os.environ.pop("NO_COLOR", None)
# A background job ignores SIGINT, and `nohup` SIGHUP. So would our children.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def preloaded():
    with closing(Preloaded()) as commands:
        yield commands


@pytest.fixture
def empty_world(tmp_path, monkeypatch, preloaded):
    """A world whose repository folder is empty. This process lives in it too, so tests can call the use cases."""
    world = World(tmp_path, preloaded)
    world.env["KF_RULE_CACHE_DIR"] = SECRET_RULES
    monkeypatch.chdir(world.repo)
    plugins = {name: value for name, value in os.environ.items() if name.startswith("TEXTUAL_SNAPSHOT")}
    with mock.patch.dict(os.environ, world.env | plugins, clear=True):
        time.tzset()
        yield world
        for thread in threading.enumerate():
            if thread.name == DAEMON_THREAD:  # it must not go on outside this world
                thread.join()
    world.end()


@pytest.fixture
def world(empty_world):
    empty_world.make_change()
    return empty_world


@pytest.fixture
def github(world):
    with scripted_github(world) as scripted:
        yield scripted


def pytest_collection_finish():
    gc.freeze()  # or each collection walks all the modules and tests
    gc.set_threshold(50_000)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if IN_CI and reporter and reporter.stats.get("skipped"):
        reporter.write_line("A skipped test is a failure in CI.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_xdist_auto_num_workers():
    return (os.cpu_count() or 1) + 1  # some tests only wait
