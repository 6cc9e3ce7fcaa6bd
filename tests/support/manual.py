"""Sessions made in this process, with a reviewer that posts by hand. For tests that are not about an agent."""

from review_negotiator.core.model.answer import Answer, Reply
from review_negotiator.core.model.round import Response
from review_negotiator.core.usecases import moves, queries, replies
from review_negotiator.core.usecases import start as service_start
from review_negotiator.core.usecases.scope import Scope
from review_negotiator.core.usecases.start import preview
from tests.support.model_server import answers, finding
from tests.support.store import current_store


def start(opening="", plan=None, scope=None, **options):
    return service_start.start(
        current_store(), preview(current_store(), scope or Scope(plan=plan)), opening, **options
    ).id


def review(id, verdict="request_changes", summary="My position.", findings=(), rulings=None, author="codex"):
    answer = Answer.model_validate(answers(verdict, summary, findings, rulings).structured)
    return moves.post_review(current_store(), id, answer, author).session


def reply(id, body="", fixed=(), pushback=None, disposition=None, **options):
    responses = [Response(finding=it, disposition="fixed") for it in fixed]
    responses += [Response(finding=it, disposition="pushback", note=why) for it, why in (pushback or {}).items()]
    return replies.reply(
        current_store(), id, Reply(body=body, responses=responses, disposition=disposition), **options
    ).session


def objected(*findings, **options):
    """The id of a session whose first round requested changes."""
    id = start(**options)
    review(id, findings=findings or [finding()])
    return id


def agreed(**options):
    """The id of a session that approved, and so ruled any findings that it inherited resolved."""
    id = start(**options)
    inherited = queries.get(current_store(), id).session.inherited_findings
    review(id, "approve", rulings={it.id: "resolved" for it in inherited if not it.is_from_tests})
    return id
