"""The person's moves, by their commands."""

import json
import shlex

import pytest

from review_negotiator.core import turn_control
from review_negotiator.core.base.agent_table import CODEX
from review_negotiator.core.model.draft import Draft
from review_negotiator.core.store import sessions
from review_negotiator.core.usecases import checking, moves, personal, queries, questions, scheduling
from tests.support import manual
from tests.support.model_server import Gate, answers, fails, finding, returns, says, shell, together
from tests.support.world import until

DEFER = ("decide", "F1", "--defer", "-m", "Tracked in PAY-212.")
COMMENT = ("comment", "calc.py:1", "-m", "Name the arguments.")


def test_a_question_gets_an_answer_from_the_ledger_and_changes_nothing_else(world):
    id = manual.objected()
    world.codex.script(says("Call `divide(1, 0)`."))
    result = world.run("ask", "f1", "Which input?")
    assert (result.code, result.out.splitlines()[-1]) == (0, "Call `divide(1, 0)`.")
    assert all(words in world.codex.requests[-1].text for words in ("Which input?", "It fails when b is 0."))
    session = queries.get(world.store, id).as_json()
    assert (session["status"], session["round"], session["turn"]) == ("awaiting_proposer", 1, None)
    assert [(it["action"], it["author"]) for it in session["findings"][0]["history"][1:]] == [
        ("asked", "person"),
        ("answered", "codex"),
    ]


@pytest.mark.parametrize("steps", [[says(""), says(" ")], [fails(400, message="No.")]], ids=["silent", "refused"])
def test_a_question_that_gets_no_answer_fails_and_leaves_no_trace_on_the_finding(world, steps):
    id = manual.objected()
    world.codex.script(*steps)
    result = world.run("ask", id, "F1", "Why?", "--json")
    assert (result.code, result.json["state"], result.json["answer"]) == (1, "failed", None)
    assert (
        len(queries.get(world.store, id).session.findings[0].history) == 1
        and queries.get(world.store, id).failed_turn is None
    )


def test_a_question_goes_to_the_findings_own_reviewer_whatever_the_settings_say_now(world):
    manual.review(id := manual.start(), findings=[finding()], author="claude")
    world.claude.script(says("Mine."))
    assert (world.run("ask", id, "F1", "Whose?", "--json").json["answer"], world.codex.requests) == ("Mine.", [])


def test_a_question_holds_up_no_other_move_and_ends_with_its_session(world):
    id = manual.objected()
    world.codex.script(gate := Gate())
    turn = questions.ask(world.store, id, "F1", "Why?")
    gate.wait()
    assert questions.ask(world.store, id, "F1", "Why?").id == turn.id and queries.get(world.store, id).running is None
    assert moves.decide(world.store, id, "proposer", "Fine.", "F1").as_json()["settled"]
    moves.close(world.store, id)
    assert turn_control.get(world.store, turn.id).state == "cancelled"


def test_a_deferral_passes_the_gate_for_that_content_alone_and_is_named_everywhere(world):
    manual.objected()
    assert "Settled after 1 round; F1 deferred" in world.run(*DEFER).out
    for command in (["check"], ["check", "--change"], ["export"], ["show"], ["list"]):
        result = world.run(*command)
        assert result.code == 0 and ("F1 deferred" in result.out or "settled" in result.out), command
        assert "disput" not in result.out
    (sarif,) = json.loads(world.run("export", "--format", "sarif").out)["runs"][0]["properties"]["settled"]
    assert sarif["properties"]["waived"] == "deferred" and sarif["suppressions"]
    world.write("calc.py", "edited\n")
    assert world.run("check").code != 0


def test_a_settled_session_awaits_no_reply(world):
    moves.decide(world.store, manual.objected(), "proposer", "Fine.", "F1")
    assert queries.awaiting_answer(world.store, world.repo) == []


def test_a_waiver_does_not_lift_a_later_reviews_objection(world):
    first = manual.objected()
    moves.decide(world.store, first, "proposer", "Fine.", "F1")
    manual.objected(finding("Another fault"))
    moves.decide(world.store, first, "proposer", "Still fine.", "F1")
    assert not checking.check(world.store, world.repo).passed


def test_a_pass_says_that_its_reviewer_was_told_of_an_earlier_waiver(world):
    moves.decide(world.store, manual.objected(), "proposer", "Later.", "F1", defer=True)
    manual.agreed()
    for command in (["check"], ["check", "--change"], ["export"]):
        assert "1 finding that a person waived earlier" in world.run(*command).out, command


def test_the_gate_follows_the_latest_word_of_a_person_across_sessions(world):
    first = manual.agreed()
    manual.agreed()
    moves.comment(world.store, first, "calc.py", 1, "Wrong name.")
    assert not checking.check(world.store, world.repo).passed
    moves.decide(world.store, first, "proposer", "I misread it.", "F1")
    assert checking.check(world.store, world.repo).passed
    moves.decide(world.store, first, "reviewer", "No, it is wrong.", "F1")
    assert not checking.check(world.store, world.repo).passed


