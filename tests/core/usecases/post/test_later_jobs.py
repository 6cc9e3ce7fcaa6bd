"""Jobs in CI, each with an empty store, that continue one argument from what the pull request has."""

import pytest

from review_negotiator.core.model.post_draft import PostDraft
from review_negotiator.core.present.markers import FindingMarker, ReviewMarker, without_marker
from review_negotiator.core.prompts import build
from review_negotiator.core.usecases import discussion, moves, queries
from review_negotiator.core.usecases.post import PreviewOutdated, prepare_post, send_post
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.github import ACTIONS
from tests.support.model_server import answers, finding
from tests.support.posting import Job, all_posted, post, posted
from tests.support.proving import provable
from tests.support.store import current_store
from tests.support.world import BUGGY, FIXED, finish

DOCSTRING = finding("No docstring", line=1, quote="def divide")
NO_PLACE = finding("No tests", file=None, line=None, quote=None)


@pytest.fixture
def job(world, github):
    return lambda: Job(world, github)


def forge(github, record, **changes):
    """Edit the marker of one of our comments, or of each finding in one of our reviews."""
    if marker := ReviewMarker.parse(record["body"]):
        marker.findings = [listed.model_copy(update=changes) for listed in marker.findings]
    else:
        marker = FindingMarker.parse(record["body"]).model_copy(update=changes)
    github.edit(record, f"{marker.line}\n\n{without_marker(record['body'])}")


def test_findings_come_back_with_their_ids_and_without_a_script(github, job):
    job().review(DOCSTRING, provable(), NO_PLACE).post()
    github.push({"new.py": "x = 1\n"})
    job().review(F1="withdrawn", F2="upheld", F3="upheld").post()
    last = job().review(finding("A bad name", file="new.py", line=1, quote="x = 1"))
    assert [(it.id, it.place and it.place.line, it.reproduction) for it in last.session.findings] == [
        ("F2", 2, None),
        ("F3", None, None),
        ("F4", 1, None),
    ]


def test_running_a_job_again_posts_nothing_and_closes_only_what_was_answered(github, job):
    draft = PostDraft(round=1, event="request-changes")
    post(job().review(finding(), NO_PLACE).id, draft=draft)
    again = job().review(F1="withdrawn", F2="resolved")
    assert post(again.id, draft=draft).is_empty and not again.gate().passed
    github.reply(github.comments[0], "Callers check it.")
    assert job().review(F1="withdrawn", F2="resolved").blockers == [("F2", "major")]


def test_a_reworded_duplicate_joins_the_thread_and_needs_a_waiver_of_its_own(github, job):
    job().review(finding()).post()
    github.reply(github.comments[0], "/defer Later.", "maintainer")
    github.push({"calc.py": "# Sums.\ndef divide(a, b):\n    return a / b\n"})
    second = job().review(finding("A zero divisor is not handled", line=3, quote="a / b"))
    second.post()
    (thread,) = github.threads
    assert "A zero divisor" in all_posted(github) and not github.is_resolved(thread[0]) and not second.gate().passed
    assert job().blockers == [("F2", "major")]
    github.reply(thread[0], "/defer The same.", "maintainer")
    assert job().review().gate().passed


def test_a_fault_that_comes_back_reopens_its_thread_and_is_not_waived_by_the_old_command(github, job):
    job().review(finding()).post()
    github.reply(github.comments[0], "/overrule It is fine.", "maintainer")
    github.push({"calc.py": FIXED})
    job().review(F1="resolved").post()
    github.push({"calc.py": f"{BUGGY}# Again.\n"})
    last = job().review(finding(body="It is back."))
    last.post()
    assert len(github.threads) == 1 and "It is back." in github.comments[-1]["body"] and not github.resolved
    assert not last.gate().passed and job().blockers == [("F2", "major")]


def test_a_force_push_back_to_a_rejected_commit_brings_its_finding_back(github, job):
    job().review(finding()).post()
    github.push({"calc.py": FIXED})
    job().review(F1="resolved").post()
    github.take_head()
    assert not job().review(F1="resolved").gate().passed


def test_a_waiver_does_not_cover_the_same_words_about_other_lines(github, job):
    job().review(finding()).post()
    github.reply(github.comments[0], "/overrule It is fine.", "maintainer")
    github.push({"calc.py": f"def ratio(a, b):\n    return a / b\n{BUGGY}"})
    second = job().review(finding(line=2))
    assert [(it.id, it.place.line) for it in second.session.findings] == [("F1", 4), ("F2", 2)]
    assert second.blockers == [("F2", "major")]


