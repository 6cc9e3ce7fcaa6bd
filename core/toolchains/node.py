"""The Node toolchain: the user's `node`, and the project's `node_modules` folders."""

import os
from collections.abc import Sequence
from pathlib import Path

from .toolchain import InstalledTools, Toolchain, ask_for_path, installation_of


class NodeToolchain(Toolchain):
    def find_tools(self, dependencies: Sequence[Path]) -> InstalledTools:
        variables = {"npm_config_update_notifier": "false"}
        node = ask_for_path("node", "-p", "process.execPath")
        if node is None:
            return InstalledTools(variables=variables)
        return InstalledTools(installation_of(node), [node.parent], variables)

    def find_dependencies(self, ignored: Sequence[Path]) -> list[Path]:
        folders = [path for path in ignored if path.name == "node_modules"]
        return list(filter(os.path.isdir, folders))

    def program_folders(self, project: Path, dependencies: Sequence[Path]) -> list[Path]:
        # npm itself adds the folders of a workspace's packages.
        return [project / "node_modules" / ".bin"]
