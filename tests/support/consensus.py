"""Three reports to merge, and a model that plays each part of a debate."""

import re

from review_negotiator.demo.story import PLAN
from tests.support.model_server import says

TRICKY = "a & b | c \\1 \\n {{FEATURE_NAME}} {{COMBINED_REPORT}} @README.md $HOME"

REPORTS = {"bold": f"# Feature: Dark mode\n\n{TRICKY}\n", "critique": "Too big.\n", "reducer": "One flag.\n"}


def reports(world, prefix=""):
    return [world.write(f"{prefix}{role}.md", text).name for role, text in REPORTS.items()]


def by_task(request):
    role = re.search(r"# Write the (bold|critique|reduction)", request.text)
    return says(f"# The {role[1]} report\n" if role else PLAN)