@pytest.mark.parametrize("is_a_new_job", [True, False])
def test_a_waiver_does_not_move_to_new_code_when_its_own_is_gone(github, job, is_a_new_job):
    id = job().review(finding()).post().target.session.session_id
    github.reply(github.comments[0], "/overrule It is fine.", "maintainer")
    github.push({"calc.py": "def divide(a, b):\n    return 0\ndef share(a, b):\n    return a / b\n"})
    id = job().id if is_a_new_job else manual.reply(id).session_id
    assert [it.id for it in manual.review(id, findings=[finding(line=4)]).blockers] == ["F2"]


def test_a_command_that_may_mean_only_one_finding_of_a_thread_waives_none(github, job):
    first, second = job().review(finding()), job().review(finding("Another fault"))
    first.post()
    second.post()
    github.reply(github.comments[0], "/defer Only F1, since the other must be fixed.", "maintainer")
    last = job()
    assert len(last.blockers) == 2 and "Name them first" in last.session.discussion.ignored[0]


def test_a_reply_that_was_written_while_a_job_ran_is_ruled_on_once_by_the_next(github, job):
    job().review(finding()).post()
    github.push({"calc.py": f"{BUGGY}# b is never 0.\n"})
    running = job()
    github.reply(github.comments[0], "Callers check it.")
    running.review(F1="upheld").post()
    assert job().review(F1="withdrawn").blockers == []
    job().review(F1="upheld").post()
    assert job().review(F1="withdrawn").blockers == [("F1", "major")]


@pytest.mark.parametrize("name", ["lib.py", "vendor/lib.py"])
def test_an_exclude_does_not_clear_a_posted_finding_and_the_reviewer_is_not_shown_its_code(github, job, name):
    github.push({"lib.py": BUGGY})
    job().review(finding(file="lib.py", body="Look at `a / b`.")).post()
    github.rebase({".negotiator.toml": f'exclude = ["{name}"]\n'}, {name: BUGGY})
    second = job()
    assert second.blockers == [("F1", "major")] and "a / b" not in second.session.model_dump_json()


@pytest.mark.parametrize("ruling", ["resolved", "withdrawn"])
def test_only_a_person_can_clear_a_posted_finding_whose_file_is_now_excluded(github, job, ruling):
    github.push({"lib.py": BUGGY})
    job().review(finding(file="lib.py")).post()
    github.rebase({".negotiator.toml": 'exclude = ["lib.py"]\n'}, {"lib.py": f"{BUGGY}# Fixed.\n"})
    github.reply(github.comments[0], "Fixed.")
    second = job().review(F1=ruling)
    assert second.blockers == [("F1", "major")] and not second.gate().passed
    assert "No reviewer can clear F1" in second.gate().message
    second.post()
    github.reply(github.comments[0], "/overrule I have read the fix.", "maintainer")
    assert job().review().gate().passed


def test_an_exclude_does_not_let_the_reviewer_resolve_a_finding_about_a_whole_file(github, job):
    github.push({"lib.py": BUGGY})
    job().review(finding(file="lib.py", line=None, quote=None)).post()
    github.rebase({".negotiator.toml": 'exclude = ["lib.py"]\n'}, {"lib.py": BUGGY, "new.py": "x = 1\n"})
    assert job().review(F1="resolved").blockers == [("F1", "major")]


def test_a_finding_whose_details_an_exclude_took_stays_held_in_the_next_session(world, github):
    github.push({"lib.py": BUGGY})
    moves.delete(world.store, posted(github, finding(file="lib.py")))
    manual.review(manual.start(scope=Scope(pull_request="7", exclude=["lib.py"])), rulings={"F1": "upheld"})
    id = manual.start(scope=Scope(pull_request="7"))
    assert manual.review(id, "approve", rulings={"F1": "withdrawn"}).status == "awaiting_proposer"
    world.git("fetch", "-q", github.bare, "refs/pull/7/head")
    assert f"negotiator decide {id} F1 --overrule" in world.run("check", "--commit", github.head).out


def test_a_new_session_does_not_take_a_waiver_that_a_person_took_back(world, github):
    posted(github)
    github.reply(github.comments[0], "/defer Later.", "maintainer")
    assert world.run("review", "--pr", "7", "--json").json["settled"]
    assert world.run("decide", "F1", "--uphold", "-m", "It must be fixed.").code == 0
    for _ in range(2):
        session = manual.review(manual.start(scope=Scope(pull_request="7")), rulings={"F1": "upheld"})
        assert [blocker.id for blocker in session.blockers] == ["F1"]


