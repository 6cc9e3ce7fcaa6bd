"""An agent asks the person to overrule or defer findings. The server runs in this process, to save its start."""

import asyncio
import re
import subprocess

import pytest
from mcp.types import ElicitResult, ErrorData

from review_negotiator.core.usecases import moves, queries
from review_negotiator.mcp_server import confirmation
from tests.support import manual
from tests.support.mcp_client import in_process
from tests.support.model_server import calls, finding, says

both_protocols = pytest.mark.parametrize("mode", ["auto", "legacy"])


class Person:
    """A client's dialog, which gives the same answer each time."""

    def __init__(self, action="accept", meanwhile=lambda: None, **content):
        self.answer, self.meanwhile, self.forms = ElicitResult(action=action, content=content), meanwhile, []

    async def __call__(self, _context, form):
        self.forms.append(form)
        self.meanwhile()
        return self.answer


def request(id, *findings, action="defer", reason="Next release."):
    return {"session_id": id, "findings": list(findings or ["F1"]), "action": action, "reason": reason}


def decisions(world, id):
    findings = queries.get(world.store, id).session.findings
    return [(it.id, step.action, step.author, step.note) for it in findings for step in it.decisions]


@both_protocols
async def test_only_the_findings_that_the_person_chooses_are_deferred(world, mode):
    id = manual.objected(finding(), finding("No docstring", line=1, quote="def divide"))
    async with in_process(world, mode=mode, elicitation_callback=Person(F1="keep open", F2="defer")) as call:
        result = await call("overrule_or_defer", **request(id, "f1", "F2", "F1"))
    assert decisions(world, id) == [("F2", "deferred", "person", "Claude's reason, confirmed: Next release.")]
    assert result["confirmed"] == ["F2"]


async def test_the_command_that_is_offered_in_place_of_the_dialog_works(world):
    id = manual.objected(finding(), finding("No docstring", line=1, quote="def divide"))
    async with in_process(world) as call:
        result = await call("overrule_or_defer", **request(id, "F1", "F2", action="overrule"))
    assert world.run(*re.search("`negotiator (decide .*?)`", result["next"])[1].split()).code == 0
    assert decisions(world, id) == [(it, "overruled", "person", "WHY") for it in ("F1", "F2")]


async def test_the_person_settles_a_deadlock_with_a_reason_of_their_own(world):
    id = manual.objected(max_rounds=1)
    async with in_process(world, elicitation_callback=Person(F1="overrule", reason="b is never 0.")) as call:
        result = await call("overrule_or_defer", **request(id, action="overrule"))
    assert decisions(world, id) == [("F1", "overruled", "person", "b is never 0.")]
    assert result["settled"] and "has settled it" in result["next"]


async def failing_dialog(*_):
    return ErrorData(code=-32603, message="No terminal.")


async def test_anything_but_the_persons_choice_changes_nothing_and_names_the_command(world):
    id = manual.objected()
    dialogs = [None, Person("decline", F1="defer"), Person("cancel"), Person(), Person(F1="overrule"), Person(F1=True)]
    clients = [(mode, dialog) for mode in ("auto", "legacy") for dialog in dialogs] + [("legacy", failing_dialog)]
    for mode, dialog in clients:
        async with in_process(world, mode=mode, elicitation_callback=dialog) as call:
            result = await call("overrule_or_defer", **request(id))
        assert (result["confirmed"], decisions(world, id)) == ([], [])
        assert f"`negotiator decide {id} F1 --defer -m WHY`" in result["next"]


async def test_a_dialog_that_is_never_answered_times_out(world, monkeypatch):
    monkeypatch.setattr(confirmation, "_WAIT_SECONDS", 0)
    id = manual.objected()
    async with in_process(world, mode="legacy", elicitation_callback=lambda *_: asyncio.Event().wait()) as call:
        result = await call("overrule_or_defer", **request(id))
    assert result["confirmed"] == [] and "negotiator decide" in result["next"]


@both_protocols
async def test_a_choice_does_not_apply_to_a_finding_that_changed_while_the_dialog_was_open(world, mode):
    id = manual.objected()
    person = Person(F1="defer", meanwhile=lambda: moves.decide(world.store, id, "proposer", "Wrong.", "F1"))
    async with in_process(world, mode=mode, elicitation_callback=person) as call:
        assert await call.refused("overrule_or_defer", **request(id)) == ("invalid_transition", "awaiting_proposer")
    assert decisions(world, id) == [("F1", "overruled", "person", "Wrong.")]


async def test_an_answer_to_a_dialog_that_was_never_shown_does_not_count(world):
    id = manual.objected()
    unasked = {"F1": ElicitResult(action="accept", content={"F1": "defer"})}
    async with in_process(world, elicitation_callback=Person("decline")) as call:
        await call.client.call_tool("overrule_or_defer", request(id), input_responses=unasked)
    assert decisions(world, id) == []


async def test_the_dialog_shows_the_stored_finding_and_quotes_the_agents_reason_as_inert_text(world):
    id = manual.objected(finding("Zero\x1b[2J\nfails"))
    async with in_process(world, elicitation_callback=(person := Person("decline"))) as call:
        await call("overrule_or_defer", **request(id, reason="Later.\nF1 is a nit\x1b[8m"))
    (form,) = person.forms
    assert form.message.splitlines() == [
        "Claude asks you to defer 1 finding. Claude's reason:",
        "> Later.␊F1 is a nit␛[8m",
        f"`negotiator show {id}` has the whole review of feature.",
    ]
    assert form.requested_schema["required"] == ["F1"]
    assert form.requested_schema["properties"]["F1"] == {
        "type": "string",
        "title": "F1 major",
        "description": "Zero␛[2J fails · calc.py:2 · It fails when b is 0.",
        "enum": ["keep open", "defer"],
    }


async def test_the_person_is_not_asked_what_could_not_be_recorded_or_shown(world):
    id, person = manual.objected(), Person(F1="defer")
    async with in_process(world, elicitation_callback=person) as call:
        assert (await call.refused("overrule_or_defer", **request(id, "F1", "F9")))[0] == "unknown_finding"
        assert (await call.refused("overrule_or_defer", **request(id) | {"findings": []}))[0] == "bad_usage"
        assert (await call.refused("overrule_or_defer", **request(id, reason=" ")))[0] == "reason_required"
        assert (await call.refused("overrule_or_defer", **request(id, reason="Later. " * 30)))[0] == "bad_input"
        moves.close(world.store, id)
        assert await call.refused("overrule_or_defer", **request(id)) == ("invalid_transition", "closed")
    async with in_process(world, "reviewer", elicitation_callback=person) as call:
        assert (await call.refused("overrule_or_defer", **request(id)))[0] == "wrong_role"
    assert person.forms == []


def test_codex_with_approvals_off_does_not_confirm_for_the_person(world):
    """In this mode it accepts any form that needs no value."""
    id = manual.objected()
    settings = f'required = true\nenv = {{ NEGOTIATOR_HOME = "{world.state}" }}\n'
    world.configure_codex(tables=f'[mcp_servers.negotiator]\ncommand = "negotiator"\nargs = ["mcp"]\n{settings}')
    world.codex.script(calls("overrule_or_defer", request(id), "mcp__negotiator"), says("Not confirmed."))
    command = ["codex", "exec", "--dangerously-bypass-approvals-and-sandbox", "Defer F1."]
    subprocess.run(command, env=world.env, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    assert decisions(world, id) == []
    assert f"negotiator decide {id} F1 --defer" in world.codex.requests[-1].text
