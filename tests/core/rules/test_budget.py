"""When a token budget is spent, who may change it, and which prices are shown."""

import pytest

from review_negotiator.core.errors import Refusal
from review_negotiator.core.model.turn import Usage
from review_negotiator.core.present import cost
from review_negotiator.core.rules import budget
from tests.support.rules import begun

PRICED = Usage(input_tokens=900, output_tokens=100, reported_usd=0.25, priced_tokens=1000)


def test_a_budget_is_spent_once_input_and_output_reach_it_cached_or_not():
    budget.require_left(begun(), 1000, Usage(input_tokens=900, cached_input_tokens=800, output_tokens=99))
    with pytest.raises(Refusal, match="used 1,000 tokens and its budget is 1,000"):
        budget.require_left(begun(), 1000, Usage(input_tokens=900, cached_input_tokens=800, output_tokens=100))


@pytest.mark.parametrize(
    ("author", "standing", "asked", "chosen"),
    [
        ("person", 100, 200, 200),
        ("person", 100, 0, 0),
        ("claude", 100, None, 100),
        ("claude", 100, 100, 100),
        ("claude", 100, 50, 50),
        ("claude", 0, 50, 50),
        ("claude", None, 0, None),  # or a budget that the person sets later would not apply
    ],
)
def test_a_person_chooses_any_budget_and_an_agent_a_lower_one(author, standing, asked, chosen):
    assert budget.choose(standing, asked, author) == chosen


@pytest.mark.parametrize("asked", [0, 101])
def test_an_agent_cannot_raise_or_lift_a_budget(asked):
    with pytest.raises(Refusal, match="Only a person can raise or lift the budget of 100 tokens"):
        budget.choose(100, asked, "claude")


def test_the_prices_of_calls_add_up():
    assert cost.facts(PRICED + PRICED) == ["2,000 tokens", "$0.50"]


@pytest.mark.parametrize("other", [Usage(unpriced_calls=1), Usage(input_tokens=5)], ids=["stopped", "older release"])
def test_a_call_without_a_price_leaves_no_total(other):
    assert cost.as_json(PRICED + other)["cost_usd"] is None
    assert cost.facts(PRICED + other)[1] == "at least $0.25"
