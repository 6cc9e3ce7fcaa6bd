"""Disposition entry: answer each open finding with its code in view. Every key press is saved."""

from functools import partial
from typing import Literal

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.content import Content
from textual.widgets import TextArea

from ...core import api
from ...core.errors import Refusal
from ...core.negotiation import ledger, wording
from ...core.negotiation.machine import Move
from ...core.negotiation.session import Disposition, Finding, Session, Status
from ...core.snapshots.patches import Capture
from ...core.text import clip, count
from ..drawing import lines
from ..drawing.lines import line
from ..drawing.look import Look
from ..widgets import diff
from ..widgets.bars import Bar, Keys
from ..widgets.rows import Rows
from ..widgets.texts import Scratchpad
from ..widgets.writing import Writing
from .base import key
from .code import CodePage

_DISPOSITIONS: tuple[Disposition | None, ...] = (None, "revised", "pushback", "mixed")
_LISTED = 8


class Reply(CodePage):
    CSS_PATH = "../../styles/reply.tcss"
    BINDINGS = [
        key("f", "fixed", "fixed", "Answer this finding as fixed"),
        key("p", "push_back", "push back", "Push back on this finding, and say why"),
        key("m", "message", "message", "Write a message to go with the answers"),
        key("ctrl+s", "send", "send", "Look the reply over, then send it"),
        key("c", "note", "", "Add a note to this answer"),
        key("u", "undo", "", "Take back this answer"),
        key("D", "disposition", "", "Change the overall disposition"),
    ]

    def __init__(self, view: api.View, start_at: Finding | None) -> None:
        super().__init__(view, only_open=True)
        self._start_at = start_at
        self._note = Writing("note", "f if you fixed it, or p to say why it is wrong.")
        self._message = Writing("message", "m writes a message. It is optional.")
        self._message.border_title = "Message"
        self._scratchpad = Scratchpad(view.session)
        self._noted: str | None = None  # the finding whose note is in the box

    def panes(self) -> list[Rows]:
        return [self.findings, self.diff, *([] if self.has_class("narrow") else [self._scratchpad])]

    def compose(self) -> ComposeResult:
        self.fit()
        self.show(None)
        yield from self.heading()
        with Container(id="panes"):
            yield Vertical(self.diff, id="code", classes="column")
            yield Vertical(self._scratchpad, self.findings, self._note, self._message, id="talk", classes="column")
        yield Bar("summary", self._summary)
        yield Keys(self)

    def on_mount(self) -> None:
        self._message.fill(self.draft.body)
        self.show_pane(self.findings)
        if self._start_at:
            self.findings.select(self._start_at)
        self.action_finding(0)
        self.followed()
        self.refresh_bars()

    def show(self, before: api.View | None) -> None:
        super().show(before)
        if before and before.session != self.session:
            self._scratchpad.show(self.session)
            self.followed()

    @property
    def _reply(self) -> api.Reply:
        return self.draft.as_reply(self.session)

    def notices(self, look: Look) -> list[Text]:
        session = self.session
        if self.busy:  # our own reply may be landing
            return []
        if not self.may(Move.PROPOSE) or (self.draft.round != session.round and not self.draft.empty):
            first = f"Someone else answered round {self.draft.round} first" if session.round > self.draft.round else ""
            now = (
                "Check that it still applies" if self.may(Move.PROPOSE) else f"It can't be sent now: {self.view.state}"
            )
            return [line((". ".join(filter(None, [first, "Your draft is kept", now])) + ".", look.warning + look.bold))]
        if session.status == Status.ADVISED:
            return [line(("A reply turns this advice into a negotiation.", look.primary))]
        return []

    def _summary(self, width: int, look: Look) -> Text:
        reply, total = self._reply, len(self.session.open_findings)
        answered = sum(it.disposition == "fixed" or bool(it.note.strip()) for it in reply.responses)
        parts = [line("Disposition: ", (reply.stance or "none yet", look.bold), (" (D changes it)", look.muted))]
        parts += [line(f"{answered} of {total} answered")] if total else []
        parts += [line("plan revised")] if self.draft.plan else []
        parts += [line("with a message")] if reply.body.strip() else []
        parts += [] if self.draft.empty else [line(("saved", look.muted))]
        return lines.dotted(parts, look.faint)

    def followed(self) -> None:
        if self.focused is self._note and self._noted:
            return  # what is being typed stays with its finding, even if that has just been settled
        finding = self.selected
        response = self.draft.responses.get(finding.id) if finding else None
        if (finding and finding.id) != self._noted:
            self._noted = finding.id if finding else None
            self._note.fill(response.note if response else "")
        why = (
            f"Note on {self._noted}" if response and response.disposition == "fixed" else f"Why {self._noted} is wrong"
        )
        self._note.border_title, self._note.disabled = Content(why if finding else "Note"), finding is None

    def _save(self) -> None:
        api.save_draft(self.view.id, self.draft)
        self.show(self.view)
        self.followed()
        self.refresh_bars()

    def _answer(self, disposition: Literal["fixed", "pushback"]) -> None:
        self.followed()
        if id := self._noted:
            self.draft.responses[id] = api.Response(finding=id, disposition=disposition, note=self._note.text)
            self._save()

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        self.attempt(self._keep, event.text_area)

    def _keep(self, box: object) -> None:
        if box is self._message:
            self.draft.body = self._message.text
            self._save()
        elif (response := self.draft.responses.get(self._noted or "")) or self._note.text:
            self._answer(response.disposition if response else "pushback")

    def _write_in(self, box: Writing | None) -> None:
        self.followed()
        for other in (self._note, self._message):
            other.set_class(other is box, "current")
        self.set_focus(box or self.findings, scroll_visible=False)

    def _go_on(self) -> None:
        listed, at = self.findings.findings, self.findings.cursor[0]
        if later := [it for it in listed[at:] + listed[:at] if it.id not in self.draft.responses]:
            self.select(later[0])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("fixed", "push_back", "note", "undo"):
            return self.selected is not None
        if isinstance(self.focused, Writing) and action in ("back", "pane"):
            return False
        return super().check_action(action, parameters)

    def action_fixed(self) -> None:
        self._answer("fixed")
        self._go_on()

    def action_push_back(self) -> None:
        self._answer("pushback")
        self._write_in(self._note)

    def action_note(self) -> None:
        self._write_in(self._note)

    def action_message(self) -> None:
        self._write_in(self._message)

    def action_done_writing(self) -> None:
        box = self.focused
        self._keep(box)
        self._write_in(None)
        answered = box is self._note and self._note.text.strip()
        self.followed()
        if answered:
            self._go_on()

    def action_undo(self) -> None:
        self.followed()
        self.draft.responses.pop(self._noted or "", None)
        self._note.fill("")
        self._save()

    def action_disposition(self) -> None:
        self.draft.disposition = _DISPOSITIONS[(_DISPOSITIONS.index(self.draft.disposition) + 1) % len(_DISPOSITIONS)]
        self._save()

    def action_send(self) -> None:
        if isinstance(self.focused, Writing):
            self._keep(self.focused)
            self._write_in(None)
        reply, session = self._reply, self.session
        if bare := next((it for it in reply.responses if it.disposition == "pushback" and not it.note.strip()), None):
            self.select(next(finding for finding in session.findings if finding.id == bare.finding))
            self._write_in(self._note)
        self.in_background(
            partial(api.rehearse, session, reply, self.draft.plan),
            lambda taken: self.call_later(self._look_over, session, reply, taken),
        )

    async def _look_over(self, session: Session, reply: api.Reply, taken: Capture) -> None:
        if reply != self._reply or not self.is_active:
            return  # the person has gone on writing, or gone elsewhere
        look = self.app.look
        rows = [line((f"! {caution}", look.warning)) for caution in api.cautions(session, reply, taken)]
        changed = count(len(taken.since), "file") if taken.since else "nothing"
        rows += [Text()] * bool(rows) + [line(f"Changed since round {session.round}: ", (changed, look.bold))]
        rows += [line(f"  {diff.name(file)} ") + diff.counts(file, look) for file, _ in taken.since[:_LISTED]]
        rows += [line(f"  … and {len(taken.since) - _LISTED:,} more")] if len(taken.since) > _LISTED else []
        rows += [Text(), line("Disposition: ", (reply.stance or "revised", look.bold))]
        for finding in ledger.unanswered(session, reply.responses):
            rows.append(line((f"  {finding.id} unanswered ", look.warning), (clip(finding.title, 50), look.muted)))
        rows += [line(f"  {it.finding} {it.disposition} ", (clip(it.note, 50), look.muted)) for it in reply.responses]
        send = partial(self.in_background, partial(self._send, reply, session.round), self._sent)
        await self.confirm(
            f"Send round {session.round + 1} to {wording.name(session.reviewer)}?", Text("\n").join(rows), "Send", send
        )

    def _send(self, reply: api.Reply, answering: int) -> Refusal | None:
        """What kept the turn from starting, once the reply itself is safe."""
        api.reply(self.view.id, reply, plan=self.draft.plan, answering=answering)
        try:
            api.save_draft(self.view.id, None)
            api.run_turn(self.view.id)
        except Refusal as refusal:
            return refusal
        return None

    def _sent(self, trouble: Refusal | None) -> None:
        if trouble:
            self.app.tell(f"Your reply was posted, but the turn did not start. {trouble.message}", trouble=True)
        self.leave()
