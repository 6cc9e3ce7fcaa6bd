"""The gate's explain step: it turns a result and its remedy into a message and JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, assert_never

from ..base.text import clip, count, one_line, series, short_series
from ..git.exclusions import glob_matches
from ..model.session import Session
from ..model.source import Skipped, files_in
from ..present import proof_wording, public_json, source_wording, wording
from ..rules.flags import Flag
from . import excludes
from .decision import GateResult, Reason
from .load import GitContent


class Remedy(NamedTuple):
    """The advice for a failure, with its commands."""

    advice: str = ""
    commands: Sequence[str] = ()  # the commands in the advice that the caller may run, in order
    accepted_work_tree: tuple[str, list[str]] | None = None  # its session, and the files that differ


@dataclass(frozen=True)
class CheckResult:
    """The report of `negotiator check`. The fields are the keys of its JSON."""

    passed: bool
    message: str
    session_id: str | None
    changed: list[str]
    skipped: list[Skipped]
    flags: list[Flag]
    next_steps: list[str]  # the shell commands that the message advises, in order
    sessions: list[str]  # every session that a pass rests on, the latest first
    rebased: bool
    left_out: list[str]  # files whose accepted change is not in the content
    unconfirmed: list[str]

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {
            "skipped": public_json.skipped_list(self.skipped),
            "flags": public_json.flag_list(self.flags),
        }


def explain(content: GitContent, result: GateResult, remedy: Remedy) -> CheckResult:
    if remedy.accepted_work_tree:  # this says more than the result's own reason does
        session_id, files = remedy.accepted_work_tree
        result = GateResult(result.reason, session_id, files)
        what = "the commit" if content.commit else "what is staged"
        sentences = [f"Session {session_id} accepted the work tree, but {what} differs in {count(len(files), 'file')}."]
    else:
        sentences = [_describe(content, result)]
    if result.passed:
        sentences += _remarks_on_pass(content, result)
    return CheckResult(
        passed=result.passed,
        message=" ".join([*sentences, remedy.advice]).strip(),
        session_id=result.session_id or None,
        changed=list(result.files),
        skipped=list(result.skipped),
        flags=list(result.flags),
        next_steps=list(remedy.commands),
        sessions=_session_ids(result),
        rebased=result.rebased,
        left_out=list(result.accepted_but_absent),
        unconfirmed=[proof_wording.describe_unconfirmed(check) for check in result.unconfirmed],
    )


def explain_on_a_runner(content: GitContent, result: GateResult, session: Session) -> CheckResult:
    """Explain a failure by what people can do on the session's pull request, since its store ends with the job."""
    from ..present import pull_request  # it is slow to import, and a pass need not wait for it

    if session.snapshot.digest != content.tree or (result.reason == Reason.PARTIAL_REVIEW and not session.paths):
        message = (
            "The review was not of this commit and base, since the pull request has changed. "
            "Its latest job is the one that counts."
        )
    elif step := pull_request.next_step(session):
        message = " ".join(["The review has not accepted this pull request.", step, *wording.notices(session)])
    elif result.reason in (Reason.FILES_SKIPPED, Reason.TEXT_TOO_LARGE):
        message = (
            f"No reviewer was shown {count(len(result.files), 'file')} with text. Take that out of the pull request, "
            "or add it to `exclude` in the .negotiator.toml of the base branch."
        )
    else:
        message = f"{_describe(content, result)} Change the pull request, or the workflow's options."
    return replace(explain(content, result, Remedy()), message=message)


