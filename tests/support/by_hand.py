"""Sessions made in this process, with a reviewer that posts by hand. For tests that are not about an agent."""

from review_negotiator.core import api
from tests.support.model_server import answers, finding


def start(opening="", plan=None, scope=None, **options):
    return api.start(api.preview(scope or api.Scope(plan=plan)), opening, **options).id


def review(id, verdict="request_changes", summary="My position.", findings=(), rulings=None, author="codex"):
    answer = api.Answer.model_validate(answers(verdict, summary, findings, rulings).structured)
    return api.post_answer(id, answer, author).session


def reply(id, body="", fixed=(), pushback=None, disposition=None, **options):
    responses = [api.Response(finding=it, disposition="fixed") for it in fixed]
    responses += [api.Response(finding=it, disposition="pushback", note=why) for it, why in (pushback or {}).items()]
    return api.reply(id, api.Reply(body=body, responses=responses, disposition=disposition), **options).session


def objected(*findings, **options):
    """The id of a session whose first round requested changes."""
    id = start(**options)
    review(id, findings=findings or [finding()])
    return id


def agreed(**options):
    id = start(**options)
    review(id, "approve")
    return id
