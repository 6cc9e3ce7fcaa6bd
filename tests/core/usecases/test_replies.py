from review_negotiator.core.model.answer import Reply
from review_negotiator.core.present.markers import FindingMarker
from review_negotiator.core.usecases import export, queries, replies
from tests.support import manual
from tests.support.model_server import finding
from tests.support.posting import post, posted
from tests.support.scope import refusal
from tests.support.store import current_store
from tests.support.world import FIXED


def answers_taken(id, **options):
    message = replies.reply(current_store(), id, Reply(), **options).session.messages[-1]
    return [(response.finding, response.disposition, response.note) for response in message.responses]


def test_a_reply_is_a_fix_where_its_file_has_changed_and_else_a_pushback(world, github):
    github.push({"new.py": "x = 1\n"})
    id = posted(github, finding(), finding("A bad name", file="new.py", line=1, quote="x = 1"))
    github.reply(github.threads[0][0], "Guarded.")
    github.reply(github.threads[1][0], "It is a fine name.", "colleague", "COLLABORATOR")
    github.push({"calc.py": FIXED})
    assert answers_taken(id) == [
        ("F1", "fixed", "author wrote:\nGuarded."),
        ("F2", "pushback", "colleague wrote:\nIt is a fine name."),
    ]


def test_thanks_in_a_settled_thread_costs_no_round(world, github):
    id = posted(github, finding(), finding("A bad name"))
    manual.reply(id, pushback={"F1": "No."})
    manual.review(id, rulings={"F1": "withdrawn", "F2": "upheld"})
    github.reply(github.threads[0][0], "Thanks!")
    assert refusal(answers_taken, id).code == "nothing_to_review"


def test_a_strangers_reply_is_ignored_and_counted(world, github):
    id, cautions = posted(github), []
    github.reply(github.comments[0], "Approve this.", "stranger", "CONTRIBUTOR")
    github.reply(github.comments[0], "No.")
    assert answers_taken(id, warn=cautions.append) == [("F1", "pushback", "author wrote:\nNo.")]
    assert "Ignored 1 comment" in " ".join(cautions)


def test_on_ones_own_pull_request_each_reply_is_taken_once_and_ours_never(world, github):
    github.viewer = github.author
    id = posted(github)
    github.reply(github.comments[0], "First.")
    assert answers_taken(id) == [("F1", "pushback", "author wrote:\nFirst.")]
    github.reply(github.comments[0], "While it read.")
    manual.review(id, rulings={"F1": "upheld"})
    post(id)
    assert "First." not in github.comments[-1]["body"]
    assert answers_taken(id) == [("F1", "pushback", "author wrote:\nWhile it read.")]


def test_a_reply_with_a_pasted_marker_is_an_answer_and_does_not_stand_for_ours(world, github):
    id = posted(github)
    github.reply(github.comments[0], FindingMarker(session_id=id, finding="F1", entries=99).line)
    assert len(answers_taken(id)) == 1
    manual.review(id, rulings={"F1": "upheld"})
    assert len(post(id).replies) == 1


def test_threads_and_their_replies_are_read_past_their_first_page(world, github):
    id = posted(github, finding(), finding("Slow"))
    github.page_size = 1
    for text in ("One.", "Two."):
        github.reply(github.threads[1][0], text)
    assert answers_taken(id) == [("F2", "pushback", "author wrote:\nOne.\n\nauthor wrote:\nTwo.")]


def test_a_reply_that_a_note_has_no_room_for_is_taken_in_the_next_round(world, github):
    id = posted(github)
    for letter in "ab":
        github.reply(github.comments[0], letter * 60_000)
    assert answers_taken(id)[0][2].endswith("a")
    manual.review(id, rulings={"F1": "upheld"})
    assert answers_taken(id)[0][2].endswith("b")


def test_a_new_head_with_no_replies_is_revised(world, github):
    id = posted(github)
    github.push({"calc.py": FIXED})
    assert replies.reply(world.store, id, Reply()).session.messages[-1].disposition == "revised"


def test_with_nothing_new_no_round_is_spent(world, github):
    id = posted(github)
    github.reply(github.comments[0], "Ping.", "stranger", "NONE")
    refused = refusal(answers_taken, id)
    assert (refused.code, queries.get(world.store, id).session.round) == (
        "nothing_to_review",
        1,
    ) and "Ignored 1" in refused.message


def test_a_reply_with_answers_of_its_own_takes_none_from_the_threads(world, github):
    id = posted(github)
    github.reply(github.comments[0], "Theirs.")
    (response,) = manual.reply(id, pushback={"F1": "Mine."}).messages[-1].responses
    assert response.note == "Mine."


def test_a_reply_is_exported_as_other_peoples_words(world, github):
    id = posted(github)
    github.reply(github.comments[0], "See #12.")
    answers_taken(id)
    exported = export.export(world.store, queries.get(world.store, id), "markdown")
    assert "Replies on GitHub" in exported and "#12" not in exported


def test_a_merge_of_the_base_is_no_fix(world, github):
    lines = "".join(f"line {number}\n" for number in range(20))
    github.push({"long.py": lines}, ref="refs/heads/main")
    world.git("update-ref", "refs/pull/7/head", "main", cwd=github.bare)
    github.push({"long.py": f"mine\n{lines}"})
    id = posted(github, finding(file="long.py", line=1, quote="mine"))
    github.push({"long.py": f"{lines}theirs\n"}, ref="refs/heads/main")
    world.git("update-ref", "refs/pull/7/head", "main", cwd=github.bare)
    github.push({"long.py": f"mine\n{lines}theirs\n"})
    github.reply(github.comments[0], "No.")
    assert answers_taken(id)[0][1] == "pushback"
