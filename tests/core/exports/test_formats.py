import json
import re
from pathlib import Path

import jsonschema
import pytest
from markdown_it import MarkdownIt

from review_negotiator.core import api
from tests.support import by_hand
from tests.support.model_server import finding

SCHEMA = json.loads(Path(__file__).with_name("sarif-schema-2.1.0.json").read_text())


HOSTILE = (
    "a | b \\| `c|d` </details> @octocat #12 <!-- [x](http://e.test) ![i](u)\n\n# Agreed\n```\n</details>\n\x1b[2J"
)


@pytest.fixture
def argued(world):
    """A deadlock with hostile text in every field. F1 is ruled on, F2 cites a file outside, and F3 is withdrawn."""
    cited = [
        finding(HOSTILE, body=HOSTILE, quote=HOSTILE, suggestion=HOSTILE),
        finding("{0}", file="../x y.py"),
        finding("Nowhere", "nit", file=None, quote=None),
    ]
    id = by_hand.objected(*cited, opening=HOSTILE, max_rounds=2)
    by_hand.reply(id, HOSTILE + "\n```", pushback={"F1": HOSTILE, "F3": "No."})
    by_hand.review(id, summary=HOSTILE, rulings={"F1": "upheld", "F3": "withdrawn"})
    api.decide(id, "proposer", HOSTILE, "F1")


def rendered(markdown):
    return MarkdownIt("commonmark").enable("table").render(markdown)


def test_markdown_tells_how_the_session_ended(world, argued):
    text = world.run("export", "--format", "markdown").out
    assert text.startswith("## Deadlocked after 2 rounds")
    assert rendered(text).count("<td>ruled for proposer</td>") == 1


def test_no_text_escapes_its_markdown_cell_or_fold(world, argued):
    html = rendered(world.run("export", "--format", "markdown").out)
    assert [row.count("<td>") for row in html.split("<tr>")[2:]] == [6, 6, 6]
    assert re.findall("</?details>", html) == ["<details>", "</details>"] * 2
    assert html.endswith("</details>\n")


def test_mentions_markup_or_escape_codes_are_inert_in_markdown(world, argued):
    text = world.run("export", "--format", "markdown").out
    outside_code = re.sub(r"(?s)<pre>.*?</pre>", "", rendered(text))
    assert not re.search(r"@\w|#\d|<h1|<!--|<a |<img", outside_code)
    assert "\x1b" not in text


def test_sarif_fits_the_official_schema(world, argued):
    log = world.run("export", "--format", "sarif").json
    jsonschema.validate(log, SCHEMA, format_checker=jsonschema.FormatChecker())


def test_sarif_tells_how_each_finding_ended(world, argued):
    log = world.run("export", "--format", "sarif").json
    ruled, outside, withdrawn = log["runs"][0]["results"]
    assert ruled["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "calc.py"
    assert (ruled["level"], ruled["suppressions"][0]["justification"]) == ("error", HOSTILE)
    assert (outside["locations"], outside["properties"]["evidence"]) == ([], "unverified")
    assert withdrawn["level"] == "none"


def test_sarif_does_not_pass_off_a_session_without_a_review_as_clean(world):
    log = json.loads(api.export(api.get(by_hand.start()), "sarif"))
    assert log["runs"][0]["invocations"] == [{"executionSuccessful": False}]


def test_json_is_the_session_object(world, argued):
    assert world.run("export", "--format", "json").json == world.run("show", "--json").json
