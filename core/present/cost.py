"""What calls have cost, in words and in JSON. The only prices are those that an agent has reported."""

from typing import Any

from ..base.text import short_number, tokens
from ..model.turn import Usage

_CENT = 0.01


def facts(usage: Usage, budget: int | None = None) -> list[str]:
    """List the tokens and the money for a line of facts, leaving out whatever is not known.

    >>> facts(Usage(input_tokens=31_000), budget=200_000)
    ['31k tokens of 200k']
    """
    if not usage.total:
        return []
    used = tokens(usage.total)
    if budget:
        used += f" of {short_number(budget)}"
    if usage.cost_usd is not None:
        return [used, "under $0.01" if usage.cost_usd < _CENT else f"${usage.cost_usd:,.2f}"]
    if usage.reported_usd >= _CENT:  # some calls have no price
        return [used, f"at least ${usage.reported_usd:,.2f}"]
    return [used]


def as_json(usage: Usage) -> dict[str, Any]:
    return {
        "input_tokens": usage.input_tokens,
        "cached_input_tokens": usage.cached_input_tokens,
        "output_tokens": usage.output_tokens,
        "cost_usd": usage.cost_usd,
    }