def test_a_waiver_that_a_person_takes_back_in_one_session_ends_in_the_others(world, github):
    first = posted(github)
    github.reply(github.comments[0], "/defer Later.", "maintainer")
    assert world.run("review", "--pr", "7", "--json").json["settled"]
    assert manual.review(manual.start(scope=Scope(pull_request="7")), "approve").status == "agreed"
    assert world.run("decide", first, "F1", "--uphold", "-m", "It must be fixed.").code == 0
    world.codex.script(answers("request_changes", rulings={"F1": "upheld"}))
    assert [finding["blocks"] for finding in world.run("review", "--pr", "7", "--json").json["findings"]] == [True]


def test_an_agreement_that_rested_on_a_deleted_waiver_is_reviewed_again(world, github):
    id = posted(github)
    github.reply(github.comments[0], "/defer Later.", "maintainer")
    github.push({"new.py": "x = 1\n"})
    manual.reply(id)
    assert manual.review(id, "approve").status == "agreed"
    github.comments.pop()
    world.codex.script(answers("request_changes", rulings={"F1": "upheld"}))
    assert world.run("review", "--pr", "7").code == 10


def test_a_pull_request_of_only_generated_files_can_pass(github, job):
    github.rebase({".gitattributes": "api.py linguist-generated\n"}, {"api.py": "x = 1\n"})
    assert job().review().gate().passed


def test_a_renamed_file_keeps_its_finding_and_its_thread(github, job):
    job().review(finding()).post()
    github.push({"calc.py": None, "maths.py": BUGGY})
    second = job().review(finding(file="maths.py"), finding("In other words", file="maths.py"))
    second.post()
    assert second.blockers == [("F1", "major"), ("F2", "major")] and len(github.threads) == 1


@pytest.mark.parametrize("earlier", [[], [finding(severity="minor")]], ids=["new", "more severe"])
def test_a_machine_that_keeps_its_store_takes_in_what_another_has_posted(world, github, job, earlier):
    keeper = job().review(*earlier)
    keeper.post()
    github.push({"new.py": "x = 1\n"})
    job().review(finding()).post()
    keeper.enter()
    world.codex.script(answers("request_changes", rulings={"F1": "upheld"}))
    for _ in range(2):
        assert world.run("review", "--pr", "7", "--no-tui").code == 10
    assert len(world.codex.requests) == 1


def test_a_waiver_that_was_taken_ends_when_another_machine_posts_its_finding_as_more_severe(world, github, job):
    keeper = job().review(finding())
    keeper.post()
    github.reply(github.comments[0], "/defer Later.", "maintainer")
    assert discussion.refresh(current_store(), keeper.session).blockers == []
    github.push({"new.py": "x = 1\n"})
    job().review(finding(severity="blocker")).post()
    keeper.enter()
    assert discussion.refresh(current_store(), keeper.session).blockers


@pytest.mark.parametrize("is_deleted_first", [True, False])
def test_a_session_that_takes_a_finding_back_keeps_its_waiver_only_while_the_command_stands(github, is_deleted_first):
    first = posted(github)
    github.reply(github.comments[0], "/defer Later.", "maintainer")
    assert queries.get(current_store(), manual.start(scope=Scope(pull_request="7"))).session.blockers == []
    github.push({"new.py": "x = 1\n"})
    if is_deleted_first:
        github.comments.pop()
        session = manual.reply(first)
    else:
        session = manual.reply(first)
        assert session.blockers == []
        github.comments.pop()
    assert [it.id for it in discussion.refresh(current_store(), session).blockers] == ["F1"]


def test_an_overrule_stays_private_when_another_machine_posts_the_same_words(world, github, job):
    first = job().review(finding())
    moves.decide(current_store(), first.id, "proposer", "A private reason.", "F1")
    job().review(finding()).post()
    first.post()
    assert "private" not in all_posted(github)


def test_a_fault_that_comes_back_in_a_session_that_goes_on_is_not_waived_and_is_posted_once(github):
    id = posted(github)
    github.reply(github.comments[0], "/defer Later.", "maintainer")
    github.push({"calc.py": FIXED})
    assert manual.reply(id).blockers == []
    manual.review(id, "approve", rulings={"F1": "resolved"})
    github.push({"calc.py": f"{BUGGY}# Again.\n"})
    manual.reply(id)
    assert [it.id for it in manual.review(id, findings=[finding()]).blockers] == ["F2"]
    post(id)
    assert post(id).is_empty and len(github.threads) == 1 and not github.resolved


