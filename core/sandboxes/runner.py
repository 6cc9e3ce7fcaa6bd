"""Running a reproduction or the tests in a throwaway copy of a git tree, and judging the result."""

import asyncio
import re
import signal
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..base.text import short_series
from ..errors import Refusal
from ..model.finding import Reproduction, ReproductionFile, Run, why_unusable
from ..process.temporary import remove_tree
from ..rules import read_check, run_output
from ..rules.read_check import Requirement
from ..rules.run_output import FIX_THE_SCRIPT, RunVerdict
from ..toolchains import python
from . import reads
from .copies import CopyTemplate, TreeCopy
from .sandbox import CommandResult, Sandbox, Workspace

_KILLED = (128 + signal.SIGKILL, 128 + signal.SIGTERM)  # exit codes, as the shell reports them
_ONLY_CHECK = "If that is generated, bring it up to date or have git ignore it. Else give a command that only checks."


class _Observed(NamedTuple):
    """A command's result, and what it did in its copy."""

    result: CommandResult
    shown_output: str  # without the paths of the project and the home folder, since it may be published
    edited: list[str]
    requirements: Sequence[Requirement]
    was_read: dict[str, bool]
    installed_copy: Path | None  # of the project's code, which was run in its place


@dataclass(frozen=True)
class Runner:
    """Runs commands on one tree, each in a fresh copy.

    Copies are made while the sandbox is still being probed, but no command starts until the
    probe has passed.
    """

    template: CopyTemplate
    changed: Sequence[str]  # the files of the change, which a run should read; the most recently edited last
    sandbox: asyncio.Future[Sandbox]
    workspace: Workspace  # each run gets a subfolder of it
    round: int
    timeout: float

    async def run_reproduction(
        self, script: Reproduction, accused: str | None, project_files: Collection[str], has_failed: bool
    ) -> Run:
        """Run a finding's script.

        `accused` is the finding's file, `project_files` are the files that the project had when the script was
        written, and `has_failed` tells whether the script has reproduced the finding before.
        """
        if reason := why_unusable(script):
            raise Refusal("bad_input", f"{reason} {FIX_THE_SCRIPT}")
        requirements = read_check.for_a_reproduction(self.changed, accused, self.template.needs.old_builds, has_failed)
        subject = [accused] if accused else self.changed
        seen = await self._run(script.command, subject, requirements, script.files, project_files)
        exit_code = seen.result.exit_code or 0
        reason = _why_no_result(seen, FIX_THE_SCRIPT)
        if exit_code:
            reason = self._missing_file_error(seen.shown_output) or reason
        if reason:
            outcome = RunVerdict("could_not_run", reason)
        else:
            outcome = run_output.judge_reproduction(script, exit_code, seen.result.output, has_failed)
            outcome = _unless_of_other_code(outcome, seen)
        return self._as_run(script.command, outcome, seen, script.expect)

    async def run_tests(self, command: str) -> Run:
        """Run the test command. Its build may rewrite a tracked file, if the content stays the same."""
        requirements = read_check.for_tests(self.changed, self.template.needs.old_builds)
        seen = await self._run(command, self.changed, requirements, may_rewrite=True)
        if reason := _why_no_result(seen, _ONLY_CHECK):
            return self._as_run(command, RunVerdict("could_not_run", reason), seen)
        outcome = RunVerdict("failed" if seen.result.exit_code else "passed")
        run = self._as_run(command, outcome, seen)
        if self.environment_error(run) and not seen.installed_copy:  # that explains why nothing was read
            return run
        return self._as_run(command, _unless_of_other_code(outcome, seen), seen)

    def environment_error(self, run: Run) -> str | None:
        """Say what a failed run may have lacked in the sandbox, or return None."""
        if run.result != "failed":
            return None
        return self._missing_file_error(run.output) or run_output.environment_error(run.exit_code or 0, run.output)

    async def _run(
        self,
        command: str,
        subject: Collection[str],
        requirements: Sequence[Requirement],
        files: Sequence[ReproductionFile] = (),
        project_files: Collection[str] = (),
        may_rewrite: bool = False,
    ) -> _Observed:
        """Run a command that is meant to test the files in `subject`."""
        workspace = self.workspace.for_one_run()
        copy = TreeCopy(self.template, workspace)
        try:
            await asyncio.to_thread(copy.write, files, project_files, self.changed)
            watched = copy.readable_files({file for requirement in requirements for file in requirement.watched})
            with reads.watching(watched, workspace.folder) as list_unread:
                await asyncio.to_thread(copy.remember_files)  # only now, since watching a file changes its times
                sandbox = await self.sandbox
                result = await sandbox.run(command, workspace, self.timeout)
                unread = list_unread()
            product = read_check.without_tests(subject)
            return _Observed(
                result=result,
                shown_output=_without_private_paths(result.output, workspace),
                edited=await asyncio.to_thread(copy.edited_files, may_rewrite),
                requirements=requirements,
                was_read={name: path not in unread for path, name in watched.items()},
                installed_copy=python.installed_instead(product, workspace.copy, workspace.python_environments),
            )
        finally:
            await asyncio.to_thread(remove_tree, workspace.folder)

    def _missing_file_error(self, output: str) -> str | None:
        for name in run_output.files_not_found(output):
            if self.template.leaves_out(name):
                return (
                    f"It needs {name}, but submodules and ignored, denied or secret files are not copied. "
                    "If it is built, start the command with that build. Otherwise, check this by hand."
                )
        return None

    def _as_run(self, command: str, outcome: RunVerdict, seen: _Observed, expect: str = "") -> Run:
        return Run(
            round=self.round,
            result=outcome.result,
            command=command,
            digest=self.template.tree,
            exit_code=seen.result.exit_code,
            output=run_output.kept_output(seen.shown_output, expect),
            reason=_without_private_paths(outcome.reason, self.workspace),
            seconds=round(seen.result.seconds, 2),
            was_stopped=bool(seen.result.why_stopped),
        )


