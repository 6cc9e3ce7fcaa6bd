"""Getting a usable answer from an agent: calling it, parsing what it says, and asking once more.

Every job that calls an agent has this loop. It runs at most twice, because `retry_or_raise` raises
the second time:

    while True:
        text = await caller.ask(request)
        try:
            ...  # parse, check and store the answer
            return
        except Refusal as refusal:
            request = caller.retry_or_raise(request, text, refusal)
"""

import json
import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ..agents.failures import OTHER_MODEL_ADVICE, SMALLER_PARTS_ADVICE, AgentFailure
from ..agents.protocol import Request
from ..base import limits
from ..base.text import clip, duration, fenced
from ..errors import Refusal
from ..model import names
from ..model.answer import NewFinding
from ..model.turn import ProgressKind, ProgressState, Usage
from ..prompts.schemas import describe_format
from ..rules import budget
from ..store import sessions, turns
from .context import TurnContext, storable

Shape = TypeVar("Shape", bound=BaseModel)

_RETRIED_CODES = ("bad_answer", "could_not_read")
# With the schema, these two fit in the room that prompts leave for a retry.
_QUOTED_ANSWER_CHARS = 15_000
_QUOTED_REASON_CHARS = 2_000

_CHARS_PER_TOKEN = 4  # what a server that has no tokenizer assumes
_TOKEN_MARGIN = 2 / 3  # for a tokenizer that joins common words

_WORD_OR_NUMBER = re.compile(r"[^\W\d_]+|\d+")
_THINKING = re.compile(r"\s*<(think|thinking)>.*?(?:</\1>\s*|\Z)", re.DOTALL | re.IGNORECASE)
_FENCE_MARK = re.compile(r"(?:`{3,}+|~{3,}+)(?:json[c5]?)?", re.IGNORECASE)


class BadAnswer(AgentFailure):
    """An answer was refused twice. `raw` keeps it for the person to see."""

    def __init__(self, code: str, advice: str, raw: str) -> None:
        super().__init__(code, advice, OTHER_MODEL_ADVICE)
        self.raw = raw


class Caller:
    """Gets one usable answer from one agent. In a review, `reading` is an index into `Turn.readings`."""

    def __init__(self, context: TurnContext, reading: int | None = None) -> None:
        turn = context.turn
        self._context = context
        self._reading = reading
        self.turn_id = turn.id
        self.workspace = context.workspace
        self.agent, self.model, self._label = turn.agent, turn.model, ""
        if reading is not None:
            progress = turn.readings[reading]
            self.agent, self.model, self._label = progress.agent, progress.model, turn.label(progress)
        self.last_error = ""
        self.could_not_read = False  # once set, only a tool call that works clears it
        self._refused_answer = ""  # the first answer, if it was unusable
        self._first_refusal: Refusal | None = None
        self._first_request_usage = Usage()

    async def ask(self, request: Request) -> str:
        """Make one fresh call of the agent, and return its final message, which may be empty."""
        prompt = request.prompt + describe_format(request.schema)
        if len(prompt) > limits.PROMPT_CHARS:
            raise Refusal(
                "too_large",
                f"The prompt has {len(prompt):,} characters, and the limit is {limits.PROMPT_CHARS:,}. "
                "Start again with a shorter plan or shorter messages.",
            )
        request = replace(request, prompt=prompt, model=self.model, effort=self._context.turn.effort)
        self._first_request_usage = Usage()
        self._require_budget()
        self._record(Usage(unpriced_calls=1))  # counted first, since a call that is stopped reports nothing
        answer = await self._context.agents[self.agent].run(request, self)
        require_uncut_prompt(self.agent, request, self._first_request_usage)
        return request.without_checkout_path(answer)

    def _require_budget(self) -> None:
        """Refuse the call if the session has used its token budget. A consensus run has no session, and so none."""
        if session_id := self._context.turn.session_id:
            with self._context.store.reading() as db:
                used = sum((turn.usage for turn in turns.in_session(db, session_id)), Usage())
                session = sessions.load(db, session_id)
            budget.require_left(session, session.choice.token_budget, used)

    def _record(self, usage: Usage) -> None:
        with self._context.updating() as (_, turn):
            turn.usage += usage
            if self._reading is not None:
                turn.readings[self._reading].usage += usage

    def retry_or_raise(self, request: Request, answer: str, refusal: Refusal) -> Request:
        """Return a request that tells the agent why its answer was refused, and asks again.

        Raise instead if the answer is not at fault, or if this was already the second answer.
        """
        if refusal.code not in _RETRIED_CODES:
            raise refusal
        reason = clip(refusal.message, _QUOTED_REASON_CHARS)
        if self._first_refusal is None:
            self._first_refusal = refusal
            self._refused_answer = answer
            self.step("retry", f"The answer was unusable, so asking once more. {reason}")
            quoted = fenced(storable(clip(answer, _QUOTED_ANSWER_CHARS)))
            note = f"# Your last answer could not be used\n\n{reason}\n\nAnswer again, in full. It was:\n\n{quoted}"
            return replace(request, prompt=f"{request.prompt}\n\n{note}")

        name = names.title(self.agent)
        raw = storable(clip(answer or self._refused_answer, limits.MESSAGE_CHARS))
        if self.could_not_read and "could_not_read" in (self._first_refusal.code, refusal.code):
            raise BadAnswer(
                "could_not_read",
                f"{name} approved, but its tool calls failed or were denied, and asking again did not help. So the "
                "approval does not count. Check `negotiator setup` and the agent's own deny rules, then run the turn "
                "again.",
                raw,
            )
        raise BadAnswer("bad_answer", f"{name} gave an unusable answer twice. {reason} Run the turn again.", raw)

    # The methods below implement `Host`.

    def step(self, kind: ProgressKind, text: str, state: ProgressState = "done", number: int = 0) -> int:
        if kind in ("retry", "warning"):
            self.note_error(text)
        if self._label:
            text = f"[{self._label}] {text}"
        return self._context.step(kind, text, state, number)

    def note_error(self, text: str) -> None:
        self.last_error = self._context.last_error = text

    def note_tool_use(self, worked: bool) -> None:
        self.could_not_read = not worked

    def note_first_request(self, usage: Usage) -> None:
        self._first_request_usage = usage

    def add_usage(self, usage: Usage, cost_usd: float | None = None) -> None:
        if cost_usd is not None:  # `ask` has counted this call as unpriced
            usage += Usage(reported_usd=cost_usd, priced_tokens=usage.total, unpriced_calls=-1)
        self._record(usage)

    async def write(self, name: str, content: bytes) -> Path:
        return await self._context.write(name, content)


