"""Write a session as GitHub Markdown: the verdict and its warnings first, then the details.

The details are built as separate sections, so that the least important can be left out when the
page has to fit in a comment.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum, auto
from typing import Literal, NamedTuple

from ..base.text import clip, count, series
from ..model import names
from ..model.finding import PERSON, SEVERITIES, Finding, Role, Run
from ..model.guide import Group
from ..model.round import Message, Reading
from ..model.session import Outcome, Session
from ..model.spec import Requirement
from ..rules import guide, proof_state
from ..rules.flags import raised_flags
from . import overview, proof_wording, source_wording, wording
from .escaping import inline, quoted, quoted_code, table_head, table_row
from .standing import Standing

_Kind = Literal["position", "requirement", "row", "finding", "group", "summary", "skipped", "rounds", "message"]
_COLUMNS = ["Id", "Severity", "Finding", "Where", "Evidence", "Outcome"]
_REQUIREMENT_COLUMNS = ["State", "Requirement", "Where", "Note"]
_CELL_CHARS = 300  # a finding is given in full below the table
_ROOM_FOR_THE_FRAME = 2_000  # the table's head, the `<details>` tags, and the note on what is left out
_MOST_IDS_NAMED = 30


class _Rank(IntEnum):
    """The order in which sections are kept when room is short."""

    OPEN_ROW = auto()
    VERDICT = auto()  # the summaries behind it, and the requirements that are not met
    OPEN_FINDING = auto()
    CLOSED_ROW = auto()
    BACKGROUND = auto()
    CLOSED_FINDING = auto()
    ROUNDS = auto()
    TRANSCRIPT = auto()


class _Section(NamedTuple):
    """A piece of the page that can be left out on its own."""

    kind: _Kind
    name: str
    text: str
    rank: _Rank
    rank_within: int = 0  # orders the sections of one rank
    files: int = 0  # how many files a skipped entry stands for


def full_review(standing: Standing) -> str:
    session = standing.session
    head = _head(standing, standing.headline, wording.warnings(session))
    return "\n\n".join([head, *_body(session, _sections(session))])


def fitted_review(standing: Standing, limit: int) -> tuple[str, str | None]:
    """Return the review in at most `limit` characters, and a note of what was left out, if anything was."""
    advice = f"`negotiator export {standing.session.session_id}` gives it all."
    return _fitted(standing, limit, standing.headline, _sections(standing.session), [], advice)


def round_review(
    standing: Standing,
    limit: int,
    headline: str,
    details: Mapping[str, str],
    scope: list[str],
    speakers: Sequence[Role],
) -> str:
    """Write a fitted review with no transcript, for a pull request.

    `details` has the text of each finding that gets more than its row. `scope` has further warnings, about what was
    not reviewed. `speakers` are the sides whose last message is shown, with the reviewer's guide.
    """
    kinds = ["row", "requirement", "skipped", *(["group", "summary"] if "reviewer" in speakers else [])]
    sections = []
    for section in _sections(standing.session) + _other_summaries(standing.session):
        if section.kind == "finding" and section.name in details:
            sections.append(section._replace(text=details[section.name]))
        elif section.kind in kinds or (section.kind == "position" and section.name in speakers):
            sections.append(section)
    text, _ = _fitted(standing, limit, headline, sections, scope)
    return text


def _fitted(
    standing: Standing, limit: int, headline: str, sections: list[_Section], scope: list[str], advice: str = ""
) -> tuple[str, str | None]:
    """Keep the verdict, the warnings and the best-ranked sections that fit, and note what is missing."""
    session = standing.session
    head = _head(standing, headline, scope + wording.warnings(session))
    whole = "\n\n".join([head, *_body(session, sections)])
    if len(whole) <= limit:
        return whole, None
    room, shortened = limit - _ROOM_FOR_THE_FRAME, []
    if len(head) > room:
        head = _head(standing, headline, scope + _warnings_by_kind(session))
        shortened = ["all but the first warning of each kind"]
    room -= len(head)
    left_out = set()
    for section in sorted(sections, key=lambda section: (section.rank, section.rank_within)):
        size = len(section.text) + len("\n\n")
        if size <= room:
            room -= size
        else:
            left_out.add(section)
    missing = "; ".join(shortened + _describe_left_out([section for section in sections if section in left_out]))
    note = f"Left out to fit a GitHub comment: {missing}. {advice}".strip()
    body = _body(session, [section for section in sections if section not in left_out])
    return "\n\n".join([head, note, *body]), note


def _head(standing: Standing, headline: str, warnings: list[str]) -> str:
    session = standing.session
    reviews = [message for message in session.messages if message.role == "reviewer"]
    reviewers = dict.fromkeys(names.title(author) for message in reviews for author in wording.authors(message))
    snapshot = session.snapshot
    facts = [source_wording.subject(session), source_wording.size(snapshot.whole), f"snapshot {snapshot.digest[:12]}"]
    if reviewers:
        earlier = "" if session.current_review else "earlier rounds "
        facts.append(f"{earlier}reviewed by {series(reviewers)}")
    if earlier_waivers := wording.earlier_waivers(session):
        facts.append(earlier_waivers)
    if session.spec and session.requirements:
        facts.append(f"spec {session.spec.name}: {overview.checklist_tally(session)}")
    if tests := proof_state.judged_tests(session):
        facts.append(proof_wording.tests_with_command(tests))
    parts = [f"## {headline}", inline(" · ".join(facts))]
    if warnings := standing.caveats + warnings:
        parts += ["**Warnings**", _bullets(warnings)]
    return "\n\n".join(parts)


def _warnings_by_kind(session: Session) -> list[str]:
    """List the first warning of each kind, with how many there are."""
    flags = raised_flags(session)
    times = Counter(flag.code for flag in flags)
    first = {flag.code: flag for flag in reversed(flags)}
    kinds = [f"{count(times[code], 'warning')} like this: {first[code].message} ({code})" for code in times]
    return kinds + [clip(notice, _CELL_CHARS) for notice in wording.notices(session)]


def _sections(session: Session) -> list[_Section]:
    """List the sections in page order."""
    sections = [_Section("position", role, text, _Rank.VERDICT) for role, text in _positions(session)]
    for number, requirement in enumerate(session.requirements):
        rank = _Rank.BACKGROUND if requirement.state == "met" else _Rank.VERDICT
        sections.append(_Section("requirement", str(number), _requirement(session, requirement), rank))
    if guide.is_worth_following(session.guide):
        for number, group in enumerate(session.guide.in_reading_order, 1):
            sections.append(_Section("group", str(number), _group(number, group), _Rank.BACKGROUND))
    for finding in session.findings:
        is_open, severity = finding.state == "open", SEVERITIES.index(finding.severity)
        rank = _Rank.OPEN_ROW if is_open else _Rank.CLOSED_ROW
        sections.append(_Section("row", finding.id, _row(session, finding), rank, severity))
        rank = _Rank.OPEN_FINDING if is_open else _Rank.CLOSED_FINDING
        sections.append(_Section("finding", finding.id, finding_in_full(session, finding), rank, severity))
    for entry in session.snapshot.skipped:
        bullet = _bullets([f"{entry.path}: {entry.reason}"])
        sections.append(_Section("skipped", entry.path, bullet, _Rank.BACKGROUND, files=entry.files))
    sections.append(_Section("rounds", "", _bullets(wording.round_summaries(session)), _Rank.ROUNDS))
    for number, message in enumerate(session.messages):
        sections.append(_Section("message", str(number), _message(message), _Rank.TRANSCRIPT, -number))
    return sections


def _body(session: Session, sections: list[_Section]) -> list[str]:
    def texts(*kinds: _Kind) -> list[str]:
        return [section.text for section in sections if section.kind in kinds]

    body = texts("position")
    if requirements := texts("requirement"):
        body += ["**Requirements**", "\n".join([table_head(_REQUIREMENT_COLUMNS), *requirements])]
    if rows := texts("row"):
        body.append("\n".join([table_head(_COLUMNS), *rows]))
    if findings := texts("finding"):
        body.append(_collapsed(f"{count(len(findings), 'finding')} in full", findings))
    if groups := texts("group"):
        body.append(_collapsed("Reading order", ["\n".join(groups)]))
    if summaries := texts("summary"):
        body.append(_collapsed("The other summaries", summaries))
    if skipped := session.snapshot.skipped:
        body.append(_collapsed(source_wording.skipped_total(skipped), ["\n".join(texts("skipped"))]))
    if transcript := texts("rounds", "message"):
        body.append(_collapsed("Transcript", transcript))
    return body


def _describe_left_out(left_out: list[_Section]) -> list[str]:
    descriptions = []
    for kind in dict.fromkeys(section.kind for section in left_out):
        names = [section.name for section in left_out if section.kind == kind]
        findings = ", ".join(names) if len(names) <= _MOST_IDS_NAMED else count(len(names), "finding")
        by_kind = {
            "position": f"the last word of the {' and the '.join(names[:2])}",
            "requirement": count(len(names), "requirement"),
            "group": f"{count(len(names), 'group')} of the reading order",
            "summary": f"the summary of {count(len(names), 'reading')}",
            "row": f"{findings} from the table",
            "finding": f"the details of {findings}",
            "skipped": f"the names of {count(sum(section.files for section in left_out), 'skipped file')}",
            "rounds": "the summary of the rounds",
            "message": f"{count(len(names), 'message')} of the transcript",
        }
        descriptions.append(by_kind[kind])
    return descriptions


def _collapsed(title: str, parts: list[str]) -> str:
    return paragraphs([f"<details>\n<summary>{title}</summary>", *parts, "</details>"])


def paragraphs(texts: Iterable[str]) -> str:
    """Join the texts that are not empty, with a blank line between them."""
    return "\n\n".join(filter(None, texts))


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {inline(line)}" for line in lines)


def _positions(session: Session) -> list[tuple[str, str]]:
    """Return the role and text of both final positions in a dispute, or else of the latest review."""
    if session.outcome() == Outcome.DEADLOCKED:
        return [
            (message.role, paragraphs([f"**The {message.role}'s final position**", _position(message)]))
            for message in session.final_positions
        ]
    last = session.last_message("reviewer")
    if last is None or not last.body.strip():
        return []
    label = "" if session.current_review else f"**Earlier, in round {last.round}, the reviewer said**"
    if condensed := overview.condense(session, last):
        summaries = [_summary(last, reading) for reading in condensed.shown]
        return [(last.role, paragraphs([label, inline(condensed.tally), *summaries]))]
    return [(last.role, paragraphs([label, quoted(last.body, last.author == PERSON)]))]


def _other_summaries(session: Session) -> list[_Section]:
    """List the summaries that the verdict leaves out, for a page that has no transcript to hold them."""
    review = session.current_review
    if review is None or session.outcome() == Outcome.DEADLOCKED:  # a final position has every summary
        return []
    condensed = overview.condense(session, review)
    texts = [_summary(review, reading) for reading in condensed.others] if condensed else []
    return [_Section("summary", str(number), text, _Rank.TRANSCRIPT) for number, text in enumerate(texts)]


def _summary(review: Message, reading: Reading) -> str:
    return f"{inline(overview.source_of(review, reading))}:\n{quoted(reading.summary)}"


def _requirement(session: Session, requirement: Requirement) -> str:
    row = overview.checklist_row(session, requirement)
    cells = (f"{row.glyph} {row.state}", row.quote, row.where, row.note)
    return table_row([clip(cell, _CELL_CHARS) for cell in cells])


def _group(number: int, group: Group) -> str:
    text = f"{group.title} ({overview.group_facts(group)}): {overview.group_files(group)}. {group.why}"
    return f"{number}. {inline(text.strip())}"


def _row(session: Session, finding: Finding) -> str:
    evidence = "; ".join(filter(None, [wording.evidence(finding), proof_wording.as_judged(session, finding)]))
    cells = (finding.title, wording.location(finding), evidence, wording.ending(session, finding))
    return table_row([finding.id, finding.severity, *(clip(cell, _CELL_CHARS) for cell in cells)])


def _message(message: Message) -> str:
    return f"**{inline(wording.byline(message, person='Proposer'))}**\n\n{_position(message)}"


def _position(message: Message) -> str:
    """Quote a message and its responses separately, so that an unclosed fence can't swallow the next."""
    parts = [quoted(message.body, message.author == PERSON)]
    for response in message.responses:
        parts.append(labelled_text(f"{response.finding} {response.disposition}", response.note, message.author))
    return paragraphs(parts) or quoted(wording.position(message))


