import json
import re
from pathlib import Path

import jsonschema
import pytest
from markdown_it import MarkdownIt

from review_negotiator.core.errors import Refusal
from review_negotiator.core.usecases import export, moves, queries
from tests.support import manual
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
    id = manual.objected(*cited, opening=HOSTILE, max_rounds=2)
    manual.reply(id, HOSTILE + "\n```", pushback={"F1": HOSTILE, "F3": "No."})
    manual.review(id, summary=HOSTILE, rulings={"F1": "upheld", "F3": "withdrawn"})
    moves.decide(world.store, id, "proposer", HOSTILE, "F1")


def rendered(markdown):
    return MarkdownIt("commonmark").enable("table").render(markdown)


def test_markdown_tells_how_the_session_ended(world, argued):
    text = world.run("export", "--format", "markdown").out
    assert text.startswith("## Deadlocked after 2 rounds")
    assert rendered(text).count("<td>overruled</td>") == 1


def test_no_text_escapes_its_markdown_cell_or_fold(world, argued):
    html = rendered(world.run("export", "--format", "markdown").out)
    assert [row.count("<td>") for row in html.split("<tr>")[2:]] == [6, 6, 6]
    assert re.findall("</?details>", html) == ["<details>", "</details>"] * 2
    assert html.endswith("</details>\n")


def test_mentions_markup_or_escape_codes_are_inert_in_markdown(world, argued):
    text = world.run("export", "--format", "markdown").out
    outside_code = re.sub(r"(?s)<pre>.*?</pre>", "", rendered(text))
    assert not re.search(r"@\w|<h1|<!--|<a |<img", outside_code)
    assert "\x1b" not in text


def test_sarif_fits_the_official_schema(world, argued):
    log = world.run("export", "--format", "sarif").json
    jsonschema.validate(log, SCHEMA, format_checker=jsonschema.FormatChecker())


def test_sarif_has_a_result_only_for_what_stands_and_keeps_the_rest_apart(world, argued):
    log = world.run("export", "--format", "sarif").json
    (outside,), (ruled, withdrawn) = log["runs"][0]["results"], log["runs"][0]["properties"]["settled"]
    assert ruled["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "calc.py"
    assert (ruled["level"], ruled["suppressions"][0]["justification"]) == ("error", HOSTILE)
    assert (outside["properties"]["id"], outside["properties"]["evidence"]) == ("F2", "unverified")
    assert withdrawn["level"] == "none"


@pytest.mark.parametrize(
    ("plan", "file", "shown_in", "about"),
    [
        (None, None, "calc.py", "the work as a whole"),
        (None, "../x y.py", "calc.py", "../x y.py"),
        (None, "/etc/hosts", "calc.py", "/etc/hosts"),
        ("# A plan", None, "plan.md", "plan"),
    ],
)
def test_sarif_gives_a_place_to_a_finding_that_has_none_and_says_so(world, plan, file, shown_in, about):
    id = manual.objected(finding(file=file, line=None, quote=None), plan=plan)
    (result,) = json.loads(export.export(world.store, queries.get(world.store, id), "sarif"))["runs"][0]["results"]
    (where,) = (location["physicalLocation"] for location in result["locations"])
    assert (where["artifactLocation"]["uri"], where["region"]) == (shown_in, {"startLine": 1})
    assert f"about {about}" in result["message"]["text"]


def test_sarif_keeps_two_findings_on_one_line_apart(world):
    id = manual.objected(finding("One"), finding("Another"))
    first, second = json.loads(export.export(world.store, queries.get(world.store, id), "sarif"))["runs"][0]["results"]
    assert first["partialFingerprints"] != second["partialFingerprints"]


def test_an_unknown_format_is_refused_with_the_known_ones(world):
    with pytest.raises(Refusal, match=r"'xml'.*markdown, json, sarif") as refused:
        export.export(world.store, queries.get(world.store, manual.agreed()), "xml")
    assert refused.value.code == "bad_input"


def test_json_is_the_session_object(world, argued):
    assert world.run("export", "--format", "json").json == world.run("show", "--json").json
