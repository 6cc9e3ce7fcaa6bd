"""The manual's transcripts are what the commands print, and its links lead somewhere."""

import re

import pytest

from tests.manual import transcripts
from tests.manual.scenes import SCENES, make_shop
from tests.support.world import PROJECT

PAGES = sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")])


@pytest.mark.parametrize("page", [page for page in PAGES if transcripts.examples(page)], ids=lambda page: page.name)
def test_a_transcript_shows_what_its_commands_print(empty_world, page):
    make_shop(empty_world)
    outdated = []
    with SCENES[str(page.relative_to(PROJECT))](empty_world):
        for example in transcripts.examples(page):
            printed = transcripts.run(empty_world, example.command)
            if not transcripts.matches(example.shown, printed):
                outdated.append(f"$ {example.command}\n{printed}")
    if outdated:
        pytest.fail("These commands now print:\n" + "".join(outdated), pytrace=False)


@pytest.mark.parametrize(
    ("shown", "is_a_match"),
    [
        (["Agreed in 12s", "", "F1", "F2"], True),
        (["Agreed in 1s", "…"], True),
        (["…", "F2"], True),
        (["Agreed in 1s", "F2"], False),
        (["…", "F1"], False),
        (["Agreed in 1s", "F1", "F3"], False),
        ([], False),
    ],
)
def test_a_transcript_may_differ_only_in_varying_numbers_and_marked_omissions(shown, is_a_match):
    assert transcripts.matches(shown, "Agreed in 1s\nF1\nF2\n") == is_a_match


def prose(page):
    return re.sub(r"(?ms)^(`{3,}).*?^\1$", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_its_heading():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
