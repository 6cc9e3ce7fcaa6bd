"""The gate's decision: whether reviewers accepted some content, and if not, why not.

The content is the work tree, the index or a commit. Its change is how it differs from its base. It
includes any unpushed commits of the local default branch or, before a first push, all history. A
round accepts if its reviewer agreed, or if a person waived everything that blocked it. The verdicts
of consults and plans never count.

A file is exempt from review if it has no text, or if it matches a person's `--exclude`, a glob in
the user's settings or the team file, or a deny rule of a reviewing agent. `excludes.py` has the limits.

A pass can have caveats: a skipped file, a flag, a test or reproduction that was not confirmed, a
rebase since the review, or an accepted change to a file that is absent from the content.

`judge` takes five steps. The first failure is the result.

1. Apply one of two rules.

   Plain `check` needs one session that accepted these exact bytes.
   a. Go through the verdicts on this content, from the latest back to the first objection.
   b. An acceptance counts if it is its session's last round, its patch held the whole change, and
      the reviewer was shown every changed file that is not exempt.
   c. If an acceptance covers everything but the unpushed commits, try the `--change` rule. Only its
      pass counts: if it fails too, the plain rule's failure is the result.

   `check --change` needs a trail for each changed file: accepted edits, from any number of sessions,
   that account for the file's current version.
   a. If nothing has changed, pass, provided that the base is on a remote or the user named it, and
      that no review of the commits up to the base objects.
   b. Fail if the latest verdict on these exact bytes is an objection.
   c. Find each file's trail, as `trails.py` describes: a chain of edits from the base version, a
      huge folder of exempt files accepted as a whole, a wider patch from an earlier base, or a
      replay across a clean rebase. An edit stops counting once a later review objects to its result
      or quotes one of its lines. The search is bounded, so it can miss a trail, but never invents one.
   d. Fail if a review objected to a file as it is now, if a file has no trail, or if a session
      agreed only after a fix and the content lacks that fix. After an amend, more than half of the
      fix's lines is enough.
   e. If a trail or a fix is missing, or the pass has a caveat, try steps a and b of the plain
      rule and take the better result. Don't try them if an objection broke a trail.

2. Fail if the work tree has a text file that is too large for any review, and is not exempt.

3. Fail if the tests or a blocking finding's reproduction failed on this content, in any session,
   even a consult, and nothing has cleared that failure. A waiver clears either kind, a later pass
   clears only the tests, and a withdrawal only a reproduction. If one round accepted all the files as
   another tree, as before a rebase, failures on that tree count too. This step is skipped if
   `--change` passed because nothing has changed.

4. Fail if any session has a blocking finding open, not waived and not inherited by another, and the
   content still has the change that it objected to. `objections.py` says when that is so. A later
   acceptance does not help, and nor does closing the session.

5. With `--strict`, fail if the pass has any caveat.

This module does no I/O. It asks for what it needs through the two Protocols in `facts.py`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from ..diff.changes import Edit
from ..model.finding import Finding
from ..model.session import Session
from ..model.source import Skipped
from ..rules import verdicts
from ..rules.flags import Flag, flags_on_accepted_round, raised_flags
from ..rules.proof_state import UnconfirmedCheck, unconfirmed_checks
from ..rules.verdicts import RunResult
from . import objections
from .facts import Content, Records, ReviewHistory
from .objections import SessionFinding
from .trails import Trails, files_lacking_a_fix, find_trails


class Reason(Enum):
    """The reason that the gate passed or failed. The comments refer to the result's `session_id` and `files`."""

    # Passes
    CONTENT_ACCEPTED = auto()  # the session accepted these exact bytes
    CHANGES_ACCEPTED = auto()  # every changed file has a trail
    NO_CHANGE = auto()
    # Step 1, both rules
    CONTENT_REJECTED = auto()  # the session objected to these exact bytes
    FILES_SKIPPED = auto()  # the session skipped the files, which are not exempt
    # Step 1, plain `check`
    NEVER_REVIEWED = auto()
    CHANGED_SINCE_REVIEW = auto()  # the files have changed since the session accepted the branch
    NEW_SKIPPED_FILES = auto()  # the files are new since the session, and no snapshot can hold them
    CONTENT_NOT_ALL_SHOWN = auto()  # the session's prompts had no room for some files
    PARTIAL_REVIEW = auto()  # the session's patch held only part of the change
    # Step 1, `--change`
    UNTRUSTED_BASE = auto()  # nothing has changed, but the base itself may be unreviewed
    FILES_REJECTED = auto()  # the session objected to the files as they are now
    FILES_NOT_SHOWN = auto()  # the session's prompts had no room for the files
    TRAIL_BROKEN = auto()  # the session objected to an accepted edit that the files need
    FILES_NOT_REVIEWED = auto()
    FIX_MISSING = auto()  # the files lack the fix that won the session's agreement
    # Steps 2 to 5
    TEXT_TOO_LARGE = auto()
    TESTS_FAILED = auto()
    FINDINGS_REPRODUCED = auto()
    FINDINGS_OPEN = auto()
    HAS_CAVEATS = auto()


