"""Running a reproduction or the tests in a throwaway copy of a git tree, and judging the result."""

import asyncio
import hashlib
import os
import signal
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from ..base.files import is_behind_a_link
from ..base.paths import is_within
from ..base.text import clip, duration, short_series
from ..diff.changes import SUBMODULE_MODE
from ..errors import Refusal
from ..git import checkout, exclusions, fetch, worktree
from ..git.repository import Repository, display, nul_join, nul_split
from ..model.finding import Reproduction, ReproductionFile, Run, why_unusable
from ..model.source import DenyRules
from ..process.temporary import remove_tree
from ..rules import run_output
from ..rules.run_output import FIX_THE_SCRIPT, RunVerdict
from ..toolchains.toolchain import InstalledTools
from .sandbox import CommandResult, Sandbox, Workspace

_KILLED = (128 + signal.SIGKILL, 128 + signal.SIGTERM)  # exit codes, as the shell reports them
_run_numbers = count(1)


@dataclass(frozen=True)
class Runner:
    """Runs commands on one tree, each in a fresh copy.

    Copies are made while the sandbox is still being probed, but no command starts until the
    probe has passed.
    """

    template: "CopyTemplate"
    sandbox: Sandbox
    probe: asyncio.Future[InstalledTools]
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
        result, edited = await self._run(script.command, script.files, project_files, may_rewrite=False)
        reason = self._why_no_result(result, edited, FIX_THE_SCRIPT)
        if result.exit_code:
            reason = self._missing_file_error(result.output) or reason
        if reason:
            outcome = RunVerdict("could_not_run", reason)
        else:
            outcome = run_output.judge_reproduction(script, result.exit_code or 0, result.output, has_failed)
        return self._as_run(script.command, outcome, result, script.expect)

    async def run_tests(self, command: str) -> Run:
        """Run the test command. Its build may rewrite a tracked file, if the content stays the same."""
        result, edited = await self._run(command, (), (), may_rewrite=True)
        if reason := self._why_no_result(result, edited, "Give a test command that only checks."):
            outcome = RunVerdict("could_not_run", reason)
        else:
            outcome = RunVerdict("failed" if result.exit_code else "passed")
        return self._as_run(command, outcome, result)

    def environment_error(self, run: Run) -> str | None:
        """Say what a failed run may have lacked in the sandbox, or return None."""
        if run.result != "failed":
            return None
        return self._missing_file_error(run.output) or run_output.environment_error(run.exit_code or 0, run.output)

    async def _run(
        self, command: str, files: Sequence[ReproductionFile], project_files: Collection[str], may_rewrite: bool
    ) -> tuple[CommandResult, list[str]]:
        """Run a command in a fresh copy. Return its result, and the tree's files that it edited."""
        workspace = replace(self.workspace, folder=self.workspace.folder / str(next(_run_numbers)))
        copy = _TreeCopy(self.template, workspace.copy)
        try:
            await asyncio.to_thread(copy.write, files, project_files)
            await asyncio.to_thread(self.sandbox.add_dependencies, workspace)
            tools = await self.probe
            result = await self.sandbox.run(command, workspace, tools, self.timeout)
            return result, await asyncio.to_thread(copy.edited_files, may_rewrite)
        finally:
            await asyncio.to_thread(remove_tree, workspace.folder)

    def _why_no_result(self, result: CommandResult, edited: list[str], advice_if_edited: str) -> str | None:
        """Say why a run shows nothing about the code, or return None if its exit code counts."""
        killed = (
            "It was killed: from outside, for lack of memory, or by its own `kill`. "
            "Unless it kills itself, run it again."
        )
        if result.timed_out:
            return f"It was stopped after {duration(self.timeout)}. If it needs longer, raise `prove_timeout`."
        if result.exit_code is None:
            return f"{killed} {result.sandbox_error[-300:]}".strip()
        if result.exit_code in _KILLED:
            return killed
        if edited:
            return f"It changed {short_series(edited)}, and so did not test your code as it is. {advice_if_edited}"
        return None

    def _missing_file_error(self, output: str) -> str | None:
        for name in run_output.files_not_found(output):
            if self.template.leaves_out(name):
                return (
                    f"It needs {name}, but submodules and ignored, denied or secret files "
                    "are not copied. Check it manually."
                )
        return None

    def _as_run(self, command: str, outcome: RunVerdict, result: CommandResult, expect: str = "") -> Run:
        return Run(
            round=self.round,
            result=outcome.result,
            command=command,
            digest=self.template.tree,
            exit_code=result.exit_code,
            output=run_output.kept_output(result.output, expect),
            reason=outcome.reason,
            seconds=round(result.seconds, 2),
            timed_out=result.timed_out,
        )