def timeout_error(agent: str, seconds: float, last_error: str) -> Refusal:
    complaint = f" Its last error: {clip(last_error, 500)}" if last_error else ""
    return Refusal(
        "timeout",
        f"{names.title(agent)} gave no answer in {duration(seconds)}, and was stopped. "
        f"Check the network, or allow more time with --timeout.{complaint}",
    )


# Noticing that a server has silently cut the prompt


def require_uncut_prompt(agent: str, request: Request, usage: Usage) -> None:
    """Refuse a call if the server counted fewer tokens than our text must have. A count of 0 means unknown."""
    counted = usage.input_tokens
    if usage.cached_input_tokens > counted:  # this server leaves cached tokens out of the input
        counted += usage.cached_input_tokens
    text = f"{request.instructions}\n{request.prompt}"
    if 0 < counted < _fewest_tokens(text):
        raise Refusal(
            "too_large",
            f"{names.title(agent)}'s server counted only {counted:,} tokens in a prompt of "
            f"{len(text):,} characters, so it cut the prompt and the answer does not count. Give the model a larger "
            f"context on the server. {SMALLER_PARTS_ADVICE}",
        )


def _fewest_tokens(text: str) -> int:
    """Return a count that no honest server goes below.

    Length alone can't give such a count, since a hundred spaces or dashes may be a single token.
    But tokenizers split between words and numbers, so each word or number takes at least one token.

    >>> _fewest_tokens("return total(prices) / len(prices)  # 2"), _fewest_tokens("-" * 9000 + " " * 9000)
    (4, 0)
    """
    return int(_TOKEN_MARGIN * min(len(_WORD_OR_NUMBER.findall(text)), len(text) / _CHARS_PER_TOKEN))


# Answers in JSON


def parse(raw: str, shape: type[Shape]) -> tuple[Shape, str]:
    """Find the JSON object in an agent's message, and return it with the agent's other remarks.

    The remarks are any prose around the object, and any fields that the schema lacks. A message
    with two objects is refused, and so is an object that is only part of a broken one.
    """
    text = without_thinking(raw).strip()
    if not text:
        raise Refusal("bad_answer", "There was no answer.")
    opening = re.compile(_opening_pattern(shape), re.IGNORECASE)
    start = 0
    if not text.startswith("{") and (first := opening.search(text)):
        start = first.start()
    try:
        fields, end = json.JSONDecoder(object_pairs_hook=_refuse_conflicting_keys).raw_decode(text, start)
        value = shape.model_validate_json(text[start:end])
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc'])) or 'answer'}: {fault['msg']}" for fault in error.errors()]
        raise Refusal("bad_answer", f"It does not fit the schema ({'; '.join(faults[:5])}).") from None
    except (ValueError, RecursionError) as error:
        raise Refusal("bad_answer", f"It does not fit the schema (it is no whole JSON object: {error}).") from None
    if opening.search(text, end):
        raise Refusal("bad_answer", "It holds more than one answer. Give one JSON object, with all that you found.")

    remarks = [_FENCE_MARK.sub("", prose).strip() for prose in (text[:start], text[end:])]
    if unknown := {name: item for name, item in fields.items() if name not in shape.model_fields and item}:
        remarks.append(json.dumps(unknown))
    return value, "\n".join(filter(None, remarks))


def without_thinking(raw: str) -> str:
    """Remove the block of reasoning that some models put before their answer.

    >>> without_thinking("<think>Hm.</think> Yes."), without_thinking("<think>Cut off")
    ('Yes.', '')
    """
    raw = raw.removeprefix("\ufeff")
    thinking = _THINKING.match(raw)
    return raw[thinking.end() :] if thinking else raw


def blocking_titles(raw: str) -> list[str]:
    """Return the titles of the blocking findings that can still be read in an unusable answer.

    >>> blocking_titles('{"findings": [{"severity": "major", "title": "A race", "body": "…"}, {"severity": "ni')
    ['A race']
    """
    text = without_thinking(raw)
    titles = []
    for opening in islice(re.finditer(_opening_pattern(NewFinding), text), limits.FINDINGS_PER_ANSWER):
        with suppress(ValueError, RecursionError):
            match json.JSONDecoder().raw_decode(text, opening.start())[0]:
                case {"severity": "blocker" | "major", "title": str(title)}:
                    titles.append(title)
    return titles


def _opening_pattern(shape: type[BaseModel]) -> str:
    """Return a regex for the start of a JSON object whose first key is one of the model's fields."""
    return rf'\{{\s*+"(?:{"|".join(shape.model_fields)})"\s*+:'


def _refuse_conflicting_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if fields.setdefault(name, value) != value:
            raise Refusal("bad_answer", f"It gives `{name}` twice, with different values.")
    return fields
