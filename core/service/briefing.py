"""The files that an agent is handed, and the prompt that names them."""

import asyncio
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

import aiofiles
import aiofiles.os

from .. import sources
from ..base import paths
from ..base.text import clip, count
from ..diff.changes import FileChange, Span
from ..errors import Refusal
from ..git import exclusions
from ..git.location import locate
from ..git.repository import opened
from ..git.review_rules import RuleFile, review_rules
from ..negotiation import wording
from ..negotiation.session import Session
from ..prompts import reviewer
from ..prompts.reviewer import Attachments
from . import queries

_SPLIT_FROM_BYTES = 30_000  # an agent sees about this much of one command's output
_RECORD_FROM_CHARS = 100_000  # a shorter argument fits in any prompt
_PATCH_NAMES: dict[Span, str] = {"whole": "change.patch", "since": "since-last-round.patch"}


async def write(path: Path, content: bytes) -> Path:
    try:
        await aiofiles.os.makedirs(path.parent, exist_ok=True)
        async with aiofiles.open(path, "wb") as file:
            await file.write(content)
    except OSError as error:
        raise paths.unwritable(error.strerror) from None
    return path


def require_nothing_denied(session: Session, agent: str, denied: Sequence[str]) -> None:
    """A session skips what its first reviewer is denied. Another reviewer, or a later rule, may deny more."""
    if not denied or session.kind != "code":
        return
    files = [file for span in _spans(session) for file in queries.files(session.session_id, session.round, span)]
    if names := sorted(exclusions.denied(denied, _paths(files))):
        again = ["negotiator", "review", "--reviewer", agent, *(f"--exclude={glob}" for glob in session.exclude)]
        whole_tree = session.base_ref in wording.EMPTY_TREES
        again += ["--whole-tree"] if whole_tree else ["--base", (session.snapshot.base_commit or "")[:12]]
        raise Refusal(
            "bad_config",
            f"The patch holds {count(len(names), 'file')} that {wording.name(agent)}'s own settings deny it, such as "
            f"{names[0]}. Run `{shlex.join(again)}` for a review that skips what it is denied.",
        )


def _paths(files: list[FileChange]) -> set[str]:
    return {path for file in files for path in file.paths}


def _spans(session: Session) -> list[Span]:
    spans: list[Span] = ["whole"] if session.kind == "code" else []
    return [*spans, "since"] if session.round > 1 else spans


async def attach(session: Session, checkout: Path, workspace: Path, denied: Sequence[str] = ()) -> Attachments:
    """Write the round's patches into the workspace, but for what is denied. The prompt names them."""
    rules = await asyncio.to_thread(_rules, session, denied)
    attachments = Attachments(checkout, rules, plan=sources.of(session).document())
    for span in _spans(session):
        stored = queries.patch_set(session.session_id, session.round, span)
        withheld = exclusions.denied(denied, _paths(stored.files)) if attachments.plan is None else set()
        files = attachments.files[span] = [file for file in stored.files if withheld.isdisjoint(file.paths)]
        patches = [stored.patch(file) for file in files]
        attachments.patches[span] = await write(workspace / _PATCH_NAMES[span], b"".join(patches))
        if span == "whole" and sum(map(len, patches)) > _SPLIT_FROM_BYTES:
            attachments.index = await _write_one_by_one(files, patches, workspace / "files")
    if len(record := reviewer.record(session)) > _RECORD_FROM_CHARS:
        attachments.record = await write(workspace / "argument.md", record.encode())
    return attachments


async def reviewer_brief(session: Session, workspace: Path, fits: Callable[[str], bool] | None = None) -> str:
    """What a turn's reviewer would be told, for one that is driven by hand.

    A brief that `fits` rejects is written to a file, and shortened to one that names that file.
    """
    attachments = await attach(session, Path(session.repo_root), workspace, session.denied)
    brief = reviewer.prompt(session, attachments)
    if fits is None or fits(brief):
        return brief
    attachments.record = await write(workspace / "brief.md", brief.encode())
    length = len(brief)
    while not fits(brief) and (length := length * 9 // 10):
        brief = clip(reviewer.prompt(session, attachments, length), length)  # a plan alone may be too long
    return brief


async def _write_one_by_one(files: list[FileChange], patches: list[bytes], folder: Path) -> Path:
    """Returns their index."""
    for number, patch in enumerate(patches, 1):
        await write(folder / f"{number}.patch", patch)
    index = "".join(f"{number}.patch\t{file.path!r}\n" for number, file in enumerate(files, 1))
    return await write(folder / "index.txt", index.encode())


def _rules(session: Session, denied: Sequence[str]) -> list[RuleFile]:
    if session.snapshot.base_commit is None:
        return []
    changes = queries.files(session.session_id, session.round, "whole") if session.kind == "code" else []
    with opened(locate(Path(session.repo_root))) as repo:
        if changes and repo.is_partial_clone:  # the round kept the old side of each changed file, rules among them
            repo.unpack(sources.of(session).stored_content(session.round))
        return review_rules(repo, session.snapshot.base_commit, _paths(changes), denied)
