"""Handing a round to an agent (the parts of its patch, and the files that a prompt names), and checking its quotes."""

import asyncio
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from .. import sources
from ..base import clock, paths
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
from ..model.answer import Answer, ReportedRequirement
from ..model.finding import Place
from ..model.names import title
from ..model.session import Session
from ..model.source import EMPTY_TREES, DenyRules, Span
from ..model.spec import Requirement
from ..present.source_wording import review_command
from ..prompts import build
from ..prompts.sections import Attachments
from ..quotes import lookup
from ..quotes.evidence import SnapshotFiles
from ..rules import ledger, readings
from ..rules.events import Review
from ..store.database import Store
from . import access, queries

_SPLIT_FROM_BYTES = 30_000  # an agent sees about this much of one command's output
_RECORD_FROM_CHARS = 100_000  # an argument shorter than this fits in any prompt
_PATHS_LOOKED_UP = 1_000  # of a guide's misspelt paths. Each takes a search of every name in the repository
_PATCH_NAMES: dict[Span, str] = {"whole": "change.patch", "since": "since-last-round.patch"}


async def attach_with_checkout(
    store: Store, session: Session, folder: Path, workspace: Path, denied: DenyRules
) -> Attachments:
    """Write a private checkout in `folder` and, at the same time, the round's files in `workspace`."""
    source = sources.reader_for(store, session)
    (checkout, readable), attachments = await asyncio.gather(
        access.prepare_reviewer(partial(source.checkout, folder, denied), source.root, denied),
        asyncio.to_thread(attach, store, session, folder, workspace, denied),
    )
    return replace(attachments, folder=checkout.folder, checkout=checkout, access=readable)


def attach(store: Store, session: Session, folder: Path, workspace: Path, denied: DenyRules) -> Attachments:
    """Write the round's files in the workspace, leaving out denied files. The agent will work in `folder`."""
    attachments = Attachments(folder, plan=sources.reader_for(store, session).document())
    try:
        workspace.mkdir(parents=True, exist_ok=True)
        for span in _spans(session):
            stored = queries.patch_set(store, session.session_id, session.round, span)
            _write_patches(attachments, stored, workspace, denied)
        record = build.record(session)
        if len(record) > _RECORD_FROM_CHARS:
            attachments.record = workspace / "argument.md"
            attachments.record.write_bytes(record.encode())
    except OSError as error:
        raise paths.state_folder_error(error.strerror) from None
    if session.snapshot.base_commit:
        _add_base_context(store, attachments, session, session.snapshot.base_commit, workspace, denied)
    return attachments


def _write_patches(attachments: Attachments, stored: PatchSet, workspace: Path, denied: DenyRules) -> None:
    """Write the patch as one file and, if it is long, also as one file for each changed file."""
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


def _add_base_context(
    store: Store, attachments: Attachments, session: Session, base: str, workspace: Path, denied: DenyRules
) -> None:
    """Attach the review rules, the commit messages and the old versions of the changed files."""
    changes = attachments.files.get("whole", [])
    with open_repository(locate(Path(session.repo_root))) as repo:
        # The round kept a pull request's commits, and in a partial clone the old side of each changed file.
        if session.pull_request or (changes and repo.is_partial_clone):
            sources.reader_for(store, session).unpack(repo)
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
    """Write a file as `NAME.old`, so that no agent takes it for its own settings or instructions."""
    path = folder / f"{name}.old"
    if ".." not in path.parts[len(folder.parts) :] and path.is_relative_to(folder):
        with suppress(OSError):  # the name may now be too long, but the patch still has the changed lines
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def part_texts(store: Store, session: Session, numbers: Iterable[int]) -> dict[int, str]:
    """Return these parts of the round's patch as a prompt shows them, by part number."""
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


def hunk_text(store: Store, session: Session, place: Place) -> str:
    """Return the hunk that has a line, as a prompt shows it, or "" if the change does not touch that line."""
    files = queries.files(store, session.session_id, session.round, "whole") if session.kind == "code" else []
    file = next((file for file in files if file.path == place.file), None)
    if file is None:
        return ""
    return parts.numbered_hunk(file, FilePatch(queries.patch(store, file)), place.line or 1, place.side)


