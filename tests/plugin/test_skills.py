"""The skills' text, against the code that it speaks of."""

import re

from review_negotiator.core.prompts.build import skill
from tests.support.mcp_client import connected
from tests.support.plugin import PREFIX
from tests.support.world import PROJECT


async def test_every_tool_that_a_skill_names_exists_under_that_name(world):
    async with connected(world) as call:
        tools = {tool.name for tool in (await call.client.list_tools()).tools}
    text = "\n".join(path.read_text() for path in (PROJECT / "plugin").rglob("SKILL.md"))
    assert set(re.findall(r"`([a-z]+_(?:sessions?|turn|message)|ask|overrule_or_defer)`", text)) == tools - {
        "close_session"
    }
    assert set(re.findall(r"mcp__[\w-]+", text)) == {PREFIX, PREFIX.removesuffix("__")}


def test_the_committed_codex_skill_is_the_one_made_from_the_workers_instructions():
    assert (PROJECT / "plugin/codex/negotiation-reviewer/SKILL.md").read_text() == skill()
