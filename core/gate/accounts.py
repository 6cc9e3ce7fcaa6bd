"""Accounting for each changed file: the accepted edits that lead from its version at the base to the one at hand."""

from collections import defaultdict
from contextlib import suppress
from itertools import islice
from typing import Literal, NamedTuple

from ..diff import coverage
from ..diff.changes import ABSENT, crowded_folders
from ..errors import Refusal
from ..git.diffs import Comparison
from ..git.merging import Merger
from ..model.source import Exclusions
from ..store.edits import Citation, Reviewed
from .chains import Chains
from .cited_lines import CitedLines
from .content import Content
from .replays import Replays
from .review_history import Objection, ReviewHistory
from .versions import Versions

_MOST_COMPARED = 8  # reviews of one version of a file, from other bases


class Account(NamedTuple):
    reviews: list[Reviewed]
    how: Literal["exact", "within", "replayed"] = "exact"  # within a wider patch; made again on another base


def account_for(content: Content, history: ReviewHistory) -> "Accounts":
    """Whether an objection to a line is answered depends on the edits in use. So others are sought while one stands."""
    while True:
        accounts = Accounts(content, history)
        reviews = {path: account.reviews for path, account in accounts.by_path.items()}
        cited = CitedLines(history, accounts.versions, reviews).objections()
        if not cited:
            return accounts
        history = history.knowing_of(cited)


class Accounts:
    """The cheapest way to account for a file is tried first."""

    def __init__(self, content: Content, history: ReviewHistory) -> None:
        repo, base, tree = content.repo, content.base.commit, content.tree
        self._repo, self._history, self._excuses = repo, history, content.excuses
        self.versions = Versions(repo, base, tree)
        self._chains = Chains(history, self.versions, content.excuses)
        self.skipped_by = self._skipped_with_no_excuse()  # the session, for each file whose last acceptance did that
        self.by_path: dict[str, Account] = {}
        self.objections: dict[str, Reviewed] = {}  # to a file as it is
        for path, edit in self.versions.changed.items():
            if reviews := self._chains.to(path, edit.new):
                self.by_path[path] = Account(reviews)
            elif objection := history.standing_objection(path, edit.new):
                self.objections[path] = objection
        self._account_for_crowded_folders()
        self._account_by_wider_patches(base, tree)
        self._account_by_replays()

    @property
    def missing(self) -> list[str]:
        return [path for path in self.versions.changed if path not in self.by_path]

    @property
    def earlier_objections(self) -> list[Objection]:
        """Those that have ended an acceptance which a missing file would need."""
        return [self._chains.cut_by[path] for path in self.missing if path in self._chains.cut_by]

    def _skipped_with_no_excuse(self) -> dict[str, str]:
        by_session = defaultdict(list)
        for path, edit in self.versions.changed.items():
            reviewed = next(self._history.accepted(path, edit.new), None)
            if reviewed and not self._history.was_shown(reviewed):
                by_session[reviewed.session_id].append(path)
        lacking = {id: self._excuses.lacking(self._history.session(id), paths) for id, paths in by_session.items()}
        return {path: id for id, paths in lacking.items() for path in paths}

    def _account_for_crowded_folders(self) -> None:
        for folder, inside in crowded_folders(self.versions.changed[path] for path in self.missing).items():
            paths = {edit.path for edit in inside}
            for reviewed in self._history.accepted(folder.path, folder.new):
                lacking = set(self._excuses.lacking(self._history.session(reviewed.session_id), paths))
                self.by_path |= dict.fromkeys(paths - lacking, Account([reviewed]))
                self.skipped_by |= dict.fromkeys(lacking, reviewed.session_id)
                paths = lacking

    def _account_by_wider_patches(self, base: str, tree: str) -> None:
        """A review from an earlier base may have shown every line."""
        hopeful = {path for path in self.missing if any(self._history.accepted(path, self.versions.now(path)))}
        if not hopeful:
            return
        with suppress(Refusal):  # it is too large to compare
            for file, patch in Comparison(self._repo, base, tree, Exclusions(), only=hopeful).patches():
                for reviewed in islice(self._history.accepted(file.path, self.versions.now(file.path)), _MOST_COMPARED):
                    shown = self._history.patches_of(reviewed.session_id, reviewed.round)
                    is_text = file.additions is not None and self._history.was_shown(reviewed)
                    if is_text and not coverage.unseen_files([(file, patch)], shown):
                        self.by_path |= dict.fromkeys(file.paths, Account([reviewed], "within"))
                        break

    def _account_by_replays(self) -> None:
        hopeful = [path for path in self.missing if path not in self.objections and self._history.reviews_of(path)]
        merger = Merger(self._repo)
        merger.load(
            version for path in hopeful for version in (self.versions.at_the_base(path), self.versions.now(path))
        )
        replays = Replays(self._history, self.versions, merger)
        for path in hopeful:
            if path not in self.by_path and (reviews := replays.to(path)):
                self._take_replay(path, reviews)
        for path, objection in replays.objections.items():
            if isinstance(objection, Citation):
                self._chains.cut_by.setdefault(path, objection)
            elif path not in self.by_path:
                self.objections[path] = objection

    def _take_replay(self, path: str, reviews: list[Reviewed]) -> None:
        first_name = reviews[0].edit.old_path
        way_made = self._chains.making_way(path) if first_name != path else []
        if way_made is not None:
            self.by_path[path] = Account([*way_made, *reviews], "replayed")
            if first_name in self.versions.changed and self.versions.now(first_name) == ABSENT:
                self.by_path.setdefault(first_name, self.by_path[path])
