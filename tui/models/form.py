"""Previewing and starting what the start form describes.

This loads git and the agents, and its methods run git and gh. So import it and call it in a thread.
"""

import os
import shlex
from pathlib import Path
from typing import NamedTuple

from rich.text import Text

from ...core.base.text import count
from ...core.consensus import brief
from ...core.consensus.brief import Brief
from ...core.errors import Refusal
from ...core.model.session import AgentChoice, Mode
from ...core.model.source import SourceKind, files_in
from ...core.present import source_wording
from ...core.store.database import Store
from ...core.usecases import consensus, queries, scheduling, start
from ...core.usecases.scope import Preview, Scope
from ...core.views import ConsensusRun, View
from ..render import files
from ..render.lines import inline, prose
from ..render.theme import RenderTheme

_REQUIRED_FIELDS = {
    "plan": "Give the path of the plan.",
    "range": "Give the range, such as main..feature.",
    "number": "Give the pull request's number, or paste its URL.",
}
_MAX_LISTED_FILES = 200


class Form(NamedTuple):
    store: Store
    kind: str
    source: SourceKind | None
    typed: dict[str, str]  # by field name

    @property
    def _choice(self) -> AgentChoice:
        return AgentChoice(reviewer=self.typed.get("reviewer") or None)

    @property
    def _mode(self) -> Mode:
        return "advise" if self.kind == "consult" else "negotiate"

    def prepare(self) -> Preview | Brief:
        """Collect what would be reviewed or planned, without storing anything."""
        if self.kind == "debate":
            return brief.from_feature(self.typed["feature"])
        if self.kind == "consensus":
            return brief.from_arguments(_split_paths(self.typed["reports"]))
        if "question" in self.typed:
            preview = start.preview_consult(self.store, self._scope(), self.typed["question"], self._choice)
        else:
            preview = start.preview(self.store, self._scope(), self._choice, self._mode)
        start.require_content(preview)
        return preview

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

    def start(self, prepared: Preview | Brief) -> View | ConsensusRun:
        if isinstance(prepared, Brief):
            return consensus.start_consensus(self.store, prepared, Path())
        opening = self.typed.get("question") or self.typed.get("message", "")
        focus = self.typed.get("focus") or None
        view = start.start(self.store, prepared, opening, mode=self._mode, focus=focus, choice=self._choice)
        return scheduling.run_turn(self.store, view.id, just_captured=True)

    def describe(self, theme: RenderTheme) -> list[Text]:
        """Return the lines of the preview: what the form would cover, or what is wrong with it."""
        try:
            prepared = self.prepare()
            if isinstance(prepared, Brief):
                return _describe_consensus(prepared, theme)
            return self._describe_session(prepared, theme) + _describe_files(prepared, theme)
        except Refusal as refusal:
            return [prose(refusal.message, theme.warning)]

    def _describe_session(self, preview: Preview, theme: RenderTheme) -> list[Text]:
        rows = [inline((preview.describe(self._choice), theme.bold))]
        rows += [inline((f"! {warning}", theme.warning)) for warning in preview.warnings]
        if notice := preview.proof_notice(self._choice):
            rows.append(inline((notice, theme.primary)))
        for id in queries.awaiting_answer(self.store, Path()):
            rows.append(inline((f"Session {id} on this branch awaits your reply.", theme.warning)))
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
