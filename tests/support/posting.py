"""Sessions on the scripted pull request, reviewed by hand."""

from review_negotiator.core import api
from tests.support import by_hand


def objected(*findings, **options):
    return by_hand.objected(*findings, scope=api.Scope(pull_request="7"), **options)


def post(id, pr=None):
    return api.send_post(api.prepare_post(id, pr))


def posted(github, *findings, **options):
    """The id of a session whose first round requested changes, and is on GitHub.

    The prepared review is handed straight to the server, which saves half of the runs of `gh`.
    """
    id = objected(*findings, **options)
    review = api.prepare_post(id).as_json()["review"]
    status, answer, _ = github.answer("POST", f"/repos/{github.name}/pulls/{github.number}/reviews", review)
    assert status == 200, answer
    return id


def all_posted(github):
    return "\n".join(it["body"] for it in github.reviews + github.comments)
