"""Estimating what the next step of a review will send, for `review --dry-run`.

The step is taken in a copy of the store, up to the point where a worker would start. So the estimate measures the real
prompts, with the findings that they inherit and without the readings that are in already.
"""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import Refusal
from ..git.checkout import Checkout
from ..model.job import ReviewJob
from ..model.session import Session
from ..prompts import build, schemas
from ..prompts.sections import Attachments
from ..rules import readings
from ..store import rehearsal
from ..store.database import Store
from . import briefing, continuing, queries, scheduling

_BYTES_PER_TOKEN = 4  # the usual rule of thumb, since each model has a tokenizer of its own


@dataclass(frozen=True)
class Estimate:
    calls: int = 0
    input_tokens: int = 0  # of our own text. An agent adds its system prompt, and more with each tool call
    used_tokens: int = 0  # by the session so far
    token_budget: int | None = None
    rule_files: Sequence[str] = ()  # the repository's review rules that the prompts hold
    refusal: Refusal | None = None  # why the step would not be taken

    def as_json(self) -> dict[str, Any]:
        return {
            "calls": self.calls,
            "estimated_input_tokens": self.input_tokens,
            "refusal": self.refusal.code if self.refusal else None,
        }


def estimate(store: Store, plan: continuing.Plan) -> Estimate:
    """Count the calls that the plan's step would start, and the tokens in their prompts. Nothing is stored."""
    if not plan.step.starts_a_turn:
        return Estimate()
    with rehearsal.copy_of(store) as copy:
        try:
            return _rehearse(copy, plan)
        except Refusal as refusal:
            return Estimate(refusal=refusal)


def _rehearse(copy: Store, plan: continuing.Plan) -> Estimate:
    continuing.require_allowed(copy, plan)
    session_id = continuing.carry_out(copy, plan).id
    turn = scheduling.rehearse_review(
        copy, session_id, plan.request.choice, plan.request.author, plan.step.sends_the_work
    )
    if turn is None or not isinstance(turn.job, ReviewJob):  # someone else has moved since the step was chosen
        return Estimate()
    view = queries.get(copy, session_id)
    attachments = _attachments(copy, view.session)
    texts = _texts_sent(copy, view.session, attachments, has_proof=turn.job.proof is not None)
    size = sum(len(text.encode()) for text in texts)
    rule_files = [rule.name for rule in attachments.rules if rule.text]
    budget = view.session.choice.token_budget or None
    return Estimate(turn.calls, math.ceil(size / _BYTES_PER_TOKEN), view.usage.total, budget, rule_files)


def _attachments(copy: Store, session: Session) -> Attachments:
    """Prepare the round's files. No checkout is written, so the prompt lacks only the list of its missing files."""
    folder = copy.folder / "checkout"
    attachments = briefing.attach(copy, session, folder, copy.folder / "workspace", session.denied)
    attachments.checkout = Checkout(folder)
    return attachments


def _texts_sent(copy: Store, session: Session, attachments: Attachments, has_proof: bool) -> Iterator[str]:
    """Yield the instructions, the prompt and the schema of each reading that is due.

    No sandbox is searched, so the instructions lack the list of its programs.
    """
    due = readings.due(session)
    patches = briefing.part_texts(copy, session, [assignment.part for assignment in due])
    for assignment in due:
        schema = schemas.answer_schema(session, assignment, has_proof)
        yield build.reviewer_instructions(session, [] if has_proof else None)
        yield build.reviewer_prompt(session, attachments, assignment, patches[assignment.part])
        yield schemas.describe_format(schema)
        yield json.dumps(schema)
