"""Sessions on the scripted pull request, reviewed by hand."""

import os
import tempfile

from review_negotiator.core.present.markers import FindingMarker, ReviewMarker
from review_negotiator.core.usecases import checking, queries
from review_negotiator.core.usecases.post import prepare_post, send_post
from review_negotiator.core.usecases.scope import Scope
from tests.support import manual
from tests.support.github import ACTIONS
from tests.support.store import current_store


def objected(*findings, **options):
    return manual.objected(*findings, scope=Scope(pull_request="7"), **options)


def post(id, pr=None, draft=None):
    return send_post(current_store(), prepare_post(current_store(), id, pr, draft))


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
    """Every word on the pull request, including those in the hidden markers."""
    bodies = [it["body"] for it in github.reviews + github.comments]
    markers = [ReviewMarker.parse(body) or FindingMarker.parse(body) for body in bodies]
    return "\n".join([*bodies, *(marker.model_dump_json() for marker in markers if marker)])


class Job:
    """A job in CI on the pull request's head. It has an empty store, and its reviewer posts by hand."""

    def __init__(self, world, github):
        self._world, self._github = world, github
        github.viewer = ACTIONS
        self._state = tempfile.mkdtemp(dir=world.folder)
        self.enter()
        self.id = manual.start(scope=Scope(pull_request="7"))

    def enter(self):
        for env in (os.environ, self._world.env):
            env.update(NEGOTIATOR_HOME=self._state, GITHUB_ACTIONS="true")

    @property
    def session(self):
        self.enter()
        return queries.get(current_store(), self.id).session

    @property
    def blockers(self):
        return [(finding.id, finding.severity) for finding in self.session.blockers]

    def review(self, *findings, **rulings):
        """Its verdict is the one that fits what is left."""
        stands = any(rulings.get(id, "upheld") == "upheld" for id, _ in self.blockers)
        manual.review(
            self.id, "request_changes" if findings or stands else "approve", findings=findings, rulings=rulings
        )
        return self

    def post(self):
        self.enter()
        return post(self.id)

    def gate(self):
        self.enter()
        base = self._github.base
        self._world.git("fetch", "-q", self._github.bare, "refs/pull/7/head", f"+{base}:refs/remotes/origin/{base}")
        self._world.git("switch", "-q", "--detach", self._github.head)
        return checking.check(current_store(), self._world.repo, base_ref=f"origin/{base}")
