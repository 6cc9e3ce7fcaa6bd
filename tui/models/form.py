"""What the start form holds, and what that would start."""

import os
import shlex
from pathlib import Path
from typing import NamedTuple

from ...core.consensus import brief
from ...core.consensus.brief import Brief
from ...core.errors import Refusal
from ...core.model.session import AgentChoice, Mode
from ...core.model.source import SourceKind
from ...core.store.database import default_store
from ...core.usecases import consensus, scheduling, start
from ...core.usecases.scope import Scope
from ...core.usecases.start import Preview
from ...core.views import ConsensusRun, View

Prepared = Preview | Brief


class Kind(NamedTuple):
    title: str
    fields: tuple[str, ...]  # beside those of its source
    sources: tuple[SourceKind, ...] = ()


class Source(NamedTuple):
    title: str
    fields: tuple[str, ...]


_CODE: tuple[SourceKind, ...] = ("worktree", "staged", "commit", "range", "pull_request")
KINDS = {
    "review": Kind("Review a change", ("message", "focus", "reviewer"), _CODE),
    "plan": Kind("Review a plan", ("plan", "message", "focus", "reviewer")),
    "consult": Kind("Ask for one opinion", ("question", "reviewer"), (*_CODE, "plan")),
    "debate": Kind("Debate a feature, then merge that into a plan", ("feature",)),
    "consensus": Kind("Merge reports into a plan", ("reports",)),
}
SOURCES: dict[SourceKind, Source] = {
    "worktree": Source("work tree", ("base", "paths")),
    "staged": Source("staged", ("paths",)),
    "commit": Source("commit", ("commit", "paths")),
    "range": Source("range", ("range", "paths")),
    "pull_request": Source("pull request", ("number", "paths")),
    "plan": Source("plan", ("plan",)),
}
_REQUIRED = {
    "plan": "Give the path of the plan.",
    "range": "Give the range, such as main..feature.",
    "number": "Give the pull request's number, or paste its URL.",
}


def fields_of(kind: str, source: SourceKind | None) -> tuple[str, ...]:
    return KINDS[kind].fields + (SOURCES[source].fields if source else ())


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text, comments=False)
    except ValueError as error:
        raise Refusal("bad_input", f"{error}. Put a path with spaces in quotes.") from None


class Form(NamedTuple):
    """Its methods run git, and perhaps gh, so they are called in a thread."""

    kind: str
    source: SourceKind | None
    typed: dict[str, str]  # by field

    @property
    def choice(self) -> AgentChoice:
        return AgentChoice(reviewer=self.typed.get("reviewer") or None)

    @property
    def fetches(self) -> bool:
        return bool(self.typed.get("number"))

    @property
    def _mode(self) -> Mode:
        return "advise" if self.kind == "consult" else "negotiate"

    def for_the_preview(self) -> "Form":
        """Without the words that can't change it. Only in a work tree with no change is a question itself judged."""
        unused = ("message", "focus") if self.source == "worktree" else ("message", "focus", "question")
        return self._replace(typed={name: text for name, text in self.typed.items() if name not in unused})

    def prepare(self) -> Prepared:
        if self.kind == "debate":
            return brief.from_feature(self.typed["feature"])
        if self.kind == "consensus":
            return brief.from_arguments(_words(self.typed["reports"]))
        if "question" in self.typed:
            preview = start.preview_consult(default_store(), self._scope(), self.typed["question"], self.choice)
        else:
            preview = start.preview(default_store(), self._scope(), self.choice, self._mode)
        start.require_content(preview)
        return preview

    def _scope(self) -> Scope:
        typed = self.typed
        for name, request in _REQUIRED.items():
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
            paths=_words(typed.get("paths", "")),
        )

    def start(self, prepared: Prepared) -> View | ConsensusRun:
        if isinstance(prepared, Brief):
            return consensus.start_consensus(default_store(), prepared, Path())
        opening = self.typed.get("question") or self.typed.get("message", "")
        view = start.start(
            default_store(),
            prepared,
            opening,
            mode=self._mode,
            focus=self.typed.get("focus") or None,
            choice=self.choice,
        )
        return scheduling.run_turn(default_store(), view.id, just_captured=True)
