"""What a proposer agent answers with. Agents are sent these as JSON schemas, so nothing that is stored is in them."""

from typing import Literal

from pydantic import Field

from ..base.model import Model
from . import session


class Response(Model):
    """The proposer's answer to one finding."""

    finding: str
    disposition: Literal["fixed", "pushback"]
    note: str = ""

    def for_the_record(self) -> session.Response:
        return session.Response(finding=self.finding, disposition=self.disposition, note=self.note)


class Proposal(Model):
    summary: str = Field(description="Markdown. What you changed and what you dispute, for the reviewer.")
    responses: list[Response] = Field(description="One for every open finding.")
    plan: str | None = Field(default=None, description="In a plan review, the whole revised plan. Otherwise null.")
