import base64
import random
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from review_negotiator.core.present.markers import Description, FindingMarker, ReviewMarker
from tests.support.rules import raised


def marker_of(finding):
    description = Description.of(finding)
    return FindingMarker(
        session_id="s", finding=finding.id, entries=1, severity=finding.severity, description=description
    )


@settings(max_examples=50)
@given(st.text(), st.text())
def test_any_text_comes_back_from_a_marker_and_can_not_end_it(title, body):
    marker = marker_of(raised(title=f"--> @a {title}", body=body, file=title))
    assert FindingMarker.parse(f"{marker.line}\r\n\r\nText") == marker
    assert marker.line.count("-->") == 1 and "@" not in marker.line


def test_the_markers_of_release_0_2_still_name_their_findings_and_rounds():
    assert FindingMarker.parse("<!-- review-negotiator abc finding=F2 entries=3 proof=fixed -->").key == "abc-F2"
    assert ReviewMarker.parse("<!-- review-negotiator abc round=2 rulings=1 -->").progress == (2, 1)


@pytest.mark.parametrize(
    "record",
    [b"\xff", b"[]", b'{"finding": "F1"}', b'{"session_id":"s","finding":"F\\n","entries":1}', b" " * 2**23],
    ids=["not text", "not an object", "incomplete", "a bad id", "huge"],
)
def test_a_record_that_can_not_be_read_leaves_only_the_plain_fields(record):
    encoded = base64.b64encode(zlib.compress(record)).decode()
    marker = FindingMarker.parse(f"<!-- review-negotiator s finding=F1 entries=1 record={encoded} -->")
    assert marker == FindingMarker(session_id="s", finding="F1", entries=1)


def test_a_review_with_too_many_findings_lists_the_most_severe():
    noise = random.Random(1)
    findings = [raised(f"F{n}", "nit", noise.randbytes(100).hex(), noise.randbytes(900).hex()) for n in range(1, 200)]
    listed = [marker_of(finding) for finding in [*findings, raised("F200", "blocker")]]
    line = ReviewMarker(session_id="s", round=1, rulings=0, findings=listed).line
    kept = ReviewMarker.parse(line)
    assert len(line) <= 30_000 and kept.findings[0].finding == "F200"
    assert len(kept.findings) >= 100 and not kept.lists_every_finding
