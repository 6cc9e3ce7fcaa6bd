"""`api` lists its names in one place and imports them in others, so the two could drift apart."""

from review_negotiator.core import api
from review_negotiator.core.api import acting, basics, browsing, for_agents, planning, posting, reading


def test_every_listed_name_resolves():
    assert [name for name in api.__all__ if not hasattr(api, name)] == []


def test_every_name_of_a_part_is_listed_once():
    parts = (basics, reading, browsing, acting, planning, for_agents, posting)
    assert sorted(api.__all__) == sorted(name for part in parts for name in vars(part) if not name.startswith("_"))
