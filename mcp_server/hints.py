"""What an agent should do next. Claude shows a model only a result's structured content, so it goes there."""

from ..core import api
from ..core.negotiation.session import Role, Status

_PROPOSER = {
    Status.AWAITING_REVIEWER: "Tell the user that `negotiator open {id}` shows this live, then call run_turn.",
    Status.AWAITING_PROPOSER: "Check each open finding against the code. Fix it, or push back with a concrete reason; "
    "never give in just to end a round. Then call post_message with a response for each, and run_turn.",
    Status.ADVISED: "Relay the advice with its specifics. Offer to argue it out: post_message would turn this into a "
    "negotiation.",
    Status.AGREED: "Tell the user how agreement was reached: what was fixed, withdrawn or left open, and any flags.",
    Status.DEADLOCKED: "Show the user both final positions word for word. Then stop editing, and decide nothing: a "
    "person settles it in `negotiator open {id}`.",
    Status.CLOSED: "The session is closed. There is nothing more to do.",
}


def next_step(view: api.View, role: Role) -> str:
    status = view.session.status
    if view.running:
        return "A turn is running. Call run_turn to wait for it, and edit nothing meanwhile."
    if role == "reviewer":
        due = status == Status.AWAITING_REVIEWER
        return "Review as get_session's `brief` says, then call post_message." if due else "It is not your move. Stop."
    if turn := view.setback:
        other = ", or give it to Claude with `--reviewer claude`" if turn.agent == "codex" else ""
        again = f"`negotiator turn {view.id}`{other}" if turn.role == "reviewer" else f"`negotiator auto {view.id}`"
        return f"{turn.ending} Report its cause, invent no review, and don't retry unasked. The user can run {again}."
    return _PROPOSER[status].format(id=view.id)
