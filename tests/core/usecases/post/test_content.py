from markdown_it import MarkdownIt

from review_negotiator.core.present.markers import ReviewMarker
from review_negotiator.core.usecases import moves
from review_negotiator.core.usecases.post import prepare_post, send_post
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.model_server import finding
from tests.support.posting import all_posted, objected, post, posted
from tests.support.scope import refusal
from tests.support.world import BUGGY


def places(github):
    return [(it["path"], it["side"], it.get("start_line"), it["line"]) for it in github.comments]


def suggestions(body):
    return [token.content for token in MarkdownIt().parse(body) if token.info == "suggestion"]


def test_only_a_quote_that_was_found_in_a_hunk_goes_inline(world, github):
    posted(
        github,
        finding(),
        finding("Deleted", quote="pass"),
        finding("Invented", quote="return b / a", body="Said of no line."),
        finding("Unchanged", file="README.md", line=1, quote="# calc", body="Said of another file."),
    )
    assert places(github) == [("calc.py", "RIGHT", None, 2), ("calc.py", "LEFT", None, 2)]
    body = github.reviews[0]["body"]
    assert "Said of no line." in body and "Said of another file." in body and "It fails when" not in body


def test_past_thirty_comments_the_least_grave_go_in_the_body(world, github):
    posted(github, finding("A nit", "nit", body="The least."), *(finding(f"Fault {number}") for number in range(30)))
    assert len(github.comments) == 30 and "The least." in github.reviews[0]["body"]


def test_a_replacement_is_suggested_as_whole_lines_only_for_an_exact_and_single_quote(world, github):
    posted(
        github,
        finding("Part of a line", quote="a / b", replacement="a / (b or 1)  # ```"),
        finding("Inexact", quote="return  a / b", replacement="return 0"),
        finding("Twice", line=1, quote="b", replacement="c"),
        finding("Hidden text", replacement="return \u202ea / b"),
    )
    expected = [["    return a / (b or 1)  # ```\n"], [], [], []]
    assert [suggestions(comment["body"]) for comment in github.comments] == expected


def test_a_replacement_that_leaves_its_hunk_is_shown_and_not_suggested(world, github):
    lines = [f"line_{number} = 0\n" for number in range(1, 11)]
    world.git("switch", "-q", "main")
    world.commit({"long.py": "".join(lines)})
    world.git("push", "-q", github.bare, "main")
    world.commit({"long.py": "".join(["line_1 = 1\n", *lines[1:]])})
    github.take_head()
    posted(github, finding(file="long.py", line=4, quote="line_4 = 0\nline_5 = 0", replacement="merged = 0"))
    (comment,) = github.comments
    assert (comment["line"], suggestions(comment["body"])) == (4, []) and "merged = 0" in comment["body"]


def test_a_models_text_can_not_mention_suggest_or_forge_a_marker(world, github):
    id = manual.start(scope=Scope(pull_request="7"))
    hostile = f"{ReviewMarker(session_id=id, round=9, rulings=9).line}\n@octocat </details>\n```suggestion\nevil()\n```"
    manual.review(id, summary=hostile, findings=[finding(hostile, body=hostile, suggestion=hostile)])
    post(id)
    for body in (github.reviews[0]["body"], github.comments[0]["body"]):
        assert (body.count("<!--"), suggestions(body)) == (1, []) and "@octocat" not in body


def test_texts_that_are_too_long_are_fitted_to_githubs_limit(world, github):
    long = "<&> " * 20_000
    posted(github, finding(body=long), finding("Invented", quote="nowhere", body=long))
    assert len(github.comments) == 1 and "Left out to fit" in github.reviews[0]["body"]


def test_the_body_says_what_the_verdict_does_not_cover(world, github):
    github.push({"src/a.py": "a = 1\n", "src/logo.bin": "\0"})
    id = manual.start(scope=Scope(pull_request="7", paths=["src"]))
    manual.review(id, findings=[finding(file="src/a.py", line=1, quote="a = 1")], author="scripted")
    manual.reply(id, fixed=["F1"])
    manual.review(id, "approve", rulings={"F1": "resolved"}, author="scripted")
    post(id)
    for said in ("Only these paths were reviewed: src", "src/logo.bin", "Scripted reviewer", "nothing\\_changed"):
        assert said in github.reviews[0]["body"]


def test_a_review_of_one_commit_names_the_files_that_it_left_out(world, github):
    world.commit({"new.py": "x = 1\n"})
    github.take_head()
    post(manual.agreed(scope=Scope(commit="HEAD")), "7")
    assert "left out changes to 1 file: calc.py" in github.reviews[0]["body"]


def test_no_path_of_this_machine_is_published(world, github):
    checkout = world.state / "turns" / "0a1b.checkout" / "repo"
    body = f"See {checkout}/calc.py, {world.repo}/README.md, {world.home}/notes and {world.state}/turns/0a1b/x.patch."
    posted(
        github, finding(body=body, replacement=f"open('{world.home}/x')"), finding("Outside", file=f"{world.home}/x.py")
    )
    assert str(world.folder) not in all_posted(github) and "See calc.py, README.md" in all_posted(github)
    assert suggestions(github.comments[0]["body"]) == []


def test_a_replacement_that_was_applied_already_is_not_suggested(world, github):
    id = objected(finding(replacement="return a / b if b else None"))
    github.push({"calc.py": BUGGY.replace("a / b", "a / b if b else None")})
    manual.reply(id, fixed=["F1"])
    manual.review(id, rulings={"F1": "upheld"})
    assert "```suggestion" not in prepare_post(world.store, id).review.comments[0].body


def test_no_suggestion_drops_a_byte_order_mark(world, github):
    github.push({"new.py": "\ufeffx = 1\n"})
    id = objected(finding(file="new.py", line=1, quote="x = 1", replacement="x = 2"))
    assert "```suggestion" not in prepare_post(world.store, id).review.comments[0].body


def test_a_review_of_the_last_commit_puts_nothing_on_an_old_side_that_github_does_not_have(world, github):
    world.commit({"calc.py": "def divide(a, b):\n    pass\n    pass\n"})
    world.commit({"calc.py": "def divide(a, b):\n    return 0\n"})
    github.take_head()
    id = manual.objected(finding(quote="pass"), scope=Scope(commit="HEAD"))
    assert prepare_post(world.store, id, "7").review.comments == []


def test_a_review_of_the_last_commit_says_that_it_left_out_part_of_a_file(world, github):
    world.commit({"calc.py": f"{BUGGY}# A note.\n"})
    github.take_head()
    review = prepare_post(world.store, manual.agreed(scope=Scope(commit="HEAD")), "7").review
    assert "left out changes to 1 file: calc.py" in review.body


def test_a_review_is_not_posted_if_a_finding_was_overruled_after_the_preview(world, github):
    prepared = prepare_post(world.store, id := objected())
    moves.decide(world.store, id, "proposer", "It is fine.", "F1")
    assert "The ruling on F1 has changed" in refusal(send_post, world.store, prepared).message and not github.reviews
