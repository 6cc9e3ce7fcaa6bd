"""The use cases that screens call: the commands on a session, and what the start form previews and starts.

These load git, the agents and the settings, which showing a session does not need, and every method blocks.
So import this module and call it only in a thread.
"""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Concatenate, NamedTuple, ParamSpec, TypeVar

from rich.text import Text

from ...core.agents import installed
from ...core.base.text import count
from ...core.consensus import brief
from ...core.consensus.brief import Brief
from ...core.errors import Refusal
from ...core.model.answer import Reply
from ...core.model.draft import Draft
from ...core.model.finding import Finding, LineEdit, Place, ReproductionFile
from ...core.model.session import AgentChoice, Mode, Session, Status
from ...core.model.source import SourceKind, files_in
from ...core.present import source_wording, wording
from ...core.rules.seen import Seen
from ...core.store.database import Store
from ...core.usecases import (
    browsing,
    budget,
    consensus,
    continuing,
    export,
    fixes,
    moves,
    personal,
    questions,
    replies,
    scheduling,
    specs,
    start,
)
from ...core.usecases.post import Target, compose, send_post
from ...core.usecases.proofs import prove
from ...core.usecases.scope import Preview, Scope
from ...core.views import ConsensusRun, PreparedReply, View
from ..render import files
from ..render.lines import RenderTheme, inline, prose
from ..render.moves import bequest_rows

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_REQUIRED_FIELDS = {
    "plan": "Give the path of the plan.",
    "range": "Give the range, such as main..feature.",
    "number": "Give the pull request's number, or paste its URL.",
}
_MAX_LISTED_FILES = 200


class SessionCommands:
    """The use cases of one session. One that is given `seen` is refused if what the user saw has changed since."""

    def __init__(self, store: Store, session_id: str) -> None:
        def bind(use_case: Callable[Concatenate[Store, str, Arguments], Result]) -> Callable[Arguments, Result]:
            return partial(use_case, store, session_id)

        self._store, self._id = store, session_id
        self.require_proposer = scheduling.require_proposer
        self.run_turn = bind(scheduling.start_review)
        self.run_auto = bind(scheduling.start_auto)
        self.ask = bind(questions.ask)
        self.hand = bind(scheduling.hand)
        self.comment = bind(moves.comment)
        self.decide = bind(moves.decide)
        self.extend = bind(moves.extend)
        self.cancel = bind(moves.cancel)
        self.close = bind(moves.close)
        self.is_an_agent_editing = partial(fixes.is_an_agent_editing, store)
        self.apply = bind(fixes.apply)
        self.save_reproduction = bind(fixes.save_reproduction)
        self.prove = bind(prove)
        self.read_post_target = bind(Target)
        self.compose_post = compose
        self.send_post = partial(send_post, store)

    def change_budget(self, typed: str) -> None:
        digits = typed.strip().replace(",", "")
        if not re.fullmatch("[0-9]{1,15}", digits):
            raise Refusal("bad_input", "Give a number of tokens, such as 500,000.")
        budget.change(self._store, self._id, int(digits))

    def check_head(self, session: Session, head: str) -> None:
        """Refuse a commit that the next round could not review."""
        replies.preview_reply(self._store, session, Reply(disposition="revised"), head=head)

    def preview_reply(self, session: Session, draft: Draft, head: str | None) -> PreparedReply:
        if session.status == Status.DEADLOCKED:
            return continuing.preview_one_more_round(self._store, session, draft, head, installed.caller())
        return replies.preview_draft(self._store, session, draft, head)

    def send_reply(self, session: Session, draft: Draft, prepared: PreparedReply, head: str | None) -> Refusal | None:
        """Send the reply and start the reviewer's turn. At a deadlock, this allows one more round.

        `session` is the session as the user saw it in the send dialog.
        A refusal is raised if nothing was sent. It is returned if the reply was sent but the turn
        did not start, since the caller must then still treat the reply as sent.
        """
        is_deadlocked = session.status == Status.DEADLOCKED
        replies.reply(
            self._store,
            self._id,
            prepared.reply,
            plan=draft.plan,
            head=head,
            answering=session.round,
            seen=Seen.of(session),
            shown=prepared.capture.snapshot,
            allow_a_round=is_deadlocked,
        )
        try:
            # The stored draft may still hold answers to findings that were settled meanwhile.
            personal.save_draft(self._store, self._id, None, draft)
            if is_deadlocked:
                continuing.return_to(self._store, self._id)
            scheduling.start_review(self._store, self._id, just_captured=True)
        except Refusal as refusal:
            return refusal
        return None

    def preview_edits(self, finding_ids: Sequence[str], undo: bool) -> tuple[dict[str, LineEdit], list[Refusal]]:
        """Return the edit of each finding's replacement, and a refusal for each that can't be made."""
        edits, refusals = {}, []
        for id in finding_ids:
            try:
                edits[id] = fixes.preview_apply(self._store, self._id, id, undo=undo)
            except Refusal as refusal:
                refusals.append(refusal)
        return edits, refusals

    def current_line(self, session: Session, round: int, place: Place, text: str) -> int:
        """Return the line of `text` to which a reviewed line has moved."""
        try:
            return browsing.current_line(self._store, session, round, place, text)
        except Refusal:  # opening the editor at the old line is better than not opening it
            return place.line or 1

    def preview_save(self, finding_id: str) -> tuple[list[ReproductionFile], str | None]:
        """Return a reproduction's files, with a warning if some may configure agents or tools."""
        files = fixes.preview_save(self._store, self._id, finding_id)
        return files, fixes.tool_files_warning(files)

    def export(self, view: View, format: str, finding: Finding | None) -> tuple[str, list[str]]:
        """Return the text and the warnings of an export. A single finding is always Markdown."""
        warnings: list[str] = []
        if finding:
            return export.export_finding(view.session, finding, warn=warnings.append), warnings
        return export.export(self._store, view, format, warn=warnings.append), warnings


