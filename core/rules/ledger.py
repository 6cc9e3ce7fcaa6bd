"""The ledger of findings: what a reviewer's answer, a proposer's responses and a comment write into it."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from ..base import limits
from ..errors import Refusal
from ..model.answer import Answer, NewFinding, Ruling
from ..model.finding import Finding, Heir, Reproduction, Step, StepAction, canonical_id, more_severe, why_unusable
from ..model.round import Response
from ..model.session import Session
from ..model.spec import Requirement
from ..quotes.evidence import NOT_FOUND, Checked
from ..quotes.surroundings import Surroundings
from . import checklist, guards, proof_state


def add_step(session: Session, finding: Finding, author: str, action: StepAction, note: str = "") -> None:
    finding.history.append(Step(round=session.round, action=action, author=author, note=note))


def next_id(session: Session) -> str:
    posted = session.discussion.highest_number if session.discussion else 0
    return f"F{max([posted, *(finding.number for finding in session.findings)]) + 1}"


def next_order(session: Session) -> int:
    """Return a number for a new response or decision that is higher than that of any earlier one."""
    return sum(len(finding.history) for finding in session.findings)


@contextmanager
def refused_as_a_bad_answer() -> Iterator[None]:
    """Turn any refusal into `bad_answer`, so that the agent whose answer caused it is asked again."""
    try:
        yield
    except Refusal as refusal:
        raise Refusal("bad_answer", refusal.message) from None


# The proposer's side


def record_responses(session: Session, responses: list[Response], author: str) -> None:
    """Add the proposer's responses to the findings' histories. They never change a finding's state."""
    answered = set()
    for response in responses:
        finding = guards.require_finding(session, response.finding)
        limits.check_text(f"The note on {finding.id}", response.note, limits.MESSAGE_CHARS)
        if finding.id in answered:
            raise Refusal("bad_input", f"{finding.id} is answered twice. Give it one answer.")
        if response.lacks_a_reason:
            raise Refusal("reason_required", f"The pushback on {finding.id} needs a reason. Say why.")
        answered.add(finding.id)
        step = Step(
            round=session.round,
            action=response.disposition,
            author=author,
            note=response.note,
            order=next_order(session),
            comment_ids=response.comment_ids,
        )
        finding.history.append(step)


def unanswered(session: Session, responses: list[Response]) -> list[Finding]:
    """List the findings that need an answer, and that these responses leave out."""
    answered = {canonical_id(response.finding) for response in responses}
    return [finding for finding in session.unwaived_findings if finding.id not in answered]


def record_comment(session: Session, new: NewFinding, check: Checked, author: str) -> None:
    limits.check_text("The comment", new.body, limits.MESSAGE_CHARS)
    if not new.title.strip():
        raise Refusal("reason_required", "The comment is empty. Say what is wrong with the line.")
    finding = _add_finding(session, new, check, author)
    finding.is_comment = True
    if check.place:
        finding.places[session.round] = check.place


# Inheritance


def record_inherited(session: Session, copy: Finding) -> None:
    """Add the copy of another review's finding, unless it has the id of the same point in this ledger."""
    if same_point := session.finding(copy.id):
        take_back(same_point)
    else:
        session.findings.append(copy)


def record_heir(session: Session, inherited: Finding, heir: Heir) -> None:
    def identity(finding: Finding) -> tuple[object, ...]:
        return finding.id, finding.severity, *_duplicate_key(finding)  # ids repeat among a round's pending readings

    candidates = [*session.objections, *session.findings]
    if heir.session_id == session.session_id:  # the copy can look exactly like its original, and is not its own heir
        copy = session.finding(heir.finding)
        candidates = [finding for finding in candidates if finding is not copy]
    if finding := next((finding for finding in candidates if identity(finding) == identity(inherited)), None):
        finding.heirs.append(heir)


def forget_heirs(session: Session, session_id: str) -> None:
    for finding in [*session.objections, *session.findings]:
        finding.heirs = [heir for heir in finding.heirs if heir.session_id != session_id]


def take_back(finding: Finding) -> None:
    """Make a finding stand in its own session again, because that session has gone on arguing it."""
    finding.heirs = [heir for heir in finding.heirs if heir.is_on_another_branch]


# The reviewer's side


