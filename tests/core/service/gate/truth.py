"""What the gate may pass in a random history, worked out without the product's git code.

Every line that is ever written is unique. So a change is the lines that one content has and another lacks.
"""

from dataclasses import dataclass


@dataclass
class Verdict:
    session: str
    files: dict  # the content that it was on
    accepted: bool
    shown: set  # every "+line" and "-line" that its session had put before the reviewer
    changed: set  # the names of the files in its patch
    whole_tree_on: str | None  # HEAD, if it was a review of the whole tree


def lines_of(files):
    return {line for text in files.values() for line in text.splitlines()}


def changed_lines(before, after):
    old, new = lines_of(before), lines_of(after)
    return {f"+{line}" for line in new - old} | {f"-{line}" for line in old - new}


class Truth:
    """The part of a history that only looks."""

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
        changed = changed_lines(self.files_at(base), files)
        added = {line for line in changed if line.startswith("+")}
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
            if changed <= verdict.shown:
                return True
        return False

    def may_pass_by_change(self, staged=False, commit=None, strict=False):
        """Whether each line of the change was shown in some acceptance, and no objection to it stands."""
        files, base = self.content(staged, commit), self.true_base(commit, strict)
        before = self.files_at(base)
        on_this_content = [verdict for verdict in self.verdicts if verdict.files == files]
        if on_this_content and not on_this_content[-1].accepted and files != before:  # else it may be to a revert
            return False
        if self.may_pass(staged, commit, strict) and (files != before or not self.default_is_evident):
            return True
        if files == before:
            return bool(self.git("branch", "--remotes", "--contains", base))
        for name in {*files, *before}:
            words = [it for it in self.verdicts if name in it.changed and it.files.get(name) == files.get(name)]
            if files.get(name) != before.get(name) and words and not words[-1].accepted:
                return False
        shown = {line for verdict in self.verdicts if verdict.accepted for line in verdict.shown}
        if not self.default_is_evident and changed_lines({}, files) <= shown:
            return True  # and it says that no removal was checked
        return changed_lines(before, files) <= shown
