"""`auto` and `auto --only`, with Codex or Claude, on code or on a plan in a file."""

from review_negotiator.core.model.session import AgentChoice
from review_negotiator.core.usecases import personal, queries, scheduling
from review_negotiator.core.usecases.scope import Scope
from tests.faults.jobs.job import TurnJob, has_used_a_tool
from tests.support import manual
from tests.support.model_server import answers, calls, finding, returns, shell
from tests.support.store import current_store
from tests.support.world import BUGGY, FIXED

_PLAN, _REVISED = "Drop the table.\n", "Back up.\nDrop the table.\n"
_RESPONSES = {"F1": "fixed", "F2": "pushback"}


class _Propose(TurnJob):
    def model(self, request):
        if request.body["model"] == "reviewer":
            return answers("approve", rulings={"F1": "resolved", "F2": "withdrawn"})
        if not self.is_plan and (edit := self._next_edit(request)):
            return edit
        responses = [{"finding": id, "disposition": how, "note": "Because."} for id, how in _RESPONSES.items()]
        return returns({"summary": "My answer.", "responses": responses, "plan": _REVISED if self.is_plan else None})

    def _next_edit(self, request):
        if self.choice.proposer == "codex":
            return None if has_used_a_tool(request) else shell(f"printf %s '{FIXED}' 1<> calc.py")
        path = str(self.repo / "calc.py")
        steps = [calls("Read", {"file_path": path}), calls("Write", {"file_path": path, "content": FIXED}), None]
        return steps[min(2, sum(message["role"] == "assistant" for message in request.body["messages"]))]

    def prepare(self):
        proposer = self.random.choice(["codex", "claude"])
        self.choice = AgentChoice(proposer=proposer, reviewer="codex:reviewer")
        self.is_plan = self.random.random() < 1 / 3
        self.world.write("calc.py", BUGGY)
        plan = self.world.write("plan.md", _PLAN)
        place = {"file": None, "line": 1, "quote": "Drop"} if self.is_plan else {}
        scope = Scope(plan_file=plan) if self.is_plan else Scope()
        self.id = manual.start(scope=scope, choice=self.choice)
        manual.review(self.id, findings=[finding(**place), finding("Slow", **place)], author="codex:reviewer")
        self.before = queries.get(current_store(), self.id).session

    def may_change(self, path):
        if self.is_plan:
            return path == "plan.md"
        return path == "calc.py" or path.startswith("calc.py.tmp.")  # an agent that is killed mid-write leaves that

    def turns(self):
        return queries.get(current_store(), self.id).turns

    def check_done(self):
        name, text = ("plan.md", _REVISED) if self.is_plan else ("calc.py", FIXED)
        assert (self.repo / name).read_text() == text

    def check_not_done(self):
        self._check_no_move_was_made()
        assert personal.draft(current_store(), self.id) is None
        assert (self.repo / "plan.md").read_text() in (_PLAN, _REVISED)

    def _check_no_move_was_made(self):
        session = queries.get(current_store(), self.id).session
        assert (session.status, session.round, session.messages) == ("awaiting_proposer", 1, self.before.messages)
        assert [(it.id, it.state) for it in session.findings] == [("F1", "open"), ("F2", "open")]


class Auto(_Propose):
    name = "auto"

    def start(self):
        return scheduling.start_auto(current_store(), self.id).turn

    def command(self):
        return "auto", self.id

    def check_done(self):
        """The transaction that posts the answer also starts the review, so no kill can come between them."""
        super().check_done()
        session = queries.get(current_store(), self.id).session
        assert (session.status, session.round, len(session.messages)) == ("agreed", 2, 4), self.turns()[-1]
        assert {it.finding: it.disposition for it in session.messages[2].responses} == _RESPONSES


class Hand(_Propose):
    name = "auto --only"

    def start(self):
        return scheduling.hand(current_store(), self.id, list(_RESPONSES)).turn

    def command(self):
        return "auto", self.id, "--only", ",".join(_RESPONSES)

    def check_done(self):
        super().check_done()
        self._check_no_move_was_made()
        assert {
            id: it.disposition for id, it in personal.draft(current_store(), self.id).responses.items()
        } == _RESPONSES
