"""A panel's round of two parts, while other writers race. Every front end is a victim here."""

import json
import shutil
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

from review_negotiator.core import turn_control
from review_negotiator.core.errors import Refusal
from review_negotiator.core.model.session import AgentChoice
from review_negotiator.core.usecases import personal, queries, scheduling
from tests.faults.jobs.job import Job, has_used_a_tool
from tests.support import manual
from tests.support.model_server import answers, finding, shell
from tests.support.parts import part_of, write_parts
from tests.support.store import current_store
from tests.support.terminal import Terminal
from tests.support.world import until

_ROUNDS = 20
_RIVALS = 2
_PARTS = 2
_PANEL = ("codex:one", "codex:two")
_READINGS = [(reviewer, part) for part in range(1, _PARTS + 1) for reviewer in _PANEL]


def _reading_of(request):
    return f"codex:{request.body['model']}", part_of(request)


class Review(Job):
    name = "review"
    victims = ("cli", "worker", "agent", "mcp", "dashboard")

    def __init__(self, world, random, tally):
        super().__init__(world, random, tally)
        self.tokens = (f"note{number}x" for number in count())
        self.acknowledged = {}  # each message that a front end said it had taken, with its session
        self.id = None

    def model(self, request):
        """The readings end one after another, so that a kill can fall between them."""
        if not has_used_a_tool(request):
            return shell("cat calc.py")
        place = _READINGS.index(_reading_of(request))
        time.sleep(place * 0.08)
        return answers("request_changes", findings=[finding()]) if place == 0 else answers("approve")

    def look(self):
        queries.get(current_store(), self.id)

    def _add_work(self, round):
        write_parts(self.world, _PARTS, f"r/{round}")
        self.note_repository()

    def _finish_round(self):
        list(turn_control.follow(current_store(), scheduling.start_review(current_store(), self.id).turn.id))

    def kill_one(self, victim):
        if self.id is None or queries.get(current_store(), self.id).session.round >= _ROUNDS - 3:
            shutil.rmtree(self.world.repo / "r", ignore_errors=True)
            self._add_work(1)
            self.id = manual.start(max_rounds=_ROUNDS, choice=AgentChoice(reviewer=",".join(_PANEL)))
            self._finish_round()
            self.seconds = queries.get(current_store(), self.id).turn.seconds
        round = queries.get(current_store(), self.id).session.round
        self._add_work(round + 1)
        over, moment, rival = threading.Event(), self.random.random(), self.random.uniform(0, 2 * self.seconds)
        with ThreadPoolExecutor() as pool:
            writers = [pool.submit(self._write_elsewhere, over, next(self.tokens)) for _ in range(_RIVALS)]
            writers.append(pool.submit(self._compete, over, rival, next(self.tokens), round))
            try:
                killed = getattr(self, f"_{victim}")(next(self.tokens), moment)
            finally:
                over.set()
            for writer in writers:
                writer.result()
        self._check(victim if killed else None)
        return killed

    def _post(self, id, token, answering=None):
        manual.reply(id, token, disposition="pushback", answering=answering)
        self.acknowledged[token] = id

    def _write_elsewhere(self, over, prefix):
        id = manual.objected(finding(file=None), plan="A plan.", max_rounds=100)
        for number in range(90):
            self._post(id, f"{prefix}{number}")
            manual.review(id, rulings={"F1": "upheld"})
            if over.wait(0.25):
                return

    def _compete(self, over, delay, token, round):
        """A rival for the very round that the victim answers. A later one would have no new work, and so one part."""
        if not over.wait(delay):
            with suppress(Refusal):
                self._post(self.id, token, answering=round)

    def _cli(self, token, moment):
        killed, said = self.kill_cli(("reply", self.id, "-d", "pushback", "-m", token), moment)
        if b"is reviewing" in said:
            self.acknowledged[token] = self.id
        return killed

    def _turn(self, token):
        with suppress(Refusal):
            self._post(self.id, token)
        return scheduling.start_review(current_store(), self.id).running

    def _worker(self, token, moment):
        turn = self._turn(token)
        return bool(turn) and self.kill_worker(turn, moment)

    def _agent(self, token, moment):
        turn = self._turn(token)
        return bool(turn) and self.kill_agent(turn, moment)

    def _mcp(self, token, moment):
        process = self.world.spawn("mcp")

        def send(id, method, **params):
            process.stdin.write(
                json.dumps({"jsonrpc": "2.0", "method": method, "params": params} | id).encode() + b"\n"
            )
            process.stdin.flush()

        client = {"name": "soak", "version": "1"}
        send({"id": 1}, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        if moment > 0.1:  # otherwise it dies as it starts
            process.stdout.readline()
            send({}, "notifications/initialized")
            message = {"session_id": self.id, "role": "proposer", "body": token, "disposition": "pushback"}
            send({"id": 2}, "tools/call", name="post_message", arguments=message)
        if moment > 0.6:
            self._note_answer(process.stdout.readline(), token)
            send({"id": 3}, "tools/call", name="run_turn", arguments={"session_id": self.id})
        time.sleep(moment % 0.1 * 5)
        process.kill()
        for line in process.stdout.readlines():
            self._note_answer(line, token)
        process.communicate()
        return process.returncode < 0

    def _note_answer(self, line, token):
        with suppress(ValueError):  # the kill may have cut it off
            answer = json.loads(line)
            if answer.get("id") == 2 and not answer["result"].get("isError"):
                self.acknowledged[token] = self.id

    def _dashboard(self, token, moment):
        personal.save_draft(current_store(), self.id, None)
        with Terminal(["negotiator", "open", self.id], self.world.env, self.world.repo, (80, 24)) as screen:

            def reached(text):
                screen.until(
                    lambda: (
                        text in screen.text
                        or queries.get(current_store(), self.id).session.status != "awaiting_proposer"
                    )
                )
                return text in screen.text

            looked_over = False
            if moment > 0.1 and reached("push back"):
                screen.send(f"p{token}\x13")
                if moment > 0.4 and (looked_over := reached("⏎ sends")):
                    screen.send("\r")
            time.sleep(moment % 0.1 * 5)
            screen.process.kill()
        if looked_over:
            kept = personal.draft(current_store(), self.id) or queries.get(current_store(), self.id).session
            assert token in kept.model_dump_json(), "what was typed is in neither the draft nor the record"
        return screen.process.returncode < 0

    def _check(self, victim):
        until(lambda: not queries.get(current_store(), self.id).running)
        self.check_nothing_is_left_or_harmed()
        view = queries.get(current_store(), self.id)
        self._check_messages({self.id, *self.acknowledged.values()})
        if view.failed_turn:
            self.check_failure(view.failed_turn, victim)
        elif view.turn.calls == len(_READINGS):
            self.note_duration(view.turn)
        if view.session.status == "awaiting_reviewer":  # it is not stuck: the round can be run again
            self._check_rerun(view.session)
        assert queries.get(current_store(), self.id).session.status == "awaiting_proposer"
        self.world.codex.requests.clear()

    def _check_rerun(self, session):
        kept = {(it.reading.reviewer, it.reading.part) for it in session.current.pending_readings}
        self.tally["readings kept"] += len(kept)
        self.world.codex.requests.clear()
        self._finish_round()
        assert set(map(_reading_of, self.world.codex.requests)) == set(_READINGS) - kept
        assert len(queries.get(current_store(), self.id).session.messages[-1].readings) == len(_READINGS)

    def _check_messages(self, ids):
        sessions = {id: queries.get(current_store(), id).session for id in ids}
        said = Counter((id, m.body) for id, it in sessions.items() for m in it.messages[2::2])
        assert [token for token, id in self.acknowledged.items() if said[id, token] != 1] == []
        assert all(len(it.messages) in (2 * it.round - 1, 2 * it.round) for it in sessions.values())
        self.tally["acknowledged messages"] += len(self.acknowledged)
        self.acknowledged.clear()