def _why_no_result(seen: _Observed, advice_if_edited: str) -> str | None:
    """Say why a run's exit code means nothing, or return None if it counts."""
    result = seen.result
    if result.why_stopped:
        return result.why_stopped
    if result.exit_code is None and result.sandbox_error:
        return f"The sandbox failed. Run it again, or see `negotiator setup`. It said: {result.sandbox_error[-300:]}"
    if result.exit_code is None or result.exit_code in _KILLED:
        return "It was killed, for lack of memory or by a `kill`. Unless it kills itself, run it again."
    if seen.edited:
        return f"It changed {short_series(seen.edited)}, and so did not test your code as it is. {advice_if_edited}"
    return None


def _unless_of_other_code(outcome: RunVerdict, seen: _Observed) -> RunVerdict:
    """Take a result back if the run was not of the code in the copy."""
    if seen.installed_copy:
        cause = f"Python finds an installed copy of your code, {seen.installed_copy}, in place of the change."
        return RunVerdict("could_not_run", f"{cause} Install the project as editable: `pip install -e .`.")
    if outcome.result == "could_not_run":
        return outcome
    if reason := read_check.why_it_shows_nothing(outcome.result, seen.requirements, seen.was_read):
        return RunVerdict("could_not_run", reason)
    return outcome


def _without_private_paths(text: str, workspace: Workspace) -> str:
    """Make the project's paths relative, and write the home folder as `~`."""
    names = {f"{root}/": "" for root in (workspace.copy, workspace.project)}
    names |= {str(workspace.copy): ".", str(workspace.project): ".", f"{Path.home()}/": "~/"}
    for path, name in names.items():
        whole_name = "" if path.endswith("/") else r"(?![\w.-])"
        text = re.sub(rf"(?<![\w.-]){re.escape(path)}{whole_name}", name, text)
    return text
