"""A finding's history as a conversation: who spoke, what they did, and whether it still stands."""

from typing import NamedTuple

from ..model.finding import ARGUMENT, RULINGS, Action, Finding, Step
from ..model.session import Session
from ..rules.proof import states
from . import wording

_DEEDS: dict[Action, str] = {
    "fixed": "said fixed",
    "pushback": "pushed back",
    "reinstated": "ruled for the reviewer",
    "applied": "applied the replacement",
    "undone": "undid the replacement",
    "handed": "handed it to the agent",
    "saved": "saved the reproduction as a test",
}


class Remark(NamedTuple):
    step: Step
    lapsed: bool = False  # a ruling that was taken back, or that another round has overtaken

    @property
    def deed(self) -> str:
        deed = _DEEDS.get(self.step.action, self.step.action)
        return f"{deed} (no longer stands)" if self.lapsed else deed

    def label(self, session: Session) -> str:
        """For a record, where the two sides' steps go by their own names."""
        deed = self.step.action if self.step.action in ARGUMENT else self.deed
        return f"Round {self.step.round}, {wording.speaker(session, self.step)}, {deed}"

    def in_words(self, session: Session) -> str:
        return f"{self.label(session)}: {self.step.note}" if self.step.note else self.label(session)


def of(session: Session, finding: Finding) -> list[Remark]:
    """All that followed the finding itself."""
    steps = finding.history[1:]
    if without_steps := [it.step for it in session.decisions if it.finding == finding.id and not it.author]:
        # Release 0.1 made these, each after its round's argument and before any move that it did not have.
        newer_moves = [step for step in steps if step.action not in ARGUMENT]
        steps = sorted([*finding.argument[1:], *without_steps, *newer_moves], key=lambda step: step.round)
    ruling_steps = [step for step in steps if step.action in RULINGS]
    standing = ruling_steps[-1] if session.decision(finding) else None
    return [Remark(step, lapsed=step.action in RULINGS and step is not standing) for step in steps]


def without_asides(session: Session) -> Session:
    """For publishing: questions, and how a fix came to be made, are between the person and their agents."""
    findings = []
    for finding in session.findings:
        history = [step for step in finding.history if step.action in ARGUMENT + RULINGS]
        runs = states.judged_runs(session, finding.runs)
        findings.append(finding.model_copy(update={"history": history, "applied": None, "runs": runs}))
    test_runs = states.judged_runs(session, session.test_runs)
    return session.model_copy(update={"findings": findings, "precedents": [], "test_runs": test_runs})