@pytest.mark.parametrize("variable", ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI"])
def test_an_agent_that_runs_decide_before_a_deadlock_is_refused(world, variable):
    id = manual.objected()
    result = world.run(*DEFER, env={variable: "1"})
    assert (result.code, "Only a person" in result.err, queries.get(world.store, id).session.decisions) == (
        2,
        True,
        [],
    )


def test_codex_is_known_by_a_variable_that_it_really_sets(world):
    world.codex.script(shell(f"echo marker-${{{CODEX.marker_variable}:+is-set}}"), answers("approve"))
    world.run("review")
    assert "marker-is-set" in world.codex.requests[-1].text


@pytest.mark.parametrize(
    "flags",
    [
        "F1 f3 --overrule",
        "F1,F3 --defer",
        "{id} F1 F3 --overrule",
        "F1 --finding F3 --overrule",
        "--finding F1 --finding f3 --for proposer",
        "{id} --finding F1,F3 --for proposer --defer",
    ],
)
def test_decide_rules_on_each_finding_that_is_named(world, flags):
    id = manual.objected(finding(), finding("Second"), finding("Third"))
    assert world.run("decide", *flags.format(id=id).split(), "-m", "Fine.").code == 0
    assert [it.id for it in queries.get(world.store, id).session.blockers] == ["F2"]


@pytest.mark.parametrize(
    ("arguments", "decided"),
    [
        ("F2 --overrule", ["F2"]),
        ("f2 --for proposer", ["F1", "F2"]),
        ("f2 --finding F1 --defer", ["F1"]),
        ("f23456 --overrule", ["F1", "F2"]),
        ("f23 --overrule", []),
        ("f2 --overrule", []),
    ],
)
def test_decide_never_guesses_between_a_finding_and_a_session_that_look_alike(world, monkeypatch, arguments, decided):
    monkeypatch.setattr(sessions, "new_id", lambda: "f23456")
    id = manual.objected(finding(), finding("Second"), max_rounds=1)
    result = world.run("decide", *arguments.split(), "-m", "Fine.")
    assert [it.id for it in queries.get(world.store, id).session.waived_findings] == decided
    assert ("could be a finding or a session" in result.err) == (not decided)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "--overrule, --defer or --uphold"),
        ("--overrule --defer", "can't be used together"),
        ("--defer --for reviewer", "Leave --for out"),
        ("--uphold --for proposer", "Leave --for out"),
    ],
)
def test_decide_refuses_flags_that_say_nothing_or_contradict_each_other(world, flags, words):
    result = world.run("decide", "F1", *flags.split(), "-m", "Fine.")
    assert result.code == 2 and words in result.err


def test_upholding_a_finding_takes_its_waiver_back(world):
    id = manual.objected()
    moves.decide(world.store, id, "proposer", "Fine.", "F1")
    assert "Changes requested" in world.run("decide", "F1", "--uphold", "-m", "It matters.").out


def test_a_waiver_without_a_reason_leaves_no_empty_label_in_an_export_or_a_prompt(world):
    manual.objected(finding(), finding("Style", "nit"))
    assert world.run("decide", "F2", "--defer").code == 0
    assert "\nRound 1, a person, deferred\n" in world.run("export").out
    results = json.loads(world.run("export", "--format", "sarif").out)["runs"][0]
    assert '"justification": "A person deferred it."' in json.dumps(results)
    world.codex.script(answers("approve", rulings={"F1": "withdrawn"}))
    world.run("reply", "--pushback", "F1=Callers check.")
    assert "round 1, deferred\n" in world.codex.requests[-1].text


@pytest.mark.parametrize("named", ["F1,F9", ""])
def test_decide_rules_on_nothing_if_a_name_is_wrong_or_empty(world, named):
    id = manual.objected(max_rounds=1)
    assert world.run("decide", "--finding", named, "--for", "proposer", "-m", "Fine.").code == 2
    assert queries.get(world.store, id).session.decisions == []


def test_one_answer_can_go_to_several_findings_and_its_note_keeps_its_commas(world):
    id = manual.objected(*(finding(f"Fault {number}") for number in range(5)))
    world.codex.otherwise = Gate()
    result = world.run("reply", "--fixed", "F1,f2", "--pushback", "F3, F4=No, a=b, F5=0.", "--detach")
    responses = queries.get(world.store, id).session.responses_in(2)
    assert [(it.finding, it.disposition, it.note) for it in responses] == [
        ("F1", "fixed", ""),
        ("F2", "fixed", ""),
        ("F3", "pushback", "No, a=b, F5=0."),
        ("F4", "pushback", "No, a=b, F5=0."),
    ]
    assert "To answer F5, repeat --pushback" in result.err


