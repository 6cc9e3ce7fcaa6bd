"""A repository in which random things happen, and the truth about it, worked out without the product's git code.

Every line that is ever written is unique. So a change is the lines that one content has and another lacks.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from review_negotiator.core import api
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


@dataclass
class Verdict:
    session: str
    files: dict  # the content that it was on
    accepted: bool
    shown: set  # every "+line" and "-line" that its session had put before the reviewer
    whole_tree_on: str | None  # HEAD, if it was a review of the whole tree


def lines_of(files):
    return {line for text in files.values() for line in text.splitlines()}


class History:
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

    # What happens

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

    def reply(self):
        with suppress(api.Refusal):
            self.maybe_answer(by_hand.reply(api.find(None).id, disposition="revised").session_id)

    def maybe_answer(self, id):
        outcome = self.dice.choice(["approve"] * 5 + ["request_changes", None])
        self.log.append(f"  {id} {outcome}")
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
        head = self.git("rev-parse", "HEAD", cwd=session.repo_root) if whole_tree else None
        self.verdicts.append(Verdict(id, self.files_in(session.repo_root), verdict == "approve", shown, head))

    # The truth

    def branch(self):
        return self.git("branch", "--show-current")

    def files_in(self, folder):
        return {path.name: path.read_text().strip() for path in self.world.folder.joinpath(folder).glob("*.py")}

    def files_at(self, tree):
        names = self.git("ls-tree", "--name-only", tree).split()
        return {name: self.git("show", f"{tree}:{name}") for name in names}

    def content(self, staged=False, commit=None):
        if staged or commit:
            return self.files_at(commit or self.git("write-tree"))
        return self.files_in(self.world.repo)

    def true_base(self, commit, strict):
        """As the manual has it: the last commit that the work shares with the default branch."""
        merging = self.git("rev-parse", "-q", "--verify", "MERGE_HEAD", check=False).split()
        tips = [commit] if commit else ["HEAD", *merging]
        on_default = self.branch() == self.default
        if commit or not self.branch():
            on_default = bool(self.git("branch", "--contains", tips[0], "--list", self.default))
        if self.remote is None:
            return self.git("rev-parse", tips[0]) if on_default else self.git("merge-base", self.default, *tips)
        published = self.git("merge-base", self.shared(), *tips)
        local = self.git("merge-base", self.default, *tips)
        return local if not (strict or on_default) and self.descends(local, published) else published

    def descends(self, commit, ancestor):
        return self.git("merge-base", commit, ancestor) == ancestor

    def may_pass(self, staged=False, commit=None, strict=False):
        """Whether, since the last objection to this content, one acceptance was shown all of its change."""
        files, base = self.content(staged, commit), self.true_base(commit, strict)
        now, before = lines_of(files), lines_of(self.files_at(base))
        added, removed = {f"+{line}" for line in now - before}, {f"-{line}" for line in before - now}
        heard = set()
        for verdict in reversed([verdict for verdict in self.verdicts if verdict.files == files]):
            if verdict.session in heard and not verdict.accepted:
                continue  # it has since taken that back
            heard.add(verdict.session)
            if not verdict.accepted:
                return False
            if verdict.whole_tree_on and not self.default_is_evident:
                return True
            if verdict.whole_tree_on and not strict and self.descends(verdict.whole_tree_on, base):
                return added <= verdict.shown  # and the files that lost lines are named as skipped
            if added | removed <= verdict.shown:
                return True
        return False