@dataclass(frozen=True)
class CopyTemplate:
    """A git tree whose content is all at hand, so that copies can be made from it."""

    repo: Repository
    tree: str
    withheld: set[str]  # files that agents are denied; left out because agents see a run's output
    dependencies: Sequence[Path]  # relative to the repository's root

    @classmethod
    def prepare(cls, repo: Repository, tree: str, denied: DenyRules, dependencies: Sequence[Path]) -> "CopyTemplate":
        """Gather the tree's content, and refuse if some of it is gone.

        The store does not keep the content of excluded files. It is taken from the work tree,
        which works only while those files are unchanged.
        """
        template = cls(repo, tree, exclusions.denied_paths(denied, repo.entries(tree)), dependencies)
        absent = template._absent_files()
        if absent:
            names = [os.fsencode(name) for name in absent if os.path.lexists(repo.root / name)]
            index = repo.scratch / "gathered"
            repo.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=nul_join(names), index=index)
        fetch.missing_content(repo, tree)
        if absent and (still_absent := template._absent_files()):
            raise Refusal(
                "bad_input",
                f"{still_absent[0]} was left out of the review, and has changed since. "
                "Run `negotiator prove` on the work as it is now.",
            )
        return template

    def _absent_files(self) -> list[str]:
        absent_ids = fetch.absent_ids(self.repo, self.tree)
        entries = self.repo.entries(self.tree)
        return [name for name, entry in entries.items() if entry.id in absent_ids and name not in self.withheld]

    def leaves_out(self, name: str) -> bool:
        """Tell whether the user has this file but copies lack it."""
        path, root, entries = Path(name), self.repo.root, self.repo.entries(self.tree)
        is_in_the_project = path.name and not path.is_absolute() and ".." not in path.parts
        if not is_in_the_project or not os.path.lexists(root / path):
            return False
        parents = [entries[parent] for parent in map(str, path.parents) if parent in entries]
        if str(path) in self.withheld or any(parent.mode == SUBMODULE_MODE for parent in parents):
            return True
        if str(path) in entries or is_within(path, self.dependencies):
            return False
        return worktree.is_secret_file(root / path, root) or worktree.is_ignored(self.repo, path)


class _TreeCopy:
    """One checkout of a template, which can tell afterwards which files a command edited."""

    def __init__(self, template: CopyTemplate, folder: Path) -> None:
        self._template, self._folder = template, folder
        self._stamps: dict[bytes, tuple[int, int] | None] = {}

    def write(self, files: Sequence[ReproductionFile], project_files: Collection[str]) -> None:
        """Check the tree out, and add a reproduction's files.

        They must not replace any of `project_files`. They may replace a newer file, which is
        typically the script itself, saved into the project and then tidied.
        """
        repo, tree = self._template.repo, self._template.tree
        self._folder.mkdir(parents=True)
        checkout.write_for_sandbox(repo, self._folder, tree, self._template.withheld)
        added = {self._add(file, project_files) for file in files}
        for name in nul_split(repo.run("ls-tree", "-z", "-r", "--name-only", tree)):
            path = self._folder / os.fsdecode(name)
            if path not in added:
                self._stamps[name] = _stamp(path)

    def _add(self, file: ReproductionFile, project_files: Collection[str]) -> Path | None:
        """Write a file and return its path, or return None if the tree already has that very file."""
        path, content, name = self._folder / file.path, file.content.encode(), clip(file.path, 100)
        if is_behind_a_link(path) or is_within(Path(file.path), self._template.dependencies):
            raise Refusal("bad_input", f"{name} would lie behind a link, or in a dependency. {FIX_THE_SCRIPT}")
        if path.is_file() and path.read_bytes() == content:
            return None
        if str(Path(file.path)) in project_files or _exists_in_another_case(path):
            raise Refusal("bad_input", f"It would replace {name}, and so not test your code. {FIX_THE_SCRIPT}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if content.startswith(b"#!"):
            path.chmod(0o755)
        return path

    def edited_files(self, may_rewrite: bool) -> list[str]:
        """List the tree's files that were written to. With `may_rewrite`, only new content counts."""
        entries = self._template.repo.entries(self._template.tree)
        edited = []
        for name, stamp in self._stamps.items():
            path = self._folder / os.fsdecode(name)
            if _stamp(path) == stamp:
                continue
            if not (may_rewrite and _matches_blob(path, entries[display(name)].id)):
                edited.append(display(name))
        return edited


def _exists_in_another_case(path: Path) -> bool:
    """Tell whether a disk that ignores letter case has this file under another spelling."""
    return path.exists() and path.name not in (entry.name for entry in path.parent.iterdir())


def _stamp(path: Path) -> tuple[int, int] | None:
    """Return a value that changes whenever the file is written or replaced."""
    try:
        status = path.lstat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns


def _matches_blob(path: Path, blob_id: str) -> bool:
    """Hash a file as git would. Git itself is never run in a folder that a command has written to."""
    if is_behind_a_link(path) or not os.path.isfile(path) or not os.access(path, os.R_OK):  # noqa: PTH113
        return False
    algorithm = "sha1" if len(blob_id) == 40 else "sha256"
    header = b"blob %d\0" % path.stat().st_size
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.new(algorithm, header))
    return digest.hexdigest() == blob_id
