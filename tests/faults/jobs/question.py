"""`ask`: the question and its answer are both in the finding's history, or neither is."""

from review_negotiator.core.usecases import queries, questions
from review_negotiator.core.usecases.scope import Scope
from tests.faults.jobs.job import TurnJob, has_used_a_tool
from tests.support import manual
from tests.support.model_server import says, shell
from tests.support.store import current_store

_QUESTION, _ANSWER = "Which input makes it fail?", "Any with b = 0."


class Question(TurnJob):
    name = "question"

    def model(self, request):
        return says(_ANSWER) if has_used_a_tool(request) else shell("cat calc.py")

    def prepare(self):
        scope = self.random.choice([Scope(), Scope(commit="HEAD")])  # a commit gets a private checkout
        self.id = manual.objected(scope=scope)
        self.before = queries.get(current_store(), self.id).session

    def start(self):
        return questions.ask(current_store(), self.id, "F1", _QUESTION)

    def command(self):
        return "ask", self.id, "F1", _QUESTION

    def turns(self):
        return queries.get(current_store(), self.id).questions

    def check_done(self):
        session = queries.get(current_store(), self.id).session
        added = session.findings[0].history[len(self.before.findings[0].history) :]
        assert [step.action for step in added] == ["asked", "answered"], added
        assert added[0].note == _QUESTION and added[1].note.startswith(_ANSWER), added
        assert (session.status, session.messages) == (self.before.status, self.before.messages)

    def check_not_done(self):
        view = queries.get(current_store(), self.id)
        assert view.session == self.before and not view.failed_turn
