"""Running one claim in a copy of its own, and saying what came of it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from ..base.text import duration, short_series
from ..errors import Refusal
from ..negotiation.proof import results
from ..negotiation.proof.results import Outcome
from ..negotiation.reproduction import Reproduction, ReproductionFile, Run
from ..process.temporary import remove_tree
from .confinement import Ending, Sandbox, copy_in
from .copies import Copy, Original

_numbers = count(1)


@dataclass(frozen=True)
class Trials:
    """What the runs on one tree share. Copies are made while the preflight runs, and nothing is run before it ends."""

    original: Original
    sandbox: asyncio.Future[Sandbox]
    place: Path
    round: int
    timeout: float

    async def reproduction(self, script: Reproduction, was_saved: bool) -> Run:
        if reason := results.why_unusable(script):
            raise Refusal("bad_input", reason)
        ending, edited = await self._run(script.command, script.files, was_saved, may_rewrite=False)
        outcome = self._without_a_result(ending, edited)
        outcome = outcome or results.of_a_reproduction(script, ending.exit_code or 0, ending.output)
        return self._record(script.command, outcome, ending, script.expect)

    async def tests(self, command: str) -> Run:
        """A build may write a tracked file again, so long as that comes out the same."""
        ending, edited = await self._run(command, (), was_saved=False, may_rewrite=True)
        outcome = self._without_a_result(ending, edited) or Outcome("failed" if ending.exit_code else "passed")
        return self._record(command, outcome, ending)

    async def _run(
        self, command: str, files: Sequence[ReproductionFile], was_saved: bool, may_rewrite: bool
    ) -> tuple[Ending, list[str]]:
        """How it ended, and the tree's files that it edited."""
        place = self.place / str(next(_numbers))
        try:
            copy = await asyncio.to_thread(Copy, self.original, copy_in(place), files, was_saved)
            sandbox = await self.sandbox
            ending = await sandbox.run(place, command, self.timeout, copy.programs)
            return ending, await asyncio.to_thread(copy.edited_files if may_rewrite else copy.touched_files)
        finally:
            await asyncio.to_thread(remove_tree, place)

    def _without_a_result(self, ending: Ending, edited: list[str]) -> Outcome | None:
        if ending.timed_out:
            reason = f"It was stopped after {duration(self.timeout)}. If it needs longer, raise `prove_timeout`."
        elif ending.exit_code is None:
            reason = f"The sandbox ended before the command did. Run it again. {ending.complaint[-300:]}".strip()
        elif edited:
            reason = f"It changed {short_series(edited)}, and so did not test your code as it is."
        else:
            return None
        return Outcome("could_not_run", reason)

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
        )
