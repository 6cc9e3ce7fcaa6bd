"""The ledger of findings: who may write what in it. Every step of a finding's history has its author."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from ..base import limits
from ..errors import Refusal
from ..model.answer import Answer, NewFinding, Ruling
from ..model.finding import SEVERITIES, Action, Finding, Reproduction, Role, Step, canonical_id, why_unusable
from ..model.session import PERSON, Response, Session
from ..quotes.evidence import NOT_FOUND, Checked


@contextmanager
def refused_as_a_bad_answer() -> Iterator[None]:
    """What the rules would refuse from a person is, from an agent, an answer to ask for again."""
    try:
        yield
    except Refusal as refusal:
        raise Refusal("bad_answer", refusal.message) from None


def known(session: Session, finding_id: str, code: str = "unknown_finding") -> Finding:
    if finding := session.finding(finding_id):
        return finding
    ids = ", ".join(finding.id for finding in session.findings)
    choices = f"Use one of: {ids}." if ids else "This session has no earlier findings."
    raise Refusal(code, f"There is no finding {finding_id}. {choices}")


def record_responses(session: Session, responses: list[Response], author: str = PERSON) -> list[Response]:
    """Note the proposer's answers. They never change a finding's state."""
    recorded: dict[str, Response] = {}
    for response in responses:
        finding = known(session, response.finding)
        limits.check_text(f"The note on {finding.id}", response.note, limits.MESSAGE_CHARS)
        if finding.id in recorded:
            raise Refusal("bad_input", f"{finding.id} is answered twice. Give it one answer.")
        if response.disposition == "pushback" and not response.note.strip():
            raise Refusal("reason_required", f"The pushback on {finding.id} needs a reason. Say why.")
        recorded[finding.id] = response.model_copy(update={"finding": finding.id})
        add_step(session, finding, "proposer", author, response.disposition, response.note)
    return list(recorded.values())


def record_answer(
    session: Session,
    answer: Answer,
    checks: list[Checked],
    author: str,
    given: Collection[str],
    tests_block: bool,
) -> None:
    """Apply a reviewer's answer, or refuse it as `bad_answer`.

    `given` are the ids of the findings that it can rule on. While the tests block, it may request changes with no
    finding of its own.
    """
    others = {finding.id for finding in session.findings if finding.id not in given}
    check_size(answer)
    for ruling in answer.rulings:
        finding = known(session, ruling.finding, "bad_answer")
        if finding.id not in others:
            _record_ruling(session, finding, ruling, author)
        elif ruling.ruling == "upheld" and finding.state != "open" and not finding.is_from_tests:
            # To pass over this would lose a regression.
            raise Refusal("bad_answer", f"{finding.id} is not yours to reopen. If it is back, report a new finding.")
    reported: dict[str, NewFinding] = {}  # by the id that each was given
    for new, check in zip(answer.findings, checks, strict=True):
        if new not in reported.values():  # only an exact copy says nothing more
            reported[_record_finding(session, new, check, author, taken=others | reported.keys())] = new
    if session.mode != "advise":
        _check_verdict_fits(session, answer, others, tests_block)


def _check_verdict_fits(session: Session, answer: Answer, others: Collection[str], tests_block: bool) -> None:
    still_open = [
        finding for finding in session.open_findings if finding.id not in others or session.is_new_comment(finding)
    ]
    blocking = ", ".join(finding.id for finding in session.blockers if finding.id not in others)
    if answer.verdict == "approve" and blocking:
        raise Refusal(
            "bad_answer",
            f"The verdict is approve, but blocking findings stay open: {blocking}. Rule on each earlier "
            "one, or request changes.",
        )
    if answer.verdict == "request_changes" and not still_open and not tests_block:
        raise Refusal(
            "bad_answer",
            "The verdict is request_changes, but no finding is open that you raised or were given to rule on. "
            "Report what must change, or approve.",
        )


def merge(session: Session, ruled: list[Finding], raised: list[Finding]) -> None:
    """Take over what `record_answer` did to a copy of the ledger."""
    for copy in ruled:
        finding = known(session, copy.id)  # a person may have added to its history since the copy was made
        finding.history += copy.argument[len(finding.argument) :]
        finding.state, finding.severity, finding.replacement = copy.state, copy.severity, copy.replacement
        finding.places = copy.places
        _offer_reproduction(session, finding, copy.reproduction)
    from_other_parts = {_point(finding): finding for finding in session.findings}
    for finding in raised:
        if same := from_other_parts.get(_point(finding)):
            same.severity = min(same.severity, finding.severity, key=SEVERITIES.index)
            same.body += "" if finding.body in same.body else f"\n\n{finding.body}"
            same.suggestion = same.suggestion or finding.suggestion
            same.replacement = finding.replacement if same.replacement is None else same.replacement
            if not _can_be_run(same.reproduction):
                _offer_reproduction(session, same, finding.reproduction)
        else:
            session.findings.append(finding.model_copy(update={"id": next_id(session)}))


def _offer_reproduction(session: Session, finding: Finding, reproduction: Reproduction | None) -> None:
    """One that has shown the fault stays, since only the same script can show the fix."""
    is_worse = _can_be_run(finding.reproduction) and not _can_be_run(reproduction)
    if reproduction not in (None, finding.reproduction) and not (finding.was_reproduced or is_worse):
        finding.reproduction, finding.reproduction_round, finding.runs = reproduction, session.round, []


def _can_be_run(reproduction: Reproduction | None) -> bool:
    return reproduction is not None and why_unusable(reproduction) is None


def _point(finding: Finding) -> tuple[object, ...]:
    """What is equal where one reviewer reports one fault from two parts."""
    return finding.round, finding.raised_by, finding.file, finding.line, finding.quote, finding.title


def next_id(session: Session) -> str:
    return f"F{len(session.findings) + 1}"


def check_size(answer: Answer) -> None:
    rulings_per_round = len(answer.rulings) // limits.ROUNDS  # it may rule on the findings of every earlier round
    if max(len(answer.findings), rulings_per_round) > limits.FINDINGS_PER_ANSWER:
        raise Refusal(
            "bad_answer",
            f"The answer has more than {limits.FINDINGS_PER_ANSWER} findings. Keep those that matter most.",
        )
    texts = [answer.summary, *(ruling.reason for ruling in answer.rulings)]
    for new in answer.findings:
        texts += [value for value in new.model_dump().values() if isinstance(value, str)]
        if script := new.reproduction:
            texts += [script.command, script.expect, "\n".join(file.path + file.content for file in script.files)]
    with refused_as_a_bad_answer():
        for text in texts:
            limits.check_text("A text in the answer", text, limits.MESSAGE_CHARS)


def add_step(session: Session, finding: Finding, role: Role, author: str, action: Action, note: str = "") -> None:
    finding.history.append(Step(round=session.round, role=role, action=action, note=note, author=author))


def _record_ruling(session: Session, finding: Finding, ruling: Ruling, author: str) -> None:
    if finding.is_comment and ruling.ruling == "withdrawn":
        raise Refusal("bad_answer", f"{finding.id} is not yours to withdraw. Rule it resolved or upheld.")
    if ruling.ruling == "withdrawn" and finding.fails_on(session.snapshot.digest) and not ruling.reason.strip():
        raise Refusal("bad_answer", f"The reproduction of {finding.id} still fails. To withdraw it, give the reason.")
    last = finding.argument[-1]
    already_ruled = last.role == "reviewer" and last.round == session.round
    if already_ruled and last.action != ruling.ruling:
        raise Refusal("bad_answer", f"{finding.id} is ruled both {last.action} and {ruling.ruling}.")
    if already_ruled and ruling.reason not in last.note:
        last.note += f"\n\n{ruling.reason}"
    if already_ruled or ruling.ruling == finding.state:
        return
    finding.state = "open" if ruling.ruling == "upheld" else ruling.ruling
    add_step(session, finding, "reviewer", author, ruling.ruling, ruling.reason)


def _record_finding(session: Session, new: NewFinding, check: Checked, author: str, taken: Collection[str]) -> str:
    """Gives its id. `taken` are those that it may not have: of this answer's others, or another reading's."""
    same_point = (check.file, new.quote, new.title)
    earlier = [
        other
        for other in session.findings
        if (other.file, other.quote, other.title) == same_point
        and other.round < session.round
        and other.id not in taken
    ]
    if earlier:
        # The same point again keeps its id, so that the argument about it stays in one place.
        finding = min(earlier, key=lambda other: abs((other.line or 0) - (check.line or 0)))
        finding.state = "open"
        finding.severity = min(finding.severity, new.severity, key=SEVERITIES.index)  # the more severe of the two
        finding.replacement = finding.replacement if new.replacement is None else new.replacement
        _offer_reproduction(session, finding, new.reproduction)
        note = new.body
        if new.suggestion and new.suggestion != finding.suggestion:
            note += f"\n\nSuggestion:\n\n{new.suggestion}"
        add_step(session, finding, "reviewer", author, "upheld", note)
    else:
        finding = _new_finding(session, new, check)
        session.findings.append(finding)
        add_step(session, finding, "reviewer", author, "raised")
    # A place that is only the reviewer's word does not replace one that was followed from an earlier round.
    if check.place and (check.evidence not in NOT_FOUND or not finding.places):
        finding.places[session.round] = check.place
    return finding.id


def record_comment(session: Session, new: NewFinding, check: Checked, author: str) -> None:
    limits.check_text("The comment", new.body, limits.MESSAGE_CHARS)
    if not new.title.strip():
        raise Refusal("reason_required", "The comment is empty. Say what is wrong with the line.")
    finding = _new_finding(session, new, check)
    finding.is_comment = True
    if check.place:
        finding.places[session.round] = check.place
    session.findings.append(finding)
    add_step(session, finding, "reviewer", author, "raised")


def _new_finding(session: Session, new: NewFinding, check: Checked) -> Finding:
    return Finding(
        id=next_id(session),
        round=session.round,
        severity=new.severity,
        title=new.title,
        body=new.body,
        quote=new.quote,
        suggestion=new.suggestion,
        replacement=new.replacement,
        reproduction=new.reproduction,
        reproduction_round=session.round,
        file=check.file,
        line=check.line,
        evidence=check.evidence,
    )


def unanswered(session: Session, responses: list[Response]) -> list[Finding]:
    """The findings that want an answer, and that these responses pass over."""
    answered = {canonical_id(response.finding) for response in responses}
    return [finding for finding in session.unwaived_findings if finding.id not in answered]
