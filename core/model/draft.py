"""A reply that has not been sent. It is private to the person, and is not part of the session."""

from ..base.model import Model
from .answer import Reply
from .finding import Finding, canonical_id
from .round import Disposition, Message, Response, ResponseKind
from .session import Session


class Draft(Model):
    round: int  # the round that it answers
    body: str = ""
    disposition: Disposition | None = None
    responses: dict[str, Response] = {}  # by the finding's id
    plan: str | None = None
    # Answers that were taken back, or switched for the other kind. They are never sent.
    set_aside: dict[str, Response] = {}

    @property
    def empty(self) -> bool:
        return not (self.body or self.responses or self.plan)

    def is_overtaken(self, session: Session) -> bool:
        """Tell whether the draft was written for an earlier round, and has something that would be sent now."""
        return self.round < session.round and self._has_something_to_send(session)

    def can_be_sent(self, session: Session) -> bool:
        return self._has_something_to_send(session) and not self.is_overtaken(session)

    def _has_something_to_send(self, session: Session) -> bool:
        return bool(self.body.strip() or self.plan or self.as_reply(session).responses)

    def with_response(self, response: Response) -> "Draft":
        return self.model_copy(update={"responses": self.responses | {response.finding: response}})

    def brought_to(self, session: Session) -> "Draft":
        """Move the draft to the current round, unless it is overtaken and so needs the person to reread it."""
        return self if self.is_overtaken(session) else self.model_copy(update={"round": session.round})

    def with_answer(self, finding_id: str, disposition: ResponseKind, note: str = "") -> "Draft":
        """Answer a finding, adding `note` to any earlier one. An answer of the other kind is kept in `set_aside`."""
        draft, earlier = self, self.responses.get(finding_id)
        if earlier and earlier.disposition != disposition:
            draft = self.model_copy(update={"set_aside": self.set_aside | {finding_id: earlier}})
            earlier = self.set_aside.get(finding_id)
        elif earlier is None and not note:
            earlier = self.set_aside.get(finding_id)
        kept = earlier.note if earlier and earlier.disposition == disposition else ""
        joined = kept if note in kept else f"{kept}\n{note}".strip()
        return draft.with_response(Response(finding=finding_id, disposition=disposition, note=joined))

    def with_fix_undone(self, finding_id: str) -> "Draft":
        """Take back a finding's mark as fixed, unless it has a note. A pushback that the mark replaced returns."""
        response = self.responses.get(finding_id)
        if response is None or response.disposition != "fixed":
            return self
        if (earlier := self.set_aside.get(finding_id)) and earlier.disposition == "pushback":
            return self.with_answer(finding_id, "pushback")
        return self if response.note.strip() else self.without_response(finding_id)

    def with_answer_undone(self, finding_id: str) -> "Draft":
        """Take back an answer. One with a note is set aside, and one without gives way to what it replaced."""
        response, replaced = self.responses.get(finding_id), self.set_aside.get(finding_id)
        draft = self.without_response(finding_id)
        if response and response.note.strip():
            return draft.model_copy(update={"set_aside": draft.set_aside | {finding_id: response}})
        if response and replaced and replaced.disposition != response.disposition and not replaced.lacks_a_reason:
            return draft.with_response(replaced)
        return draft

    def unanswered(self, session: Session) -> list[Finding]:
        """List the findings that still need an answer. A pushback is none until it has a reason."""
        answered = {id for id, response in self.responses.items() if not response.lacks_a_reason}
        return [finding for finding in session.unwaived_findings if finding.id not in answered]

    def answered_along_with(self, session: Session, finding_id: str) -> list[str]:
        """List the unanswered findings at the same place, which share a first answer to this finding."""
        finding = session.finding(finding_id)
        if finding is None or finding.id in self.responses:
            return []
        unanswered = {other.id for other in session.unwaived_findings} - self.responses.keys()
        return [id for id in finding.same_place if id in unanswered]

    def without_response(self, finding_id: str) -> "Draft":
        others = {id: response for id, response in self.responses.items() if id != finding_id}
        set_aside = {id: response for id, response in self.set_aside.items() if id != finding_id}
        return self.model_copy(update={"responses": others, "set_aside": set_aside})

    def as_reply(self, session: Session) -> Reply:
        """Return the reply to send, without any answers to findings that have been closed since."""
        responses = [self.responses[finding.id] for finding in session.open_findings if finding.id in self.responses]
        disposition = self.disposition
        if disposition is None and self.plan and not responses:
            disposition = "revised"
        return Reply(body=self.body, disposition=disposition, responses=responses)

    def added_to(self, reply: Reply, session: Session) -> Reply:
        """Return the reply, with the draft's message and its answers to the other findings."""
        drafted = self.as_reply(session)
        answered = {canonical_id(response.finding) for response in reply.responses}
        responses = [response for response in drafted.responses if response.finding not in answered] + reply.responses
        disposition = reply.disposition
        if disposition is None and not reply.responses:
            disposition = drafted.disposition
        body = "\n\n".join(dict.fromkeys(text for text in (self.body.strip(), reply.body) if text.strip()))
        return Reply(body=body, disposition=disposition, responses=responses, author=reply.author)

    def without_what_was_sent(self, sent: Message, content: bytes) -> "Draft":
        """Return what is left of the draft after a reply was sent from anywhere. `content` is the work that it sent."""
        sent_notes = {response.finding: response.note.strip() for response in sent.responses}
        unsaid = {
            id: response
            for id, response in self.responses.items()
            if id not in sent_notes or response.note.strip() not in ("", sent_notes[id])
        }
        body = "" if f"{sent.body.strip()}\n".startswith(f"{self.body.strip()}\n") else self.body
        plan = None if self.plan and self.plan.encode() == content else self.plan
        return self.model_copy(update={"body": body, "responses": unsaid, "plan": plan, "set_aside": {}})