def test_a_thread_that_a_person_resolved_is_no_waiver_and_the_reviewer_is_told(github, job):
    job().review(finding()).post()
    github.resolve(github.comments[0])
    second = job()
    assert "marked the threads of these findings as resolved: F1" in build._findings_on_the_pull_request(second.session)
    second.review(F1="upheld").post()
    assert not second.gate().passed and not github.resolved and len(github.threads) == 1


def test_no_command_counts_but_an_unedited_one_from_another_person_who_may_write(github, job):
    github.writers |= {"github-actions", "helper"}
    job().review(finding()).post()
    for login in ("stranger", github.author, ACTIONS, "helper[bot]"):
        github.reply(github.comments[0], "/overrule It is fine.", login, "MEMBER")
    for login in (github.author, "helper[bot]"):
        github.say("/overrule F1 It is fine.", login, "MEMBER")
    github.edit(github.reply(github.comments[0], "Fix it.", "maintainer"), "/overrule It is fine.")
    second = job().review(F1="upheld")
    failure = second.gate()
    assert not failure.passed and "by author on F1: it takes write permission" in failure.message
    assert "was edited" in failure.message and second.id not in failure.message


def test_a_finding_with_no_thread_is_waived_in_the_conversation_but_not_before_it_is_posted(github, job):
    github.say("/defer F1 In advance.", "maintainer")
    job().review(NO_PLACE).post()
    assert job().blockers == [("F1", "major")]
    github.say("/defer F1 Tracked.", "maintainer")
    assert job().review().gate().passed


def test_a_waiver_ends_when_its_finding_is_posted_as_more_severe(github, job):
    job().review(finding()).post()
    github.reply(github.comments[0], "/defer Later.", "maintainer")
    github.push({"new.py": "x = 1\n"})
    job().review(finding(severity="blocker")).post()
    assert job().blockers == [("F1", "blocker")]


@pytest.mark.parametrize("edited", ["comments", "reviews"])
def test_one_edited_marker_neither_closes_a_finding_nor_makes_it_less_severe(github, job, edited):
    job().review(finding()).post()
    forge(github, getattr(github, edited)[0], is_closed=True, severity="nit")
    assert job().blockers == [("F1", "major")]


def test_a_marker_that_is_edited_after_a_waiver_does_not_pass_it_on(github, job):
    job().review(DOCSTRING, finding()).post()
    github.reply(github.comments[0], "/defer Later.", "maintainer")
    forge(github, github.comments[0], first_key=FindingMarker.parse(github.comments[1]["body"]).key)
    assert ("F2", "major") in job().blockers


def test_a_later_comment_of_ours_can_not_move_a_waiver_or_hide_a_requirement_or_use_up_the_ids(github, job):
    job().review(NO_PLACE).post()
    github.say("/overrule F1 It is fine.", "maintainer")
    (listed,) = ReviewMarker.parse(github.reviews[0]["body"]).findings
    other_words = listed.description.model_copy(update={"body": "Division by zero"})
    whole_spec = listed.description.model_copy(update={"requirement": "All of it."})
    for changes in (
        {"description": other_words},
        {"description": whole_spec, "severity": "nit", "first_key": "x-F1", "finding": "F999999"},
    ):
        github.comment({"path": "calc.py", "line": 2, "body": listed.model_copy(update=changes).line}, ACTIONS)
    assert job().blockers == [("F1", "major"), ("F2", "major")]


def test_a_forged_marker_from_anyone_else_adds_and_removes_nothing(github, job):
    job().review(finding()).post()
    marker = FindingMarker.parse(github.comments[0]["body"])
    closed = marker.model_copy(update={"is_closed": True})
    github.reply(github.comments[0], closed.line, "maintainer")
    github.add_review(ReviewMarker(session_id="x", round=1, rulings=0, findings=[closed]).line, "maintainer")
    github.comment(
        {"path": "calc.py", "line": 1, "body": marker.model_copy(update={"first_key": "x-F9"}).line}, "stranger"
    )
    assert job().blockers == [("F1", "major")]


def test_a_thread_whose_marker_was_edited_away_is_still_used(github, job):
    job().review(finding()).post()
    github.edit(github.comments[0], without_marker(github.comments[0]["body"]))
    github.push({"calc.py": FIXED})
    job().review(F1="resolved").post()
    assert [len(thread) for thread in github.threads] == [2] and github.resolved


