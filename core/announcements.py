"""Which ended turns a person is told of, and in what words. The dashboard and the `notify` command both ask here."""

from .base.text import clip, one_line, short_series
from .model import names
from .model.job import ProveJob, QuestionJob
from .model.turn import Turn
from .present import source_wording, wording
from .views import ConsensusRun, View

_SUBJECT_CHARS = 80


def announcement(entry: View | ConsensusRun, turn: Turn) -> str | None:
    """Return one printable line on how a turn or side job of `entry` ended, or None if that is no news.

    Whoever cancelled a turn knows of it. A turn that another has followed, as under `auto`, needs nobody.
    """
    if turn.state in ("running", "cancelled"):
        return None
    if isinstance(entry, ConsensusRun):
        subject = f"consensus on {entry.job.name}"
    elif turn.is_side_job or turn.id == entry.turns[-1].id:
        subject = source_wording.subject(entry.session)
    else:
        return None
    return one_line(f"{clip(subject, _SUBJECT_CHARS)}: {_result(entry, turn)}")


def _result(entry: View | ConsensusRun, turn: Turn) -> str:
    if turn.state == "failed":
        return turn.ending
    if isinstance(entry, ConsensusRun):
        return "The plan is ready"
    if isinstance(turn.job, QuestionJob):
        return f"{names.title(turn.agent)} answered the question on {turn.job.about}"
    if isinstance(turn.job, ProveJob):
        return "Proof passed" if entry.all_passed(turn) else "Proof did not pass"
    if turn.handed:
        return f"{names.title(turn.agent)} answered {short_series(turn.handed)}, in your draft"
    return wording.headline(entry.session)
