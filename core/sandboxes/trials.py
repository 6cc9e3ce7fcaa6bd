"""Running one claim in a copy of its own, and saying what came of it."""

import asyncio
import signal
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from ..base.text import duration, short_series
from ..errors import Refusal
from ..model.finding import Reproduction, ReproductionFile, Run, why_unusable
from ..process.temporary import remove_tree
from ..rules.proof import results
from ..rules.proof.results import MEND_THE_SCRIPT, Outcome
from .confinement import Ending, Sandbox, copy_in
from .copies import Copy, Original

_KILLED = (128 + signal.SIGKILL, 128 + signal.SIGTERM)  # as the shell reports it
_numbers = count(1)


@dataclass(frozen=True)
class Trials:
    """What the runs on one tree share. Copies are made while the preflight runs, and nothing is run before it ends."""

    original: Original
    sandbox: asyncio.Future[Sandbox]
    place: Path
    round: int
    timeout: float

    async def reproduction(self, script: Reproduction, project_files: Collection[str], has_failed: bool) -> Run:
        """`project_files` are the files that the project had when the script was written."""
        if reason := why_unusable(script):
            raise Refusal("bad_input", f"{reason} {MEND_THE_SCRIPT}")
        ending, edited = await self._run(script.command, script.files, project_files, may_rewrite=False)
        outcome = self._without_a_result(ending, edited, MEND_THE_SCRIPT)
        outcome = outcome or results.of_a_reproduction(script, ending.exit_code or 0, ending.output, has_failed)
        if ending.exit_code and (reason := self._left_out(ending.output)):
            outcome = Outcome("could_not_run", reason)
        return self._record(script.command, outcome, ending, script.expect)

    async def tests(self, command: str) -> Run:
        """A build may write a tracked file again, so long as that comes out the same."""
        ending, edited = await self._run(command, (), (), may_rewrite=True)
        outcome = self._without_a_result(ending, edited, "Give a test command that only checks.")
        return self._record(command, outcome or Outcome("failed" if ending.exit_code else "passed"), ending)

    def environment_error(self, run: Run) -> str | None:
        """Say what a failed run may have lacked in the sandbox, or return None."""
        return self._left_out(run.output) or results.environment_error(run.exit_code or 0, run.output)

    def _left_out(self, output: str) -> str | None:
        if name := next(filter(self.original.leaves_out, results.files_not_found(output)), None):
            return f"It needs {name}, and the copy has no submodule, or ignored, denied or secret file. Check by hand."
        return None

    async def _run(
        self, command: str, files: Sequence[ReproductionFile], project_files: Collection[str], may_rewrite: bool
    ) -> tuple[Ending, list[str]]:
        """How it ended, and the tree's files that it edited."""
        place = self.place / str(next(_numbers))
        try:
            copy = await asyncio.to_thread(Copy, self.original, copy_in(place), files, project_files)
            sandbox = await self.sandbox
            ending = await sandbox.run(place, command, self.timeout, copy.programs)
            return ending, await asyncio.to_thread(copy.edited_files if may_rewrite else copy.touched_files)
        finally:
            await asyncio.to_thread(remove_tree, place)

    def _without_a_result(self, ending: Ending, edited: list[str], if_edited: str) -> Outcome | None:
        if ending.timed_out:
            reason = f"It was stopped after {duration(self.timeout)}. If it needs longer, raise `prove_timeout`."
        elif ending.exit_code is None or ending.exit_code in _KILLED:
            complaint = ending.complaint[-300:] if ending.exit_code is None else ""
            reason = (
                "It was killed: from outside, for want of memory, or by its own `kill`. "
                f"Unless it kills itself, run it again. {complaint}"
            )
        elif edited:
            reason = f"It changed {short_series(edited)}, and so did not test your code as it is. {if_edited}"
        else:
            return None
        return Outcome("could_not_run", reason.strip())

    def _record(self, command: str, outcome: Outcome, ending: Ending, expect: str = "") -> Run:
        return Run(
            round=self.round,
            result=outcome.result,
            command=command,
            digest=self.original.tree,
            exit_code=ending.exit_code,
            output=results.kept_output(ending.output, expect),
            reason=outcome.reason,
            seconds=round(ending.seconds, 2),
            timed_out=ending.timed_out,
        )
