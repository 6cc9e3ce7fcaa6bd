"""Getting a usable answer out of an agent."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace

from ..agents.adapter import Request
from ..agents.schema import strict_schema
from ..base import limits
from ..base.text import clip, duration, fenced
from ..errors import Refusal
from ..negotiation import wording
from ..negotiation.answer import Answer
from .caller import Caller
from .context import storable
from .parsing import Shape, parse


class BadAnswer(Refusal):
    def __init__(self, message: str, raw: str) -> None:
        super().__init__("bad_answer", message)
        self.raw = raw


def out_of_time(agent: str, seconds: float, last_error: str) -> Refusal:
    complaint = f" Its last error: {clip(last_error, 500)}" if last_error else ""
    return Refusal(
        "timeout",
        f"{wording.name(agent)} gave no answer in {duration(seconds)}, and was stopped. "
        f"Check the network, or allow more time with --timeout.{complaint}",
    )


async def ask_for_json(
    caller: Caller,
    request: Request,
    shape: type[Shape],
    post: Callable[[Shape], Awaitable[None]],
    without: Collection[str] = (),
) -> None:
    """`without` are fields of the shape that the agent is not asked for."""

    async def post_parsed(raw: str) -> None:
        parsed = parse(raw, shape)
        if parsed.remarks:
            # The remarks may take it back, as in "I could not review this. The format would be:".
            if isinstance(parsed.value, Answer) and parsed.value.verdict == "approve":
                raise Refusal(
                    "bad_answer",
                    "It approves, with more text or fields than the schema has. An approval must be the JSON object "
                    "alone. If you could not review the work, do not approve it.",
                )
            caller.step("thought", parsed.remarks)
        await post(parsed.value)

    await ask_for_text(caller, replace(request, schema=strict_schema(shape, without)), post_parsed)


async def ask_for_text(caller: Caller, request: Request, post: Callable[[str], Awaitable[None]]) -> None:
    """Ask, and post the answer. One that `post` refuses as `bad_answer` gets one retry, which says why."""
    first = await caller.ask(request)
    fault = await _fault_in(first, post)
    if fault is None:
        return
    caller.unusable_answer = first
    caller.step("retry", f"The answer was unusable, so asking once more. {fault}")
    note = f"\n\n# Your last answer could not be used\n\n{fault}\n\nAnswer again, in full. It was:\n\n"
    second = await caller.ask(replace(request, prompt=request.prompt + note + fenced(storable(clip(first, 20_000)))))
    fault = await _fault_in(second, post)
    if fault is not None:
        raise BadAnswer(
            f"{wording.name(caller.agent)} gave an unusable answer twice. {fault} "
            "Run the turn again, or try another --model.",
            storable(clip(second or first, limits.MESSAGE_CHARS)),
        )


async def _fault_in(answer: str, post: Callable[[str], Awaitable[None]]) -> str | None:
    """Why an answer could not be posted. None if it was."""
    try:
        await post(answer)
    except Refusal as refusal:
        if refusal.code != "bad_answer":
            raise
        return clip(refusal.message, 2000)
    return None
