"""Wording a review as a whole: one verdict from several readings, the checklist of the spec, and the guide."""

from collections import Counter
from typing import NamedTuple

from ..base.text import count, flattened, one_line, short_series
from ..model import names
from ..model.finding import SEVERITIES
from ..model.guide import Group
from ..model.round import Message, Reading
from ..model.session import Session
from ..model.spec import Requirement
from ..rules import checklist
from . import wording

# The verdict


class Condensed(NamedTuple):
    """A review of several readings, cut down to each reviewer's verdict and the summaries that matter most."""

    tally: str  # each reviewer's verdict
    shown: list[Reading]  # those whose summaries are shown at once
    others: list[Reading]  # those that the reader has to ask for

    @property
    def others_in_words(self) -> str:
        number = len(self.others)
        return f"{number:,} more {'summary' if number == 1 else 'summaries'}"


def condense(session: Session, message: Message) -> Condensed | None:
    """Choose the summary behind the most severe objection, and that of the reading that checked the spec.

    Return None unless the message is a review with several readings.
    """
    if len(message.readings) < 2:
        return None
    lead = min(message.readings, key=lambda reading: _rank(session, message.round, reading))
    # The summary of the spec's reading names work that was not asked for. In a consult, the summaries are the result.
    also_shown = (reading for reading in message.readings if reading.checked_the_spec or session.mode == "advise")
    shown = [lead, *(reading for reading in also_shown if reading is not lead)]
    others = [reading for reading in message.readings if reading not in shown]
    parts = len(session.round_at(message.round).snapshot.parts)
    return Condensed(
        " ".join(_stance(name, message.readings, parts) for name in wording.authors(message)), shown, others
    )


def source_of(message: Message, reading: Reading) -> str:
    """Label a reading's summary with its reviewer, its part, or both if it takes both to tell it apart."""
    has_parts = any(other.part > 1 for other in message.readings)
    if has_parts and len(wording.authors(message)) == 1:
        return f"On part {reading.part}"
    return names.title(reading.reviewer) + (f" on part {reading.part}" if has_parts else "")


def _rank(session: Session, round: int, reading: Reading) -> tuple[bool, int]:
    severities = [
        SEVERITIES.index(finding.severity)
        for finding in session.findings
        if (finding.round, finding.raised_by, finding.part) == (round, reading.reviewer, reading.part)
    ]
    return reading.verdict == "approve", min(severities, default=len(SEVERITIES))


def _stance(reviewer: str, readings: list[Reading], parts: int) -> str:
    own = [reading for reading in readings if reading.reviewer == reviewer]
    objecting = sorted({reading.part for reading in own if reading.verdict != "approve"})
    name, read = names.title(reviewer), len({reading.part for reading in own})
    if parts == 1:
        return f"{name} {'requests changes' if objecting else 'approves'}."
    if not objecting:
        how_many = "all" if read == parts else f"{read} of"
        return f"{name} approves {how_many} {parts} parts."
    numbers = short_series([str(part) for part in objecting], 6)
    return f"{name} requests changes in {'part' if len(objecting) == 1 else 'parts'} {numbers} of {parts}."


# The checklist


class ChecklistRow(NamedTuple):
    state: str  # met, missing, unclear, or not in the spec
    glyph: str
    quote: str
    where: str  # the code that meets it or, if it is missing, how its finding stands
    note: str


NOT_IN_THE_SPEC = "not in the spec"
_GLYPHS = {"met": "✓", "missing": "✗", "unclear": "?", NOT_IN_THE_SPEC: "!"}


def checklist_row(session: Session, requirement: Requirement) -> ChecklistRow:
    state, place, finding = _state(requirement), requirement.place, checklist.finding_for(session, requirement)
    facts = [] if requirement.is_in_the_spec else [f"the reviewer calls it {requirement.state}"]
    if place and (place.file or place.line):
        facts.append(place.name)
    if finding and (state == "missing" or finding.state == "open"):
        facts.append(f"{finding.id} {wording.standing(session, finding)}")
    quote, note = flattened(requirement.quote), flattened(requirement.note)
    return ChecklistRow(state, _GLYPHS[state], quote, one_line(", ".join(facts)), note)


def _state(requirement: Requirement) -> str:
    return requirement.state if requirement.is_in_the_spec else NOT_IN_THE_SPEC


def checklist_tally(session: Session) -> str:
    """Count the requirements by state, as in "3 met, 1 missing"."""
    states = Counter(map(_state, session.requirements))
    tally = ", ".join(f"{states[state]} {state}" for state in _GLYPHS if states[state])
    return tally if session.current_review else f"{tally}, before this round"


# The guide


def group_facts(group: Group) -> str:
    """Give a group's size, and its risk unless that is normal."""
    risks = {"high": "high risk, ", "mechanical": "mechanical, "}
    return risks.get(group.risk, "") + count(len(group.files), "file")


def group_files(group: Group) -> str:
    return short_series(group.files)
