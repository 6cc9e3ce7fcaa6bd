"""Markdown within the limit of a GitHub comment."""

import pytest

from review_negotiator.core.base.limits import ISSUE_CHARS
from review_negotiator.core.model.source import Skipped
from review_negotiator.core.present import markdown
from review_negotiator.core.present.standing import Standing
from review_negotiator.core.usecases import export, queries
from tests.support import manual
from tests.support.model_server import finding


def long_findings(number, chars):
    return [finding(f"Fault {it}", body=f"Body {it}. ".ljust(chars, "x")) for it in range(number)]


def test_a_long_export_is_whole_and_warns_that_github_would_refuse_it(world):
    id = manual.objected(*long_findings(12, 6000))
    result = world.run("export")
    assert len(result.out) > ISSUE_CHARS and "Body 11." in result.out
    assert f"{len(result.out):,} characters" in result.err and f"`negotiator export {id} --fit`" in result.err


def test_fit_keeps_the_verdict_and_the_gravest_and_says_what_it_left_out(world):
    nits = [it | {"severity": "nit"} for it in long_findings(12, 6000)]
    manual.objected(*nits, finding("Grave", "blocker", body="The gravest. ".ljust(6000, "x")))
    result = world.run("export", "--fit")
    assert len(result.out) <= ISSUE_CHARS
    assert result.out.startswith("## Changes requested") and "The gravest." in result.out
    assert result.out.count("| nit |") == 12
    assert result.out.count("<details>") == result.out.count("</details>")
    (note,) = (line for line in result.out.split("\n") if line.startswith("Left out"))
    left_out = [f"F{it}" for it in range(1, 14) if f"#### F{it} " not in result.out]
    assert f"the details of {', '.join(left_out)}" in note and note in result.err


@pytest.mark.parametrize("filler", ["x", "&", "\n- item"])
def test_the_largest_session_fits_too(world, filler):
    text = (filler * 3000)[:3000] + "."
    id = manual.objected(*(finding(f"{it} {text[:400]}", body=text[:400]) for it in range(200)), opening=text * 30)
    manual.reply(id, fixed=[f"F{it}" for it in range(1, 201)])
    manual.review(id, "approve", text * 30, rulings={f"F{it}": "resolved" for it in range(1, 201)})
    fitted = export.export(world.store, queries.get(world.store, id), "markdown", fit=True)
    assert len(fitted) < ISSUE_CHARS
    assert fitted.startswith("## Agreed after 2 rounds, with") and "Left out to fit" in fitted


def test_fit_counts_each_file_of_a_skipped_folder_that_it_leaves_out(world):
    session = queries.get(world.store, manual.agreed()).session
    folders = [Skipped(path=f"{it:0200}/", reason="excluded", files=2000) for it in range(400)]
    session.snapshot.skipped = folders
    text, note = markdown.fitted_review(Standing(session, None), ISSUE_CHARS)
    assert "800,000 files skipped" in text
    assert f"the names of {2000 * (400 - text.count('/: excluded')):,} skipped files" in note


def test_what_fits_is_left_as_it_is(world):
    manual.objected()
    assert world.run("export", "--fit") == world.run("export")


def test_only_markdown_can_be_fitted(world):
    manual.objected()
    result = world.run("export", "--fit", "--format", "sarif")
    assert (result.code, result.out) == (2, "") and "--fit" in result.err
