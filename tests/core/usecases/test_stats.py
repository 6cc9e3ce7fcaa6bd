"""The proposer agent's record, prices and `--since`."""

from datetime import UTC, datetime, timedelta

import pytest

from review_negotiator.core.agents import claude
from review_negotiator.core.base import clock
from review_negotiator.core.errors import Refusal
from review_negotiator.core.model.job import ProposeJob
from review_negotiator.core.model.turn import Usage
from review_negotiator.core.usecases import stats
from tests.support import manual
from tests.support.spending import spend

NOW = datetime(2026, 3, 10, 12, tzinfo=UTC)


def test_the_proposer_is_shown_but_is_no_row_among_the_reviewers(world):
    id = manual.objected()
    manual.reply(id, pushback={"F1": "Never 0."})
    usage = Usage(input_tokens=500, reported_usd=0.25, priced_tokens=500)
    spend(id, 0, job=ProposeJob(session_id=id, round=2), agent="claude", state="succeeded", usage=usage)
    assert "Claude, as the proposer  1 session · 1 turn · 500 tokens · $0.25" in world.run("stats").out
    assert [row["reviewer"] for row in world.run("stats", "--json").json] == ["codex"]
    assert world.run("stats", "--role", "proposer", "--json").json == [
        {"proposer": "claude", "model": None, "sessions": 1, "turns": 1, "fixed": 0, "pushback": 1}
        | {"input_tokens": 500, "cached_input_tokens": 0, "output_tokens": 0, "cost_usd": 0.25}
    ]


def test_since_leaves_out_the_earlier_part_of_a_session(world):
    id, later = manual.objected(), clock.now() + timedelta(days=1)
    spend(id, 100)
    spend(id, 20, started_at=later)
    (record,) = stats.tally(world.store, None, later).reviewers()
    assert (record.usage.total, record.raised, record.sessions) == (20, 0, set())


@pytest.mark.parametrize(
    ("text", "hours_ago"), [("12h", 12), (" 7D ", 168), ("2w", 336), ("2026-03-09T12:00+02:00", 26)]
)
def test_since_takes_a_span_or_a_date(monkeypatch, text, hours_ago):
    monkeypatch.setattr(clock, "now", lambda: NOW)
    assert stats.parse_since(text) == NOW - timedelta(hours=hours_ago)


@pytest.mark.parametrize("text", ["", "7", "1m", "-7d", "01/02/2026", "2026-02-30", "9" * 12 + "d", "2999-01-01"])
def test_since_refuses_what_is_ambiguous_impossible_or_to_come(text):
    with pytest.raises(Refusal, match="span"):
        stats.parse_since(text)


@pytest.mark.parametrize(("basis", "price"), [("list", 0.5), ("unknown", None), (None, None)])
def test_a_price_that_claude_code_may_have_guessed_is_not_kept(basis, price):
    assert claude._cost({"total_cost_usd": 0.5, "modelUsage": {"model": {"costBasis": basis}}}) == price
