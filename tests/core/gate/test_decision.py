"""The gate's decision, given facts from memory: there is no repository and no store."""

from dataclasses import dataclass, field

import pytest

from review_negotiator.core.diff.changes import Edit
from review_negotiator.core.gate.decision import Reason, judge
from review_negotiator.core.gate.facts import Coverage
from review_negotiator.core.rules import machine
from review_negotiator.core.rules.verdicts import ReviewedEdit, RunResult
from tests.support.rules import APPROVAL, OBJECTION, begun, review

TREE = "tree"
PATH = "a.py"
both_rules = pytest.mark.parametrize("by_change", [False, True], ids=["plain", "change"])


def edit(old, new):
    return Edit(PATH, PATH, old, new, line_sum=1)


@dataclass
class FakeContent:
    """One file, which has gone from version "old" to version "new"."""

    changed: dict = field(default_factory=lambda: {PATH: edit("old", "new")})
    shown: tuple = (PATH,)
    exempt: tuple = ()
    merges_cleanly: bool = False
    tree = TREE
    uncaptured = ()
    without_unpushed_commits = None

    def version(self, path):
        return self.changed[path].new

    def base_version(self, path):
        return self.changed[path].old

    def not_exempt(self, session, paths):
        return [path for path in paths if path not in self.exempt]

    def coverage_by(self, session):
        return Coverage(has_whole_change=True, shown=set(self.shown), skipped=[], newly_uncaptured=[])

    def oversized_text_files(self):
        return []

    def patches(self, paths):
        return []

    def base_edits_since(self, commits):
        return []

    def prefetch(self, paths):
        pass

    def line_sum(self, old_path, path):
        return 1

    def reproduced_by(self, edits_by_path):
        return list(edits_by_path) if self.merges_cleanly else []


class FakeRecords:
    def __init__(self):
        self.sessions, self.edits, self.runs = {}, [], []

    def add(self, answer, old="old", new="new", tree=TREE, mode="negotiate"):
        """Record a session whose one round reviewed an edit of the file, and return its id."""
        session_id = f"s{len(self.sessions) + 1}"
        session = begun(mode).model_copy(update={"session_id": session_id})
        session.snapshot.digest = tree
        self.sessions[session_id] = machine.apply(session, review(answer, round=1))
        if mode == "negotiate":
            self.edits.insert(0, ReviewedEdit(edit(old, new), session_id, 1, order=len(self.sessions)))
        return session_id

    def session(self, session_id):
        return self.sessions[session_id]

    def sessions_on(self, tree):
        for session in reversed(self.sessions.values()):
            if session.snapshot.digest == tree:
                yield session, session.mode == "advise"

    def branch_sessions(self):
        return iter([])

    def sessions_with_objections(self):
        return iter([])  # test_open_findings.py covers these

    def reviewed_edits(self, path):
        return self.edits

    def edits_in(self, session_id, round):
        return [reviewed.edit for reviewed in self.edits if reviewed.session_id == session_id]

    def patches_in(self, session_id, round):
        return []

    def cited_files(self, after):
        return []

    def runs_on(self, tree):
        return self.runs if tree == TREE else []


@pytest.fixture
def records():
    return FakeRecords()


def decide(records, by_change, strict=False, **content):
    return judge(FakeContent(**content), records, by_change=by_change, strict=strict)


def test_unreviewed_content_fails(records):
    assert decide(records, by_change=False).reason == Reason.NEVER_REVIEWED
    result = decide(records, by_change=True)
    assert (result.reason, result.files) == (Reason.FILES_NOT_REVIEWED, [PATH])


@both_rules
def test_the_latest_verdict_on_the_same_bytes_decides(records, by_change):
    records.add(APPROVAL)
    objector = records.add(OBJECTION)
    result = decide(records, by_change)
    assert (result.reason, result.session_id) == (Reason.CONTENT_REJECTED, objector)
    records.add(APPROVAL)
    assert decide(records, by_change, strict=True).passed


@both_rules
def test_a_consult_that_objects_is_only_mentioned(records, by_change):
    records.add(APPROVAL)
    consult = records.add(OBJECTION, mode="advise")
    result = decide(records, by_change, strict=True)
    assert (result.passed, result.objecting_consult) == (True, consult)


def test_a_file_that_was_not_shown_must_be_exempt(records):
    records.add(APPROVAL)
    assert decide(records, by_change=False, shown=()).reason == Reason.FILES_SKIPPED
    assert decide(records, by_change=False, shown=(), exempt=(PATH,)).passed


def test_reviews_add_up_only_by_change(records):
    first = records.add(APPROVAL, new="middle", tree="earlier")
    second = records.add(APPROVAL, old="middle", tree="another")
    assert not decide(records, by_change=False).passed
    result = decide(records, by_change=True)
    assert (result.passed, result.rounds) == (True, [(second, 1), (first, 1)])


def test_a_later_objection_to_one_step_breaks_the_chain(records):
    records.add(APPROVAL, new="middle", tree="earlier")
    records.add(APPROVAL, old="middle", tree="another")
    objector = records.add(OBJECTION, new="middle", tree="earlier")
    result = decide(records, by_change=True)
    assert (result.reason, result.session_id) == (Reason.TRAIL_BROKEN, objector)


def test_a_rebase_passes_only_if_it_replays_and_not_with_strict(records):
    records.add(APPROVAL, old="before the rebase", new="as reviewed", tree="earlier")
    assert decide(records, by_change=True).reason == Reason.FILES_NOT_REVIEWED
    assert decide(records, by_change=True, merges_cleanly=True).passed
    result = decide(records, by_change=True, strict=True, merges_cleanly=True)
    assert (result.reason, result.rebased) == (Reason.HAS_CAVEATS, True)


@both_rules
def test_failed_tests_stand_until_the_same_command_passes(records, by_change):
    failure = RunResult(records.add(APPROVAL), finding="", command="make test", round=1, has_failed=True)
    later = records.add(APPROVAL)
    records.runs = [failure._replace(session_id=later, command="true", has_failed=False), failure]
    assert decide(records, by_change).reason == Reason.TESTS_FAILED
    records.runs.insert(0, failure._replace(session_id=later, has_failed=False))
    assert decide(records, by_change).passed
