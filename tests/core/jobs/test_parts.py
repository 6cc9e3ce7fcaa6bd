"""A long change, as the real agents are shown it: in parts, several at once."""

import os
import signal

from review_negotiator.core.rules import readings
from review_negotiator.core.usecases import briefing, queries
from tests.support import manual
from tests.support.model_server import Gate, answers, fails, finding, says
from tests.support.outcomes import failed, flags
from tests.support.parts import by_part, part_of, parts_asked, write_parts
from tests.support.world import until

LIMIT = fails(429, type="usage_limit_reached")


def prompt(request):
    return request.body["input"][-1]["content"][0]["text"]


def test_the_parts_are_read_at_once_and_joined_in_one_ledger(world):
    write_parts(world, 3)
    fault = finding("Wrong value", file="pkg/part2.py", line=3, quote=" 3 +value_2_2 = 2")
    gates = {1: Gate(answers("approve")), 2: Gate(answers("request_changes", findings=[fault]))}
    world.codex.otherwise = by_part(gates)
    started = world.run("review", "--detach", "-m", "My case.")
    assert "3 calls, on 3 parts" in started.err
    for gate in gates.values():
        gate.wait()
    for gate in gates.values():
        gate.release()
    session = world.run("wait", "--json").json

    assert (session["status"], len(session["messages"])) == ("awaiting_proposer", 2)
    verdicts = [(it["part"], it["verdict"]) for it in session["messages"][1]["readings"]]
    assert verdicts == [(1, "approve"), (2, "request_changes"), (3, "approve")]
    assert [(it["id"], it["evidence"], it["raised_by"]) for it in session["findings"]] == [("F1", "verified", "codex")]
    prompts = {part_of(request): prompt(request) for request in world.codex.requests}
    assert [[f"+value_{n}_27 = 27" in prompts[part] for n in (1, 2, 3)].index(True) for part in (1, 2, 3)] == [0, 1, 2]
    shared = os.path.commonprefix(list(prompts.values()))  # noqa: RUF071 - they are no paths
    assert "added pkg/part3.py" in shared and "My case." in shared and shared.endswith("## The patch, part ")


def test_a_failed_reading_fails_the_turn_and_only_it_is_run_again(world):
    write_parts(world, 3)
    world.codex.otherwise = by_part({1: answers("request_changes", findings=[finding()]), 2: LIMIT})
    result = world.run("review", "--json")
    error = failed(result)
    assert (error["code"], result.json["findings"]) == ("rate_limited", [])
    assert error["message"].startswith("Codex on part 2 of 3 failed. Kept: 2 of 3 readings.")
    assert parts_asked(world.codex) == [1, 2, 3] and "[part 3/3] Answered." in result.err

    world.commit()  # which changes no content
    world.codex.otherwise = answers("approve")
    session = world.run("turn", "--json").json
    assert (parts_asked(world.codex), session["status"], len(session["findings"])) == ([2], "awaiting_proposer", 1)


def test_a_finished_reading_outlives_a_killed_worker(world):
    write_parts(world, 2)
    world.codex.otherwise = by_part({2: (gate := Gate())})
    session = world.run("review", "--detach", "--json").json
    gate.wait()
    until(lambda: queries.get(world.store, session["session_id"]).session.current.pending_readings)
    os.kill(session["turn"]["pid"], signal.SIGKILL)
    until(lambda: not world.processes())
    assert [it["state"] for it in world.run("show", "--json").json["turn"]["readings"]] == ["done", "stopped"]

    world.codex.requests.clear()
    world.codex.otherwise = answers("approve")
    assert (world.run("turn", "--json").json["status"], parts_asked(world.codex)) == ("agreed", [2])


def test_a_reading_that_only_narrates_is_no_approval_of_its_part(world):
    write_parts(world, 2)
    world.codex.otherwise = by_part({2: says("I have read this part, and it looks fine.")})
    assert failed(world.run("review", "--json"))["code"] == "bad_answer"
    assert world.run("check").code == 1