async def reviewer_brief(
    store: Store, session: Session, workspace: Path, fits: Callable[[str], bool] | None = None
) -> str:
    """Return the prompt for the first part, for a reviewer that is run manually.

    If `fits` rejects the prompt, it is written to a file, and a shorter prompt points to that file.
    """
    folder = workspace / "checkout"
    await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)  # remove an earlier brief's checkout
    attachments = await attach_with_checkout(store, session, folder, workspace, session.denied)
    assignment = readings.manual_assignment(session, session.reviewer)
    patch = part_texts(store, session, [1])[1]
    brief = build.reviewer_prompt(session, attachments, assignment, patch)
    if fits is None or fits(brief):
        return brief
    attachments.record = await write_state_file(workspace / "brief.md", brief.encode())
    length = len(brief) * 9 // 10
    while length and not fits(brief):
        shown = patch if len(patch) <= length // 2 else None
        brief = build.reviewer_prompt(session, attachments, assignment, shown, length)
        brief = clip(brief, length)  # `reviewer_prompt` never cuts a plan, which may itself be too long
        length = length * 9 // 10
    return brief


def require_nothing_denied(store: Store, session: Session, denied: DenyRules) -> None:
    """Refuse if the patch holds a file that a reviewer's own settings deny it.

    A session skips the files that its first reviewers are denied, but a new reviewer or rule may deny more.
    """
    if not any(denied.values()) or session.kind != "code":
        return
    files = [file for span in _spans(session) for file in queries.files(store, session.session_id, session.round, span)]
    for agent, rules in denied.items():
        if names := sorted(exclusions.denied_paths({agent: rules}, _paths(files))):
            raise Refusal(
                "bad_config",
                f"The patch holds {count(len(names), 'file')} that {title(agent)}'s own settings deny it, such "
                f"as {names[0]}. Run `{_new_review_command(session)}` for a review that skips what it is denied.",
            )


def _new_review_command(session: Session) -> str:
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
    """List the patches that a round has: the whole change, and what is new since the last round."""
    spans: list[Span] = ["whole"] if session.kind == "code" else []
    return [*spans, "since"] if session.round > 1 else spans


def check_quotes(store: Store, session: Session, answer: Answer, author: str, checkout: Path | None = None) -> Review:
    """Look up an answer's quotes and paths in the round's content, and return it as an event.

    `checkout` is the folder that the reviewer read, whose path it may have put before a file's name.
    """
    ledger.require_within_limits(answer)
    root, changed = str(checkout or session.repo_root), changed_paths(store, session)
    reported = answer.requirements if session.spec else []
    unknown_paths = {path for group in answer.guide for path in group.files}.difference(changed) if changed else set()
    checks, requirements = [], []
    if answer.findings or reported or unknown_paths:  # opening the files takes git
        cites_files = any(entry.file for entry in answer.findings) or any(entry.file for entry in reported)
        with sources.reader_for(store, session).files(cites_files) as files:
            checks = [lookup.check(finding, files, root) for finding in answer.findings]
            requirements = _checked_requirements(session, reported, files, root)
            meant = {path: lookup.file_meant(path, files, root) for path in sorted(unknown_paths)[:_PATHS_LOOKED_UP]}
        groups = [
            group.model_copy(update={"files": [meant.get(path, path) for path in group.files]})
            for group in answer.guide
        ]
        answer = answer.model_copy(update={"guide": groups})
    edited = _paths(queries.files(store, session.session_id, session.round, "since")) if session.round > 1 else set()
    event = Review(answer, checks, session.round, author, clock.now())
    return replace(event, requirements=requirements, changed=changed, edited=edited)


def _checked_requirements(
    session: Session, reported: list[ReportedRequirement], files: SnapshotFiles, root: str
) -> list[Requirement]:
    spec_lines = session.spec.text.split("\n") if session.spec else []
    return [
        Requirement(
            quote=entry.quote,
            state=entry.state,
            note=entry.note,
            spec_line=lookup.line_of(entry.quote, spec_lines),
            place=lookup.cited_place(entry.file, entry.line, files, root),
        )
        for entry in reported
    ]


def changed_paths(store: Store, session: Session) -> list[str]:
    """List the files that the guide must cover. A plan has none."""
    if session.kind == "plan":
        return []
    return [file.path for file in queries.files(store, session.session_id, session.round, "whole")]
