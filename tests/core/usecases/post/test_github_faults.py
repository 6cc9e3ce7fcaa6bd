import pytest

from review_negotiator.core.present.markers import FindingMarker, ReviewMarker
from tests.support.github import ACTIONS
from tests.support.model_server import finding
from tests.support.posting import objected, post, posted
from tests.support.scope import refusal

UNPROCESSABLE = (422, {"message": "Unprocessable Entity", "errors": ["Line could not be resolved"]}, {})
BAD_GATEWAY = (502, {"message": "Bad Gateway"}, {})


def rate_limit(seconds):
    return 403, {"message": "You have exceeded a secondary rate limit."}, {"Retry-After": seconds}


@pytest.mark.parametrize("failure", [UNPROCESSABLE, BAD_GATEWAY])
def test_a_review_that_fails_is_posted_once_more_with_all_in_its_body(world, github, failure):
    github.failures.append(failure)
    sent = post(objected())
    (review,) = github.reviews
    assert "It fails when b is 0." in review["body"] and github.comments == []
    assert "the findings are in the body" in sent.cautions[0]


def test_a_review_that_arrived_despite_an_error_is_not_posted_again(world, github):
    github.after_write = lambda: BAD_GATEWAY
    sent = post(objected())
    assert ([sent.url], len(github.comments)) == ([review["html_url"] for review in github.reviews], 1)


def test_a_review_that_may_have_arrived_is_not_posted_again(world, github, monkeypatch):
    id, answer, failures = objected(), github.answer, [BAD_GATEWAY]

    def fail_the_first_read_after_a_write(method, path, sent):
        if method == "GET" and github.reviews and failures:
            return failures.pop()
        return answer(method, path, sent)

    monkeypatch.setattr(github, "answer", fail_the_first_read_after_a_write)
    github.after_write = lambda: BAD_GATEWAY
    refused = refusal(post, id)
    assert refused.code == "github_failed" and "whether the review arrived" in refused.message
    assert post(id).is_empty and len(github.reviews) == 1


def test_a_second_failure_is_reported_with_its_reason(world, github):
    github.failures += [UNPROCESSABLE] * 2
    refused = refusal(post, objected())
    assert refused.code == "github_failed" and "Line could not be resolved" in refused.message


def test_the_users_pending_review_is_named_and_left_alone(world, github):
    draft = dict(github.add_review("My draft.", github.viewer, "PENDING"))
    refused = refusal(post, objected())
    assert (refused.code, github.reviews) == ("pending_review", [draft]) and github.url in refused.message


def test_a_short_rate_limit_is_waited_out(world, github):
    github.failures.append(rate_limit(1))
    post(objected())
    assert (len(github.reviews), len(github.comments)) == (1, 1)


def test_a_long_rate_limit_is_refused_with_its_length(world, github):
    github.failures.append(rate_limit(600))
    refused = refusal(post, objected())
    assert (refused.code, github.reviews) == ("rate_limited", []) and "10m" in refused.message


def test_a_marker_that_someone_else_pasted_counts_for_nothing(world, github):
    id = objected()
    github.add_review(ReviewMarker(session_id=id, round=1, rulings=0).line, "stranger")
    github.comment(
        {"path": "calc.py", "line": 2, "body": FindingMarker(session_id=id, finding="F1", entries=1).line},
        "stranger",
        "NONE",
    )
    assert len(post(id).review.comments) == 1


def test_the_token_of_actions_knows_its_own_review(world, github):
    github.viewer = ACTIONS
    assert post(posted(github)).is_empty


def test_files_and_reviews_are_read_past_their_first_page(world, github):
    github.page_size = 1
    github.push({"a.py": "a = 1\n", "z.py": "z = 1\n"})
    github.add_review("Looks fine.", "colleague")
    id = posted(github, finding(file="z.py", line=1, quote="z = 1"))
    assert [comment["path"] for comment in github.comments] == ["z.py"] and post(id).is_empty
