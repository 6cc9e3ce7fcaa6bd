"""What an agent is handed: the text of each part, and the files that its prompt names."""

import asyncio
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from .. import sources
from ..base import paths
from ..base.paths import write_state_file
from ..base.text import clip, count
from ..diff import parts
from ..diff.changes import FileChange, PatchSet
from ..diff.patch import FilePatch
from ..errors import Refusal
from ..gate import excludes
from ..git import context, exclusions
from ..git.context import review_rules
from ..git.location import locate
from ..git.repository import open_repository
from ..model.names import title
from ..model.session import Session
from ..model.source import EMPTY_TREES, DenyRules, Span
from ..present.phrases import review_command
from ..prompts import build
from ..prompts.sections import Attachments
from ..rules import readings
from ..store.database import Store
from . import access, queries

_SPLIT_FROM_BYTES = 30_000  # an agent sees about this much of one command's output
_RECORD_FROM_CHARS = 100_000  # a shorter argument fits in any prompt
_PATCH_NAMES: dict[Span, str] = {"whole": "change.patch", "since": "since-last-round.patch"}


def require_nothing_denied(store: Store, session: Session, denied: DenyRules) -> None:
    """A session skips what its first reviewers are denied. Another reviewer, or a later rule, may deny more."""
    if not any(denied.values()) or session.kind != "code":
        return
    files = [file for span in _spans(session) for file in queries.files(store, session.session_id, session.round, span)]
    for agent, rules in denied.items():
        if names := sorted(exclusions.denied_paths({agent: rules}, _paths(files))):
            raise Refusal(
                "bad_config",
                f"The patch holds {count(len(names), 'file')} that {title(agent)}'s own settings deny it, such "
                f"as {names[0]}. Run `{_review_again(session)}` for a review that skips what it is denied.",
            )


def _review_again(session: Session) -> str:
    limited_to = [str(Path(session.repo_root, path)) for path in session.paths]
    flags = ["--reviewer", ",".join(session.reviewers), *_source_flags(session)]
    return review_command(*flags, exclude=excludes.person_globs(session), paths=limited_to)


def _source_flags(session: Session) -> list[str]:
    whole_tree = session.base_ref in EMPTY_TREES
    base_commit = session.base_ref if whole_tree else (session.snapshot.base_commit or "")[:12]
    if session.pull_request:
        return ["--pr", session.pull_request.url]
    if session.judges_commits:
        return [f"--range={base_commit}..{(session.snapshot.head or '')[:12]}"]
    if session.source.kind == "staged":
        return ["--staged", "--base", base_commit or ""]
    return ["--whole-tree"] if whole_tree else ["--base", base_commit or ""]


def _paths(files: Iterable[FileChange]) -> set[str]:
    return {path for file in files for path in file.paths}


def _spans(session: Session) -> list[Span]:
    spans: list[Span] = ["whole"] if session.kind == "code" else []
    return [*spans, "since"] if session.round > 1 else spans


async def attach_with_checkout(
    store: Store, session: Session, place: Path, workspace: Path, denied: DenyRules
) -> Attachments:
    """Write a private checkout in `place` and, at the same time, the round's files."""
    source = sources.of(store, session)
    (written, readable), attachments = await asyncio.gather(
        access.prepare_reviewer(partial(source.checkout, place, denied), source.root, denied),
        asyncio.to_thread(attach, store, session, place, workspace, denied),
    )
    return replace(attachments, folder=written.folder, checkout=written, access=readable)


def attach(store: Store, session: Session, folder: Path, workspace: Path, denied: DenyRules) -> Attachments:
    """Write the round's files into the workspace, but for what is denied."""
    attachments = Attachments(folder, plan=sources.of(store, session).document())
    try:
        workspace.mkdir(parents=True, exist_ok=True)
        for span in _spans(session):
            _write_patches(
                attachments, queries.patch_set(store, session.session_id, session.round, span), workspace, denied
            )
        if len(record := build.record(session)) > _RECORD_FROM_CHARS:
            attachments.record = workspace / "argument.md"
            attachments.record.write_bytes(record.encode())
    except OSError as error:
        raise paths.state_folder_error(error.strerror) from None
    if session.snapshot.base_commit:
        _add_from_the_base(store, attachments, session, session.snapshot.base_commit, workspace, denied)
    return attachments


