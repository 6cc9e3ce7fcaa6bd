"""What the Markdown export shows, once it is rendered."""

import html
import re

import pytest
from hypothesis import given, settings
from markdown_it import MarkdownIt

from review_negotiator.core.model.answer import Answer
from review_negotiator.core.present import escaping
from review_negotiator.core.usecases import export, moves
from tests.support import manual, writing
from tests.support.model_server import finding

GITHUB = MarkdownIt("gfm-like")
CODE = "if x:\n    y = a*b*c\n\n\treturn `y`"


def shown(markdown):
    return html.unescape(re.sub(r"<[^>]*>", "", GITHUB.render(markdown)))


def code_blocks(markdown):
    return [token.content for token in GITHUB.parse(markdown) if token.type == "fence"]


@settings(max_examples=200)
@given(writing.texts)
def test_no_word_is_lost(text):
    assert writing.lost(text, shown(escaping.quoted(text))) == []
    assert writing.lost(text, shown(escaping.quoted(text, by_person=True))) == []
    assert writing.lost(text, shown(escaping.table_head([text, "next"]))) == []


@settings(max_examples=200)
@given(writing.texts)
def test_a_models_text_stays_in_its_quote_and_mentions_nobody(text):
    rendered = GITHUB.render(f"{escaping.quoted(text)}\n\nAfter.")
    assert rendered.endswith("<p>After.</p>\n")
    outside_code = re.sub(r"(?s)<code.*?</code>", "", rendered)
    assert not re.search(r"@\w|#\d|:thread:|<(h\d|a|img|div|/details|!--|s>)", outside_code)


@pytest.mark.parametrize(
    "text",
    [
        f"```python\n{CODE}\n```",
        f"Try this:\n~~~\n{CODE}\n~~~\nIt works.",
        f"Try: ```python\n{CODE}\n```",
        "1. First\n   - Then:\n     ```\n" + "".join(f"     {line}\n" for line in CODE.split("\n")) + "     ```",
        f"```\n{CODE}",
    ],
)
def test_a_fenced_block_keeps_its_lines_wherever_it_was_written(world, text):
    id = manual.objected(finding(quote=None, body=text, suggestion=text), max_rounds=2)
    manual.reply(id, pushback={"F1": text})
    ruling = {"finding": "F1", "ruling": "upheld", "reason": text}
    moves.post_review(
        world.store, id, Answer(verdict="request_changes", summary="No.", rulings=[ruling], findings=[]), "codex"
    )
    session = moves.decide(world.store, id, "proposer", text).session
    assert code_blocks(export.export_finding(session, session.findings[0])) == [CODE + "\n"] * 5


def test_backticks_that_belong_to_code_are_kept():
    code = "const s = `a ${b}`; now=`date`"
    assert shown(escaping.inline(f"Use `this`: {code}")) == f"Use this: {code}\n"


def test_the_start_of_an_address_does_not_make_a_link_of_what_follows():
    assert GITHUB.renderInline(escaping.inline("http://`host`/a")) == "<code>http://host</code>/a"


def test_a_cron_schedule_is_no_list():
    assert shown(escaping.quoted("* * * * * backup")).strip() == "* * * * * backup"


def test_a_fence_inside_a_longer_one_is_code():
    assert code_blocks(escaping.quoted("````md\n```py\nx\n```\n````")) == ["```py\nx\n```\n"]


def test_a_list_keeps_its_numbers():
    rendered = GITHUB.render(escaping.quoted("3. c\n7. g\n8. h"))
    assert re.findall(r'<ol start="(\d)">|<li>(\w)', rendered) == [
        ("3", ""),
        ("", "c"),
        ("7", ""),
        ("", "g"),
        ("", "h"),
    ]


def test_a_persons_references_and_addresses_are_left_whole():
    text = "See acme/shop#12, GH-13 and acme/shop@1a2b3c4, or ask ops@example.test."
    assert escaping.inline(text, by_person=True) == text
    assert not re.search(r"@\w|#\d|GH-\d", shown(escaping.inline(text)))


def test_a_persons_issue_number_links_and_a_models_does_not(world):
    id = manual.objected(finding(body="As in #99, says @octocat."), max_rounds=1)
    markdown = export.export(world.store, moves.decide(world.store, id, "proposer", "Tracked in #3710."), "markdown")
    assert "Tracked in #3710." in markdown
    assert not re.search(r"#99|@octocat", shown(markdown))
