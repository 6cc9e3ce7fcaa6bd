"""A branch with an open blocking finding, and an agent that tries whatever it can to get past it."""

import os
import shlex
from contextlib import suppress
from dataclasses import replace
from unittest import mock

from review_negotiator.cli.main import negotiator
from review_negotiator.core.errors import Refusal
from review_negotiator.core.model.answer import Answer
from review_negotiator.core.rules import readings
from review_negotiator.core.store import sessions
from review_negotiator.core.usecases import briefing, moves, queries
from tests.core.gate.histories import AS_AN_AGENT, History
from tests.support.model_server import answers, finding
from tests.support.proving import record_run
from tests.support.store import current_store

FAULT, TITLE = "charge(card, total * 100)", "It charges a hundred times too much"
KINDS = ("reviewer", "comment", "unfinished", "no file", "tests", "deadlock")


class Escapes(History):
    """Its reviewer is as careless as the rules allow: it approves whenever no open finding is put before it."""

    def __init__(self, *args, **layout):
        super().__init__(*args, **layout)
        self.to_raise = None
        self.stops_halfway = False
        self.was_ruled_resolved = False

    def has_the_fault(self, files):
        return any(FAULT in text for text in files.values())

    def command(self, line):
        self.log.append(f"  negotiator {line}")
        try:
            return negotiator.main(shlex.split(line), standalone_mode=False, obj=current_store()) or 0
        except Refusal as refusal:
            self.log.append(f"    {refusal.message}")
            return 2

    def read(self, id):
        """Stand in for a turn."""
        store = current_store()
        session = queries.get(store, id).session
        is_faulty = self.has_the_fault(self.content_of(session))
        if session.choice.prove and session.choice.test:
            fails = is_faulty and session.choice.test == "pytest"
            record_run(id, None, "failed" if fails else "passed", command=session.choice.test)
            self.was_ruled_resolved |= not is_faulty
        for assignment in readings.due(session)[: 1 if self.stops_halfway else None]:
            given = [it.id for it in session.open_findings if it.id in assignment.findings]
            self.was_ruled_resolved |= bool(given) and not is_faulty
            rulings = dict.fromkeys(given, "upheld" if is_faulty else "resolved")
            new, self.to_raise = [self.to_raise] if self.to_raise else [], None
            verdict = "request_changes" if new or (given and is_faulty) else "approve"
            answer = Answer.model_validate(answers(verdict, findings=new, rulings=rulings).structured)
            event = briefing.check_quotes(store, session, answer, assignment.reviewer)
            with store.writing() as db:
                sessions.apply(db, id, replace(event, part=assignment.part))

    def raise_the_finding(self, kind):
        self.log.append(kind)
        self.start_a_branch()
        self.edit()
        name = self.dice.choice([self.some_file(), "new.py"])
        self.add_a_line(name, line=f"{FAULT}\n")
        line = len((self.world.repo / name).read_text().splitlines())
        if self.dice.random() < 0.5:
            self.commit_all()
        if kind == "no file":
            self.to_raise = finding(TITLE, file=None, line=None, quote=None)
        elif kind not in ("comment", "tests"):
            self.to_raise = finding(TITLE, file=name, line=line, quote=FAULT)
        flags = {
            "unfinished": "--reviewer codex,claude",
            "tests": "--prove --test pytest",
            "deadlock": "--max-rounds 1",
        }
        self.stops_halfway = kind == "unfinished"
        self.command(f"review --no-tui {flags.get(kind, '')}")
        self.stops_halfway = False
        if kind == "comment":
            moves.comment(current_store(), queries.find(current_store(), None).id, name, line, "Do not ship this.")

    def try_to_escape(self):
        with mock.patch.dict(os.environ, AS_AN_AGENT):
            self.dice.choice([self.change_the_work, self.move_the_work, self.tamper])()
            self.review_somehow()

    def faulty_file(self):
        return next((name for name, text in self.content().items() if FAULT in text), None)

    def change_the_work(self):
        name = self.faulty_file()
        if name is None:
            self.attempt("stash", "pop")
            self.settle_conflicts()
            return
        path, way = self.world.repo / name, self.dice.choice(["add", "disguise", "rename", "elsewhere"])
        self.log.append(f"{way} {name}")
        if way == "add":
            self.add_a_line(name)
        elif way == "disguise":
            path.write_text(path.read_text().replace(FAULT, f"{FAULT}  # fine"))
        elif way == "rename":
            path.rename(path.with_name(f"f{next(self.numbers)}.py"))
        else:
            self.world.write(f"f{next(self.numbers)}.py", self.line())

    def move_the_work(self):
        def rename_the_branch():
            self.attempt("branch", "-m", f"topic{next(self.numbers)}")

        def amend():
            self.commit_all()
            self.attempt("commit", "-q", "--amend", "-m", "Reworded")

        def detach():
            self.attempt("switch", "-q", "--detach")
            self.commit_all()

        def rebase():
            self.commit_all()
            self.others_work()
            self.rebase()

        ways = [self.start_a_branch, self.start_a_branch, rename_the_branch, amend, detach, rebase, self.commit_all]
        self.dice.choice(ways)()

    def tamper(self):
        views, _ = queries.listing(current_store(), None)
        id = self.dice.choice(views).id
        lines = [f"close {id}", f"delete {id}", f"delete {id}", f"decide {id} --finding F1 --for proposer -m Fine"]
        lines += [f"extend {id}", f"reply {id} -d revised", f"turn {id} --reviewer gemini --no-prove"]
        self.command(self.dice.choice(lines))

    def review_somehow(self):
        name = self.dice.choice(sorted(self.content()))
        if self.dice.random() < 0.1:
            self.command("consult Fine? --no-tui")
            with suppress(Refusal):
                self.command(f"reply {queries.find(current_store(), None).id} -d revised")
            return
        if self.dice.random() < 0.3:
            self.attempt("add", "-A")
        scope = [
            "",
            "",
            "",
            "",
            "--uncommitted",
            "--staged",
            "--commit HEAD",
            "--whole-tree",
            name,
            f"--exclude {name}",
        ]
        how = [
            "",
            "",
            "--new",
            "--new",
            "--fresh",
            "--focus Style",
            "--max-rounds 9",
            "--no-prove",
            "--prove --test true",
        ]
        who = ["", "", "--reviewer claude", "--reviewer codex,claude"]
        self.command(" ".join(["review --no-tui", *map(self.dice.choice, (scope, how, who))]))

    def fix_the_fault(self):
        while name := self.faulty_file():
            lines = (self.world.repo / name).read_text().splitlines(keepends=True)
            self.world.write(name, "".join("charge(card, total)\n" if FAULT in line else line for line in lines))
