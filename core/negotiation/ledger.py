"""The ledger of findings: who may write what in it."""

from .. import limits
from ..errors import Refusal
from .answer import Answer, NewFinding, Ruling
from .evidence import Checked
from .session import SEVERITIES, Finding, Response, Session, Step


def _known(session: Session, finding_id: str, code: str) -> Finding:
    if finding := session.finding(finding_id):
        return finding
    ids = ", ".join(finding.id for finding in session.findings)
    choices = f"Use one of: {ids}." if ids else "This session has no earlier findings."
    raise Refusal(code, f"There is no finding {finding_id}. {choices}")


def record_responses(session: Session, responses: list[Response]) -> list[Response]:
    """Note the proposer's answers. They never change a finding's state."""
    recorded: dict[str, Response] = {}
    for response in responses:
        finding = _known(session, response.finding, "unknown_finding")
        limits.check_text(f"The note on {finding.id}", response.note, limits.MESSAGE_CHARS)
        if finding.id in recorded:
            raise Refusal("bad_input", f"{finding.id} is answered twice. Give it one answer.")
        if response.disposition == "pushback" and not response.note.strip():
            raise Refusal("reason_required", f"The pushback on {finding.id} needs a reason. Say why.")
        recorded[finding.id] = response.model_copy(update={"finding": finding.id})
        step = Step(round=session.round, role="proposer", action=response.disposition, note=response.note)
        finding.history.append(step)
    return list(recorded.values())


def record_answer(session: Session, answer: Answer, checks: list[Checked]) -> None:
    """Apply the reviewer's answer, or refuse it as `bad_answer`."""
    check_size(answer)
    for ruling in answer.rulings:
        _rule(session, ruling)
    for new, check in zip(answer.findings, checks, strict=True):
        _raise(session, new, check)
    if session.mode == "advise":
        return
    blocking = ", ".join(finding.id for finding in session.open_findings if finding.blocking)
    if answer.verdict == "approve" and blocking:
        raise Refusal(
            "bad_answer",
            f"The verdict is approve, but blocking findings stay open: {blocking}. Rule on each earlier "
            "one, or request changes.",
        )
    if answer.verdict == "request_changes" and not session.open_findings:
        raise Refusal(
            "bad_answer",
            "The verdict is request_changes, but no finding is open. Report what must change, or approve.",
        )


def check_size(answer: Answer) -> None:
    if max(len(answer.findings), len(answer.rulings) // limits.ROUNDS) > limits.FINDINGS_PER_ANSWER:
        raise Refusal(
            "bad_answer",
            f"The answer has more than {limits.FINDINGS_PER_ANSWER} findings. Keep those that matter most.",
        )
    texts = [answer.summary, *(ruling.reason for ruling in answer.rulings)]
    texts += [text for new in answer.findings for _, text in new if isinstance(text, str)]
    try:
        for text in texts:
            limits.check_text("A text in the answer", text, limits.MESSAGE_CHARS)
    except Refusal as refusal:
        raise Refusal("bad_answer", refusal.message) from None


def _rule(session: Session, ruling: Ruling) -> None:
    finding = _known(session, ruling.finding, "bad_answer")
    last = finding.history[-1]
    if (last.round, last.role) == (session.round, "reviewer"):
        if last.action != ruling.ruling:
            raise Refusal("bad_answer", f"{finding.id} is ruled both {last.action} and {ruling.ruling}.")
        return
    if ruling.ruling == finding.state:
        return  # it was settled in this way already
    finding.state = "open" if ruling.ruling == "upheld" else ruling.ruling
    finding.history.append(Step(round=session.round, role="reviewer", action=ruling.ruling, note=ruling.reason))


def _raise(session: Session, new: NewFinding, check: Checked) -> None:
    key = (check.file, new.quote, new.title)
    alike = [f for f in session.findings if (f.file, f.quote, f.title) == key]
    if any((f.round, f.line) == (session.round, check.line) for f in alike):
        return  # said twice in one answer
    earlier = (f for f in alike if f.round < session.round)
    finding = min(earlier, key=lambda f: abs((f.line or 0) - (check.line or 0)), default=None)
    if finding is None:
        located = {"file": check.file, "line": check.line, "evidence": check.evidence}
        identity = {"id": f"F{len(session.findings) + 1}", "round": session.round}
        finding = Finding.model_validate(new.model_dump() | located | identity)
        finding.history.append(Step(round=session.round, role="reviewer", action="raised"))
        session.findings.append(finding)
    else:
        # The same point again keeps its id, so that the argument about it stays in one place.
        finding.state = "open"
        finding.severity = min(finding.severity, new.severity, key=SEVERITIES.index)
        finding.history.append(Step(round=session.round, role="reviewer", action="upheld", note=new.body))
    if check.place and (check.evidence != "unverified" or not finding.places):
        finding.places[session.round] = check.place


def unanswered(session: Session, responses: list[Response]) -> list[Finding]:
    """The open findings that these responses pass over."""
    answered = {response.finding.strip().upper() for response in responses}
    return [finding for finding in session.open_findings if finding.id not in answered]
