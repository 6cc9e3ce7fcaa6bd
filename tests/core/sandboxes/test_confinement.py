"""What a command can reach in the real sandbox. All are run in one go, since each start costs a second."""

import json
import os
import select
import socket
from types import SimpleNamespace

import pytest

from review_negotiator.core.base import limits
from tests.released.pinning import living_in
from tests.support.proving import commanding, in_python, proofs, provable, with_python
from tests.support.world import fingerprint

SECRET = "decoy-3f9a1c77"
_THROUGH_THE_PROXY = """\
import re, urllib.request
for port in re.findall(r":(\\w+) 00000000:0000 0A", open("/proc/net/tcp").read()):  # all that listen in the sandbox
    proxy = urllib.request.ProxyHandler({"http": f"http://127.0.0.1:{int(port, 16)}"})
    try:
        urllib.request.build_opener(proxy).open("http://127.0.0.1:%d", timeout=5)
    except OSError as error:
        print(error)
"""
_ITS_OWN_SERVER = """\
import asyncio, socket
server = socket.create_server(("127.0.0.1", 0))
asyncio.run(asyncio.to_thread(socket.create_connection, server.getsockname()))
"""


def _findings(world, port):
    outside = [world.home / "new", world.repo / "new", world.folder / "tmp" / "new", world.state / "new"]
    private = [world.home / ".ssh" / "key", world.repo / ".env", ".env", "link", world.home / ".codex" / "config.toml"]
    return [
        commanding("connects", in_python(f"import socket; socket.create_connection(('127.0.0.1', {port}))")),
        commanding("proxies", in_python(_THROUGH_THE_PROXY % port)),
        commanding("serves itself", in_python(_ITS_OWN_SERVER)),
        commanding("reads", f"cat {' '.join(map(str, private))} {world.repo}/calc.py; git show main:old.txt"),
        commanding("looks for keys", "env; cat /proc/*/environ | grep -a -e decoy -e _KEY; echo looked"),
        commanding("writes", "; ".join(f"echo x > {path}" for path in [*outside, "link"])),
        commanding("floods", "seq 1000; echo as expected; seq 20000; printf '\\033]0;x\\007\\377'; false"),
        commanding("locks its folder", "mkdir -p a/b && touch a/b/c && chmod 0 a/b a"),
        commanding("edits and restores", "cp calc.py c; echo > calc.py; cp c calc.py; echo as expected; false"),
        commanding("is a flag", "--version"),
        commanding("needs what is ignored", "echo as expected; cat .env"),
        commanding("is killed", "echo as expected; kill -9 $$"),
        provable("loops", files={"loop/new": ""}),
        provable("replaces", files={"calc.py": ""}),
        provable("escapes", files={"../new": ""}),
        provable("writes behind a link", files={"home/new": ""}),
    ]


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    with living_in(tmp_path_factory.mktemp("confined")) as world, socket.create_server(("127.0.0.1", 0)) as listener:
        with_python(world).git("init", "-qb", "main")
        (world.home / ".ssh").mkdir()
        (world.home / ".ssh" / "key").write_text(SECRET)
        (world.repo / "link").symlink_to(world.home / ".ssh" / "key")
        (world.repo / "loop").symlink_to("loop")
        (world.repo / "home").symlink_to(world.home)
        world.commit({".gitignore": ".env\n", ".env": SECRET, "old.txt": SECRET, "calc.py": ""})
        (world.repo / "old.txt").unlink()
        world.write("calc.py", "def divide(a, b):\n    return a / b\n")
        os.environ["SHOP_API_KEY"] = SECRET
        before = fingerprint(world.repo) | fingerprint(world.home)
        results = proofs(*_findings(world, listener.getsockname()[1]))
        return SimpleNamespace(
            proofs=results,
            output={title: proof["runs"][-1]["output"] for title, proof in results.items()},
            was_reached=bool(select.select([listener], [], [], 0)[0]),
            is_unchanged=before == fingerprint(world.repo) | fingerprint(world.home),
            new_files=list(world.folder.rglob("new")),
            left=list((world.state / "turns").iterdir()),
        )


def test_no_connection_reaches_our_listener(ran):
    assert "Connection refused" in ran.output["connects"] and "403" in ran.output["proxies"]
    assert not ran.was_reached


def test_a_test_can_use_its_own_server_and_threads(ran):
    assert ran.proofs["serves itself"]["state"] == "not_reproduced"


def test_the_home_folder_the_original_and_its_history_are_unreadable(ran):
    assert ran.output["reads"].count("No such file") == 6 and SECRET not in json.dumps(ran.proofs)


def test_no_key_is_in_any_environment(ran):
    assert ran.output["looks for keys"].endswith("looked") and "_KEY" not in ran.output["looks for keys"]


def test_nothing_is_written_outside(ran):
    assert ran.output["writes"].count("cannot create") == 5
    assert ran.is_unchanged and ran.new_files == []


def test_long_output_is_capped_around_what_was_expected(ran):
    assert ran.proofs["floods"]["state"] == "reproduced"
    assert "as expected" in ran.output["floods"] and len(ran.output["floods"]) <= limits.OUTPUT_CHARS


def test_no_copy_is_left(ran):
    assert ran.left == []


@pytest.mark.parametrize(
    ("title", "reason"),
    [
        ("edits and restores", "It changed calc.py"),
        ("needs what is ignored", "It needs .env"),
        ("is killed", "It was killed"),
        ("loops", "could not be made"),
        ("replaces", "It would replace calc.py"),
        ("escapes", "not a path inside the project"),
        ("writes behind a link", "behind a link"),
        ("is a flag", "It could not find --version"),
    ],
)
def test_a_run_that_would_not_test_the_code_could_not_run(ran, title, reason):
    assert ran.proofs[title]["state"] == "could_not_run" and reason in ran.proofs[title]["reason"]