def labelled_text(label: str, text: str, author: str) -> str:
    """Put untrusted text after a label that is already escaped, in a block quote if it has several lines."""
    if not text.strip():
        return label
    if "\n" in text.strip():
        return f"{label}:\n{quoted(text, author == PERSON)}"
    return f"{label}: {inline(text, author == PERSON)}"


def finding_in_full(session: Session, finding: Finding, history: str | None = None) -> str:
    """Write a finding with its place and its code, and then `history`, which by default is all that was said."""
    facts = [wording.location(finding), wording.evidence(finding), proof_wording.as_judged(session, finding)]
    facts += [*wording.origin(session, finding), wording.ending(session, finding)]
    heading = f"#### {finding.id} {finding.severity}: {inline(finding.title)}"
    parts = [heading, inline(" · ".join(filter(None, facts)))]
    if finding.quote:
        parts.append(quoted_code(finding.quote))
    parts += [quoted(finding.body, finding.raised_by == PERSON), fix_and_proof(session, finding)]
    if history is None:
        history = paragraphs(
            labelled_text(inline(remark.label(session)), remark.step.note, remark.step.author)
            for remark in wording.remarks(session, finding)
        )
    return paragraphs([*parts, history])


def fix_and_proof(session: Session, finding: Finding, replaced: str = "the quote") -> str:
    """Write a finding's suggestion, its replacement and its reproduction. `replaced` names the old code."""
    parts = []
    if finding.suggestion:
        parts.append(labelled_text("Suggestion", finding.suggestion, finding.raised_by))
    if finding.quote and finding.replacement is not None:
        code = f"\n{quoted_code(finding.replacement)}" if finding.replacement else " nothing"
        parts.append(f"In place of {replaced}:{code}")
    return paragraphs([*parts, _reproduction(session, finding)])


def _reproduction(session: Session, finding: Finding) -> str:
    script, proof = finding.reproduction, proof_state.judged_proof(session, finding)
    if script is None:
        return inline(proof_wording.why_no_reproduction(finding) or "")
    parts = [inline(proof_wording.meaning(proof))] if proof else []
    parts += [f"{inline(file.path)}:\n{quoted_code(file.content)}" for file in script.files]
    parts += [f"Command:\n{quoted_code(script.command)}", f"Expected output:\n{quoted_code(script.expect)}"]
    if proof:
        for run in proof_wording.runs_to_show(proof):
            parts.append(_run(proof_wording.run_title(run), run))
    parts += [_run(f"{title}. {meaning}", run) for title, run, meaning in proof_wording.compared_runs(session, finding)]
    return _collapsed("Reproduction", parts)


def _run(title: str, run: Run) -> str:
    return f"{inline(title)}\n{quoted_code(run.output)}" if run.output else inline(title)
