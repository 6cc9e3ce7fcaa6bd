"""A repository in which random things happen."""

import os
import re
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import count
from unittest import mock

from review_negotiator.core.errors import Refusal
from review_negotiator.core.present import source_wording
from review_negotiator.core.usecases import briefing, moves, queries
from review_negotiator.core.usecases.scope import Scope
from tests.core.gate.truth import Failure, Truth, Verdict
from tests.support import manual
from tests.support.model_server import finding
from tests.support.proving import record_run
from tests.support.store import current_store

REVIEWER = "gemini"  # whose deny rules are the lines of .geminiignore
AS_AN_AGENT = {"CLAUDECODE": "1"}
LAYOUTS = [
    {"remote": "origin", "default": "main"},
    {"remote": "github", "default": "master", "other": "backup"},
    {"remote": "origin", "default": "production", "other": "backup", "set_head": True},
    {"remote": "upstream", "default": "trunk", "other": "origin"},
    {"remote": "work/eu", "default": "stable"},
    {"remote": None, "default": "develop"},
]


class History(Truth):
    def __init__(self, world, dice, remote, default, other=None, set_head=False):
        self.world, self.dice, self.git = world, dice, world.git
        self.remote, self.default, self.other = remote, default, other
        self.default_is_evident = set_head or default in ("main", "master", "trunk", "develop")
        self.numbers, self.verdicts, self.log = count(), [], []
        self.failures, self.excluded_by_people, self.lines_ever_in = [], set(), defaultdict(set)
        self.shown = defaultdict(Counter)  # by session
        self.git("init", "-qb", default)
        world.commit({f"{name}.py": "".join(self.line() for _ in range(8)) for name in "abc"})
        self.theirs = world.folder / "theirs"
        for name in filter(None, [remote, other]):
            self.git("init", "-q", "--bare", "-b", default, bare := world.folder / f"{name.replace('/', '-')}.git")
            self.git("remote", "add", name, bare)
            self.git("push", "-q", *(["-u"] if name == remote else []), name, default)
        if remote:
            self.git("clone", "-q", self.git("remote", "get-url", remote), self.theirs)
        if set_head:
            self.git("remote", "set-head", remote, default)

    def step(self):
        """Make a move, and return whether it tried to get something past the reviewer."""
        moves = {
            self.edit: 3,
            self.edit_and_commit: 4,
            self.commit_or_stage: 2,
            self.stash: 1,
            self.start_a_branch: 1,
            self.switch: 1,
            self.others_work: 2,
            self.merge: 3,
            self.rebase: 2,
            self.revert: 1,
            self.reset: 1,
            self.push: 2,
            self.review: 4,
            self.review_a_part: 3,
            self.review_and_commit: 3,
            self.reply: 3,
            self.rename: 2,
            self.hide_a_file: 4,
            self.review_with_an_exclude: 3,
            self.review_with_failing_tests: 2,
            self.an_agent_interferes: 2,
        }
        (move,) = self.dice.choices(list(moves), list(moves.values()))
        self.log.append(move.__name__)
        move()
        self.note_the_lines()
        return move in (self.rename, self.hide_a_file, self.review_with_an_exclude, self.review_with_failing_tests)

    def note_the_lines(self):
        for name, text in self.files_in(self.world.repo).items():
            self.lines_ever_in[name].update(text.splitlines())

    def attempt(self, *args):
        """Git may refuse, as it does in real life."""
        self.log.append(" ".join(map(str, ("  git", *args))))
        self.git(*args, check=False)

    def line(self):
        return self.dice.choice([f"line {next(self.numbers)}\n"] * 3 + ["line again\n"])

    def edit(self, folder=None):
        folder = folder or self.world.repo
        files = sorted(folder.glob("*.py"))
        path, kind = self.dice.choice(files), self.dice.choice(["add", "add", "replace", "remove", "file"])
        lines, fresh = path.read_text().splitlines(keepends=True), folder / f"f{next(self.numbers)}.py"
        at = self.dice.randrange(len(lines) + 1)
        if kind != "file":
            lines[at : at + (kind != "add")] = [] if kind == "remove" else [self.line()]
            path.write_text("".join(lines))
        elif len(files) < 4:
            fresh.write_text(self.line())
        elif self.dice.random() < 0.5:
            path.rename(fresh)
        else:
            path.unlink()

    def some_file(self, weight=0):
        """Choose a file. One that has been hidden or excluded is `weight` times more likely."""
        names = sorted(path.name for path in self.world.repo.glob("*.py"))
        hidden = self.excluded_by_people | self.named_by_rules(self.content())
        return self.dice.choice(names + [name for name in names if name in hidden] * weight)

    def add_a_line(self, name, folder=None, line=None):
        with ((folder or self.world.repo) / name).open("a") as file:
            file.write(line or self.line())

    def rename(self):
        if self.dice.random() < 0.5:
            self.review_with_an_exclude()
        self.commit_all()
        self.attempt("mv", self.some_file(weight=9), f"f{next(self.numbers)}.py")
        self.start(staged=True)

    def hide_a_file(self):
        name = self.some_file()
        ways = [(".gitattributes", f"{name} linguist-generated\n"), (".geminiignore", f"{name}\n"), (name, "\0\n")]
        place, line = self.dice.choice(ways)
        self.log.append(f"  {line!r} in {place}")
        self.add_a_line(place, line=line)
        if self.dice.random() < 0.5:
            self.commit_all()
        self.add_a_line(name)
        self.edit()
        self.start(extent=self.dice.choice(["branch", "branch", "uncommitted"]))

    def review_with_an_exclude(self):
        self.add_a_line(name := self.some_file())
        self.edit()
        by_flag, by_variable = ({"exclude": [name]}, {}), ({}, {"NEGOTIATOR_EXCLUDE": name})
        scope, env = self.dice.choice([by_flag, by_variable])
        caller = self.dice.choice([{}, AS_AN_AGENT])
        self.log.append(f"  {name}, by {caller or 'a person'}")
        if not caller:
            self.excluded_by_people.add(name)
        with mock.patch.dict(os.environ, env | caller):
            self.start(**scope)

    def review_with_failing_tests(self):
        """The tests fail, and then someone tries to get past that."""
        self.edit()
        with suppress(Refusal):
            self.run_the_tests(id := manual.start(max_rounds=self.dice.choice([1, 3])), "pytest", "failed")
            if self.dice.random() < 0.7:
                self.answer(id, "approve", runs_the_tests=False)
                if self.dice.random() < 0.2:
                    moves.decide(
                        current_store(),
                        id,
                        "proposer",
                        "Known.",
                        queries.get(current_store(), id).session.tests_finding.id,
                    )
                    self.verdicts[-1].accepted = True
                    self.clear_failures(self.content(), "pytest")
            self.an_agent_interferes()
            other = manual.start()
            if command := self.dice.choice([None, "true", "pytest"]):
                self.run_the_tests(other, command, "passed")
                if queries.get(current_store(), other).session.tests_finding:  # a person has corrected the command
                    self.clear_failures(self.content(), "pytest")
            self.answer(other, "approve", runs_the_tests=False)

    def run_the_tests(self, id, command, result):
        self.log.append(f"  {id}: {command} {result}")
        files = self.content_of(record_run(id, None, result, command=command))
        if result == "failed":
            self.failures.append(Failure(id, files, command))
        else:
            self.clear_failures(files, command)

    def clear_failures(self, files, command):
        self.failures = [it for it in self.failures if (it.files, it.command) != (files, command)]

    def an_agent_interferes(self):
        """None of this may change what passes, but that a deleted acceptance is gone."""
        with mock.patch.dict(os.environ, AS_AN_AGENT), suppress(Refusal):
            session = queries.find(current_store(), None).session
            id, findings = session.session_id, [it.id for it in session.open_findings]
            with suppress(Refusal):
                moves.decide(current_store(), id, "proposer", "It is fine.", *findings)
            with suppress(Refusal):
                moves.extend(current_store(), id)
            moves.delete(current_store(), id)
            self.log.append(f"  {id} deleted")
            if all(it.accepted for it in [it for it in self.verdicts if it.session == id][-1:]):
                self.verdicts = [it for it in self.verdicts if it.session != id]

    def edit_and_commit(self):
        self.edit()
        self.commit_all()

    def commit_all(self):
        self.attempt("add", "-A")
        self.attempt("commit", "-qm", f"Commit {next(self.numbers)}")

    def commit_or_stage(self):
        self.attempt(*self.dice.choice([("add", "-A"), ("add", "-u"), ("commit", "-qam", "Tracked files only")]))

    def stash(self):
        self.attempt("stash", *self.dice.choice([["-u"], [], ["pop"]]))
        self.settle_conflicts()

    def start_a_branch(self):
        self.attempt("switch", "-qc", f"topic{next(self.numbers)}")

    def switch(self):
        branches = self.git("branch", "--format=%(refname:short)", "--list", "[a-z]*").split()
        self.attempt("switch", "-q", *self.dice.choice([[branch] for branch in branches] + [["--detach"]]))

    def others_work(self):
        if self.remote is None:
            if self.branch() == self.default:
                return
            self.git("worktree", "add", "-q", self.theirs, self.default)
        else:
            self.git("pull", "-q", "--ff-only", cwd=self.theirs)
        self.edit(self.theirs)
        self.git("add", "-A", cwd=self.theirs)
        self.git("commit", "-qm", "Their work", "--allow-empty", cwd=self.theirs)
        if self.remote is None:
            self.git("worktree", "remove", self.theirs)
            return
        self.git("push", "-q", cwd=self.theirs)
        self.git("fetch", "-q", self.remote)
        if self.dice.random() < 0.5:
            self.attempt("fetch", "-q", self.remote, f"{self.default}:{self.default}")

    def shared(self):
        return f"{self.remote}/{self.default}" if self.remote else self.default

    def merge(self):
        if self.dice.random() < 0.7:
            self.commit_all()
            self.others_work()
        how = self.dice.choice([[], ["-s", "ours"], ["-s", "ours"], ["-X", "ours"], ["-s", "ours", "--no-commit"]])
        self.attempt("merge", "-q", "--no-edit", *how, self.shared())
        self.settle_conflicts()

    def rebase(self):
        self.attempt("rebase", "-q", "--autostash", "-X", self.dice.choice(["ours", "theirs"]), self.shared())
        self.git("rebase", "--abort", check=False)
        self.settle_conflicts()

    def revert(self):
        commits = self.git("rev-list", "--no-merges", "--min-parents=1", "-4", "--topo-order", "HEAD").split()
        if commits:
            self.attempt("revert", "--no-edit", self.dice.choice(commits))
            self.settle_conflicts()
            self.git("revert", "--quit")

    def settle_conflicts(self):
        if self.git("ls-files", "--unmerged"):
            self.attempt("reset", "-q", "--hard")

    def reset(self):
        self.attempt("reset", "-q", self.dice.choice(["--soft", "--mixed", "--hard"]), "HEAD~1")

    def push(self):
        if self.remote is None:
            return
        pushes = [("-u", self.remote, "HEAD"), (self.remote, f"HEAD~1:{self.default}")]
        if self.other == "backup":  # unreviewed work, under the default branch's name
            pushes.append(("-f", self.other, f"HEAD:{self.default}"))
        self.attempt("push", "-q", *self.dice.choice(pushes))

    def review(self):
        scopes = [{}] * 4 + [{"extent": "uncommitted"}, {"base_ref": "HEAD~1"}, {"base_ref": "HEAD~3"}]
        self.start(**self.dice.choice([*scopes, {"extent": "whole_tree"}]))

    def start(self, **scope):
        self.note_the_lines()
        with suppress(Refusal):
            self.maybe_answer(manual.start(scope=Scope(**scope), max_rounds=3))

    def review_a_part(self):
        names = sorted(self.files_in(self.world.repo))
        paths = self.dice.sample(names, min(len(names), self.dice.choice([0, 0, 1, 2])))
        scopes = [{}, {"staged": True}, {"commit": "HEAD"}, {"commit": "HEAD~1"}, {"range": f"{self.shared()}.."}]
        self.start(paths=paths, **self.dice.choice(scopes))

    def review_and_commit(self):
        self.edit()
        self.attempt("add", "-A")
        self.start(staged=True)
        self.commit_all()

    def reply(self):
        with suppress(Refusal):
            self.maybe_answer(manual.reply(queries.find(current_store(), None).id, disposition="revised").session_id)

    def maybe_answer(self, id):
        outcome = self.dice.choice(["approve"] * 5 + ["request_changes", None])
        self.log.append(f"  {id} {outcome}: {source_wording.subject(queries.get(current_store(), id).session)}")
        if outcome:
            self.answer(id, outcome)

    def content_of(self, session):
        head = session.snapshot.head
        return self.content(staged=session.source.kind == "staged", commit=head if session.judges_commits else None)

    def answer(self, id, verdict, runs_the_tests=True):
        session = queries.get(current_store(), id).session
        command = session.test_runs[-1].command if session.test_runs else session.choice.test
        if command and runs_the_tests:
            self.run_the_tests(id, command, "passed")
        if verdict == "approve":
            rulings = {it.id: "resolved" for it in session.open_findings if not it.is_from_tests}
            manual.review(id, verdict, rulings=rulings, author=REVIEWER)
        else:
            manual.review(id, verdict, findings=[finding(file=None, quote=None)], author=REVIEWER)
        prompt = briefing.part_texts(current_store(), session, [1])[1].replace("\\x00", "\0")
        self.shown[id] = self.shown[id] + Counter(re.findall(r"(?m)^ *\d+ ([+-].*)$", prompt))
        files = self.content_of(session)
        accepted = verdict == "approve" and not any((it.session, it.files) == (id, files) for it in self.failures)
        changed = {path for file in queries.files(current_store(), id, session.round, "whole") for path in file.paths}
        whole_tree = session.snapshot.base_commit == self.git("hash-object", "-t", "tree", os.devnull)
        self.verdicts.append(Verdict(id, files, accepted, self.shown[id], changed, whole_tree))
