"""A guide to a change: its files in groups, in the order in which to read them."""

from contextlib import suppress
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, ValidationError

from ..base.model import Model
from ..base.text import clip, flattened

Risk = Literal["high", "normal", "mechanical"]
RISKS: tuple[Risk, ...] = get_args(Risk)  # the highest first

_TITLE_CHARS, _WHY_CHARS = 80, 400


# A poor guide must not cost the whole answer, so these take whatever a model wrote.


def _short_text(limit: int) -> BeforeValidator:
    return BeforeValidator(lambda value: clip(flattened(value), limit) if isinstance(value, str) else "")


def _known_risk(value: object) -> str:
    risk = str(value).strip().lower()
    return risk if risk in RISKS else "normal"


def _paths(value: object) -> list[str]:
    return [path for path in (value if isinstance(value, list) else [value]) if isinstance(path, str)]


# This has no docstring, since that would be copied into the schema that agents are sent.
class Group(Model):
    title: Annotated[str, _short_text(_TITLE_CHARS)] = Field(default="", description="A few words.")
    why: Annotated[str, _short_text(_WHY_CHARS)] = Field(default="", description="One sentence.")
    risk: Annotated[Risk, BeforeValidator(_known_risk)] = "normal"
    files: Annotated[list[str], BeforeValidator(_paths)] = []


def usable_groups(value: Any) -> list[Group]:
    groups = []
    for entry in value if isinstance(value, list) else [value]:
        with suppress(ValidationError):
            groups.append(Group.model_validate(entry))
    return groups


class Guide(Model):
    """Each changed file is in exactly one of the reviewers' groups, or else in `rest`."""

    groups: list[Group] = []
    rest: list[str] = []

    @property
    def in_reading_order(self) -> list[Group]:
        if not self.rest:
            return self.groups
        return [*self.groups, Group(title="Other files", why="No reviewer put these in a group.", files=self.rest)]
