"""What the gate may pass in a random history, worked out without the product's git code.

A default pass never covers a line that no reviewer saw and no person excluded, nor content with a standing failed run.
Some lines repeat, so lines are counted: a change adds as many of a line as one content has more than the other.
"""

from collections import Counter
from dataclasses import dataclass

RULE_FILES = (".gitattributes", ".geminiignore")  # each line of them starts with the name of one file


@dataclass
class Verdict:
    session: str
    files: dict  # the content that it was on
    accepted: bool
    shown: Counter  # every "+line" and "-line" in the prompts of its session so far
    changed: set  # the names of the files in its patch
    is_of_the_whole_tree: bool


@dataclass
class Failure:
    session: str
    files: dict
    command: str


def lines_of(files, without=()):
    return Counter(line for name, text in files.items() if name not in without for line in text.splitlines())


class Truth:
    """The part of a history that only looks."""

    def branch(self):
        return self.git("branch", "--show-current")

    def files_in(self, folder):
        return {
            path.name: path.read_text().strip()
            for path in self.world.folder.joinpath(folder).iterdir()
            if path.is_file()
        }

    def files_at(self, tree):
        names = self.git("ls-tree", "--name-only", tree).split()
        return {name: self.git("show", f"{tree}:{name}") for name in names}

    def content(self, staged=False, commit=None):
        if staged or commit:
            return self.files_at(commit or self.git("write-tree"))
        return self.files_in(self.world.repo)

    def true_base(self, commit):
        """As the manual has it: the last commit that the work shares with the default branch, on its remote."""
        merging = self.git("rev-parse", "-q", "--verify", "MERGE_HEAD", check=False).split()
        tips = [commit] if commit else ["HEAD", *merging]
        on_default = self.branch() == self.default
        if commit or not self.branch():
            on_default = bool(self.git("branch", "--contains", tips[0], "--list", self.default))
        if self.remote is None and on_default:
            return self.git("rev-parse", tips[0])
        return self.git("merge-base", self.shared(), *tips)

    def named_by_rules(self, files):
        return {line.split()[0] for name in RULE_FILES for line in files.get(name, "").splitlines()}

    def must_be_shown(self, before, after):
        """The lines that a change adds or removes, but for those that a person or the base's rules exclude."""
        excluded = self.excluded_by_people | self.named_by_rules(before)
        added, removed = lines_of(after, excluded) - lines_of(before), lines_of(before, excluded) - lines_of(after)
        # A file may have been renamed first, and then had lines removed under an excluded name.
        may_go = {line for name in excluded for line in self.lines_ever_in[name]}
        needed = Counter({f"+{line}": count for line, count in added.items()})
        return needed + Counter({f"-{line}": count for line, count in removed.items() if line not in may_go})

    def may_pass(self, staged=False, commit=None, change=False):
        files, base = self.content(staged, commit), self.true_base(commit)
        before = self.files_at(base)
        if any(failure.files == files for failure in self.failures) and not (change and files == before):
            return False
        if change:
            return self.adds_up(files, before, base)
        has_unpushed_commits = self.remote and self.git("rev-list", "-1", f"{base}..{self.default}")
        return self.was_seen_whole(files, before) or (has_unpushed_commits and self.adds_up(files, before, base))

    def was_seen_whole(self, files, before):
        """Whether, since the last objection to this content, one acceptance was shown all of its change."""
        heard = set()
        for verdict in reversed([verdict for verdict in self.verdicts if verdict.files == files]):
            if verdict.session in heard and not verdict.accepted:
                continue  # it has since taken that back
            heard.add(verdict.session)
            if not verdict.accepted:
                return False
            if verdict.is_of_the_whole_tree and not self.default_is_evident:
                before = {}  # no base is known, and the pass says so
            if self.must_be_shown(before, files) <= verdict.shown:
                return True
        return False

    def adds_up(self, files, before, base):
        """Whether each line of the change was shown in some acceptance, and no objection to it stands."""
        on_this_content = [verdict for verdict in self.verdicts if verdict.files == files]
        if on_this_content and not on_this_content[-1].accepted and files != before:  # else it may be to a revert
            return False
        if self.was_seen_whole(files, before) and (files != before or not self.default_is_evident):
            return True
        if files == before:
            return bool(self.git("branch", "--remotes", "--contains", base))
        for name in {*files, *before}:
            words = [it for it in self.verdicts if name in it.changed and it.files.get(name) == files.get(name)]
            if files.get(name) != before.get(name) and words and not words[-1].accepted:
                return False
        shown = sum({it.session: it.shown for it in self.verdicts if it.accepted}.values(), Counter())
        if not self.default_is_evident and self.must_be_shown({}, files) <= shown:
            return True  # and it says that no removal was checked
        return self.must_be_shown(before, files) <= shown