@dataclass(frozen=True)
class GateResult:
    """A reason and its details. Each reason sets only the fields that apply to it."""

    reason: Reason
    session_id: str = ""
    files: Sequence[str] = ()
    round: int | None = None  # the round that had no room for the files
    test_command: str = ""  # the command that failed
    findings: Sequence[Finding] = ()  # the findings that are open, or that stand for a failed run

    # What a pass rests on
    rounds: Sequence[tuple[str, int]] = ()  # session id and round, the latest first
    reviewed_tree: str | None = None  # what was accepted, before a rebase or before files were dropped

    # Caveats, which fail `--strict`
    skipped: Sequence[Skipped] = ()
    flags: Sequence[Flag] = ()
    unconfirmed: Sequence[UnconfirmedCheck] = ()
    rebased: bool = False
    accepted_but_absent: Sequence[str] = ()  # files whose accepted change is not in the content

    objecting_consult: str | None = None  # a pass only mentions it

    @property
    def passed(self) -> bool:
        return self.reason in (Reason.CONTENT_ACCEPTED, Reason.CHANGES_ACCEPTED, Reason.NO_CHANGE)

    @property
    def is_clean_pass(self) -> bool:
        caveats = (self.skipped, self.flags, self.unconfirmed, self.rebased, self.accepted_but_absent)
        return self.passed and not any(caveats)


def judge(content: Content, records: Records, *, by_change: bool, strict: bool) -> GateResult:
    """Decide whether the content passes the gate, by the five steps at the top of this file."""
    rule = _change_rule if by_change else _plain_rule
    result = rule(content, records)
    if not result.passed:
        return result

    if files := content.oversized_text_files():
        return GateResult(Reason.TEXT_TOO_LARGE, result.session_id, files, skipped=result.skipped)

    if result.reason != Reason.NO_CHANGE and (failure := _failed_run(content, records, result)):
        return failure

    if held := objections.held_against(content, records):
        session = held[0].session
        findings = [objection.finding for objection in held if objection.session is session]
        return GateResult(Reason.FINDINGS_OPEN, session.session_id, findings=findings)

    if strict and not result.is_clean_pass:
        return replace(result, reason=Reason.HAS_CAVEATS)
    return result


def _best(results: Iterable[GateResult]) -> GateResult:
    """Return the first pass with no caveats, or else the first pass, or else the first failure."""
    return max(results, key=lambda result: (result.is_clean_pass, result.passed))


# Step 1, plain `check`


def _plain_rule(content: Content, records: Records) -> GateResult:
    result = judge_exact_bytes(content, records) or _never_reviewed(content, records)
    own_work = content.without_unpushed_commits
    if result.passed or own_work is None:
        return result

    on_own_work = judge_exact_bytes(own_work, records)
    if on_own_work and on_own_work.passed:
        # The unpushed commits may have had reviews of their own.
        by_change = _change_rule(content, records)
        if by_change.passed:
            return by_change
    return result


