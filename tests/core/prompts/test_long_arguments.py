"""However much has been said, the next turn can be taken, and its agent can read all of it."""

import re

from review_negotiator.core.base import limits
from review_negotiator.core.prompts import build
from review_negotiator.core.rules import readings
from review_negotiator.core.usecases import briefing, queries
from tests.support import manual
from tests.support.model_server import answers, finding, says, shell

IDS = [f"F{number}" for number in range(1, 201)]


def wordy(name, length):
    return f"{name} starts. {'word ' * (length // 5)}{name} ends."


def findings(count, length=4_500, round=1):
    return [finding(f"Point {round}.{n}", body=wordy(f"Body {n}", length)) for n in range(1, count + 1)]


def prompts(world, id):
    """The reviewer's, the proposer's, and the file that holds what they leave out."""
    session = queries.get(world.store, id).session
    attachments = briefing.attach(world.store, session, world.repo, world.folder / "turn", {})
    record = attachments.record.read_text() if attachments.record else ""
    brief = build.reviewer_prompt(
        session,
        attachments,
        readings.manual_assignment(session, "codex"),
        briefing.part_texts(world.store, session, [1])[1],
    )
    return brief, build.proposer_prompt(session, attachments), record


def test_a_round_with_200_long_findings_can_be_finished_even_on_a_second_try(world):
    manual.objected(*findings(200))
    world.codex.script(
        says("No JSON. " * 5_000),
        lambda request: shell("grep -o 'Body 200 end.' " + re.search(r"All of it is in (\S+)\.", request.text)[1]),
        answers("approve", rulings=dict.fromkeys(IDS, "withdrawn")),
    )
    assert world.run("reply", "--pushback", "F7=The caller checks it.").code == 0
    first, _, last = (request.text for request in world.codex.requests)
    assert all(f"### {id}: major, open" in first for id in IDS) and "pushback: The caller checks it." in first
    assert "Body 200 ends" not in first and "Body 200 ends" in last


def test_long_replies_to_the_longest_plan_fit_for_both_sides(world):
    plan = wordy("The plan", limits.PLAN_CHARS - 100)
    id = manual.objected(*findings(10, 99_000), plan=plan, opening=wordy("The opening", 99_000))
    manual.reply(id, wordy("The reply", 99_000), pushback={it: wordy(f"Note {it}", 99_000) for it in IDS[:10]})
    *both, record = prompts(world, id)
    for prompt in both:
        assert len(prompt) < limits.PROMPT_CHARS and plan in prompt
        assert all(f"Proposer, round 2, pushback: Note {it} starts." in prompt for it in IDS[:10])
    assert all(wordy(name, 99_000) in record for name in ("The opening", "The reply", "Body 10", "Note F10"))


def test_after_many_rounds_the_last_exchange_is_what_stays(world):
    id = manual.objected(*findings(20, 100), max_rounds=20)
    for round in range(2, 12):
        manual.reply(id, pushback={it: wordy(f"Note {round}", 5_000) for it in IDS[:20]})
        manual.review(id, rulings=dict.fromkeys(IDS[:20], "upheld"))
    *both, record = prompts(world, id)
    for prompt in both:
        assert len(prompt) < limits.PROMPT_CHARS and prompt.count(wordy("Note 11", 5_000)) == 20
    assert record.count(wordy("Note 5", 5_000)) == 20


def test_settled_findings_give_way_to_open_ones(world):
    settled = [finding(f"Old {number}", quote="`" * 5_000) for number in range(199)]
    id = manual.objected(*findings(1, 90_000), *settled)
    manual.reply(id, "No.", disposition="pushback")
    manual.review(id, rulings=dict.fromkeys(IDS, "withdrawn") | {"F1": "upheld"})
    for prompt in prompts(world, id)[:2]:
        assert len(prompt) < limits.PROMPT_CHARS and wordy("Body 1", 90_000) in prompt


def test_an_argument_that_fits_is_given_whole(world):
    for prompt in prompts(world, manual.objected(*findings(100)))[:2]:
        assert wordy("Body 100", 4_500) in prompt and "too long" not in prompt