def record_answer(
    session: Session,
    answer: Answer,
    checks: list[Checked],
    author: str,
    given: Collection[str],
    requirements: Sequence[Requirement] = (),
) -> None:
    """Apply a reviewer's rulings, new findings and requirements, or refuse the answer as `bad_answer`.

    `given` holds the ids of the findings that this reading may rule on. The rest belong to other readings.
    """
    not_given = {finding.id for finding in session.findings if finding.id not in given}
    require_within_limits(answer)
    for ruling in answer.rulings:
        finding = guards.require_finding(session, ruling.finding, "bad_answer")
        if finding.id not in not_given:
            _record_ruling(session, finding, ruling, author)
        elif ruling.ruling == "upheld" and finding.state != "open" and not finding.is_from_tests:
            # Other rulings on such a finding are ignored, but ignoring this one would lose a regression.
            raise Refusal("bad_answer", f"{finding.id} is not yours to reopen. If it is back, report a new finding.")
    reported: dict[str, NewFinding] = {}
    for new, check in zip(answer.findings, checks, strict=True):
        if new not in reported.values():  # an exact copy adds nothing
            finding = _add_or_reopen(session, new, check, author, taken=not_given | reported.keys())
            reported[finding.id] = new
    _follow_the_checklist(session, answer, requirements, author, not_given)
    if session.mode != "advise":
        _require_verdict_to_fit(session, answer, not_given, requirements)


def require_within_limits(answer: Answer) -> None:
    most_rulings = limits.FINDINGS_PER_ANSWER * limits.ROUNDS  # it may rule on the findings of every earlier round
    if len(answer.findings) > limits.FINDINGS_PER_ANSWER or len(answer.rulings) > most_rulings:
        message = f"The answer has more than {limits.FINDINGS_PER_ANSWER} findings. Keep those that matter most."
        raise Refusal("bad_answer", message)
    if len(answer.requirements) > limits.REQUIREMENTS:
        raise Refusal("bad_answer", f"The answer has more than {limits.REQUIREMENTS} requirements. Quote longer ones.")
    texts = [answer.summary, *(ruling.reason for ruling in answer.rulings)]
    texts += [f"{entry.quote}{entry.file}{entry.note}" for entry in answer.requirements]
    for new in answer.findings:
        texts += [value for value in new.model_dump().values() if isinstance(value, str)]
        if script := new.reproduction:
            texts += [script.command, script.expect, "\n".join(file.path + file.content for file in script.files)]
    with refused_as_a_bad_answer():
        for text in texts:
            limits.check_text("A text in the answer", text, limits.MESSAGE_CHARS)


def _record_ruling(session: Session, finding: Finding, ruling: Ruling, author: str) -> None:
    if ruling.ruling != "upheld" and session.is_held(finding):
        return
    if ruling.ruling == "withdrawn":
        if finding.is_comment:
            raise Refusal("bad_answer", f"{finding.id} is not yours to withdraw. Rule it resolved or upheld.")
        if finding.fails_on(session.snapshot.digest) and not ruling.reason.strip():
            message = f"The reproduction of {finding.id} still fails. To withdraw it, give the reason."
            raise Refusal("bad_answer", message)
    last = finding.argument[-1]
    is_ruled_on_already = last.role == "reviewer" and last.round == session.round and last.action != "raised"
    if is_ruled_on_already:  # by this same answer
        if last.action != ruling.ruling:
            raise Refusal("bad_answer", f"{finding.id} is ruled both {last.action} and {ruling.ruling}.")
        if ruling.reason not in last.note:
            last.note += f"\n\n{ruling.reason}"
    elif ruling.ruling != finding.state:
        add_step(session, finding, author, ruling.ruling, ruling.reason)