def _write_patches(attachments: Attachments, stored: PatchSet, workspace: Path, denied: DenyRules) -> None:
    withheld = exclusions.denied_paths(denied, _paths(stored.files)) if attachments.plan is None else set()
    files = attachments.files[stored.span] = [file for file in stored.files if withheld.isdisjoint(file.paths)]
    path = attachments.patches[stored.span] = workspace / _PATCH_NAMES[stored.span]
    with path.open("wb") as whole:
        whole.writelines(map(stored.patch, files))
    if stored.span == "whole" and path.stat().st_size > _SPLIT_FROM_BYTES:
        attachments.index = workspace / "files" / "index.txt"
        attachments.index.parent.mkdir(exist_ok=True)
        for number, file in enumerate(files, 1):
            attachments.index.with_name(f"{number}.patch").write_bytes(stored.patch(file))
        index = "".join(f"{number}.patch\t{file.path!r}\n" for number, file in enumerate(files, 1))
        attachments.index.write_bytes(index.encode())


def _add_from_the_base(
    store: Store, attachments: Attachments, session: Session, base: str, workspace: Path, denied: DenyRules
) -> None:
    changes = attachments.files.get("whole", [])
    with open_repository(locate(Path(session.repo_root))) as repo:
        # The round kept a pull request's commits, and in a partial clone the old side of each changed file.
        if session.pull_request or (changes and repo.is_partial_clone):
            repo.unpack(sources.of(store, session).stored_content(session.round))
        attachments.rules = review_rules(repo, base, _paths(changes), denied)
        attachments.commits = context.commit_messages(
            repo, base, session.snapshot.head, session.source.kind == "commit"
        )
        wholly_skipped = {entry.path for entry in session.snapshot.skipped if entry.unshown_from in (None, 0)}
        names = [file.old_path for file in changes if file.status != "added" and file.path not in wholly_skipped]
        for name, content in context.old_files(repo, base, names):
            attachments.old_files = workspace / "before"
            _write_old_file(attachments.old_files, name, content)


def _write_old_file(folder: Path, name: str, content: bytes) -> None:
    """With `.old` after its name, so that no agent takes it for its own settings or instructions."""
    path = folder / f"{name}.old"
    if ".." not in path.parts[len(folder.parts) :] and path.is_relative_to(folder):
        with suppress(OSError):  # such as a name that is now too long. The patch has its changed lines all the same
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def part_texts(store: Store, session: Session, numbers: Iterable[int]) -> dict[int, str]:
    """These parts of the round's patch, as a prompt holds them."""
    stored = {span: queries.patch_set(store, session.session_id, session.round, span) for span in _spans(session)}
    files = {(span, file.path): file for span, patches in stored.items() for file in patches.files}

    @lru_cache(maxsize=1)  # a long file runs through many parts
    def parsed(span: Span, path: str) -> FilePatch:
        return FilePatch(stored[span].patch(files[span, path]))

    return {
        number: "\n".join(
            parts.numbered_patch(files[span, path], parsed(span, path), start, stop, span)
            for span, path, start, stop, _ in session.snapshot.parts[number - 1]
        )
        for number in sorted(set(numbers))
    }


async def reviewer_brief(
    store: Store, session: Session, workspace: Path, fits: Callable[[str], bool] | None = None
) -> str:
    """What a turn's reviewer would be told of the first part, for one that is driven by hand.

    A brief that `fits` rejects is written to a file, and shortened to one that names that file.
    """
    place = workspace / "checkout"
    await asyncio.to_thread(shutil.rmtree, place, ignore_errors=True)  # that of an earlier brief
    attachments = await attach_with_checkout(store, session, place, workspace, session.denied)
    assignment = readings.manual_assignment(session, session.reviewer)
    patch = part_texts(store, session, [1])[1]
    brief = build.reviewer_prompt(session, attachments, assignment, patch)
    if fits is None or fits(brief):
        return brief
    attachments.record = await write_state_file(workspace / "brief.md", brief.encode())
    length = len(brief)
    while not fits(brief) and (length := length * 9 // 10):
        shown = patch if len(patch) <= length // 2 else None
        brief = clip(
            build.reviewer_prompt(session, attachments, assignment, shown, length), length
        )  # a plan may be too long
    return brief
