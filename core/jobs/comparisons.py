"""Running a reproduction that has failed once more: on the base, or with its finding's replacement applied."""

import asyncio
from collections.abc import Collection
from dataclasses import replace

from ..base.encodings import text_lines
from ..base.text import clip
from ..errors import Refusal
from ..git.repository import Repository, TreeEntry, display
from ..git.trees import FetchedBlobs, Tree, why_not_text
from ..model.finding import Finding, Run
from ..quotes import replacement
from ..rules import comparisons
from .proof_runners import Runners


async def run_on_base(runners: Runners, finding: Finding, failure: Run, project_files: Collection[str]) -> Run:
    base, file = comparisons.base_to_run(runners.session), _in_round(finding, failure.round).current_file
    assert base and finding.reproduction
    runner = await runners.on(base)
    repo = runner.template.repo
    added = await asyncio.to_thread(lambda: repo.entries(failure.digest).keys() - repo.entries(base).keys())
    new_file = file if file in added else None
    if new_file is None:  # the change may be what leads a script to the finding's file, so any that it edits will do
        runner = replace(runner, changed=(await runners.current).changed)
    run = await runner.run_reproduction(finding.reproduction, file, project_files, has_failed=False)
    return comparisons.judge_on_base(run, failure, new_file)


async def run_with_replacement(runners: Runners, finding: Finding, failure: Run, project_files: Collection[str]) -> Run:
    finding, repo = _in_round(finding, failure.round), (await runners.current).template.repo
    assert finding.reproduction
    async with runners.index_lock:
        tree = await asyncio.to_thread(_tree_with_replacement, repo, failure.digest, finding)
    runner = await runners.on(tree)
    run = await runner.run_reproduction(finding.reproduction, finding.current_file, project_files, has_failed=True)
    return comparisons.judge_with_replacement(run)


def _in_round(finding: Finding, round: int) -> Finding:
    """Return the finding at its place in a round's content, whatever has been done to the user's files since."""
    places = {number: place for number, place in finding.places.items() if number <= round}
    return finding.model_copy(update={"places": places, "applied": None})


def _tree_with_replacement(repo: Repository, tree: str, finding: Finding) -> str:
    """Make the edit that `negotiator apply` would make, in the private repository. Return the new tree."""
    file = finding.current_file or ""
    if not (file and finding.quote_was_found):
        raise Refusal("bad_input", f"The text that {finding.id} quotes was not found in the work. Fix it manually.")
    files = Tree(repo.entries(tree), FetchedBlobs(repo))
    content = files.content(file) if files.is_regular_file(file) else None
    if content is None or why_not_text(content):
        raise Refusal("bad_input", f"{clip(file, 200)} is not a file of UTF-8 text here. Fix it manually.")
    text = content.decode("utf-8-sig")
    bom = content.removesuffix(text.encode())
    edit = replacement.edit_for_finding(finding, text_lines(content), text, follow=lambda line: (line, True))
    edited = TreeEntry(files.entries[file].mode, repo.write_blob(bom + replacement.apply_edit(text, edit).encode()))
    listing = repo.files(tree)
    return repo.make_tree({name: edited if display(name) == file else entry for name, entry in listing.items()})
