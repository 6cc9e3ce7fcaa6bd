"""The part of a brief that quotes the repository's review rules."""

from ..base import limits
from ..base.text import clip, fenced, one_line
from ..git.context import RuleFile
from .fitting import fair_length

_MOST_FILES = 100
_NAME_CHARS = 300


def section(rules: list[RuleFile]) -> str:
    if not rules:
        return ""
    shown = rules[:_MOST_FILES]
    length = fair_length([len(rule.text) for rule in shown], limits.RULES_CHARS)
    parts = ["## The repository's review rules", *(_entry(rule, length) for rule in shown)]
    if len(rules) > len(shown):
        parts.append(f"{len(rules) - len(shown):,} more files of rules, in other folders, did not fit.")
    if any(rule.folder for rule in shown):
        parts.append("Where they differ, a folder's own rules come before those of the folders above it.")
    return "\n\n".join(parts)


def _entry(rule: RuleFile, length: int) -> str:
    name = _name(rule.name)
    if rule.problem:
        return f"The rules in {name} could not be read: {rule.problem}. Say so in your summary."
    scope = f", for the files under {_name(rule.folder)}/" if rule.folder else ""
    cut = f" (its first {length:,} of {len(rule.text):,} characters)" if len(rule.text) > length else ""
    return f"From {name}, as it stood before this work{scope}{cut}:\n\n{fenced(clip(rule.text, length))}"


def _name(path: str) -> str:
    return clip(one_line(path), _NAME_CHARS)