def _add_or_reopen(session: Session, new: NewFinding, check: Checked, author: str, taken: Collection[str]) -> Finding:
    """Add the finding, or reopen an identical one from an earlier round. An id in `taken` is never reused.

    The same point keeps its id, so that the argument about it stays in one place.
    """
    identical = [
        earlier
        for earlier in session.findings
        if (earlier.current_file, earlier.quote, earlier.title) == (check.file, new.quote, new.title)
        and earlier.predates(session.round)
        and earlier.id not in taken
        and not _is_waived_elsewhere(session, earlier, check)
    ]
    if identical:
        # Take the nearest. A fault that has come back has both a resolved finding and an open copy, so prefer the copy.
        line = check.line or 0
        finding = min(identical, key=lambda earlier: (abs((earlier.line or 0) - line), earlier.state != "open"))
        _reopen(session, finding, new, author)
    else:
        finding = _add_finding(session, new, check, author)
    # If the quote was not found, its place is only the reviewer's word, and does not replace a place that we followed.
    if check.place and (check.evidence not in NOT_FOUND or not finding.places):
        finding.places[session.round] = check.place
    return finding


def _is_waived_elsewhere(session: Session, earlier: Finding, check: Checked) -> bool:
    """Tell whether a finding was waived on other code than this, so that the same words here are a new fault."""
    place = earlier.places.get(session.round)
    if not session.waiver(earlier) or place is None or place.line is None or check.evidence in (None, *NOT_FOUND):
        return False
    first, now = Surroundings.of(earlier.places.get(earlier.round)), Surroundings.of(place)
    if place.outdated or (first and now and not first.resembles(now)):  # its own lines are gone
        return True
    return check.evidence == "verified" and abs((check.line or 0) - place.line) >= earlier.quoted_line_count


def _add_finding(session: Session, new: NewFinding, check: Checked, author: str) -> Finding:
    finding = Finding(
        id=next_id(session),
        severity=new.severity,
        title=new.title,
        body=new.body,
        history=[Step(round=session.round, action="raised", author=author)],
        file=check.file,
        line=check.line,
        quote=new.quote,
        evidence=check.evidence,
        suggestion=new.suggestion,
        replacement=new.replacement,
        reproduction=new.reproduction,
        reproduction_round=session.round,
        why_no_reproduction=new.why_no_reproduction,
    )
    session.findings.append(finding)
    return finding


def _reopen(session: Session, finding: Finding, new: NewFinding, author: str) -> None:
    finding.severity = more_severe(finding.severity, new.severity)
    _offer_replacement(finding, new.replacement)
    _offer_reproduction(session, finding, new)
    note = new.body
    if new.suggestion and new.suggestion != finding.suggestion:
        note += f"\n\nSuggestion:\n\n{new.suggestion}"
    add_step(session, finding, author, "upheld", note)


def _follow_the_checklist(
    session: Session, answer: Answer, requirements: Sequence[Requirement], author: str, not_given: Collection[str]
) -> None:
    """Resolve the findings for requirements that are now met, and give each missing one a finding that stands."""
    if session.spec is None:
        return
    reported = [requirement for requirement in requirements if requirement.is_in_the_spec]
    rulings = {canonical_id(ruling.finding): ruling.ruling for ruling in answer.rulings}
    for finding in session.open_findings:
        is_left_to_the_list = finding.id not in (*not_given, *rulings) and not session.is_held(finding)
        if is_left_to_the_list and (met := checklist.evidence_of_a_fix(session, finding, reported)):
            add_step(session, finding, author, "resolved", met.note or "The requirement is now met.")

    for missing in (requirement for requirement in reported if requirement.state == "missing"):
        earlier = checklist.finding_for(session, missing)
        if earlier is None or (earlier.state != "open" and earlier.id in not_given):
            new = checklist.new_finding(missing, session.spec.name)
            finding = _add_finding(session, new, Checked(None, None, None, None), author)
            finding.requirement = missing.quote
        elif _must_reopen(session, earlier, missing, rulings.get(earlier.id)):
            add_step(session, earlier, author, "upheld", missing.note or "The requirement is missing again.")


def _must_reopen(session: Session, finding: Finding, missing: Requirement, ruling: str | None) -> bool:
    """Tell whether a missing requirement reopens its finding. `ruling` is the same answer's word on that finding."""
    if finding.state == "withdrawn":
        return ruling is None and not checklist.may_stay_missing(session, missing.quote)
    if finding.state == "resolved" and ruling == "resolved":
        raise Refusal("bad_answer", f"{finding.id} is ruled resolved, but `requirements` has it as missing.")
    return finding.state == "resolved"


