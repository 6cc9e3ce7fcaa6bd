"""Getting a usable answer out of an agent."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from .. import limits
from ..agents.schema import strict_schema
from ..agents.seam import Request
from ..errors import Refusal
from ..negotiation import wording
from ..text import clip, code_blocks, fenced
from .run import Run

Shape = TypeVar("Shape", bound=BaseModel)


class BadAnswer(Refusal):
    def __init__(self, message: str, raw: str) -> None:
        super().__init__("bad_answer", message)
        self.raw = raw


def parse(raw: str, shape: type[Shape]) -> Shape:
    if not raw.strip():
        raise Refusal("bad_answer", "There was no answer.")
    # Some providers ignore the schema, and send the JSON in a Markdown fence.
    fences = [] if raw.lstrip().startswith("{") else code_blocks(raw)[1::2]
    try:
        return shape.model_validate_json(fences[0] if len(fences) == 1 else raw)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc'])) or 'answer'}: {fault['msg']}" for fault in error.errors()]
        raise Refusal("bad_answer", f"It does not fit the schema ({'; '.join(faults[:5])}).") from None


async def ask_for(run: Run, request: Request, shape: type[Shape], post: Callable[[Shape], Awaitable[None]]) -> None:
    await insist(run, replace(request, schema=strict_schema(shape)), lambda raw: post(parse(raw, shape)))


async def insist(run: Run, request: Request, post: Callable[[str], Awaitable[None]]) -> None:
    """Ask, and post the answer. One that is refused as `bad_answer` gets one retry, which says why."""
    kept = ""
    for last_try in (False, True):
        raw = await run.ask(request)
        kept = clip(raw, limits.MESSAGE_CHARS).encode(errors="replace").decode() or kept
        try:
            await post(raw)
            return
        except Refusal as refusal:
            if refusal.code != "bad_answer":
                raise
            fault = clip(refusal.message, 2000)
        if last_try:
            raise BadAnswer(
                f"{wording.name(run.turn.agent)} gave an unusable answer twice. {fault} "
                "Run the turn again, or try another --model.",
                kept,
            )
        run.step("retry", f"The answer was unusable, so asking once more. {fault}")
        note = f"\n\n# Your last answer could not be used\n\n{fault}\n\nAnswer again, in full. It was:\n\n"
        request = replace(request, prompt=request.prompt + note + fenced(clip(kept, 20_000)))