def merge(base: Draft, mine: Draft, theirs: Draft) -> Draft:
    """Merge two edits of one draft, as from two windows, so that the words of both are kept."""
    responses = {}
    for id in theirs.responses | mine.responses:
        if response := _merge_response(base.responses.get(id), mine.responses.get(id), theirs.responses.get(id)):
            responses[id] = response
    return Draft(
        round=theirs.round if mine.round == base.round else mine.round,
        body=merge_text(base.body, mine.body, theirs.body),
        disposition=theirs.disposition if mine.disposition == base.disposition else mine.disposition,
        responses=responses,
        plan=merge_text(base.plan or "", mine.plan or "", theirs.plan or "") or None,
        set_aside=theirs.set_aside if mine.set_aside == base.set_aside else mine.set_aside,
    )


def _merge_response(base: Response | None, mine: Response | None, theirs: Response | None) -> Response | None:
    if mine == base:
        return theirs
    if theirs == base:
        return mine
    if mine is None or theirs is None:  # one window removed the response while the other edited it
        return mine or theirs
    changed_my_mind = base is None or mine.disposition != base.disposition
    return Response(
        finding=mine.finding,
        disposition=mine.disposition if changed_my_mind else theirs.disposition,
        note=merge_text(base.note if base else "", mine.note, theirs.note),
    )


def merge_text(base: str, mine: str, theirs: str) -> str:
    """Merge two edits of a text. If they conflict, one goes below the other, for the person to tidy."""
    if mine == base:
        return theirs
    if theirs == base or mine.startswith(theirs):
        return mine
    if theirs.startswith(mine):
        return theirs
    above, base_lines, below = f"\n{theirs}\n".partition(f"\n{base}\n")
    if base and base_lines:  # their edit only put lines around the base, as an earlier merge does
        return f"{above}\n{mine}\n{below}"[1:-1]
    return f"{theirs}\n{mine}"
