"""A reply that has not been sent. It is the person's own, and no part of the record."""

from ..base.model import Model
from .answer import Reply
from .session import Disposition, Response, Session


class Draft(Model):
    round: int  # the round that it answers
    body: str = ""
    disposition: Disposition | None = None
    responses: dict[str, Response] = {}  # by the finding's id
    plan: str | None = None

    @property
    def empty(self) -> bool:
        return not (self.body or self.responses or self.plan)

    def with_response(self, response: Response) -> "Draft":
        return self.model_copy(update={"responses": self.responses | {response.finding: response}})

    def without_response(self, finding_id: str) -> "Draft":
        others = {id: response for id, response in self.responses.items() if id != finding_id}
        return self.model_copy(update={"responses": others})

    def as_reply(self, session: Session) -> Reply:
        """Without its answers to findings that have been settled since."""
        responses = [self.responses[finding.id] for finding in session.open_findings if finding.id in self.responses]
        disposition = self.disposition
        if disposition is None and self.plan and not responses:
            disposition = "revised"
        return Reply(body=self.body, disposition=disposition, responses=responses)
