"""Markdown for a pull request: the verdict and its warnings, then as much of the record as there is room for."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from ..base.text import clip, count, series
from ..model import names
from ..model.finding import SEVERITIES, Finding, Step
from ..model.session import PERSON, Message, Session
from ..model.source import files_in
from ..rules.proof import states
from . import conversation, proof_wording, source_wording, wording
from .escaping import inline, quoted, quoted_code, table_head, table_row
from .standing import Standing

_Kind = Literal["position", "row", "finding", "skipped", "rounds", "message"]
_COLUMNS = ["Id", "Severity", "Finding", "Where", "Evidence", "Outcome"]
_CELL_CHARS = 300  # a finding is given in full below the table
_ROOM_FOR_THE_FRAME = 2_000  # the table's head, the folds, and the note on what is left out
_MOST_IDS_NAMED = 30


class _Part(NamedTuple):
    """What can be left out on its own."""

    kind: _Kind
    name: str
    text: str
    rank: tuple[int, ...]  # the lowest is kept first
    files: int = 0  # those that a skipped entry stands for


class FittedReview(NamedTuple):
    text: str
    note: str | None  # what was left out


def full_review(standing: Standing) -> str:
    session = standing.session
    head = _head(standing, wording.warnings(session))
    return "\n\n".join([head, *_body(session, _parts(session))])


def fitted_review(standing: Standing, limit: int) -> FittedReview:
    """In at most so many characters. Parts are left out whole, and the verdict and the warnings never."""
    return _fitted(standing, limit, _parts(standing.session), [])


def round_review(standing: Standing, limit: int, in_full: Collection[str], scope: list[str]) -> str:
    """As `fitted`, with no transcript, and the details of only these findings. `scope` adds to the warnings."""
    parts = [part for part in _parts(standing.session) if part.kind not in ("rounds", "message")]
    return _fitted(standing, limit, [it for it in parts if it.kind != "finding" or it.name in in_full], scope).text


def _fitted(standing: Standing, limit: int, parts: list[_Part], scope: list[str]) -> FittedReview:
    session = standing.session
    head = _head(standing, scope + wording.warnings(session))
    if len(whole := "\n\n".join([head, *_body(session, parts)])) <= limit:
        return FittedReview(whole, None)
    room, shortened = limit - _ROOM_FOR_THE_FRAME, []
    if len(head) > room:
        head = _head(standing, scope + _warnings_by_kind(session))
        shortened = ["all but the first warning of each kind"]
    room -= len(head)
    left_out = set()
    for part in sorted(parts, key=lambda part: part.rank):
        needs = len(part.text) + len("\n\n")
        if needs <= room:
            room -= needs
        else:
            left_out.add(part)
    missing = "; ".join(shortened + _in_words([part for part in parts if part in left_out]))
    note = f"Left out to fit a GitHub comment: {missing}. `negotiator export {session.session_id}` gives it all."
    body = _body(session, [part for part in parts if part not in left_out])
    return FittedReview("\n\n".join([head, note, *body]), note)


def _head(standing: Standing, warnings: list[str]) -> str:
    session = standing.session
    reviews = [message for message in session.messages if message.role == "reviewer"]
    reviewers = dict.fromkeys(names.of(author) for message in reviews for author in wording.authors(message))
    facts = [
        source_wording.subject(session),
        source_wording.size(session.snapshot.whole),
        f"snapshot {session.snapshot.digest[:12]}",
    ]
    if reviewers:
        earlier = "" if session.current_review else "earlier rounds "
        facts.append(f"{earlier}reviewed by {series(reviewers)}")
    if told := wording.earlier_waivers(session):
        facts.append(told)
    if tests := states.tests_as_judged(session):
        facts.append(proof_wording.tests_with_command(tests))
    parts = [f"## {standing.headline}", inline(" · ".join(facts))]
    if warnings := standing.caveats + warnings:
        parts += ["**Warnings**", _bullets(warnings)]
    return "\n\n".join(parts)


def _warnings_by_kind(session: Session) -> list[str]:
    times = Counter(flag.code for flag in session.flags)
    first = {flag.code: flag for flag in reversed(session.flags)}
    kinds = [f"{count(times[code], 'warning')} like this: {first[code].message} ({code})" for code in times]
    return kinds + [clip(notice, _CELL_CHARS) for notice in wording.notices(session)]


def _parts(session: Session) -> list[_Part]:
    """In the order of the page. What stands is kept before what is settled, and the transcript last."""
    parts = [_Part("position", role, text, (1,)) for role, text in _positions(session)]
    for finding in session.findings:
        is_open, gravity = finding.state == "open", SEVERITIES.index(finding.severity)
        parts.append(_Part("row", finding.id, _row(session, finding), (0 if is_open else 3, gravity)))
        parts.append(_Part("finding", finding.id, finding_in_full(session, finding), (2 if is_open else 5, gravity)))
    for entry in session.snapshot.skipped:
        parts.append(_Part("skipped", entry.path, _bullets([f"{entry.path}: {entry.reason}"]), (4,), entry.files))
    parts.append(_Part("rounds", "", _bullets(wording.round_summaries(session)), (6,)))
    for number, message in enumerate(session.messages):
        parts.append(_Part("message", str(number), _message(message), (7, -number)))
    return parts


def _body(session: Session, parts: list[_Part]) -> list[str]:
    def texts(*kinds: _Kind) -> list[str]:
        return [part.text for part in parts if part.kind in kinds]

    body = texts("position")
    if rows := texts("row"):
        body.append("\n".join([table_head(_COLUMNS), *rows]))
    if findings := texts("finding"):
        body.append(_fold(f"{count(len(findings), 'finding')} in full", findings))
    if skipped := session.snapshot.skipped:
        title = f"{count(files_in(skipped), 'file')} skipped, and not reviewed"
        body.append(_fold(title, ["\n".join(texts("skipped"))]))
    if transcript := texts("rounds", "message"):
        body.append(_fold("Transcript", transcript))
    return body


def _in_words(left_out: list[_Part]) -> list[str]:
    phrases = []
    for kind in dict.fromkeys(part.kind for part in left_out):
        names = [part.name for part in left_out if part.kind == kind]
        findings = ", ".join(names) if len(names) <= _MOST_IDS_NAMED else count(len(names), "finding")
        phrase = {
            "position": f"the last word of the {' and the '.join(names[:2])}",
            "row": f"{findings} from the table",
            "finding": f"the details of {findings}",
            "skipped": f"the names of {count(sum(part.files for part in left_out), 'skipped file')}",
            "rounds": "the summary of the rounds",
            "message": f"{count(len(names), 'message')} of the transcript",
        }
        phrases.append(phrase[kind])
    return phrases


def _fold(title: str, parts: list[str]) -> str:
    return _joined([f"<details>\n<summary>{title}</summary>", *parts, "</details>"])


def _joined(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts))


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {inline(line)}" for line in lines)


def _positions(session: Session) -> list[tuple[str, str]]:
    if session.is_in_dispute:
        finals = session.final_positions
        return [(it.role, _joined([f"**The {it.role}'s final position**", _position(it)])) for it in finals]
    last = session.last_message("reviewer")
    if last is None or not last.body.strip():
        return []
    label = "" if session.current_review else f"**Earlier, in round {last.round}, the reviewer said**"
    return [(last.role, _joined([label, quoted(last.body, last.author == PERSON)]))]


def _row(session: Session, finding: Finding) -> str:
    evidence = "; ".join(filter(None, [wording.evidence(finding), proof_wording.as_judged(session, finding)]))
    cells = (finding.title, wording.location(finding), evidence, wording.ending(session, finding))
    return table_row([finding.id, finding.severity, *(clip(cell, _CELL_CHARS) for cell in cells)])


def _message(message: Message) -> str:
    return f"**{inline(wording.byline(message, person='Proposer'))}**\n\n{_position(message)}"


def _position(message: Message) -> str:
    """Each text is quoted on its own, so that a fence left open in one does not take in the next."""
    parts = [quoted(message.body, message.author == PERSON)]
    for response in message.responses:
        parts.append(labelled_text(f"{response.finding} {response.disposition}", response.note, message.author))
    return _joined(parts) or quoted(wording.position(message))


def labelled_text(label: str, words: str, author: str) -> str:
    if not words.strip():
        return label
    if "\n" in words.strip():
        return f"{label}:\n{quoted(words, author == PERSON)}"
    return f"{label}: {inline(words, author == PERSON)}"


def step_text(session: Session, it: Step, lapsed: bool = False) -> str:
    return labelled_text(inline(conversation.Remark(it, lapsed).label(session)), it.note, it.author)


def finding_in_full(session: Session, finding: Finding) -> str:
    facts = [wording.location(finding), wording.evidence(finding), proof_wording.as_judged(session, finding)]
    facts += [*wording.origin(session, finding), wording.ending(session, finding)]
    parts = [f"#### {finding.id} {finding.severity}: {inline(finding.title)}", inline(" · ".join(filter(None, facts)))]
    if finding.quote:
        parts.append(quoted_code(finding.quote))
    parts.append(quoted(finding.body, finding.raised_by == PERSON))
    if finding.suggestion:
        parts.append(labelled_text("Suggestion", finding.suggestion, finding.raised_by))
    if finding.quote and finding.replacement is not None:
        code = f"\n{quoted_code(finding.replacement)}" if finding.replacement else " nothing"
        parts.append(f"In place of the quote:{code}")
    parts.append(_reproduction(session, finding))
    parts += [step_text(session, it.step, it.lapsed) for it in conversation.of(session, finding)]
    return _joined(parts)


def _reproduction(session: Session, finding: Finding) -> str:
    script, proof = finding.reproduction, states.as_judged(session, finding)
    if script is None:
        return ""
    parts = [inline(proof_wording.meaning(proof))] if proof else []
    parts += [f"{inline(file.path)}:\n{quoted_code(file.content)}" for file in script.files]
    parts += [f"Command:\n{quoted_code(script.command)}", f"Expected output:\n{quoted_code(script.expect)}"]
    for run in proof_wording.runs_to_show(proof) if proof else []:
        parts.append(inline(proof_wording.run_title(run)) + (f"\n{quoted_code(run.output)}" if run.output else ""))
    return _fold("Reproduction", parts)
