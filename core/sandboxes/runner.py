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
from ..rules.read_check import NeededRead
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
    needed_reads: Sequence[NeededRead]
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
        needed_reads = read_check.for_a_reproduction(self.changed, accused, self.template.needs.old_builds, has_failed)
        under_test = [accused] if accused else self.changed
        observed = await self._run(script.command, under_test, needed_reads, script.files, project_files)
        exit_code = observed.result.exit_code or 0
        reason = _why_no_result(observed, FIX_THE_SCRIPT)
        if exit_code:
            reason = self._missing_file_error(observed.shown_output) or reason
        if reason:
            verdict = RunVerdict("could_not_run", reason)
        else:
            verdict = run_output.judge_reproduction(script, exit_code, observed.result.output, has_failed)
            verdict = _discount_if_other_code_ran(verdict, observed)
        return self._as_run(script.command, verdict, observed, script.expect)

    async def run_tests(self, command: str) -> Run:
        """Run the test command. Its build may rewrite a tracked file, if the content stays the same."""
        needed_reads = read_check.for_tests(self.changed, self.template.needs.old_builds)
        observed = await self._run(command, self.changed, needed_reads, may_rewrite=True)
        if reason := _why_no_result(observed, _ONLY_CHECK):
            return self._as_run(command, RunVerdict("could_not_run", reason), observed)
        verdict = RunVerdict("failed" if observed.result.exit_code else "passed")
        run = self._as_run(command, verdict, observed)
        if self.environment_error(run) and not observed.installed_copy:  # that explains why nothing was read
            return run
        return self._as_run(command, _discount_if_other_code_ran(verdict, observed), observed)

    def environment_error(self, run: Run) -> str | None:
        """Say what a failed run may have lacked in the sandbox, or return None."""
        if run.result != "failed":
            return None
        return self._missing_file_error(run.output) or run_output.environment_error(run.exit_code or 0, run.output)

    async def _run(
        self,
        command: str,
        under_test: Collection[str],
        needed_reads: Sequence[NeededRead],
        files: Sequence[ReproductionFile] = (),
        project_files: Collection[str] = (),
        may_rewrite: bool = False,
    ) -> _Observed:
        """Run a command that is meant to test the files in `under_test`."""
        workspace = self.workspace.for_one_run()
        copy = TreeCopy(self.template, workspace)
        try:
            await asyncio.to_thread(copy.write, files, project_files, self.changed)
            watched = copy.readable_files({file for needed in needed_reads for file in needed.watched})
            with reads.watching(watched, workspace.folder) as list_unread:
                await asyncio.to_thread(copy.remember_files)  # only now, since watching a file changes its times
                sandbox = await self.sandbox
                result = await sandbox.run(command, workspace, self.timeout)
                unread = list_unread()
            sources = read_check.without_tests(under_test)
            return _Observed(
                result=result,
                shown_output=_without_private_paths(result.output, workspace),
                edited=await asyncio.to_thread(copy.edited_files, may_rewrite),
                needed_reads=needed_reads,
                was_read={name: path not in unread for path, name in watched.items()},
                installed_copy=python.installed_instead(sources, workspace.copy, workspace.python_environments),
            )
        finally:
            await asyncio.to_thread(remove_tree, workspace.folder)

    def _missing_file_error(self, output: str) -> str | None:
        for name in run_output.files_not_found(output):
            if self.template.leaves_out(name):
                return (
                    f"It needs {name}, but submodules and ignored, denied or secret files are not copied. "
                    "If it is built, start the command with that build. Otherwise, check this manually."
                )
        return None

    def _as_run(self, command: str, verdict: RunVerdict, observed: _Observed, expect: str = "") -> Run:
        return Run(
            round=self.round,
            result=verdict.result,
            command=command,
            digest=self.template.tree,
            exit_code=observed.result.exit_code,
            output=run_output.kept_output(observed.shown_output, expect),
            reason=_without_private_paths(verdict.reason, self.workspace),
            seconds=round(observed.result.seconds, 2),
            was_stopped=bool(observed.result.why_stopped),
        )


def _why_no_result(observed: _Observed, advice_if_edited: str) -> str | None:
    """Say why a run's exit code means nothing, or return None if it counts."""
    result = observed.result
    if result.why_stopped:
        return result.why_stopped
    if result.exit_code is None and result.sandbox_error:
        return f"The sandbox failed. Run it again, or see `negotiator setup`. It said: {result.sandbox_error[-300:]}"
    if result.exit_code is None or result.exit_code in _KILLED:
        return "It was killed, for lack of memory or by a `kill`. Unless it kills itself, run it again."
    if observed.edited:
        return f"It changed {short_series(observed.edited)}, and so did not test your code as it is. {advice_if_edited}"
    return None


def _discount_if_other_code_ran(verdict: RunVerdict, observed: _Observed) -> RunVerdict:
    """Turn a result into `could_not_run` if the command did not use the code in the copy."""
    if observed.installed_copy:
        cause = f"Python finds an installed copy of your code, {observed.installed_copy}, in place of the change."
        return RunVerdict("could_not_run", f"{cause} Install the project as editable: `pip install -e .`.")
    if verdict.result == "could_not_run":
        return verdict
    if reason := read_check.why_it_shows_nothing(verdict.result, observed.needed_reads, observed.was_read):
        return RunVerdict("could_not_run", reason)
    return verdict


def _without_private_paths(text: str, workspace: Workspace) -> str:
    """Make the project's paths relative, and write the home folder as `~`."""
    names = {f"{root}/": "" for root in (workspace.copy, workspace.project)}
    names |= {str(workspace.copy): ".", str(workspace.project): ".", f"{Path.home()}/": "~/"}
    for path, name in names.items():
        whole_name = "" if path.endswith("/") else r"(?![\w.-])"
        text = re.sub(rf"(?<![\w.-]){re.escape(path)}{whole_name}", name, text)
    return text
