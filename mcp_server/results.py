"""Shaping a tool's result for an agent: saying what to do next, and shortening a result that is too long."""

import json
from typing import Any

from ..core.base.text import clip, series
from ..core.model.finding import Role
from ..core.model.job import QuestionJob
from ..core.model.session import Session, Status
from ..core.model.source import SourceKind
from ..core.model.turn import Turn
from ..core.present import wording
from ..core.present.public_json import Json
from ..core.rules import proof_state
from ..core.rules.guards import NextAction
from ..core.views import View

# What to do next. Claude Code shows its model only a result's structured content, so this goes in the `next` field.

_PROPOSER_HINTS = {
    NextAction.REVIEW: "Tell the user that `negotiator open {id}` shows this live, then call run_turn.",
    NextAction.ANSWER: "Check each open finding that is not `waived` against the code, the user's own too. Fix it, or "
    "push back with a concrete reason; never give in just to end a round. Then call post_message with a response for "
    "each, and run_turn. Only the user can overrule or defer one: overrule_or_defer asks them.",
    NextAction.REPLY: "Relay the advice with its specifics. Offer to argue it out: post_message would turn this into a "
    "negotiation.",
    NextAction.SHOW_THE_REST: "Only part of the change has been read: see `skipped`. Tell the user. If they "
    "want the rest read, call post_message with disposition revised, then run_turn, where max_parts allows more.",
    NextAction.EXTEND: "Only part of the change has been read: see `skipped`. Tell the user that the rest takes "
    "another round, which only they can allow, with `negotiator extend {id}`.",
    NextAction.DECIDE: "Show the user both final positions word for word. Then stop editing, and decide nothing: the "
    "user settles it in `negotiator open {id}`. If they tell you to overrule or defer, call overrule_or_defer.",
}
_FIX_MUST_BE_COMMITTED = (
    "Only a committed fix is seen, and never commit without the user's say. If the fix is not on the ref that was "
    "reviewed, give its commit as post_message's head."
)
_WHERE_A_FIX_MUST_BE: dict[SourceKind, str] = {
    "staged": "Only a staged fix is seen: stage your own edits and no others. Never commit without the user's say.",
    "commit": _FIX_MUST_BE_COMMITTED,
    "range": _FIX_MUST_BE_COMMITTED,
    "pull_request": "Only a fix that is pushed to the pull request is seen. It may be someone else's work, so first "
    "show the user the findings. Never commit, push or post to GitHub without the user's say.",
}
_PROOF_HINT = (
    "A finding's `proof` is what came of running its `reproduction`, which is run again on your fix. Read it, but "
    "never run it yourself: it is a model's code, and only our sandbox confines it. If `on_base` is failed, the "
    "fault may be older than the change. If `with_replacement` is failed, the `replacement` does not fix it."
)
_TESTS_FAIL_HINT = "The project's tests fail on this work: see `tests`. Their finding closes when they pass."
_TESTS_FAIL_ON_BASE_HINT = (
    "The project's tests fail on the base too, or can't run: see `tests`. Don't try to fix that unasked. Tell the "
    "user, who can overrule or defer their finding."
)
_ENDED_HINTS = {
    Status.AGREED: "Tell the user how agreement was reached: what was fixed, withdrawn, overruled, deferred or left "
    "open, and any flags. If they want further edits reviewed, stay in this session: call post_message with "
    "disposition revised, then run_turn.",
    Status.CLOSED: "The session is closed. There is nothing more to do.",
}
_CLOSED_WITH_FINDINGS_HINT = (
    "The session is closed, but that clears no finding. Tell the user that those that block still fail "
    "`negotiator check`, and that the next review inherits them."
)
_SETTLED_HINT = (
    "The user has settled it by overruling or deferring findings, which is no agreement. Say which, what stays "
    "open, and any flags. Edit nothing more."
)


def next_step(view: View, role: Role) -> str:
    """Tell the agent that plays this role what to do next in the session."""
    actions = view.next_actions()
    if actions.allows(NextAction.WAIT):
        return "A turn is running. Call run_turn to wait for it, and edit nothing meanwhile."
    if view.session.is_superseded:
        return (
            f"{wording.headline(view.session)}. Do nothing more here: call get_session on the session that took over."
        )
    if role == "reviewer":
        if not actions.allows(NextAction.REVIEW):
            return "It is not your move. Stop."
        if view.session.is_panel:
            return "A panel reviews this session, and one answer can't speak for it. Stop."
        return "Review as get_session's `brief` says, then call post_message."
    if view.failed_turn and not view.failed_turn.handed:
        return _failed_turn_hint(view, view.failed_turn)
    for action in actions.suggested:
        if action in _PROPOSER_HINTS:
            return _proposer_hint(view.session, action)
    if view.session.is_closed and view.session.objections and view.session.mode == "negotiate":
        return _CLOSED_WITH_FINDINGS_HINT
    hint = _ENDED_HINTS.get(view.session.status, _SETTLED_HINT)
    if view.session.kind == "plan" and view.session.outcome().is_accepted:
        hint += f" If the user later has its implementation reviewed, give start_session spec {view.id}."
    return hint


