from inspect import iscoroutinefunction

from review_negotiator.core.agents.adapters import ADAPTERS
from review_negotiator.core.agents.user_setups import USER_SETUPS
from review_negotiator.core.base import agent_table


def test_every_row_of_the_agent_table_has_an_adapter():
    assert set(ADAPTERS) == set(agent_table.NAMES)
    for adapter in ADAPTERS.values():
        assert iscoroutinefunction(adapter.run) and iscoroutinefunction(adapter.check)


def test_every_row_of_the_agent_table_has_a_user_setup():
    assert set(USER_SETUPS) == set(agent_table.NAMES)
