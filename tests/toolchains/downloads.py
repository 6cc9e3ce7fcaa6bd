"""What the set-ups take from package registries. Each download is kept in .tools, and none is committed."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from tests.support.conda_forge import TOOLS
from tests.support.world import PROJECT

CACHE = TOOLS / "toolchains"
UV = TOOLS / "uv" / "bin" / "uv"
_CONSTRAINTS = Path(__file__).with_name("constraints.txt")
# A world has no certificates, proxies or mirrors, so downloads use the environment from before any world.
_OWN_ENV = dict(os.environ)


def run(*command, cwd=PROJECT, first_on_path=None):
    """Runs a command that needs a registry."""
    path = os.pathsep.join(map(str, filter(None, [first_on_path, _OWN_ENV["PATH"]])))
    env = _OWN_ENV | {"PATH": path, "npm_config_cache": str(CACHE / "npm"), "npm_config_prefer_offline": "true"}
    done = subprocess.run(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


def conda_package(name, folder):
    run(sys.executable, "-m", "tests.support.conda_forge", name, folder)
    return folder


def _kept(name, key, fill):
    """The folder that `fill` makes, once for each key. It appears whole, since tests run side by side."""
    folder = CACHE / f"{name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:12]}"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            (filled := Path(scratch, name)).mkdir()
            fill(filled)
            with suppress(OSError):  # another test was first
                filled.rename(folder)
    return folder


def _pip_download(name, *arguments):
    def fill(folder):
        run(TOOLS / "uv" / "bin" / "pip", "download", "--constraint", _CONSTRAINTS, "--dest", folder, *arguments)

    return _kept(name, (arguments, _CONSTRAINTS.read_text()), fill)


def wheels(*names, python_version):
    """A folder with the wheels of these packages, and of all that they need."""
    return _pip_download("wheels", "--only-binary=:all:", f"--python-version={python_version}", *names)


def source_from_pypi(name, folder):
    (archive,) = _pip_download(name, "--no-deps", f"--no-binary={name}", name).iterdir()
    run("tar", "--extract", "--no-same-owner", "--strip-components=1", "--file", archive, "--directory", folder)


def debian_packages(*names):
    """A folder in which these packages, and all that they need, are unpacked. The system's release pins them."""
    assert shutil.which("apt-get", path=os.defpath), f"{names[0]} comes from Debian, so this set-up needs apt-get"

    def fill(folder):
        with tempfile.TemporaryDirectory(dir=CACHE) as archives:
            Path(archives, "partial").mkdir()
            options = {"Dir::State::status": os.devnull, "Dir::Cache": archives, "Dir::Cache::archives": archives}
            flags = [f"-o{name}={value}" for name, value in (options | {"Debug::NoLocking": 1}).items()]
            run("apt-get", *flags, "install", "--download-only", "--no-install-recommends", "--yes", *names)
            for archive in Path(archives).glob("*.deb"):
                run("dpkg-deb", "--extract", archive, folder)

    return _kept("debian", names, fill)