@pytest.mark.parametrize("flag", ["--reviewer", "--focus", "--test"])
def test_an_option_that_takes_one_value_is_refused_when_it_is_given_two(world, flag):
    result = world.run("review", "--dry-run", flag, "codex", flag, "claude")
    assert result.code == 2 and f"{flag} is given 2 times" in result.err


def test_the_reviewer_is_told_of_a_waiver_and_of_a_comment_and_may_approve_over_the_waiver(world):
    manual.objected()
    world.run(*DEFER)
    world.run(*COMMENT)
    world.write("calc.py", "def divide(top, bottom):\n    return top / bottom\n")
    world.codex.script(answers("approve", rulings={"F2": "withdrawn"}), answers("approve", rulings={"F2": "resolved"}))
    result = world.run("reply", "--fixed", "F2")
    assert (result.code, result.out.splitlines()[0]) == (0, "Agreed after 2 rounds; F1 deferred")
    prompt = world.codex.requests[-1].text
    assert "has waived these findings: F1" in prompt and "raised these findings: F2" in prompt


def test_a_comment_and_a_ruling_are_taken_while_the_reviewer_reads_and_a_comment_keeps_it_from_agreeing(world):
    session, gate = world.held_turn()
    assert [world.run(*move).code for move in (COMMENT, COMMENT, DEFER)] == [0, 0, 0]
    assert world.run("auto", "--only", "F2", "--json").json["error"] == "turn_running"
    gate.released.set()
    view = until(lambda: (view := queries.get(world.store, session["session_id"])).turn.state == "succeeded" and view)
    assert (view.session.status, view.session.messages[-1].verdict) == ("awaiting_proposer", "approve")
    assert [finding.id for finding in view.session.blockers] == ["F2"]


def test_a_comment_follows_its_line_through_edits_that_the_turn_takes_in(world):
    id = manual.start()
    moves.comment(world.store, id, "calc.py", 2, "Guard it.")
    world.write("calc.py", "import math\n" + (world.repo / "calc.py").read_text())
    assert scheduling.start_review(world.store, id).session.findings[0].place.line == 3


@pytest.mark.parametrize(
    ("place", "text", "words"),
    [
        ("calc.py", "No.", "FILE:LINE"),
        ("calc.py:0", "No.", "no line 0"),
        ("calc.py:99", "No.", "has 2 lines"),
        ("../home/x:1", "No.", "no text file"),
        ("calc.py:1", " ", "empty"),
    ],
)
def test_a_comment_that_has_no_line_or_no_text_says_so(world, place, text, words):
    manual.agreed()
    result = world.run("comment", place, "-m", text)
    assert result.code == 2 and words in result.err


def test_a_comments_file_is_named_from_the_folder_that_one_is_in(world):
    world.write("src/calc.py", "x = 1\n")
    manual.agreed()
    (raised,) = world.run(*COMMENT, "--json", cwd=world.repo / "src").json["findings"]
    assert (raised["file"], raised["quote"], raised["raised_by"]) == ("src/calc.py", "x = 1", "person")


def test_handed_findings_are_answered_in_the_draft_and_nothing_is_sent(world):
    id = manual.objected(finding("One"), finding("Two"), finding("Three"))
    personal.save_draft(world.store, id, Draft(round=1, body="Mine."))

    def answering(*ids):
        responses = [{"finding": it, "disposition": "pushback", "note": f"{it} is guarded."} for it in ids]
        return together(says("Let me look."), returns({"summary": "Done.", "responses": responses, "plan": None}))

    world.claude.script(answering("F1"), answering("F1", "F2", "f3"))
    result = world.run("auto", "--only", "f1,F3", "-m", "Keep the signature.")
    assert result.code == 0 and "F3 pushback: f3 is guarded." in result.out
    assert "Keep the signature." in world.claude.requests[-1].text
    draft, session = personal.draft(world.store, id), queries.get(world.store, id).session
    assert (draft.body, list(draft.responses), session.round) == ("Mine.", ["F1", "F3"], 1)
    assert [it.history[-1].action for it in session.findings] == ["handed", "raised", "handed"]


def test_the_retry_offered_for_handed_findings_keeps_the_instruction(world):
    id = manual.objected()
    world.codex.otherwise = fails(400, message="Broken.")
    result = world.run("auto", "--only", "F1", "-m", "Keep {it} as it's now.", "--proposer", "codex")
    retry = next(line for line in result.out.splitlines() if "--only" in line)
    assert shlex.split(retry)[1:] == ["negotiator", "auto", id, "--only", "F1", "-m", "Keep {it} as it's now."]


def test_a_failed_question_advises_no_flag_that_ask_lacks(world):
    manual.objected()
    world.codex.otherwise = fails(400, message="The model gpt-0 does not exist.")
    result = world.run("ask", "F1", "Why?")
    assert "--model" not in result.out
    assert "was refused. A question uses the session's model" in result.out and "gpt-0 does not exist" in result.out