class Started(NamedTuple):
    """The result of submitting the start form: the screen to open, and the remarks to show there."""

    destination: View | ConsensusRun
    remarks: Sequence[str] = ()  # for the user to read there
    has_sent_the_texts: bool = True


class Description(NamedTuple):
    """The start form's preview."""

    rows: list[Text]
    has_a_session: bool = False  # the branch has one that the user can choose to continue or not


class Form(NamedTuple):
    """The values that the user has entered in the start form."""

    store: Store
    kind: str
    source: SourceKind | None
    typed: dict[str, str]  # by field name
    new: bool  # start a session even if the branch has one to continue

    @property
    def _choice(self) -> AgentChoice:
        return AgentChoice(reviewer=self.typed.get("reviewer") or None)

    def prepare(self) -> Preview | Brief:
        """Collect what would be reviewed or planned, without storing anything."""
        if self.kind == "debate":
            return brief.from_feature(self.typed["feature"])
        if self.kind == "consensus":
            return brief.from_arguments(_split_paths(self.typed["reports"]))
        if "question" in self.typed:
            return start.preview_consult(self.store, self._scope(), self.typed["question"], self._choice)
        mode: Mode = "advise" if self.kind == "consult" else "negotiate"
        work = start.preview(self.store, self._scope(), self._choice, mode)
        return specs.attach(self.store, work, self.typed["spec"]) if self.typed.get("spec") else work

    def _scope(self) -> Scope:
        typed = self.typed
        for name, request in _REQUIRED_FIELDS.items():
            if typed.get(name) == "":
                raise Refusal("bad_input", request)
        # Unlike Path.expanduser, this never raises.
        plan = Path(os.path.expanduser(typed["plan"])) if "plan" in typed else None  # noqa: PTH111
        return Scope(
            base_ref=typed.get("base") or None,
            plan_file=plan,
            staged=self.source == "staged",
            commit=(typed["commit"] or "HEAD") if self.source == "commit" else None,
            range=typed.get("range"),
            pull_request=typed.get("number"),
            paths=_split_paths(typed.get("paths", "")),
        )

    def _plan(self, work: Preview) -> continuing.Plan:
        message, focus = self.typed["message"], self.typed["focus"] or None
        request = continuing.Request(self._choice, message, focus, new=self.new, author=installed.caller())
        return continuing.plan(self.store, work, request)

    def start(self, prepared: Preview | Brief) -> Started:
        if isinstance(prepared, Brief):
            return Started(consensus.start_consensus(self.store, prepared, Path()))
        if self.kind != "consult":
            return self._take_step(self._plan(prepared))
        view = start.start(self.store, prepared, self.typed["question"], mode="advise", choice=self._choice)
        return Started(scheduling.start_review(self.store, view.id, just_captured=True))

    def _take_step(self, plan: continuing.Plan) -> Started:
        step = plan.step
        remarks = [plan.announcement] if step.only_reports else []
        view = continuing.carry_out(self.store, plan, warn=remarks.append)
        if step.starts_a_turn:
            view = scheduling.start_review(self.store, view.id, self._choice, just_captured=step.sends_the_work)
        return Started(view, [*remarks, *plan.cautions], step.sends_the_work)

    def describe(self, prepared: Preview | Brief, new_session_key: str, theme: RenderTheme) -> Description:
        """Say what submitting the form would do and cover, or what is wrong with it."""
        if isinstance(prepared, Brief):
            return Description(_describe_consensus(prepared, theme))
        plan = None
        try:
            if self.kind == "consult":
                rows = self._describe_new_session(prepared, theme)
            else:
                plan = self._plan(prepared)
                rows = self._describe_step(plan, new_session_key, theme)
            rows += _describe_files(prepared, theme)
        except Refusal as refusal:
            rows = [prose(refusal.message, theme.warning)]
        return Description(rows, has_a_session=bool(plan and plan.view))

    def _describe_step(self, plan: continuing.Plan, new_session_key: str, theme: RenderTheme) -> list[Text]:
        rows = [inline((plan.announcement, theme.primary))]
        if plan.view and not plan.step.starts_a_session:
            rows.append(inline((new_session_key, theme.accent), (" starts a new session instead.", theme.muted)))
            rows += [inline((f"! {caution}", theme.warning)) for caution in plan.cautions]
            return [*rows, inline((wording.headline(plan.view.session), theme.bold))]
        if plan.view and self.new:
            rows.append(inline((new_session_key, theme.accent), (f" goes back to {plan.view.id}.", theme.muted)))
        bequests = continuing.find_bequests(self.store, plan)
        return rows + self._describe_new_session(plan.work, theme) + bequest_rows(bequests, theme)

    def _describe_new_session(self, preview: Preview, theme: RenderTheme) -> list[Text]:
        start.require_content(preview)
        rows = [inline((preview.describe(self._choice), theme.bold))]
        rows += [inline((f"! {warning}", theme.warning)) for warning in preview.warnings]
        if notice := preview.proof_notice(self._choice):
            rows.append(inline((notice, theme.primary)))
        if self.kind == "review" and (source := specs.suggested_source(self.store, preview)):
            rows.append(inline((wording.suggested_spec(source, "the spec"), theme.primary)))
        return rows