def judge_exact_bytes(content: Content, records: Records) -> GateResult | None:
    """Judge by the sessions that reviewed these exact bytes, or return None if there are none.

    An objection cancels every acceptance before it. Of the acceptances since, the best counts.
    """
    candidates, consult = [], None
    for session, is_consult in records.sessions_on(content.tree):
        if is_consult:
            if consult is None and objects_to(session, content.tree):
                consult = session.session_id
        elif _accepts(session) and session.snapshot.digest == content.tree:
            result = replace(_judge_acceptance(content, session), objecting_consult=consult)
            if result.is_clean_pass:
                return result
            candidates.append(result)
        elif objects_to(session, content.tree):
            candidates.append(_rejected_by(session))
            break
    return _best(candidates) if candidates else None


def _judge_acceptance(content: Content, session: Session) -> GateResult:
    """Pass if the session, which accepted these bytes, was also shown their whole change."""
    coverage = content.coverage_by(session)
    flags = raised_flags(session)

    def result(reason: Reason, files: Sequence[str] = ()) -> GateResult:
        return GateResult(reason, session.session_id, files, skipped=coverage.skipped, flags=flags)

    if coverage.newly_uncaptured:
        return result(Reason.NEW_SKIPPED_FILES, coverage.newly_uncaptured)
    if session.snapshot.unshown:
        return replace(result(Reason.CONTENT_NOT_ALL_SHOWN), round=session.round)
    if not coverage.has_whole_change:
        return result(Reason.PARTIAL_REVIEW)
    not_shown = [path for path in content.changed if path not in coverage.shown]
    if unreviewed := content.not_exempt(session, not_shown):
        return result(Reason.FILES_SKIPPED, unreviewed)
    return replace(
        result(Reason.CONTENT_ACCEPTED),
        rounds=[(session.session_id, session.round)],
        unconfirmed=unconfirmed_checks(session, session.round),
    )


def _never_reviewed(content: Content, records: Records) -> GateResult:
    """Fail, and name the files that changed since the branch's last accepted review, if it has one."""
    for session in records.branch_sessions():
        if session.judges_uncommitted_work and _accepts(session) and not session.paths:
            if files := content.changed_since(session):
                return GateResult(Reason.CHANGED_SINCE_REVIEW, session.session_id, files)
            break
    return GateResult(Reason.NEVER_REVIEWED)


def _accepts(session: Session) -> bool:
    return verdicts.standing_verdict(session, session.round) == "accepted"


def objects_to(session: Session, tree: str) -> bool:
    """Tell whether the session's last verdict on this tree was an objection."""
    round = verdicts.last_word(session, tree)
    return round is not None and verdicts.standing_verdict(session, round) == "objected"


def _rejected_by(session: Session) -> GateResult:
    skipped, flags = session.snapshot.skipped, raised_flags(session)
    return GateResult(Reason.CONTENT_REJECTED, session.session_id, skipped=skipped, flags=flags)


# Step 1, `--change`


def _change_rule(content: Content, records: Records) -> GateResult:
    objector, consult = _latest_objections(content, records)
    if not content.changed:
        # Reverting later work gives the same bytes too, so an objection counts here only if its
        # review led up to the base.
        if objector and content.base_descends_from(objector.snapshot.base_commit or ""):
            return _rejected_by(objector)
        if content.base_is_trusted():
            return GateResult(Reason.NO_CHANGE, skipped=content.uncaptured)
        return GateResult(Reason.UNTRUSTED_BASE)
    if objector:
        return _rejected_by(objector)

    history = ReviewHistory(records)
    trails = find_trails(content, history)
    if trails.rejected:
        latest = max(trails.rejected.values(), key=lambda rejected: rejected.order).session_id
        files = [path for path, rejected in trails.rejected.items() if rejected.session_id == latest]
        return GateResult(Reason.FILES_REJECTED, latest, sorted(files))
    if trails.missing:
        result = _why_no_trail(content, history, trails)
    else:
        result = _missing_fix(content, history, trails) or _changes_accepted(content, history, trails, consult)

    if result.is_clean_pass or trails.breaking_objections:
        return result
    by_exact_bytes = judge_exact_bytes(content, records)
    return _best([result, by_exact_bytes]) if by_exact_bytes else result