def test_the_gate_fails_until_a_later_round_has_shown_what_was_past_the_limit(world):
    write_parts(world, 3)
    world.codex.otherwise = answers("approve")
    result = world.run("review", "--max-parts", "1", "--max-rounds", "1", "--json")
    assert "`--max-parts 3` reads them now" in result.err and flags(result.json) == [("not_all_shown", 1, None)]
    assert [entry["path"] for entry in result.json["skipped"]] == ["pkg/part2.py", "pkg/part3.py"]
    assert (result.code, result.json["status"], result.json["outcome"]) == (10, "awaiting_proposer", None)
    assert world.run("show").out.startswith("Not agreed yet: round 1 approved what it read, with 2 files not shown")
    assert world.run("auto", "--json").code == 10 and world.claude.requests == []

    gate = world.run("check", "--json")
    assert gate.code == 1
    world.codex.requests.clear()
    results = [world.run(*command.split()[1:]) for command in gate.json["next_steps"]]
    assert [result.code for result in results] == [0] and "claims a fix" not in results[0].err
    shown = "".join(map(prompt, world.codex.requests))
    assert [f"+value_{number}_0" in shown for number in (1, 2, 3)] == [False, True, True]
    assert world.run("check", "--strict").code == 0


def test_a_consult_is_one_call_and_names_what_was_only_in_a_file(world):
    write_parts(world, 2)
    world.codex.otherwise = answers("approve")
    result = world.run("consult", "Safe?")
    assert (result.code, len(world.codex.requests)) == (0, 1)
    assert "only as a file" in result.err and "Skipped pkg/part2.py: not shown" in result.out


def test_a_dry_run_lists_the_parts(world):
    write_parts(world, 2)
    assert world.run("review", "--dry-run", "--json").json["parts"] == [
        {"part": 1, "files": ["calc.py", "pkg/part1.py"]},
        {"part": 2, "files": ["pkg/part2.py"]},
    ]


def test_a_reading_that_runs_out_of_time_does_not_use_up_the_time_of_those_that_wait(world):
    write_parts(world, 2)
    world.codex.otherwise = by_part({1: Gate()})
    result = world.run("review", "--json", "--timeout", "5", env={"NEGOTIATOR_PARALLEL": "1"})
    assert failed(result)["code"] == "timeout"
    assert [reading["state"] for reading in result.json["turn"]["readings"]] == ["failed", "done"]


def test_a_reading_that_is_run_again_after_an_edit_must_rule_on_the_blocker_that_it_had_found(world):
    write_parts(world, 2)
    world.codex.otherwise = by_part({1: answers("request_changes", findings=[finding()]), 2: LIMIT})
    failed(world.run("review", "--json"))
    world.write("pkg/zz.txt", "A note.\n")
    world.codex.otherwise = by_part({1: answers("approve", rulings={"F1": "resolved"}), 2: answers("approve")})
    session = world.run("turn", "--json").json
    assert (session["status"], session["findings"][0]["state"], flags(session)) == ("agreed", "resolved", [])


def test_a_finding_in_a_file_of_several_parts_goes_to_the_part_that_has_its_line(world):
    write_parts(world, 0)
    lines = "".join(f"value_{line} = {line}\n" for line in range(150))
    world.write("long.py", lines)
    id = manual.start()
    manual.review(id, findings=[finding(file="long.py", line=141, quote="value_140 = 140")])
    world.write("long.py", lines.replace("= 140", "= 0"))
    manual.reply(id, fixed=["F1"])
    session = queries.get(world.store, id).session
    (part,) = (assignment.part for assignment in readings.due(session) if assignment.findings)
    assert part > 1 and "+value_140 = 0" in briefing.part_texts(world.store, session, [part])[part]


def test_bytes_that_are_not_utf_8_can_be_told_apart_in_the_prompt(world):
    world.write("menu.txt", "café\ncafè\n".encode("latin-1"))
    world.codex.otherwise = answers("approve")
    world.run("review")
    assert "1 +caf\\xe9\n2 +caf\\xe8" in prompt(world.codex.requests[0])


def test_what_a_kept_reading_objects_to_is_named_while_the_round_is_unfinished(world):
    write_parts(world, 2)
    world.codex.otherwise = by_part({1: answers("request_changes", findings=[finding()]), 2: LIMIT})
    world.run("review")
    assert all("Codex objects so far: Division by zero" in world.run(command).out for command in ("show", "export"))
