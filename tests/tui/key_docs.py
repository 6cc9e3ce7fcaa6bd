"""Writes the manual's tables of keys from the table of actions: python -m tests.tui.key_docs"""

import re
from pathlib import Path

from review_negotiator.tui import actions

PAGES = [Path(__file__).parents[2] / "docs" / name for name in ("dashboard.md", "keys.md")]
MARKED_TABLE = re.compile(r"<!-- keys: (.*) -->\n(?:\|.*\n)*")


def table(marker):
    rows = [f"<!-- keys: {marker[1]} -->", "| Keys | Action | Name |", "|---|---|---|"]
    others = [action for action in actions.in_groups(*marker[1].split()) if action not in actions.ESSENTIAL]
    for action in actions.ESSENTIAL if marker[1] == "essential" else others:
        keys = " ".join(f"`{key}`" for key in action.keys)
        rows.append(f"| {keys} | {action.help} | `{action.id}` |")
    return "\n".join(rows) + "\n"


def with_fresh_tables(page):
    return MARKED_TABLE.sub(table, page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(with_fresh_tables(page), encoding="utf-8")