def _latest_objections(content: Content, records: Records) -> tuple[Session | None, str | None]:
    """Return the last session to review these bytes, and the id of a later consult, if they object."""
    consult = None
    for session, is_consult in records.sessions_on(content.tree):
        objects = objects_to(session, content.tree)
        if not is_consult:
            return (session if objects else None), consult
        if objects and consult is None:
            consult = session.session_id
    return None, consult


def _why_no_trail(content: Content, history: ReviewHistory, trails: Trails) -> GateResult:
    """Fail with the most specific reason that fits the files which have no trail."""
    files = trails.missing
    not_shown = [history.accepted_without_room(path, content.version(path)) for path in files]
    first = not_shown[0]
    if first and all(not_shown):
        return GateResult(Reason.FILES_NOT_SHOWN, first.session_id, files, round=first.round)
    if objections := trails.breaking_objections:
        return GateResult(Reason.TRAIL_BROKEN, objections[0].session_id, files)
    if all(path in trails.skipped_by for path in files):
        session = history.session(trails.skipped_by[files[0]])
        return GateResult(Reason.FILES_SKIPPED, session.session_id, files, skipped=session.snapshot.skipped)
    return GateResult(Reason.FILES_NOT_REVIEWED, files=files)


def _missing_fix(content: Content, history: ReviewHistory, trails: Trails) -> GateResult | None:
    for round in trails.rounds_used():
        if files := files_lacking_a_fix(content, history, trails, round):
            return GateResult(Reason.FIX_MISSING, round.session_id, files)
    return None


def _changes_accepted(content: Content, history: ReviewHistory, trails: Trails, consult: str | None) -> GateResult:
    """Pass, with the caveats of every session that the trails rest on."""
    rounds = trails.rounds_used()
    flags: list[Flag] = []
    unconfirmed: list[UnconfirmedCheck] = []
    # This goes from the earliest round to the latest, so each session ends up with its latest.
    latest_round_by_session = {round.session_id: round.number for round in reversed(rounds)}
    for session_id, number in latest_round_by_session.items():
        flags += flags_on_accepted_round(history.session(session_id), number)
        unconfirmed += unconfirmed_checks(history.session(session_id), number)
    skipped = [entry for entry in map(history.skipped, trails.edits_used()) if entry]
    skipped_by_path = {entry.path: entry for entry in [*skipped, *content.uncaptured]}
    return GateResult(
        Reason.CHANGES_ACCEPTED,
        session_id=rounds[0].session_id,
        rounds=[(round.session_id, round.number) for round in rounds],
        reviewed_tree=_reviewed_tree(history, trails),
        skipped=[skipped_by_path[path] for path in sorted(skipped_by_path)],
        flags=flags,
        unconfirmed=unconfirmed,
        rebased=_was_rebased(content, history, trails),
        accepted_but_absent=_accepted_but_absent(content, history, trails),
        objecting_consult=consult,
    )


def _reviewed_tree(history: ReviewHistory, trails: Trails) -> str | None:
    """Return the tree of the round that last accepted every changed file, if one round did."""
    last_round, *others = {trail.edits[-1].reviewed_in for trail in trails.by_path.values()}
    return None if others else history.snapshot(last_round).digest


def _was_rebased(content: Content, history: ReviewHistory, trails: Trails) -> bool:
    """Tell whether the base has gained work that one of the accepting rounds did not have."""
    if any(trail.how == "replay" for trail in trails.by_path.values()):
        return True
    rounds = trails.rounds_used()
    snapshots = map(history.snapshot, rounds)
    heads = {snapshot.head for snapshot in snapshots if snapshot.head and snapshot.digest != content.tree}
    gained = content.base_edits_since(heads)
    if gained is None:  # a reviewed commit has been pruned since
        return True
    reviewed = {(edit.path, edit.new) for round in rounds for edit in history.edits_in(round.session_id, round.number)}
    return any((edit.path, edit.new) not in reviewed for edit in gained)


