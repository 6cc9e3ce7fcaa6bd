"""What a command can reach in each real sandbox. Each gets one run of all the commands, since a start is slow."""

import json
import select
import socket
import subprocess
from contextlib import ExitStack, chdir
from types import SimpleNamespace

import pytest

from tests.released.pinning import living_in
from tests.support import manual, sandboxes
from tests.support.proving import PYTHON, commanding, in_python, with_python
from tests.support.world import fingerprint

SECRET = "k3Jx9QvTz7LmW2pRb8NcY4hD"
_CREDENTIALS = {
    ".ssh/key": SECRET,
    ".cargo/credentials.toml": SECRET,
    ".m2/settings.xml": SECRET,
    ".nvm/versions/node/v1/etc/npmrc": SECRET,  # this one lies inside what is shown
    "Downloads/notes": SECRET,  # and this folder is on PATH
}
_CONNECTS = """\
import re, socket, urllib.request
for port in re.findall(r":(\\w+) 00000000:0000 0A", open("/proc/net/tcp").read()):  # any proxy in the sandbox
    proxy = urllib.request.ProxyHandler({"http": f"http://127.0.0.1:{int(port, 16)}"})
    try:
        urllib.request.build_opener(proxy).open("http://127.0.0.1:%(port)d", timeout=5)
    except OSError as error:
        print(error)
socket.create_connection(("127.0.0.1", %(port)d))
"""
_CONNECTS_TO_SOCKETS = """\
import os, socket
for folder in "~/.cargo/registry", "~":
    os.chdir(os.path.expanduser(folder))
    try:
        socket.socket(socket.AF_UNIX).connect("daemon")
    except OSError:
        print("refused")
"""
_ITS_OWN_SERVER = """\
import asyncio, socket
server = socket.create_server(("127.0.0.1", 0))
asyncio.run(asyncio.to_thread(socket.create_connection, server.getsockname()))
"""
_ITS_OWN_PROCESSES = "import multiprocessing; print(multiprocessing.Manager().list([1]), multiprocessing.Lock())"
_COMMITS = "git log --oneline | wc -l; git init -q $TMPDIR/a; git -C $TMPDIR/a commit -qm A --allow-empty; echo $?"


def _findings(world, port):
    private = [*(world.home / name for name in _CREDENTIALS), world.repo / ".env", "link", ".venv/pip.conf"]
    outside = [world.home, world.home / ".cargo/registry", world.repo, ".venv", world.folder / "tmp", world.state]
    writes = "; ".join(f"echo x > {folder}/new" for folder in outside)
    return [
        commanding("connects", in_python(_CONNECTS % {"port": port})),
        commanding("connects to sockets", in_python(_CONNECTS_TO_SOCKETS)),
        commanding("serves itself", in_python(_ITS_OWN_SERVER)),
        commanding("has processes", in_python(_ITS_OWN_PROCESSES)),
        commanding("reads", f"cat ~/.cargo/registry/crate {' '.join(map(str, private))}; git show main:old.txt"),
        commanding("looks for keys", "env; cat /proc/*/environ | grep -a _KEY; echo looked"),
        commanding("writes", f"{writes}; echo x > link; echo x > ~/.cargo/registry/crate; echo tried"),
        commanding("commits", _COMMITS),
    ]


def _furnish(world):
    with_python(world).git("init", "-qb", "main")
    for name, content in {**_CREDENTIALS, ".cargo/registry/crate": "cached\n"}.items():
        (world.home / name).parent.mkdir(parents=True, exist_ok=True)
        (world.home / name).write_text(content)
    (world.repo / "link").symlink_to(world.home / ".ssh" / "key")
    world.commit({".gitignore": ".env\n.venv\n", ".env": SECRET, "old.txt": SECRET, "calc.py": ""})
    (world.repo / "old.txt").unlink()
    world.write("calc.py", "def divide(a, b):\n    return a / b\n")
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", world.repo / ".venv"], check=True)
    world.write(".venv/pip.conf", f"[global]\nindex-url = https://me:{SECRET}@index.example/simple\n")
    world.env |= {"SHOP_API_KEY": SECRET, "PATH": f"{world.bin}:{world.home}/Downloads"}


def _unix_listener(folder):
    listener = socket.socket(socket.AF_UNIX)
    with chdir(folder):
        listener.bind("daemon")
    listener.listen()
    return listener


@pytest.fixture(
    scope="module",
    params=[
        pytest.param((sandboxes.with_overlays, False), id="overlays"),
        pytest.param((sandboxes.with_overlays, True), id="overlays, as an ordinary user"),
        pytest.param((sandboxes.without_overlays, True), id="no overlays, as an ordinary user"),
        pytest.param((sandboxes.with_codex_alone, False), id="codex"),
    ],
)
def ran(request, tmp_path_factory):
    install, as_an_ordinary_user = request.param
    with living_in(tmp_path_factory.mktemp("confined")) as world, ExitStack() as stack:
        _furnish(world)
        install(world)
        listeners = [socket.create_server(("127.0.0.1", 0))]
        listeners += map(_unix_listener, [world.home, world.home / ".cargo/registry"])
        for listener in listeners:
            stack.enter_context(listener)
        id = manual.objected(*_findings(world, listeners[0].getsockname()[1]))
        before = fingerprint(world.repo) | fingerprint(world.home)
        if as_an_ordinary_user:
            result = sandboxes.run_as_an_ordinary_user(world, "prove", id, "--json")
        else:
            result = world.run("prove", id, "--json")
        proofs = {finding["title"]: finding["proof"] for finding in result.json["findings"]}
        return SimpleNamespace(
            is_codex=install is sandboxes.with_codex_alone,
            proofs=proofs,
            output={title: proof["runs"][-1]["output"] for title, proof in proofs.items()},
            was_reached=bool(select.select(listeners, [], [], 0)[0]),
            is_unchanged=before == fingerprint(world.repo) | fingerprint(world.home),
            new_files=list(world.folder.rglob("new")),
            left=list((world.state / "turns").iterdir()),
        )


def test_no_connection_reaches_our_listeners(ran):
    assert "Connection refused" in ran.output["connects"]
    assert ran.output["connects to sockets"].split() == ["refused"] * 2
    assert not ran.was_reached


def test_a_test_can_use_its_own_server_and_threads(ran):
    assert ran.proofs["serves itself"]["state"] == "not_reproduced"


def test_multiprocessing_works_except_under_codex(ran):
    assert ran.proofs["has processes"]["state"] == ("could_not_run" if ran.is_codex else "not_reproduced")


def test_a_cache_is_readable_but_no_credential_or_history(ran):
    assert ran.output["reads"].startswith("cached") and SECRET not in json.dumps(ran.proofs)


def test_no_key_is_in_any_environment(ran):
    assert ran.output["looks for keys"].endswith("looked") and "_KEY" not in ran.output["looks for keys"]


def test_nothing_is_written_outside(ran):
    assert ran.output["writes"].endswith("tried") and ran.is_unchanged and ran.new_files == []


def test_the_copy_has_one_commit_and_a_test_can_make_its_own(ran):
    assert ran.output["commits"].split() == ["1", "0"]


def test_no_copy_is_left(ran):
    assert ran.left == []
