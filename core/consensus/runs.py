"""Starting and finding consensus runs. A run is a turn without a session."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .. import agents, settings
from ..errors import Refusal
from ..model import AgentChoice
from ..snapshots.location import locate
from ..store import db, turns
from ..turns import control
from ..turns.record import Turn
from . import documents
from .task import Brief, Task, lay_out, read_document

_DEBATE_STAGES = 3


@dataclass(frozen=True)
class Consensus:
    turn: Turn

    @cached_property
    def task(self) -> Task:
        return Task.model_validate(self.turn.task)

    @property
    def state(self) -> str:
        """Where it stands, in a word or two."""
        return {"running": "planning", "succeeded": "plan ready"}.get(self.turn.state, self.turn.state)

    @property
    def missing_sections(self) -> list[str]:
        return list(self.turn.result.get("missing_sections", []))

    def plan(self) -> str | None:
        """As it is on disk now. None until this run has written it."""
        return read_document(self.task.plan, "plan") if self.turn.state == "succeeded" else None

    def reports(self) -> dict[str, str]:
        """Those that exist so far, by title."""
        task, found = self.task, {}
        if task.debate and self.turn.state != "succeeded":
            for role, title in documents.ROLES.items():
                with suppress(Refusal):
                    found[title] = read_document(task.unfinished(role))
            return found
        with suppress(Refusal):
            return documents.split(read_document(task.report))
        return found


def start(
    brief: Brief,
    cwd: Path,
    choice: AgentChoice | None = None,
    *,
    template: str | None = None,
    web: bool = True,
    agent: str | None = None,
) -> Consensus:
    chosen = settings.load(choice or AgentChoice())
    if template is not None and not template.strip():
        raise Refusal("bad_input", "The template is empty. Write the prompt in it first.")
    agent, root = agent or agents.choose(chosen.reviewer), locate(cwd).root
    task = lay_out(brief, cwd, template, web)
    turn = Turn(
        role="consensus",
        folder=str(root),
        agent=agent,
        model=chosen.model,
        effort=chosen.effort or ("xhigh" if agent == "codex" else None),
        timeout=chosen.timeout * (_DEBATE_STAGES if task.debate else 1),
        task=task.model_dump(mode="json"),
    )
    with db.writing() as store:
        return Consensus(control.launch(store, turn))


def again(run: Consensus) -> Consensus:
    """Run a failed or cancelled one anew, under the same id."""
    control.await_exit(run.turn.id)
    kept = run.turn.model_dump(exclude={"state", "error", "result", "started_at", "ended_at"})
    with db.writing() as store:
        if turns.load(store, run.turn.id).state in ("failed", "cancelled"):
            turns.delete(store, run.turn.id)
            control.launch(store, Turn(**kept))
    return get(run.turn.id)


def get(turn_id: str) -> Consensus:
    return Consensus(control.get(turn_id))


def cancel(turn_id: str) -> Consensus:
    return Consensus(control.cancel(turn_id))


def forget(turn_id: str) -> None:
    """Remove the record. Its files stay."""
    control.cancel(turn_id)
    with db.writing() as store:
        turns.delete(store, turn_id)


def recent(root: Path, limit: int) -> list[Consensus]:
    with db.reading() as store:
        found = turns.without_session(store, str(root), limit)
    return [Consensus(control.settle(turn)) for turn in found]


def newest_running(cwd: Path) -> Consensus | None:
    return next((run for run in recent(locate(cwd).root, 20) if run.turn.running), None)


def find(turn_id: str) -> Consensus | None:
    """By its whole id."""
    with suppress(Refusal):
        if turn_id.isalnum() and (run := get(turn_id.lower())).turn.session_id is None:
            return run
    return None
