"""What the gate answers."""

from dataclasses import dataclass, field
from typing import Any

from ..model.session import Flag
from ..model.source import Skipped
from ..present import public_json


@dataclass(frozen=True)
class Judgement:
    passed: bool
    reason: str
    session_id: str | None = None
    changed: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    next_steps: list[str] = field(default_factory=list)  # the shell commands that the message advises, in order
    sessions: list[str] = field(default_factory=list)  # all that an acceptance rests on, the latest first
    rebased: bool = False  # the base has moved since they saw it
    left_out: list[str] = field(default_factory=list)  # files whose change they saw, and the content lacks
    unconfirmed: list[str] = field(default_factory=list)  # sentences on what proof was to check, and did not
    reviewed_as: str | None = None  # the tree that it was reviewed as, before a rebase or with files since left out
    advice: str = ""  # what gets past a failure

    @property
    def message(self) -> str:
        return f"{self.reason} {self.advice}".strip()

    @property
    def is_clean(self) -> bool:
        """Whether it would pass --strict."""
        return self.passed and not (self.skipped or self.flags or self.rebased or self.left_out or self.unconfirmed)

    def as_json(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "message": self.message,
            "session_id": self.session_id,
            "changed": self.changed,
            "skipped": public_json.skipped_list(self.skipped),
            "flags": public_json.flag_list(self.flags),
            "next_steps": self.next_steps,
            "sessions": self.sessions,
            "rebased": self.rebased,
            "left_out": self.left_out,
            "unconfirmed": self.unconfirmed,
        }
