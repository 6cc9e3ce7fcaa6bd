"""Puts languages where their usual installers do.

The programs are real, and are conda-forge's builds. Those installers download from elsewhere, so their folders are
imitated, and so are the launchers of pyenv and rustup. uv, poetry, pip, npm and pnpm are real.
"""

import platform
import shutil
import sys
from pathlib import Path

from tests.support.conda_forge import VERSIONS
from tests.toolchains import downloads

_PYTHON_VERSION = VERSIONS["python"]
# uv locks a project for all systems, and on Windows pytest needs colorama.
_WHEELS = "colorama editables flit-core hatch-vcs hatchling poetry-core pytest pyyaml ruamel.yaml setuptools"
_PYENV_SHIM = """\
#!/bin/sh
root="{root}"
version=$(cat .python-version 2>/dev/null || cat "$root/version" 2>/dev/null)
[ -n "$version" ] || exec "/usr/bin/${{0##*/}}" "$@"
exec "$root/versions/$version/bin/${{0##*/}}" "$@"
"""
_RUSTUP_PROXY = """\
#!/bin/sh
home="${RUSTUP_HOME:-$HOME/.rustup}"
toolchain=$(sed -n 's/^default_toolchain = "\\(.*\\)"/\\1/p' "$home/settings.toml")
[ -n "$toolchain" ] || { echo "error: rustup could not choose a version of ${0##*/} to run" >&2; exit 1; }
exec "$home/toolchains/$toolchain/bin/${0##*/}" "$@"
"""


def _install(name, folder):
    """Installs a package in a folder that no longer looks like a conda environment."""
    downloads.conda_package(name, folder)
    shutil.rmtree(folder / "conda-meta")
    return folder


def _install_part(user, name, part, folder):
    """Installs one folder of a package, for one that needs none of the rest."""
    whole = _install(name, user.world.folder / f"all-of-{name}")
    folder.parent.mkdir(parents=True, exist_ok=True)
    (whole / part).rename(folder)
    shutil.rmtree(whole)
    return folder


def _local_bin(user):
    (folder := user.home / ".local/bin").mkdir(parents=True, exist_ok=True)
    user.add_to_path(folder)
    return folder


def _package_index(user, python_version):
    """Has pip and uv install from a folder of wheels, as they would from PyPI."""
    wheels = downloads.wheels(*_WHEELS.split(), python_version=python_version)
    user.write(".config/pip/pip.conf", f"[global]\nno-index = true\nfind-links = {wheels}\n")
    user.write(".config/uv/uv.toml", f'no-index = true\nfind-links = ["{wheels}"]\npython-downloads = "never"\n')


def uv(user):
    shutil.copy(downloads.UV, _local_bin(user))


def own_python(user):
    """The Python that runs these tests, which needs no download."""
    _package_index(user, platform.python_version())
    return Path(sys.executable).resolve()


def uv_managed_python(user):
    _package_index(user, _PYTHON_VERSION)
    _install("python", user.home / f".local/share/uv/python/cpython-{_PYTHON_VERSION}-linux-{platform.machine()}-gnu")


def pyenv(user):
    _package_index(user, _PYTHON_VERSION)
    root = user.home / ".pyenv"
    _install("python", root / "versions" / _PYTHON_VERSION)
    user.write(".pyenv/version", f"{_PYTHON_VERSION}\n")
    for name in ("python", "python3"):
        user.write(f".pyenv/shims/{name}", _PYENV_SHIM.format(root=root), 0o755)
    user.add_to_path(root / "shims")


def active_conda_environment(user):
    _package_index(user, _PYTHON_VERSION)
    prefix = downloads.conda_package("python", user.home / "miniforge3/envs/work")
    user.env |= {"CONDA_PREFIX": str(prefix), "CONDA_DEFAULT_ENV": "work"}
    user.add_to_path(prefix / "bin")
    user.run("python -m ensurepip")


def activate(user, venv):
    user.env["VIRTUAL_ENV"] = str(venv)
    user.add_to_path(venv / "bin")


def poetry(user):
    """As its own installer leaves it: a venv, and a link to that on PATH."""
    venv = user.home / ".local/share/pypoetry/venv"
    wheels = downloads.wheels("poetry", python_version=_PYTHON_VERSION)
    user.run(f"python -m venv {venv} && {venv}/bin/pip install --find-links {wheels} poetry")
    (_local_bin(user) / "poetry").symlink_to(venv / "bin/poetry")


def nvm(user):
    """Returns the folder of its programs."""
    programs = _install("nodejs", user.home / f".nvm/versions/node/v{VERSIONS['nodejs']}") / "bin"
    user.env |= {"NVM_DIR": str(user.home / ".nvm"), "NVM_BIN": str(programs)}
    user.add_to_path(programs)
    return programs


def go(user, folder):
    user.add_to_path(_install_part(user, "go-nocgo", "go", folder) / "bin")


def rustup(user):
    toolchain = f"stable-{platform.machine()}-unknown-linux-gnu"
    _install("rust", user.home / ".rustup/toolchains" / toolchain)
    user.write(".rustup/settings.toml", f'default_toolchain = "{toolchain}"\n')
    proxy = user.write(".cargo/bin/rustup", _RUSTUP_PROXY, 0o755)
    for name in ("cargo", "rustc", "rustdoc"):
        proxy.with_name(name).symlink_to("rustup")
    user.add_to_path(proxy.parent)


def sdkman_with_maven(user):
    candidates = user.home / ".sdkman/candidates"
    java = _install("openjdk", candidates / "java" / VERSIONS["openjdk"]) / "lib/jvm"
    maven = _install_part(user, "maven", "opt/maven", candidates / "maven" / VERSIONS["maven"])
    for name, folder in {"java": java, "maven": maven}.items():
        (candidates / name / "current").symlink_to(folder)
        user.env[f"{name.upper()}_HOME"] = str(candidates / name / "current")
        user.add_to_path(candidates / name / "current/bin")
    # Java takes the home folder from /etc/passwd. A real user's is HOME, but a world's is not.
    first_line, rest = (maven / "bin/mvn").read_text().split("\n", 1)
    user.write(maven / "bin/mvn", f'{first_line}\nMAVEN_OPTS="-Duser.home=$HOME $MAVEN_OPTS"\n{rest}', 0o755)


def cmake(user):
    user.add_to_path(_install("cmake", user.home / ".local/opt/cmake") / "bin")
