"""The reviewer's job: brief the agent, check its answer, and post it."""

import asyncio
from pathlib import Path

from .. import rounds
from ..agents.seam import Request
from ..negotiation.answer import Answer
from ..negotiation.session import Session, Status
from ..prompts import reviewer
from ..snapshots.location import locate
from ..snapshots.patches import Span
from ..snapshots.repository import opened
from ..snapshots.sources import review_rules
from ..store import changes, db, sessions
from . import due
from .answers import ask_for
from .run import Run

_SPLIT_FROM_BYTES = 30_000  # an agent sees about this much of one command's output
_PATCH_NAMES: dict[Span, str] = {"whole": "change.patch", "since": "since-last-round.patch"}


async def perform(run: Run) -> None:
    with db.reading() as store:
        session = sessions.load(store, run.turn.session_id or "")

    async def post(answer: Answer) -> None:
        event = await asyncio.to_thread(rounds.examine, session, answer, run.turn.agent, run.turn)
        with run.finishing() as (store, turn):
            after = rounds.transition(store, session.session_id, event)
            if turn.auto and after.status == Status.AWAITING_PROPOSER:
                run.successor = due.next_turn(after, auto=True)

    prompt = reviewer.prompt(session, await hand_over(run, session))
    await ask_for(run, Request(prompt, reviewer.instructions(session)), Answer, post)


async def hand_over(run: Run, session: Session) -> reviewer.Material:
    """Write the round's patches into the turn's folder. The prompt names them, and never holds them."""
    material = reviewer.Material(rules=await asyncio.to_thread(_rules, session))
    for span, name in _PATCH_NAMES.items():
        with db.reading() as store:
            files = changes.files(store, session.session_id, session.round, span)
            patches = [changes.patch(store, file) for file in files]
            if session.kind == "plan" and span == "whole":
                material.plan = changes.content(store, session.session_id, session.round).decode()
                continue
        if span == "since" and session.round == 1:
            continue
        material.files[span] = files
        material.patches[span] = await run.write(name, b"".join(patches))
        if span == "whole" and sum(map(len, patches)) > _SPLIT_FROM_BYTES:
            for number, patch in enumerate(patches, 1):
                await run.write(f"files/{number}.patch", patch)
            index = "".join(f"{number}.patch\t{file.path!r}\n" for number, file in enumerate(files, 1))
            material.index = await run.write("files/index.txt", index.encode())
    return material


def _rules(session: Session) -> tuple[str, str] | None:
    if session.snapshot.base_commit is None:
        return None
    with opened(locate(Path(session.repo_root))) as repo:
        return review_rules(repo, session.snapshot.base_commit)
