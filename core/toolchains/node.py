"""The Node toolchain: the user's `node`, and the project's `node_modules` folders."""

import os
from collections.abc import Sequence
from pathlib import Path

from .toolchain import InstalledTools, Toolchain, ask_for_path, installation_of


class NodeToolchain(Toolchain):
    def find_tools(self, dependencies: Sequence[Path]) -> InstalledTools:
        variables = {"npm_config_update_notifier": "false"}
        if node := ask_for_path("node", "-p", "process.execPath"):
            return InstalledTools(installation_of(node), [node.parent], variables)
        return InstalledTools(variables=variables)

    def find_dependencies(self, ignored: Sequence[Path]) -> list[Path]:
        return [path for path in ignored if path.name == "node_modules" and os.path.isdir(path)]  # noqa: PTH112

    def program_folders(self, project: Path, dependencies: Sequence[Path]) -> list[Path]:
        return [project / "node_modules" / ".bin"]  # npm itself adds the folders of a workspace's packages
