"""Sessions on the scripted pull request, reviewed by hand."""

from review_negotiator.core.usecases.post import prepare_post, send_post
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.store import current_store


def objected(*findings, **options):
    return manual.objected(*findings, scope=Scope(pull_request="7"), **options)


def post(id, pr=None):
    return send_post(current_store(), prepare_post(current_store(), id, pr))


def posted(github, *findings, **options):
    """The id of a session whose first round requested changes, and is on GitHub.

    The prepared review is handed straight to the server, which saves half of the runs of `gh`.
    """
    id = objected(*findings, **options)
    review = prepare_post(current_store(), id).as_json()["review"]
    status, answer, _ = github.answer("POST", f"/repos/{github.name}/pulls/{github.number}/reviews", review)
    assert status == 200, answer
    return id


def all_posted(github):
    return "\n".join(it["body"] for it in github.reviews + github.comments)
