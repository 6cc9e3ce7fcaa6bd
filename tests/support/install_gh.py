"""Installs conda-forge's build of the GitHub CLI for the tests: python -m tests.support.install_gh"""

import asyncio
import os
from pathlib import Path

VERSION = "2.102.0"
_TOOLS = Path(__file__).parents[2] / ".tools"
_PREFIX = _TOOLS / f"gh-{VERSION}"
GH = _PREFIX / "bin" / "gh"


async def _install():
    from rattler import Gateway, VirtualPackage, install, solve

    cache = _TOOLS / "conda-cache"
    records = await solve(
        ["conda-forge"],
        [f"gh =={VERSION}"],
        gateway=Gateway(cache_dir=cache / "index"),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, _PREFIX, cache_dir=cache / "packages", show_progress=False)


if __name__ == "__main__" and not GH.exists():
    asyncio.run(_install())
    os._exit(0)  # rattler's threads can outlive a usual exit, and then crash it
