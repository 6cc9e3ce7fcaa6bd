"""A spec, which says what the work was meant to do, and the requirements that a reviewer found in it."""

from typing import Literal

from ..base.model import Model
from .finding import Place

SpecKind = Literal["file", "issue", "plan", "consensus", "text"]
RequirementState = Literal["met", "missing", "unclear"]


class Spec(Model):
    kind: SpecKind
    name: str  # it may be posted, so it holds no path from outside the repository
    text: str


class Requirement(Model):
    """One entry of the checklist, after its quote and its line have been looked up."""

    quote: str
    state: RequirementState
    note: str = ""
    spec_line: int | None = None  # None if the quote is not in the spec
    place: Place | None = None  # the code that meets it, or where that belongs

    @property
    def is_in_the_spec(self) -> bool:
        return self.spec_line is not None
