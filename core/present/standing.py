"""Tell whether a session's verdict still applies to the work as it is now, and if not, why not."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..base.text import clip, count
from ..model import names
from ..model.session import Outcome, Session, Status
from ..model.turn import Turn
from . import wording

_MOST_FILES_NAMED, _PATH_CHARS = 20, 200
_WHY_UNCHECKED = {"wrong_branch": "another branch is checked out", "repository_missing": "the repository is gone"}


@dataclass(frozen=True)
class Standing:
    """A session, together with everything that may have put its verdict out of date."""

    session: Session
    unfinished: Turn | None  # the latest turn, if it is running, failed or was cancelled
    changed: Sequence[str] = ()  # the files that differ from what was accepted
    unchecked: str | None = None  # the code of the refusal that kept the files from being compared
    overtaken: str | None = None  # a sentence giving any other reason why the acceptance no longer counts

    @property
    def is_current(self) -> bool:
        """Tell whether the latest round has been reviewed, and nothing has made that review stale."""
        session = self.session
        answered = session.outcome() not in (Outcome.AWAITING_REVIEW, Outcome.ABANDONED)
        return answered and not self.unfinished and not self.changed and not self.overtaken

    @property
    def headline(self) -> str:
        headline = wording.headline(self.session)
        if self.changed:
            return f"Stale: {count(len(self.changed), 'file')} changed since the {self._acceptance}"
        if self.overtaken:
            return f"Stale: the {self._acceptance} no longer stands"
        if self.unchecked:
            return f"{headline}; not compared with the files as they are now"
        if self.unfinished:
            return f"{headline}; the {self.unfinished.role}'s turn {_turn_state(self.unfinished)}"
        return headline

    @property
    def _acceptance(self) -> str:
        return "agreement" if self.session.final_status == Status.AGREED else "ruling"

    @property
    def caveats(self) -> list[str]:
        session, turn = self.session, self.unfinished
        caveats = []
        if turn:  # give only the error's code, because its message may contain local paths
            cause = f" ({turn.error.code})" if turn.error else ""
            caveats.append(f"{names.titles(turn.agents)}'s turn as the {turn.role} {_turn_state(turn)}{cause}.")
        if session.current_review is None:
            no_verdict = f"Round {session.round} has not been reviewed, so there is no verdict."
            if session.round > 1:
                no_verdict += " What the reviewer said before was about an earlier round."
            caveats.append(no_verdict)
            caveats += wording.unfinished_round(session)
        return caveats + self.file_caveats

    @property
    def file_caveats(self) -> list[str]:
        what = f"the {self._acceptance} in round {self.session.round}"
        if self.unchecked:
            why = _WHY_UNCHECKED.get(self.unchecked, "they could not be read")
            return [f"The files may have changed since {what}. They were not compared: {why} ({self.unchecked})."]
        if not self.changed:
            return [self.overtaken] if self.overtaken else []
        listed = ", ".join(clip(path, _PATH_CHARS) for path in self.changed[:_MOST_FILES_NAMED])
        if len(self.changed) > _MOST_FILES_NAMED:
            listed += f" and {len(self.changed) - _MOST_FILES_NAMED:,} more"
        return [f"Changed since {what}, and not reviewed: {listed}."]


def _turn_state(turn: Turn) -> str:
    return {"running": "is still running", "cancelled": "was cancelled"}.get(turn.state, "failed")