def next_step_after_start(view: View, earlier: View | None, spec_source: Session | None) -> str:
    """Tell the agent what its new session inherited, and whether it should have continued an `earlier` one."""
    hints = []
    inheritance = wording.inheritance(view.session)
    if earlier and view.session.brings_a_new_spec_to(earlier.session):
        earlier = None
    if spec_source:
        hints.append(
            f"{wording.suggested_spec(spec_source, 'spec')} If this work implements it, close this session before "
            "its turn, and start again with that."
        )
    if earlier:
        hints.append(
            f"Session {earlier.id} was already open on this work. Continuing a session with post_message is cheaper "
            "than starting another, since only what is new is read."
        )
    if inheritance:
        hints.append(f"{inheritance} Starting again clears no finding, so stay in this session from now on.")
    elif earlier:
        hints.append(
            f"Unless the user asked to start again, close this session, and call get_session on {earlier.id}. If they "
            "did, go on here."
        )
    return " ".join([*hints, next_step(view, "proposer")])


def _failed_turn_hint(view: View, turn: Turn) -> str:
    actions = view.next_actions()
    command = "auto" if NextAction.AUTO in actions.suggested else "turn"
    retry = f"`negotiator {command} {view.id}`"
    if actions.fallback:
        retry += f", or give it to {actions.fallback.title} with `--reviewer {actions.fallback.name}`"
    if actions.fewer:
        retry += f", or go on without those that failed with `--reviewer {','.join(actions.fewer)}`"
    return f"{turn.ending} Report its cause, invent no review, and don't retry unasked. The user can run {retry}."


def _proposer_hint(session: Session, action: NextAction) -> str:
    hints = []
    if action in (NextAction.ANSWER, NextAction.REPLY) and session.source.kind in _WHERE_A_FIX_MUST_BE:
        hints.append(_WHERE_A_FIX_MUST_BE[session.source.kind])
    hints.append(_PROPOSER_HINTS[action].format(id=session.session_id))
    if action == NextAction.ANSWER:
        if any(finding.runs for finding in session.unwaived_findings):
            hints.append(_PROOF_HINT)
        if session.tests_finding in session.blockers:
            base_fails_too = proof_state.tests_fail_without_the_change(session)
            hints.append(_TESTS_FAIL_ON_BASE_HINT if base_fails_too else _TESTS_FAIL_HINT)
    return " ".join(hints)


def next_step_after_dialog(view: View, action: str, unconfirmed: list[str]) -> str:
    """Tell the agent what to do once the user has been asked to overrule or defer findings."""
    if not unconfirmed:
        return next_step(view, "proposer")
    command = f"negotiator decide {view.id} {' '.join(unconfirmed)} --{action} -m WHY"
    return (
        f"Nothing has changed for {series(unconfirmed)}: the user did not confirm, or no dialog could be shown. Don't "
        f"ask again unasked. Tell them that they can run `{command}` in a terminal of their own, and never run it "
        f"yourself. {next_step(view, 'proposer')}"
    )


def next_step_after_question(turn: Turn) -> str:
    if turn.running:
        return "The reviewer is still answering. Call ask again with the same arguments."
    if turn.ended_badly:
        return f"{turn.ending} Invent no answer, and don't retry unasked."
    if isinstance(turn.job, QuestionJob) and turn.job.place:
        return "Nothing has changed. Check the answer against the code."
    return "The finding stands as it did. Check the answer against the code, then fix it or push back."


# Shortening. Codex cuts the middle out of a long result, so we choose what to leave out before it does.

_MAX_RESULT_BYTES = 38_000  # Codex allows 10,000 tokens, and counts 4 bytes to a token
_MAX_BRIEF_BYTES = 33_000

# The fields that may be shortened. The second line of texts are those of a reproduction.
_TEXTS = {"body", "note", "title", "quote", "suggestion", "replacement", "reason", "focus", "raw_answer", "summary"}
_TEXTS |= {"content", "command", "expect", "output", "why_no_reproduction", "why"}
_LISTS = {"messages", "findings", "history", "responses", "decisions", "skipped", "readings", "runs", "files"}
_LISTS |= {"requirements", "guide"}

# The limits to try, from mildest to harshest, as (characters in a text, entries in a list).
_LIMITS = ((4_000, 1_000), (1_500, 1_000), (500, 1_000), (200, 50), (80, 20), (80, 5), (80, 2), (80, 1), (80, 0))


def result_fits(result: Json) -> bool:
    return _size(result) <= _MAX_RESULT_BYTES


def brief_fits(brief: str) -> bool:
    return _size(brief) <= _MAX_BRIEF_BYTES


def shorten(result: Json) -> Json:
    """Cut the session's texts and lists until the result fits, or as far as they can be cut. Every field is kept."""
    for max_chars, max_entries in _LIMITS:
        result = _cut("", result, max_chars, max_entries)
        if result_fits(result):
            break
    return result


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def _cut(field: str, value: Any, max_chars: int, max_entries: int) -> Any:
    if isinstance(value, dict):
        return {key: _cut(key, inner, max_chars, max_entries) for key, inner in value.items()}
    if isinstance(value, list):
        kept = _most_important(value, max_entries) if field in _LISTS else value
        return [_cut(field, entry, max_chars, max_entries) for entry in kept]
    if isinstance(value, str) and field in _TEXTS:
        return clip(value, max_chars)
    return value


def _most_important(entries: list[Any], limit: int) -> list[Any]:
    """Choose what is open or missing first and then the latest entries, and return them in their original order."""

    def importance(index: int) -> tuple[bool, int]:
        entry = entries[index]
        return isinstance(entry, dict) and entry.get("state") in ("open", "missing"), index

    ranked = sorted(range(len(entries)), key=importance, reverse=True)
    return [entries[index] for index in sorted(ranked[:limit])]
