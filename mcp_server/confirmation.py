"""Asking the person, in their client's own dialog, to overrule or defer findings. MCP calls this elicitation.

The agent's model can ask for the dialog, but its client collects the answer, so the model can't supply one.
"""

import asyncio
import secrets
import textwrap
from dataclasses import dataclass
from typing import Any, Literal

from mcp.server.mcpserver import Context
from mcp.shared.exceptions import MCPError
from mcp.types import ElicitRequest, ElicitRequestFormParams, ElicitResult, InputRequiredResult
from pydantic import ValidationError

from ..core.base.text import clip, count, flattened, one_line
from ..core.errors import Refusal
from ..core.model import names
from ..core.model.finding import Finding
from ..core.model.session import Session
from ..core.present import wording

Action = Literal["overrule", "defer"]

# Claude Code shows four lines of a message, and cuts each at the terminal's edge. The person must see all of the
# reason that they confirm, so it has to fit two of those lines in 80 columns.
_REASON_LINES = 2
_REASON_COLUMNS = 72
REASON_CHARS = 120  # about as much as those lines hold

_DESCRIPTION_CHARS = 600
_WAIT_SECONDS = 600
_KEEP_OPEN = "keep open"
_OWN_REASON = "reason"
_NO_ANSWER = ElicitResult(action="cancel")


@dataclass(frozen=True)
class Request:
    """An agent's request that the person overrule or defer findings."""

    session: Session  # as it was when the person was asked
    findings: list[Finding]
    action: Action
    reason: str
    agent: str

    def form(self) -> ElicitRequestFormParams:
        """Build the dialog, which has one choice for each finding."""
        fields = {finding.id: self._field(finding) for finding in self.findings}
        fields[_OWN_REASON] = {"type": "string", "title": "Reason", "description": "Optional: yours, in its place."}
        schema = {"type": "object", "properties": fields, "required": [finding.id for finding in self.findings]}
        return ElicitRequestFormParams(message=self._message(), requested_schema=schema)

    def _message(self) -> str:
        reason = textwrap.wrap(one_line(self.reason), _REASON_COLUMNS)
        if not reason:
            raise Refusal("reason_required", "Give a reason. The user reads it before they choose.")
        if len(reason) > _REASON_LINES:
            raise Refusal("bad_input", f"The dialog has room for a reason of about {REASON_CHARS} characters. Cut it.")
        agent, session = names.title(self.agent), self.session
        lines = [f"{agent} asks you to {self.action} {count(len(self.findings), 'finding')}. {agent}'s reason:"]
        lines += [f"> {line}" for line in reason]
        subject = "a plan" if session.kind == "plan" else one_line(session.branch or session.repo_root)
        lines.append(f"`negotiator show {session.session_id}` has the whole review of {subject}.")
        return "\n".join(lines)

    def _field(self, finding: Finding) -> dict[str, Any]:
        facts = [finding.title, wording.location(finding), *wording.origin(self.session, finding), finding.body]
        description = " · ".join(flattened(fact) for fact in facts if fact)
        # A client may accept a form by itself, as Codex does if no value is needed. So there is no default, and the
        # first choice changes nothing.
        return {
            "type": "string",
            "title": f"{finding.id} {finding.severity}",
            "description": clip(description, _DESCRIPTION_CHARS),
            "enum": [_KEEP_OPEN, self.action],
        }

    def confirmed(self, answer: ElicitResult) -> list[str]:
        """List the ids of the findings for which the person chose the action."""
        if answer.action != "accept" or not answer.content:
            return []
        return [finding.id for finding in self.findings if answer.content.get(finding.id) == self.action]

    def reason_to_record(self, answer: ElicitResult) -> str:
        """Return the person's own reason or, if they gave none, the agent's, marked as such."""
        own = (answer.content or {}).get(_OWN_REASON)
        if isinstance(own, str) and own.strip():
            return own.strip()
        return f"{names.title(self.agent)}'s reason, confirmed: {self.reason}"


class Dialogs:
    """The dialogs that one server has asked its client to show.

    From protocol 2026-07-28, a tool returns its dialog, and the client calls it again with the answer. Before that,
    the server sends the dialog in the middle of the call, and waits.
    """

    def __init__(self) -> None:
        self._unanswered: dict[str, Request] = {}  # by the key under which the answer will come

    async def show(self, ctx: Context[None, Any], request: Request) -> ElicitResult | InputRequiredResult:
        """Return the person's answer or, if that will come with another call, the result that asks for it."""
        form = request.form()
        if not _shows_forms(ctx):
            return _NO_ANSWER
        if not ctx.session.can_send_request:
            key = secrets.token_hex(8)
            self._unanswered[key] = request
            return InputRequiredResult(input_requests={key: ElicitRequest(params=form)})
        try:
            async with asyncio.timeout(_WAIT_SECONDS):
                answer: ElicitResult = await ctx.session.elicit_form(
                    form.message, form.requested_schema, ctx.request_id
                )
        except (TimeoutError, MCPError, ValidationError):
            return _NO_ANSWER
        return answer

    def take_answer(self, ctx: Context[None, Any]) -> tuple[Request, ElicitResult] | None:
        """Return the answer that this call brings, if any, with the request that it answers. Each counts once."""
        for key, answer in (ctx.input_responses or {}).items():
            if key in self._unanswered and isinstance(answer, ElicitResult):
                return self._unanswered.pop(key), answer
        return None


def _shows_forms(ctx: Context[None, Any]) -> bool:
    modes = ctx.client_capabilities.elicitation if ctx.client_capabilities else None
    # Early versions of the protocol name no modes, and have only forms.
    return modes is not None and (modes.form is not None or modes.url is None)