def _require_verdict_to_fit(
    session: Session, answer: Answer, not_given: Collection[str], requirements: Sequence[Requirement]
) -> None:
    if answer.verdict == "approve":
        # The reviewer may have been told of a waiver that was taken back as it read. The round still can't agree.
        known = [finding for finding in session.blockers if not _was_reinstated_in_this_round(session, finding)]
        own = [finding for finding in known if finding.id not in not_given and not session.is_held(finding)]
        if blocking := ", ".join(_name_for_its_reviewer(session, finding) for finding in own):
            raise Refusal(
                "bad_answer",
                f"The verdict is approve, but blocking findings stay open: {blocking}. Rule on each earlier "
                "one, or request changes.",
            )
        return
    has_grounds = any(
        finding.id not in not_given or session.is_new_comment(finding) for finding in session.open_findings
    )
    if not has_grounds and not proof_state.tests_block(session):
        if any(entry.state == "missing" for entry in requirements):
            raise Refusal(
                "bad_answer",
                "The verdict is request_changes, but each missing requirement is either not in the spec as you quote "
                "it, or has a finding that was withdrawn. Copy the quote exactly, uphold that finding, or approve.",
            )
        raise Refusal(
            "bad_answer",
            "The verdict is request_changes, but no finding is open that you raised or were given to rule on. "
            "Report what must change, or approve.",
        )


def _name_for_its_reviewer(session: Session, finding: Finding) -> str:
    """Name a finding by its id or, if we have only just raised it for a requirement, by its title."""
    return f"“{finding.title}”" if finding.requirement and not finding.predates(session.round) else finding.id


def _was_reinstated_in_this_round(session: Session, finding: Finding) -> bool:
    decision = session.decision(finding)
    return decision is not None and decision.action == "reinstated" and decision.round == session.round


def merge(session: Session, ruled: list[Finding], raised: list[Finding]) -> None:
    """Copy into the real ledger what `record_answer` did to a copy of it."""
    for copy in ruled:
        finding = guards.require_finding(session, copy.id)
        # A person may have added steps since the copy was made, so only the reviewer's new steps are taken.
        finding.history += copy.argument[len(finding.argument) :]
        finding.severity, finding.places = copy.severity, copy.places
        _offer_replacement(finding, copy.replacement)
        _offer_reproduction(session, finding, copy)
    from_other_parts = {_duplicate_key(finding): finding for finding in session.findings if not finding.inherited_from}
    for finding in raised:
        if first := from_other_parts.get(_duplicate_key(finding)):
            _merge_duplicate(session, first, finding)
        else:
            session.findings.append(finding.model_copy(update={"id": next_id(session)}))


def _duplicate_key(finding: Finding) -> tuple[object, ...]:
    """Return a key that is equal where one reviewer reports the same fault from two parts."""
    return finding.round, finding.raised_by, finding.file, finding.line, finding.quote, finding.title


def _merge_duplicate(session: Session, first: Finding, duplicate: Finding) -> None:
    first.severity = more_severe(first.severity, duplicate.severity)
    if duplicate.body not in first.body:
        first.body += f"\n\n{duplicate.body}"
    first.suggestion = first.suggestion or duplicate.suggestion
    if first.replacement is None:
        first.replacement = duplicate.replacement
    if not _can_be_run(first.reproduction):
        _offer_reproduction(session, first, duplicate)


def _offer_replacement(finding: Finding, offered: str | None) -> None:
    if offered is not None and offered != finding.replacement:
        finding.replacement = offered
        finding.comparisons.pop("with_replacement", None)


def _offer_reproduction(session: Session, finding: Finding, report: Finding | NewFinding) -> None:
    """Give a finding the reproduction from another report of it, unless the one that it has is better."""
    offered = report.reproduction
    if finding.reproduction is None:
        finding.why_no_reproduction = report.why_no_reproduction or finding.why_no_reproduction
    if offered is None or offered == finding.reproduction:
        return
    if finding.was_reproduced:  # only the same script can show that the fault is fixed
        return
    if _can_be_run(finding.reproduction) and not _can_be_run(offered):
        return
    finding.reproduction, finding.reproduction_round, finding.why_no_reproduction = offered, session.round, None
    finding.runs, finding.comparisons = [], {}


def _can_be_run(reproduction: Reproduction | None) -> bool:
    return reproduction is not None and why_unusable(reproduction) is None
