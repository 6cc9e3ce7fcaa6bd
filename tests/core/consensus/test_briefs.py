"""From the reports that a person names to what the agent is given."""

from pathlib import Path

import pytest

from review_negotiator.core.consensus.brief import from_arguments
from review_negotiator.core.usecases import consensus
from tests.support.consensus import REPORTS, reports
from tests.support.model_server import says


@pytest.fixture
def layouts(world):
    """The same three reports, laid out for many runs in quick succession."""
    brief = from_arguments(reports(world))
    return [consensus.prepare(brief, world.repo, None, True) for _ in range(40)]


def test_the_order_of_three_reports_is_shuffled(layouts):
    assert {layout.order[0] for layout in layouts} == set(REPORTS)


def test_the_recorded_order_is_the_prompts(layouts):
    for layout in layouts:
        assert sorted(REPORTS, key=lambda role: layout.prompt_file.read_text().index(REPORTS[role])) == layout.order


def test_runs_in_one_second_get_their_own_files(layouts):
    assert len({layout.plan_file for layout in layouts}) == 40


def test_reports_saved_with_a_bom_crlf_or_leading_blank_lines_read_as_clean_ones(world):
    clean = from_arguments(reports(world))
    for role, text in REPORTS.items():
        world.write(f"{role}.md", "\ufeff\r\n \r\n" + text.replace("\n", "\r\n"))
    assert from_arguments([f"{role}.md" for role in REPORTS]) == clean


@pytest.mark.parametrize(
    ("content", "reason"),
    [(None, "No such file"), (b" \n", "is empty"), (b"\x89PNG\0", "not UTF-8"), (b"x" * 900_001, "900,000")],
    ids=["missing", "empty", "binary", "too long"],
)
def test_a_bad_report_is_refused_by_its_path_before_any_agent_runs(world, content, reason):
    if content is not None:
        world.write(".tmp/issue-3-debate.md", content)
    result = world.run("consensus", "3")
    assert (result.code, result.out, world.codex.requests) == (2, "", [])
    assert ".tmp/issue-3-debate.md" in result.err and reason in result.err


def test_reports_that_together_pass_the_prompts_limit_are_refused_before_any_write(world):
    names = [world.write(f"{role}.md", "x" * 300_000).name for role in REPORTS]
    assert world.run("consensus", *names, "--json").json["error"] == "too_large"
    assert not Path(".tmp").exists()


def test_a_template_is_filled_in_one_pass(world):
    world.codex.script(says("Just do it."))
    world.write("own.md", "\ufeffPlan {{FEATURE_NAME}}.\r\n{{COMBINED_REPORT}}")
    result = world.run("consensus", reports(world)[0], "{{FEATURE_DESCRIPTION}}", "--template", "own.md", "--json").json

    (request,) = world.codex.requests
    assert "Plan {{FEATURE_DESCRIPTION}}.\n" + REPORTS["bold"] in request.text
    assert result["missing_sections"] == []  # our sections are not asked of someone else's template
    assert Path(result["path"]).read_text() == "Just do it."
