"""What the start form would cover."""

from pathlib import Path

from rich.text import Text

from ...core.base.text import count
from ...core.consensus.brief import Brief
from ...core.errors import Refusal
from ...core.model.session import AgentChoice
from ...core.model.source import files_in
from ...core.present import phrases
from ...core.store.database import default_store
from ...core.usecases import queries
from ...core.usecases.start import Preview
from ..models.form import Form
from ..render import files
from ..render.lines import inline, prose
from ..render.theme import RenderTheme

_MOST_FILES = 200


def describe(form: Form, theme: RenderTheme) -> list[Text]:
    """Or what is wrong with it. It is slow, so it is called in a thread."""
    try:
        prepared = form.prepare()
        if isinstance(prepared, Brief):
            return _of_a_consensus(prepared, theme)
        return _of_a_session(prepared, form.choice, theme)
    except Refusal as refusal:
        return [prose(refusal.message, theme.warning)]


def _of_a_consensus(brief: Brief, theme: RenderTheme) -> list[Text]:
    runs = count(brief.agent_runs, "agent run")
    cost = f"{runs}, read-only. It takes minutes and costs real tokens. The plan goes in .tmp/."
    return [inline((f"Plan “{brief.name}”", theme.bold)), Text(cost, theme.muted)]


def _of_a_session(preview: Preview, choice: AgentChoice, theme: RenderTheme) -> list[Text]:
    rows = [inline((preview.describe(choice), theme.bold))]
    rows += [inline((f"! {warning}", theme.warning)) for warning in preview.warnings]
    if notice := preview.proof_notice(choice):
        rows.append(inline((notice, theme.primary)))
    for id in queries.awaiting_answer(default_store(), Path()):
        rows.append(inline((f"Session {id} on this branch awaits your reply.", theme.warning)))
    skipped = preview.snapshot.skipped
    rows += [inline((f"Skipped {entry.path}: {entry.reason}", theme.warning)) for entry in skipped[:_MOST_FILES]]
    if len(skipped) > _MOST_FILES:
        rows.append(Text(f"… and {files_in(skipped[_MOST_FILES:]):,} more skipped", theme.warning))
    named = {entry.path for entry in skipped}
    changed = [file for file in preview.files if file.path not in named] if preview.subject.kind == "code" else []
    rows += [inline(f"{phrases.file_name(file)}  ") + files.facts(file, theme) for file in changed[:_MOST_FILES]]
    if len(changed) > _MOST_FILES:
        rows.append(Text(f"… and {len(changed) - _MOST_FILES:,} more"))
    return rows
