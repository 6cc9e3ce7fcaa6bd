"""Reading `/overrule` and `/defer` on a pull request. These are the only comments that can take work away.

A command covers only what its author could see: findings that were posted before it, as severe as they were then.
"""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from ..base.text import one_line, short_series
from ..model.finding import Finding
from ..model.session import Session
from ..model.source import PullRequest
from ..present.markers import FindingMarker
from ..rules.discussion import Command, parse_command
from ..rules.events import PostedWaiver
from .forge import Comment, Forge, ReviewThread
from .posted import Posted

_MOST_EXPLAINED = 5


class _Given(NamedTuple):
    """A command, with the latest marker of each finding that its author could see."""

    comment: Comment
    command: Command
    thread: ReviewThread | None  # None in the conversation
    in_view: list[FindingMarker]


class WaiverReader:
    def __init__(self, forge: Forge, pull: PullRequest, posted: Posted) -> None:
        self._forge, self._pull, self._posted = forge, pull, posted
        self._may_write: dict[str, bool] = {}

    def read(self, session: Session) -> tuple[list[PostedWaiver], list[str]]:
        """Return the waivers of the session's open findings, and a sentence for each command that does not count."""
        posted = self._posted.of(session)
        by_key = {posted[finding.id].key: finding for finding in session.open_findings if finding.id in posted}
        waivers, ignored = [], []
        for given in self._commands if by_key else ():
            comment, command = given.comment, given.command
            start = f"Ignored a command by {one_line(comment.author or 'ghost')}"
            if reason := _why_unclear(given):
                if session.unwaived_findings:
                    ignored.append(f"{start}: {reason}.")
                continue
            for marker in given.in_view:
                finding = by_key.get(marker.key)
                if finding is None or (command.ids and marker.finding not in command.ids):
                    continue
                reason = self._why_it_does_not_count(session, given, finding, marker)
                if reason is None:
                    severity, login = marker.severity or finding.severity, comment.author or ""
                    waivers.append(
                        PostedWaiver(finding.id, command.waiver, command.reason, severity, login, comment.id)
                    )
                else:
                    ignored.append(f"{start} on {finding.id}: {reason}.")
        return waivers, list(dict.fromkeys(ignored))[-_MOST_EXPLAINED:]

    def may_waive(self, comment: Comment) -> bool:
        """Tell whether a comment is by a person with write permission."""
        if comment.author is None or comment.is_by_an_app:  # an app can have the name of an unrelated user
            return False
        if comment.author not in self._may_write:
            self._may_write[comment.author] = self._forge.may_write(self._pull, comment.author)
        return self._may_write[comment.author]

    @cached_property
    def _commands(self) -> list[_Given]:
        return [*self._commands_in_threads(), *self._commands_in_the_conversation()]

    def _commands_in_threads(self) -> Iterator[_Given]:
        for thread in self._posted.threads:
            for position, comment in enumerate(thread.comments):
                if (command := parse_command(comment.body)) and (findings := self._posted.findings_in(thread)):
                    above = [[marker for at, marker in finding.in_thread if at < position] for finding in findings]
                    yield _Given(comment, command, thread, [markers[-1] for markers in above if markers])

    def _commands_in_the_conversation(self) -> Iterator[_Given]:
        findings = self._posted.findings.values()
        for comment in self._forge.conversation(self._pull):
            if (command := parse_command(comment.body)) and comment.at:
                before = [[marker for at, marker in it.in_reviews if at and at < comment.at] for it in findings]
                yield _Given(comment, command, None, [markers[-1] for markers in before if markers])

    def _why_it_does_not_count(
        self, session: Session, given: _Given, finding: Finding, marker: FindingMarker
    ) -> str | None:
        comment = given.comment
        if comment.is_own:  # an agent can use that login too, and in CI so can every workflow
            return "the login that posts the reviews can't waive by a comment. Use `negotiator decide`"
        if not self.may_waive(comment):
            return "it takes write permission"
        if comment.edited_at:
            return "the comment was edited, which others can do too. Write it again"
        edited_at = self._last_edit_of(marker.key, given.thread)
        if edited_at and (comment.at is None or edited_at >= comment.at):
            return "our post has been edited since, so it may now stand for another finding. Write it again"
        if finding.is_from_tests and marker.work_digest != session.snapshot.work_digest:
            return "it was about the tests of another commit. Write it again"
        return None

    def _last_edit_of(self, key: str, thread: ReviewThread | None) -> datetime | None:
        """Return when the posts that identify and describe a finding were last edited."""
        finding = self._posted.findings[key]
        comments = finding.thread.comments if finding.thread else []
        edits = [comments[position].edited_at for position, _ in finding.in_thread]
        is_described_in_its_thread = any(comment.marker and comment.marker.description for comment in comments)
        if thread is None or not is_described_in_its_thread:
            edits.append(self._last_edit_of_a_review)
        return max(filter(None, edits), default=None)

    @cached_property
    def _last_edit_of_a_review(self) -> datetime | None:
        return self._forge.last_edit_of_own_reviews(self._pull)


def _why_unclear(given: _Given) -> str | None:
    if given.thread is None and not given.command.ids:
        return "outside a thread it must name a finding, as in `/defer F2 REASON`"
    in_view = [marker.finding for marker in given.in_view]
    if unknown := [id for id in given.command.ids if id not in in_view]:
        return f"{short_series(unknown)} had not been posted {'in that thread' if given.thread else 'by then'}"
    if shared := [id for id in given.command.ids if in_view.count(id) > 1]:
        return f"several findings were called {shared[0]}. Reply in the finding's own thread"
    return None