def _describe(content: GitContent, result: GateResult) -> str:
    """Put the result's reason into words."""
    id, load_session = result.session_id, content.records.session
    files = count(len(result.files), "file")
    base_name = source_wording.base_name(content.base.ref)
    match result.reason:
        case Reason.CONTENT_ACCEPTED:
            return f"{wording.headline(load_session(id))}, on this exact content (session {id})."
        case Reason.CHANGES_ACCEPTED:
            ids = _session_ids(result)
            return f"Every change was accepted, in {'session' if len(ids) == 1 else 'sessions'} {short_series(ids)}."
        case Reason.NO_CHANGE:
            return f"There is no change against {base_name}."
        case Reason.CONTENT_REJECTED:
            session = load_session(id)
            state = "It has gone on with other content"
            if session.snapshot.digest == content.tree:
                state = wording.headline(session)
            return f"Session {id} saw this content, but did not accept it. {state}."
        case Reason.FILES_SKIPPED:
            text = f"Session {id} skipped {files} whose text no reviewer was shown."
            globs = excludes.agent_globs(load_session(id))
            if any(glob_matches(glob, path) for glob in globs for path in result.files):
                text += " An agent's exclude does not count: only a person can give one."
            return text
        case Reason.NEVER_REVIEWED:
            return "No negotiation has agreed on this content."
        case Reason.CHANGED_SINCE_REVIEW:
            return f"{files} changed since session {id}."
        case Reason.NEW_SKIPPED_FILES:
            return f"{count(len(result.files), 'skipped file')} changed since session {id}."
        case Reason.CONTENT_NOT_ALL_SHOWN:
            unshown = count(len(load_session(id).snapshot.unshown), "file")
            return f"Session {id} accepted this content, but no reviewer was shown {unshown} of it."
        case Reason.PARTIAL_REVIEW:
            return f"Session {id} accepted this content, but {_gap_in_review(content, load_session(id))}."
        case Reason.UNTRUSTED_BASE:
            return (
                f"There is no change against {base_name}, but that is on no remote's branch, "
                "so nothing shows that it was reviewed. Give --base the last commit that you trust."
            )
        case Reason.FILES_REJECTED:
            return f"Session {id} requested changes to {files} of this content."
        case Reason.FILES_NOT_SHOWN:
            return f"Session {id} accepted this, but no reviewer was shown {files}."
        case Reason.TRAIL_BROKEN:
            share = _share_of_change(content, result)
            return f"The change to {share} is not accepted: session {id} has objected to a part that was."
        case Reason.FILES_NOT_REVIEWED:
            return f"No review has accepted the change to {_share_of_change(content, result)}."
        case Reason.FIX_MISSING:
            return (
                f"Session {id} agreed only after a fix, and this content lacks it. "
                "Add it, or have the whole change reviewed."
            )
        case Reason.TEXT_TOO_LARGE:
            return f"No reviewer was shown {files} with text."
        case Reason.TESTS_FAILED:
            return f"Session {id} ran `{clip(one_line(result.test_command), 100)}` on this content, and it failed."
        case Reason.FINDINGS_REPRODUCED:
            ids = [finding.id for finding in result.findings]
            return f"Session {id} reproduced {short_series(ids, 10)} on this content."
        case Reason.FINDINGS_OPEN:
            first, *others = result.findings
            more = f", and {count(len(others), 'other')}" if others else ""
            title = clip(one_line(first.title), 100)
            return f"Session {id} has a blocking finding open on this change: {first.id} “{title}”{more}."
        case Reason.HAS_CAVEATS:
            accepted = f"Session {id} accepted this content" if len(_session_ids(result)) == 1 else "It would pass"
            return f"{accepted}, but with {series(_caveats(result))}, and --strict allows none."
    assert_never(result.reason)


def _gap_in_review(content: GitContent, session: Session) -> str:
    if session.paths:
        return f"saw only {short_series(session.paths)}"
    if not content.base_is_known:
        return "no default branch is known, so nothing shows that it saw the whole change"
    return f"saw only part of the change against {source_wording.base_name(content.base.ref)}"


def _share_of_change(content: GitContent, result: GateResult) -> str:
    return f"{len(result.files):,} of {count(len(content.changed), 'changed file')}"


def _caveats(result: GateResult) -> list[str]:
    """List what `--strict` objects to."""
    counts = {"skipped file": files_in(result.skipped), "warning": len(result.flags) + len(result.unconfirmed)}
    caveats = [count(number, noun) for noun, number in counts.items() if number]
    if result.rebased:
        caveats.append("a rebase or merge since")
    if result.accepted_but_absent:
        caveats.append(f"{count(len(result.accepted_but_absent), 'file')} left out since")
    return caveats


def _remarks_on_pass(content: GitContent, result: GateResult) -> list[str]:
    """Return a sentence for each thing that a pass relies on, or does not vouch for."""
    remarks = []
    for id, round in result.rounds:
        session = content.records.session(id)
        told = wording.earlier_waivers(session)
        if result.reason == Reason.CONTENT_ACCEPTED:  # its headline names the session's own waivers
            if told:
                remarks.append(f"Its reviewer was {told}.")
            continue
        if waived := wording.waivers(session, round):
            remarks.append(f"That includes a person's ruling in session {id}: {waived}.")
        if told:
            remarks.append(f"The reviewer of session {id} was {told}.")

    if result.rebased:
        remarks.append("It has been rebased or merged since, and its own patch is the same.")
    if result.accepted_but_absent:
        remarks.append(f"Left out since the review: {short_series(result.accepted_but_absent)}.")
    if result.reason != Reason.NO_CHANGE:
        base = content.base
        if not content.base_is_known:
            remarks.append("No default branch is known, so nothing shows what it removes from one.")
        elif content.base_ref is None and base.branch is None and base.commit != content.repo.empty_tree:
            remarks.append("With no remote to compare with, earlier commits were not checked.")
    if result.objecting_consult:
        remarks.append(f"Consult {result.objecting_consult} has since objected.")
    return list(dict.fromkeys(remarks))


def _session_ids(result: GateResult) -> list[str]:
    return list(dict.fromkeys(session_id for session_id, _round in result.rounds))
