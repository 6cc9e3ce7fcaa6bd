"""A reproduction in full: its files, its command and its output. A model wrote it, so all of it is inert."""

from collections.abc import Sequence

from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from ...core.model.finding import ReproductionFile, Run
from ...core.present import proof_wording
from ...core.rules.proof import results
from . import lines, proof, syntax
from .lines import Line, inline, prose, wrapped
from .theme import RenderTheme


def _coloured(file: ReproductionFile, theme: RenderTheme) -> list[Text]:
    texts = [Text(line) for line in prose(file.content).plain.removesuffix("\n").split("\n")]
    for text, spans in zip(texts, syntax.spans(file.path, [text.plain for text in texts]), strict=False):
        syntax.colour(text, spans, theme)
    return texts


def _heading(text: Text, width: int, theme: RenderTheme) -> list[Line]:
    return [lines.filled(row, width, theme.band) for row in wrapped(text, width)]


def command(text: str, expect: str | None, width: int, theme: RenderTheme) -> list[Line]:
    rows = lines.hanging(prose(text, theme.bold), width, "$ ", theme.muted)
    return rows if expect is None else rows + lines.hanging(prose(expect), width, "Expected: ", theme.muted)


def file(it: ReproductionFile, width: int, theme: RenderTheme) -> list[Line]:
    rows = [[], *_heading(inline((it.path, theme.bold)), width, theme)]
    for number, text in enumerate(_coloured(it, theme), 1):
        rows += lines.hanging(text, width, f"{number:>3}  ", theme.faint)
    return rows


def run(it: Run, expect: str, is_first: bool, width: int, theme: RenderTheme) -> list[Line]:
    rows: list[Line] = [] if is_first else [[]]
    rows += _heading(proof.marked(it.result, proof_wording.run_title(it), theme), width, theme)
    if it.reason:
        rows += wrapped(prose(it.reason, theme.warning), width)
    if output := it.output.rstrip("\n"):
        text = prose(output)
        if it.result == "failed":
            for start, end in results.places_of_the_expected(text.plain, prose(expect).plain):
                text.stylize(theme.bad + theme.bold, start, end)
        rows += wrapped(text, width)
    elif it.exit_code is not None:
        rows += wrapped(Text("It printed nothing.", theme.muted), width)
    return rows


def to_save(files: Sequence[ReproductionFile], warning: str | None, theme: RenderTheme) -> Group:
    """The warning and every name come first, since the files may be long."""
    table = Table.grid(Column(justify="right"), Column(overflow="fold"), padding=(0, 2))
    for it in files:
        table.add_row()
        table.add_row("", inline((it.path, theme.bold)))
        for number, text in enumerate(_coloured(it, theme), 1):
            table.add_row(Text(str(number), theme.faint), text)
    names = [inline(f"It adds {', '.join(it.path for it in files)}.")] if len(files) > 1 else []
    warnings = [Text(text, theme.warning) for text in (proof_wording.SAVED_FILES_RUN_FREELY, warning) if text]
    return Group(*warnings, *names, table)
