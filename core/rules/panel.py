"""Several reviewers in one session: who rules on what, who has left, and where they point at the same code."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from ..base import reviewers
from ..base.reviewers import Reviewer
from ..model.finding import Finding
from ..model.session import Departure, Reading, Session, Verdict


def judge_of(session: Session, finding: Finding) -> str:
    """Whoever raised it, with another model if that was changed. Otherwise the first reviewer."""
    if finding.is_comment:
        return session.reviewers[0]
    if finding.raised_by in session.reviewers:
        return finding.raised_by
    was_dropped = any(departure.reviewer == finding.raised_by for departure in session.departures)
    agent = Reviewer.named(finding.raised_by).agent
    successors = [name for name in session.reviewers if Reviewer.named(name).agent == agent and not was_dropped]
    reviews = (message for message in session.messages if message.round == finding.round)
    colleagues = {reading.reviewer for message in reviews for reading in message.readings}
    newcomers = [name for name in successors if name not in colleagues]
    return (newcomers or successors or session.reviewers)[0]


def leaving(session: Session, names: Sequence[str]) -> list[str]:
    """List the reviewers that would leave if these took over. One that only changes its model stays."""
    newcomers = [Reviewer.named(name).agent for name in names if name not in session.reviewers]
    gone = []
    for name in session.reviewers:
        if name in names:
            continue
        if (agent := Reviewer.named(name).agent) in newcomers:
            newcomers.remove(agent)
        else:
            gone.append(name)
    return gone


def set_reviewers(session: Session, names: Sequence[str]) -> None:
    """Seat these reviewers, and note who has left a panel."""
    if session.is_panel:
        session.departures += [Departure(reviewer=name, round=session.round) for name in leaving(session, names)]
    back_in_time = [Departure(reviewer=name, round=session.round) for name in names]
    session.departures = [departure for departure in session.departures if departure not in back_in_time]
    session.panel, session.reviewer = list(names), reviewers.agent_names(names)[0]


def link_same_places(session: Session) -> None:
    """Link each finding of this round with those of other reviewers that are on the same lines."""
    by_file: defaultdict[tuple[str | None, str], list[tuple[Finding, range]]] = defaultdict(list)
    for finding in session.findings:
        place = finding.places.get(session.round)
        if place and place.line and not place.outdated and not finding.is_comment:
            length = (finding.quote or "").strip().count("\n") + 1
            by_file[place.file, place.side].append((finding, range(place.line, place.line + length)))
    for neighbours in by_file.values():
        for (earlier, lines), (later, other_lines) in combinations(neighbours, 2):
            overlap = lines.start < other_lines.stop and other_lines.start < lines.stop
            if overlap and later.round == session.round and earlier.raised_by != later.raised_by:
                earlier.same_place.append(later.id)
                later.same_place.append(earlier.id)


def joined_verdict(readings: Sequence[Reading]) -> Verdict:
    return "approve" if all(reading.verdict == "approve" for reading in readings) else "request_changes"


def together(findings: Sequence[Finding]) -> list[Finding]:
    """In their order, but each followed by those at the same place."""
    by_id = {finding.id: finding for finding in findings}
    ids = dict.fromkeys(id for finding in findings for id in (finding.id, *finding.same_place))
    return [by_id[id] for id in ids if id in by_id]
