import pytest

from review_negotiator.core.consensus import documents


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("# Feature: Dark mode", "Dark mode"),
        ("### TITLE:Dark mode  ", "Dark mode"),
        ("**Feature**: Dark mode", "Dark mode"),
        ("**Feature:** Dark mode", "Dark mode"),
        ("**Feature: Dark mode**", "Dark mode"),
        ("## **Title**: Dark mode", "Dark mode"),
        ("Intro\n\nfeature request: Dark: mode\nTitle: later", "Dark: mode"),
        ("Feature: [draft][plan][feat]: Dark mode", "Dark mode"),
        ("Feature: [draft] Dark [x] mode", "Dark [x] mode"),
        ("Feature: a & b | c \\1 {{COMBINED_REPORT}}", "a & b | c \\1 {{COMBINED_REPORT}}"),
        ("```\nFeature: Code\n```\nFeature: Dark mode", "Dark mode"),
        ("````md\n```\nFeature: Code\n```\n````\n~~~\nTitle: Code\n~~~\nFeature: Dark mode", "Dark mode"),
        ("Feature:\nFeature: [draft]\nFeature: Dark mode", "Dark mode"),
        ("Features: many\nThe feature: none\nSubtitle: no", "Unknown Feature"),
    ],
)
def test_the_name_is_the_first_label_outside_code(text, name):
    assert documents.feature_name([text]) == name


def test_reports_are_searched_in_order():
    assert documents.feature_name(["no label", "Title: Second", "Feature: Third"]) == "Second"


def test_an_open_fence_hides_nothing_in_the_next_report():
    assert documents.feature_name(["```\nno label", "Title: Second", "Feature: Third"]) == "Second"


@pytest.mark.parametrize("name", ["Given [by] hand", "Unknown Feature"])
def test_a_combined_report_can_be_taken_apart_again(name):
    combined = documents.combine(name, {"bold": "Feature: Other\n", "critique": "Two", "reducer": "Three\n"})
    assert combined.startswith(f"# Multi-Agent Debate Report: {name}\n") and documents.feature_name([combined]) == name
    assert [part.strip() for part in documents.split(combined).values()] == ["Feature: Other", "Two", "Three"]


def test_a_section_counts_only_as_a_heading_outside_code():
    plan = "## 1. SUMMARY\n**Architecture**\n### Implementation steps\nTests\n```\n# Risks\n```\n## Latest decisions\n"
    assert documents.missing_sections(plan) == ["Tests", "Risks", "Dissent"]


@pytest.mark.parametrize(
    ("answer", "declines"),
    [
        ("I'm sorry, I can't write this plan, because:\n- one\n- two", True),
        ("# No plan\n\nI am unable to read the repository.", True),
        ("Which database do you use?", True),
        ("## Summary\nI can't check the API, so this assumes REST.", False),
        ("1. Users cannot log out.\n2. Add a button.", False),
    ],
)
def test_a_refusal_is_told_from_a_short_plan(answer, declines):
    assert documents.declines(answer) == declines