def test_a_deleted_comment_loses_no_finding_and_gets_one_new_thread(github, job):
    job().review(finding()).post()
    github.comments.clear()
    github.push({"new.py": "x = 1\n"})
    second = job().review(F1="upheld")
    second.post()
    assert not second.gate().passed and len(github.threads) == 1 and "Division by zero" in github.comments[0]["body"]


def test_a_description_with_hostile_paths_is_only_text(github, job):
    job().review(finding(), DOCSTRING).post()
    for comment, path in zip(github.comments, ["../../etc/passwd", "/etc/passwd"], strict=True):
        description = FindingMarker.parse(comment["body"]).description
        forge(github, comment, description=description.model_copy(update={"file": path, "quote": "root"}))
    assert [(it.id, it.place.excerpt) for it in job().session.blockers] == [("F1", []), ("F2", [])]


def test_after_a_change_of_base_the_old_job_fails_and_a_new_one_keeps_the_threads(world, github, job):
    github.push({"new.py": "x = 1\n"})
    world.git("branch", "older", "main", cwd=github.bare)
    world.git("update-ref", "refs/heads/main", "refs/pull/7/head~1", cwd=github.bare)
    job().review(finding("A bad name", file="new.py", line=1, quote="x = 1")).post()
    github.reply(github.comments[0], "/overrule It is fine.", "maintainer")
    agreed = job().review()
    agreed.post()
    github.base = "older"
    assert "pull request has changed" in agreed.gate().message
    job().review(finding()).post()
    assert [thread[0]["path"] for thread in github.threads] == ["new.py", "calc.py"]


def test_findings_past_the_first_hundred_threads_and_the_first_thirty_comments_are_all_kept(github, job):
    head = github.push({"long.py": "".join(f"x{number} = 0\n" for number in range(120))})
    for number in range(110):
        github.comment({"path": "long.py", "line": number + 1, "body": "Why?", "original_commit_id": head}, "colleague")
    job().review(*(finding(f"Fault {n}", file="long.py", line=n + 1, quote=f"x{n} = 0") for n in range(40))).post()
    github.reply(github.comments[-1], "/defer Later.", "maintainer")
    github.push({"new.py": "x = 1\n"})
    second = job().review()
    second.post()
    assert (len(second.blockers), len(github.threads), len(github.resolved)) == (39, 110 + 40, 1)


def test_of_two_jobs_at_once_the_second_adds_only_what_the_first_lacked(github, job):
    first, second = job().review(finding()), job().review(finding("In other words"), finding(), DOCSTRING)
    prepared = prepare_post(current_store(), second.id)
    first.post()
    second.enter()
    with pytest.raises(PreviewOutdated):  # what was a new thread would now be a reply
        send_post(current_store(), prepared)
    second.post()
    assert [len(thread) for thread in github.threads] == [2, 1] and len(job().blockers) == 3


def test_a_job_that_is_killed_halfway_is_finished_by_the_next(world, github, job):
    job().review(finding(), DOCSTRING).post()
    github.push({"calc.py": FIXED})
    job().review(F1="resolved", F2="withdrawn")
    writes = []

    def kill_it_after_the_first_reply():
        writes.append(True)
        if len(writes) == 3:
            posting.kill()

    github.after_write = kill_it_after_the_first_reply
    posting = world.spawn("post", "--yes")
    assert finish(posting).code < 0
    last = job().review(F2="withdrawn")
    last.post()
    assert (len(github.reviews), [len(thread) for thread in github.threads], len(github.resolved)) == (2, [2, 2], 2)
    assert last.gate().passed


def test_our_own_posted_ruling_is_no_waiver_on_another_machine(world, github, job):
    github.viewer = ACTIONS
    id = posted(github)
    moves.decide(world.store, id, "proposer", "It is fine.", "F1")
    post(id)
    assert job().blockers == [("F1", "major")]


def test_a_new_session_on_the_same_machine_keeps_its_threads_and_its_waivers(world, github):
    id = posted(github, finding(), DOCSTRING, finding("A nit", "nit", quote="pass"))
    moves.decide(world.store, id, "proposer", "It is plain.", "F1")
    heir = manual.review(manual.start(scope=Scope(pull_request="7")), rulings={"F2": "upheld"})
    assert [(it.id, it.is_from_a_post) for it in sorted(heir.findings, key=lambda it: it.id)] == [
        ("F2", False),
        ("F3", True),
    ]
    post(heir.session_id)
    assert len(github.threads) == 3
