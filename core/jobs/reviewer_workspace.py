"""What a reviewer has at hand while it works: a checkout, and the round's files."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from ..agents import registry
from ..base import paths, reviewers
from ..model.session import Session
from ..process.temporary import discard_if_large, removed_afterwards
from ..prompts.work import Attachments
from ..turns import control
from ..usecases import briefing
from .context import TurnContext


@contextmanager
def place_for_a_checkout(context: TurnContext) -> Iterator[Path]:
    place = control.checkout_folder(context.store, context.turn.id)
    with removed_afterwards(place, context.turn.id):
        yield place
        discard_if_large(place, paths.folder("scratch"))  # so that the verdict need not wait for the disk


@asynccontextmanager
async def reviewer_workspace(session: Session, context: TurnContext) -> AsyncIterator[Attachments]:
    agents = list(dict.fromkeys([*reviewers.agent_names(session.reviewers), context.turn.agent]))
    denied = await asyncio.to_thread(registry.denied_files, agents, Path(session.repo_root))
    await asyncio.to_thread(briefing.require_nothing_denied, context.store, session, denied)
    with place_for_a_checkout(context) as place:
        yield await briefing.attach_with_a_checkout(context.store, session, place, context.workspace, denied)