def _split_paths(text: str) -> list[str]:
    try:
        return shlex.split(text, comments=False)
    except ValueError as error:
        raise Refusal("bad_input", f"{error}. Put a path with spaces in quotes.") from None


def _describe_consensus(brief: Brief, theme: RenderTheme) -> list[Text]:
    runs = count(brief.agent_runs, "agent run")
    cost = f"{runs}, read-only. It takes minutes and costs real tokens. The plan goes in .tmp/."
    return [inline((f"Plan “{brief.name}”", theme.bold)), Text(cost, theme.muted)]


def _describe_files(preview: Preview, theme: RenderTheme) -> list[Text]:
    skipped = preview.snapshot.skipped
    rows = [inline((f"Skipped {entry.path}: {entry.reason}", theme.warning)) for entry in skipped[:_MAX_LISTED_FILES]]
    if len(skipped) > _MAX_LISTED_FILES:
        rows.append(Text(f"… and {files_in(skipped[_MAX_LISTED_FILES:]):,} more skipped", theme.warning))
    if preview.subject.kind != "code":
        return rows
    skipped_paths = {entry.path for entry in skipped}
    changed = [file for file in preview.files if file.path not in skipped_paths]
    rows += [
        inline(f"{source_wording.file_name(file)}  ") + files.facts(file, theme) for file in changed[:_MAX_LISTED_FILES]
    ]
    if len(changed) > _MAX_LISTED_FILES:
        rows.append(Text(f"… and {len(changed) - _MAX_LISTED_FILES:,} more"))
    return rows