def _accepted_but_absent(content: Content, history: ReviewHistory, trails: Trails) -> list[str]:
    """List the files whose change the accepting rounds also saw, but which the content lacks."""

    def is_absent(edit: Edit, order: int) -> bool:
        if edit.path.endswith("/"):  # the edit stands for a whole crowded folder
            return not any(path.startswith(edit.path) for path in content.changed)
        version = content.version(edit.path)
        if version == edit.new:
            return False
        if trail := trails.by_path.get(edit.path):
            return all(used.order < order for used in trail.edits)
        revert_was_accepted = any(later.order > order for later in history.standing(edit.path, version))
        return version == edit.old and not revert_was_accepted

    paths: set[str] = set()
    for round in trails.rounds_used():
        edits = history.edits_in(round.session_id, round.number)
        paths.update(edit.path for edit in edits if is_absent(edit, round.order))
    return sorted(paths)


# Step 3, failed runs


def _failed_run(content: Content, records: Records, passed: GateResult) -> GateResult | None:
    """Fail if a failed run stands against the content, or against the tree that it was reviewed as."""
    runs = list(records.runs_on(content.tree))
    if passed.reviewed_tree and passed.reviewed_tree != content.tree:
        runs += records.runs_on(passed.reviewed_tree)  # placed last, so a pass on the content itself clears these
    failures = [run for run in runs if run.has_failed]
    waived_tests = {run.command for run in failures if _is_waived_test(records, run)}

    for run in failures:
        session = records.session(run.session_id)
        if run.finding:
            if reproduced := _reproduced_findings(records, session, failures):
                heir = reproduced[0].session
                findings = [finding for holder, finding in reproduced if holder is heir]
                return GateResult(Reason.FINDINGS_REPRODUCED, heir.session_id, findings=findings)
        elif run.command not in waived_tests and not _tests_passed_since(records, run, runs):
            findings = [session.tests_finding] if session.tests_finding else []
            return GateResult(Reason.TESTS_FAILED, run.session_id, test_command=run.command, findings=findings)
    return None


def _tests_findings(records: Records, failure: RunResult) -> list[SessionFinding]:
    """List the findings of the tests that were open after the failure's round, with the copies inherited since."""
    session = records.session(failure.session_id)
    findings = (
        finding for finding in session.findings if finding.is_from_tests and finding.was_open_after(failure.round)
    )
    return [copy for finding in findings for copy in objections.with_heirs(records, session, finding)]


def _is_waived_test(records: Records, failure: RunResult) -> bool:
    """Tell whether the failure is of the test command, and a person waived the finding that it raised."""
    return not failure.finding and any(
        session.waiver(finding) for session, finding in _tests_findings(records, failure)
    )


def _tests_passed_since(records: Records, failure: RunResult, latest_first: list[RunResult]) -> bool:
    """Tell whether a later run of the tests has cleared the failure.

    The same command counts in any session. Another command counts only in a session that has the failure's
    finding, as its own or inherited: there, only a person can change the command.
    """
    later_runs = latest_first[: latest_first.index(failure)]
    passes = [run for run in later_runs if not run.finding and not run.has_failed]
    holders = {session.session_id for session, _ in _tests_findings(records, failure)}
    return any(run.command == failure.command or run.session_id in holders for run in passes)


def _reproduced_findings(records: Records, session: Session, failures: list[RunResult]) -> list[SessionFinding]:
    """List the blocking findings whose current reproduction failed, unless withdrawn or waived, here or by an heir."""
    failed = {(run.finding, run.command) for run in failures if run.session_id == session.session_id}
    reproduced = []
    for finding in session.findings:
        if finding.blocking and finding.reproduction and (finding.id, finding.reproduction.command) in failed:
            copies = objections.with_heirs(records, session, finding)
            if not any(copy.is_set_aside for copy in copies):
                still_open = [copy for copy in copies if copy.finding.state == "open"]
                reproduced.append(still_open[-1] if still_open else copies[0])
    return reproduced
