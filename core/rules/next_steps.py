"""The next step that a refusal gives. The rules name no command themselves: those are all here."""

from ..model.session import Session, Status
from ..present import wording

_NEXT_STEP = {
    Status.AWAITING_REVIEWER: "Run or join its turn with `negotiator turn {id}`.",
    Status.AWAITING_PROPOSER: "Answer with `negotiator reply {id} -d revised`, or with its --fixed and --pushback.",
    Status.ADVISED: "`negotiator reply {id} -d revised` turns it into a negotiation.",
    Status.AGREED: "After further edits, `negotiator reply {id}` has them reviewed.",
    Status.DEADLOCKED: "A person settles it (see `negotiator decide --help`), or allows another round with "
    "`negotiator extend {id}`.",
    Status.CLOSED: "Start a new one with `negotiator review`.",
}


def for_its_state(session: Session) -> str:
    """Where the session stands, and what to do there."""
    if session.status == Status.DEADLOCKED and session.settled:
        return f"it is settled, and has no round left. {allow_a_round(session)}"
    if session.awaits_the_rest:
        return f"some files have not been shown yet. `negotiator reply {session.session_id}` has them read."
    next_step = _NEXT_STEP[session.status].format(id=session.session_id)
    return f"{wording.state_clause(session.status)}. {next_step}"


def catch_up(session: Session) -> str:
    return f"Read what was said with `negotiator show {session.session_id}`."


def run_the_panel(session: Session) -> str:
    return f"Run its turn with `negotiator turn {session.session_id}`."


def allow_a_round(session: Session) -> str:
    return f"Allow one with `negotiator extend {session.session_id}`."
