"""The demo's stand-in for a sandbox, so that it shows a real proof on a machine that has none."""

import shlex
import sys

from ..core.errors import Refusal
from ..core.sandboxes.sandbox import CommandResult, Launcher, Workspace
from .story import DOUBLE_CHARGE


class Unconfined:
    """Runs the demo's own script in the copy, with the Python that runs the demo, and refuses any other command."""

    description = "no sandbox"

    async def run(self, command: str, workspace: Workspace, timeout: float) -> CommandResult:
        if command != DOUBLE_CHARGE.command:
            raise Refusal("sandbox_unavailable", "The demo has no sandbox, so it runs only its own script.")
        (script,) = DOUBLE_CHARGE.files
        launcher = Launcher(arguments=[], project=workspace.copy, home=workspace.folder, temporary=workspace.folder)
        return await launcher.run(shlex.join([sys.executable, script.path]), workspace, timeout)

    def explain_failed_start(self, error: str) -> str:
        return f"The demo's script could not be started: {error}"
