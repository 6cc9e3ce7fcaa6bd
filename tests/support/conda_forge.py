"""Installs conda-forge's build of a program: python -m tests.support.conda_forge NAME [FOLDER]"""

import asyncio
import os
import sys
from pathlib import Path

TOOLS = Path(__file__).parents[2] / ".tools"
VERSIONS = {
    "actionlint": "1.7.12",
    "cmake": "4.4.3",
    "gh": "2.102.0",
    "go-nocgo": "1.26.3",
    "lazygit": "0.62.1",
    "maven": "3.9.16",
    "nodejs": "22.21.1",
    "openjdk": "21.0.9",
    "python": "3.12.12",
    "rust": "1.95.0",
    "tig": "2.6.0",
}


def usual_folder(name):
    return TOOLS / f"{name}-{VERSIONS[name]}"


async def _install(name, folder):
    from rattler import Gateway, VirtualPackage, install, solve

    cache = TOOLS / "conda-cache"
    records = await solve(
        ["conda-forge"],
        [f"{name} =={VERSIONS[name]}"],
        gateway=Gateway(cache_dir=cache / "index"),
        virtual_packages=VirtualPackage.detect(),
        constraints=[f"{other} =={version}" for other, version in VERSIONS.items()],
    )
    await install(records, folder, cache_dir=cache / "packages", show_progress=False)


def main(name, folder=None):
    folder = Path(folder or usual_folder(name))
    if not (folder / "bin").exists():
        asyncio.run(_install(name, folder))
        os._exit(0)  # rattler's threads can outlive a usual exit, and then crash it


if __name__ == "__main__":
    main(*sys.argv[1:])
