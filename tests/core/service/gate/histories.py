"""A repository in which random things happen."""

import os
from contextlib import suppress
from itertools import count

from review_negotiator.core import api
from review_negotiator.core.negotiation import wording
from tests.core.service.gate.truth import Truth, Verdict
from tests.support import by_hand
from tests.support.model_server import finding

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
        }
        (move,) = self.dice.choices(list(moves), list(moves.values()))
        self.log.append(move.__name__)
        move()

    def attempt(self, *args):
        """Git may refuse, as it does in real life."""
        self.log.append(" ".join(map(str, ("  git", *args))))
        self.git(*args, check=False)

    def line(self):
        return f"line {next(self.numbers)}\n"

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
        scope = self.dice.choice([*scopes, {"extent": "whole_tree"}])
        with suppress(api.Refusal):
            self.maybe_answer(by_hand.start(scope=api.Scope(**scope), max_rounds=3))

    def review_a_part(self):
        names = sorted(self.files_in(self.world.repo))
        paths = self.dice.sample(names, min(len(names), self.dice.choice([0, 0, 1, 2])))
        scopes = [{}, {"staged": True}, {"commit": "HEAD"}, {"commit": "HEAD~1"}, {"range": f"{self.shared()}.."}]
        with suppress(api.Refusal):
            self.maybe_answer(by_hand.start(scope=api.Scope(paths=paths, **self.dice.choice(scopes)), max_rounds=3))

    def review_and_commit(self):
        self.edit()
        self.attempt("add", "-A")
        with suppress(api.Refusal):
            self.maybe_answer(by_hand.start(scope=api.Scope(staged=True), max_rounds=3))
        self.commit_all()

    def reply(self):
        with suppress(api.Refusal):
            self.maybe_answer(by_hand.reply(api.find(None).id, disposition="revised").session_id)

    def maybe_answer(self, id):
        outcome = self.dice.choice(["approve"] * 5 + ["request_changes", None])
        self.log.append(f"  {id} {outcome}: {wording.subject(api.get(id).session)}")
        if outcome:
            self.answer(id, outcome)

    def answer(self, id, verdict):
        session = api.get(id).session
        if verdict == "approve":
            by_hand.review(id, verdict, rulings={it.id: "resolved" for it in session.open_findings})
        else:
            by_hand.review(id, verdict, findings=[finding(file=None, quote=None)])
        spans = [(1, "whole"), *((round, "since") for round in range(2, session.round + 1))]
        patches = [api.patch(file).decode() for span in spans for file in api.files(id, *span)]
        shown = {line for patch in patches for line in patch.splitlines() if line.startswith(("+line", "-line"))}
        whole_tree = session.snapshot.base_commit == self.git("hash-object", "-t", "tree", os.devnull)
        head = session.snapshot.head
        files = self.content(staged=session.source == "staged", commit=head if session.judges_commits else None)
        changed = {path for file in api.files(id, session.round, "whole") for path in file.paths}
        self.verdicts.append(Verdict(id, files, verdict == "approve", shown, changed, head if whole_tree else None))
