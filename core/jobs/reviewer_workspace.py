"""What a reviewer has at hand while it works: a checkout, and the round's files."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from .. import sources
from ..agents import denials
from ..base import reviewers
from ..negotiation.session import Session
from ..process.temporary import removed_afterwards
from ..prompts.work import Attachments
from ..service import briefing
from ..turns import control
from .context import TurnContext


@asynccontextmanager
async def reviewer_workspace(session: Session, context: TurnContext) -> AsyncIterator[Attachments]:
    source, place = sources.of(session), control.checkout_folder(context.turn.id)
    agents = list(dict.fromkeys([*reviewers.agents_of(session.reviewers), context.turn.agent]))
    denied = await asyncio.to_thread(denials.of_agents, agents, source.root)
    await asyncio.to_thread(briefing.require_nothing_denied, session, denied)
    with removed_afterwards(place, context.turn.id) if source.has_private_checkout else nullcontext():
        folder = await asyncio.to_thread(source.checkout, place, denied)
        yield await asyncio.to_thread(briefing.attach, session, folder, context.workspace, denied)
