"""What an agent should do next. Claude shows a model only a result's structured content, so it goes there."""

import json
from typing import Any

from ..core.base.text import clip
from ..core.model.finding import Role
from ..core.model.session import Status
from ..core.model.source import SourceKind
from ..core.model.turn import Turn
from ..core.rules.actions import NextAction
from ..core.rules.proof import states
from ..core.views import View

_FOR_THE_PROPOSER = {
    NextAction.REVIEW: "Tell the user that `negotiator open {id}` shows this live, then call run_turn.",
    NextAction.ANSWER: "Check each open finding that is not `waived` against the code, the user's own too. Fix it, or "
    "push back with a concrete reason; never give in just to end a round. Then call post_message with a response for "
    "each, and run_turn. Only the user can defer or overrule one, in `negotiator open {id}`.",
    NextAction.REPLY: "Relay the advice with its specifics. Offer to argue it out: post_message would turn this into a "
    "negotiation.",
    NextAction.SHOW_THE_REST: "Only part of the change has been read: see `skipped`. Tell the user. If they "
    "want the rest read, call post_message with disposition revised, then run_turn, where max_parts allows more.",
    NextAction.EXTEND: "Only part of the change has been read: see `skipped`. Tell the user that the rest takes "
    "another round, which only they can allow, with `negotiator extend {id}`.",
    NextAction.DECIDE: "Show the user both final positions word for word. Then stop editing, and decide nothing: a "
    "person settles it in `negotiator open {id}`.",
}
_COMMITTED = (
    "Only a committed fix is seen, and never commit without the user's say. If the fix is not on the ref that was "
    "reviewed, give its commit as post_message's head."
)
_WHERE_A_FIX_MUST_BE: dict[SourceKind, str] = {
    "staged": "Only a staged fix is seen: stage your own edits and no others. Never commit without the user's say.",
    "commit": _COMMITTED,
    "range": _COMMITTED,
    "pull_request": "Only a fix that is pushed to the pull request is seen. It may be someone else's work, so first "
    "show the user the findings. Never commit, push or post to GitHub without the user's say.",
}
_WITH_NOTHING_TO_DO = {
    Status.AGREED: "Tell the user how agreement was reached: what was fixed, withdrawn, waived or left open, and any "
    "flags.",
    Status.CLOSED: "The session is closed. There is nothing more to do.",
}
_PROOF = (
    "A finding's `proof` is what came of running its `reproduction`, which is run again on your fix. Read it, but "
    "never run it yourself: it is a model's code, and only our sandbox confines it."
)
_TESTS_FAIL = "The project's tests fail on this work: see `tests`. Their finding closes when they pass."
_TESTS_FAIL_ANYWAY = (
    "The project's tests fail on the base too, or can't run: see `tests`. Don't try to fix that unasked. Tell the "
    "user, who can waive their finding."
)
_SETTLED = (
    "The user has settled it by waiving findings, which is no agreement. Say which are `waived`, what stays "
    "open, and any flags. Edit nothing more."
)


def next_step(view: View, role: Role) -> str:
    actions = view.next_actions()
    if actions.allows(NextAction.WAIT):
        return "A turn is running. Call run_turn to wait for it, and edit nothing meanwhile."
    if role == "reviewer":
        if actions.allows(NextAction.REVIEW):
            if view.session.is_panel:
                return "A panel reviews this session, and one answer can't speak for it. Stop."
            return "Review as get_session's `brief` says, then call post_message."
        return "It is not your move. Stop."
    if (turn := view.failed_turn) and not turn.handed:
        again = f"`negotiator {'auto' if NextAction.AUTO in actions.suggested else 'turn'} {view.id}`"
        if fallback := actions.fallback:
            again += f", or give it to {fallback.title} with `--reviewer {fallback.name}`"
        if actions.fewer:
            again += f", or go on without those that failed with `--reviewer {','.join(actions.fewer)}`"
        return f"{turn.ending} Report its cause, invent no review, and don't retry unasked. The user can run {again}."
    if action := next((action for action in actions.suggested if action in _FOR_THE_PROPOSER), None):
        hint, where = _FOR_THE_PROPOSER[action].format(id=view.id), _WHERE_A_FIX_MUST_BE.get(view.session.source)
        if action == NextAction.ANSWER and any(finding.runs for finding in view.session.unwaived_findings):
            hint += f" {_PROOF}"
        if action == NextAction.ANSWER and view.session.tests_finding in view.session.blockers:
            hint += f" {_TESTS_FAIL_ANYWAY if states.tests_fail_without_the_change(view.session) else _TESTS_FAIL}"
        return f"{where} {hint}" if where and action in (NextAction.ANSWER, NextAction.REPLY) else hint
    return _WITH_NOTHING_TO_DO.get(view.session.status, _SETTLED)


def after_a_question(turn: Turn) -> str:
    if turn.running:
        return "The reviewer is still answering. Call ask again with the same arguments."
    if turn.ended_badly:
        return f"{turn.ending} Invent no answer, and don't retry unasked."
    return "The finding stands as it did. Check the answer against the code, then fix it or push back."


# Results that a client passes to its model whole. Codex cuts the middle out of a long one.


Json = dict[str, Any]

RESULT_BYTES = 38_000  # Codex allows 10,000 tokens, which it counts as 4 bytes each
_BRIEF_BYTES = 33_000
_TEXTS = {"body", "note", "title", "quote", "suggestion", "replacement", "reason", "focus", "raw_answer", "summary"}
_TEXTS |= {"content", "command", "expect", "output"}  # of a reproduction
_LISTS = {"messages", "findings", "history", "responses", "decisions", "skipped", "readings", "runs", "files"}
# The length of a text and of a list, from the mildest cut to the hardest.
_CUTS = ((4_000, 1_000), (1_500, 1_000), (500, 1_000), (200, 50), (80, 20), (80, 5), (80, 2), (80, 1), (80, 0))


def size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def fits_as_a_brief(brief: str) -> bool:
    return size(brief) <= _BRIEF_BYTES


def shortened(result: Json) -> Json:
    """With the same fields, but the session's texts and lists cut until it fits, or as far as they can be."""
    for characters, entries in _CUTS:
        result = _cut("", result, characters, entries)
        if size(result) <= RESULT_BYTES:
            break
    return result


def _cut(name: str, value: Any, characters: int, entries: int) -> Any:
    if isinstance(value, dict):
        return {key: _cut(key, inner, characters, entries) for key, inner in value.items()}
    if isinstance(value, list):
        kept = _most_wanted(value, entries) if name in _LISTS else value
        return [_cut(name, entry, characters, entries) for entry in kept]
    return clip(value, characters) if isinstance(value, str) and name in _TEXTS else value


def _most_wanted(entries: list[Json], most: int) -> list[Json]:
    """Open findings, and then the latest entries, in their own order."""
    ranked = sorted(range(len(entries)), key=lambda index: (entries[index].get("state") == "open", index))
    return [entries[index] for index in sorted(ranked[::-1][:most])]
