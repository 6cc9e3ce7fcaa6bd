"""Checking an agent, briefing one that is driven by hand, and what an adapter is written against."""

from ..agents.adapter import Check, Host, Request
from ..prompts.reviewer import skill as reviewer_skill
from ..service.briefing import reviewer_brief
from ..service.health import health
