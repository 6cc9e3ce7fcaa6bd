import json
import re
from pathlib import Path

import jsonschema
from markdown_it import MarkdownIt

from review_negotiator.core import api
from tests.support import by_hand
from tests.support.model_server import finding

SCHEMA = json.loads(Path(__file__).with_name("sarif-schema-2.1.0.json").read_text())
HOSTILE = (
    "a | b \\| `c|d` </details> @octocat #12 <!-- [x](http://e.test) ![i](u)\n\n# Agreed\n```\n</details>\n\x1b[2J"
)


def argued(world):
    cited = [finding(HOSTILE, body=HOSTILE, quote=HOSTILE, suggestion=HOSTILE), finding("{0}", file="../x y.py")]
    id = by_hand.objected(*cited, finding("Nowhere", "nit", file=None, quote=None), opening=HOSTILE, max_rounds=2)
    by_hand.reply(id, HOSTILE + "\n```", pushback={"F1": HOSTILE, "F3": "No."})
    by_hand.review(id, summary=HOSTILE, rulings={"F1": "upheld", "F3": "withdrawn"})
    return api.decide(id, "proposer", HOSTILE, "F1")


def test_markdown_leads_with_the_verdict_and_no_text_escapes_its_cell_or_fold_or_mentions_anyone(world):
    argued(world)
    text = world.run("export", "--format", "markdown").out
    html = MarkdownIt("commonmark").enable("table").render(text)

    assert text.startswith("## Deadlocked after 2 rounds") and "\x1b" not in text
    assert [row.count("<td>") for row in html.split("<tr>")[2:]] == [6, 6, 6]
    assert html.count("<td>ruled for proposer</td>") == 1
    assert re.findall("</?details>", html) == ["<details>", "</details>"] * 2 and html.endswith("</details>\n")
    outside_code = re.sub(r"(?s)<pre>.*?</pre>", "", html)
    assert not re.search(r"@\w|#\d|<h1|<!--|<a |<img", outside_code)


def test_sarif_is_valid_and_tells_how_each_finding_ended(world):
    argued(world)
    log = world.run("export", "--format", "sarif").json
    jsonschema.validate(log, SCHEMA, format_checker=jsonschema.FormatChecker())
    ruled, outside, withdrawn = log["runs"][0]["results"]
    assert ruled["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "calc.py"
    assert (ruled["level"], ruled["suppressions"][0]["justification"]) == ("error", HOSTILE)
    assert (outside["locations"], outside["properties"]["evidence"], withdrawn["level"]) == ([], "unverified", "none")


def test_sarif_does_not_pass_off_a_session_without_a_review_as_clean(world):
    log = json.loads(api.export(api.get(by_hand.start()), "sarif"))
    assert log["runs"][0]["invocations"] == [{"executionSuccessful": False}]


def test_json_is_the_session_object(world):
    argued(world)
    assert world.run("export", "--format", "json").json == world.run("show", "--json").json
