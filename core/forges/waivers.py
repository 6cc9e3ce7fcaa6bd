"""Reading `/overrule` and `/defer` on a pull request. These are the only comments that can take work away.

A command covers only what its author could see: findings that were posted before it, as severe as they were then.
"""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from ..base.text import one_line, short_series
from ..model.finding import Finding, is_more_severe
from ..model.session import Session
from ..model.source import PullRequest
from ..present.markers import FindingMarker
from ..present.pull_request import entries
from ..rules.discussion import Command, parse_command
from ..rules.events import PostedWaiver
from .forge import Comment, Forge, ReviewThread
from .posted import Posted, PostedFinding

_MAX_IGNORED_COMMANDS_LISTED = 5


class _PostedCommand(NamedTuple):
    """A command, with the latest marker of each finding that its author could see."""

    comment: Comment
    command: Command
    thread: ReviewThread | None  # None in the conversation
    in_view: list[FindingMarker]


class WaiverReader:
    """Finds the commands on a pull request, and decides which of them waive a session's findings."""

    def __init__(self, forge: Forge, pull: PullRequest, posted: Posted) -> None:
        self._forge, self._pull, self._posted = forge, pull, posted
        self._may_write: dict[str, bool] = {}

    def read(self, session: Session) -> tuple[list[PostedWaiver], list[str]]:
        """Return the waivers of the session's open findings, and a sentence for each command that does not count."""
        posted = self._posted.of(session)
        by_key = {posted[finding.id].key: finding for finding in session.open_findings if finding.id in posted}
        waivers = []
        refused: list[tuple[str | None, str]] = []  # with the finding's id, if that is clear
        for given in self._commands if by_key else ():
            comment, command = given.comment, given.command
            start = f"Ignored a command by {one_line(comment.author_name)}"
            if reason := _why_unclear(given):
                refused.append((None, f"{start}: {reason}."))
                continue
            for marker in given.in_view:
                finding = by_key.get(marker.key)
                if finding is None or (command.ids and marker.finding not in command.ids):
                    continue
                if any(each.is_closed for each in (marker, *self._posted_since(given, marker))):
                    continue  # the fault has come back, which is not what they waived
                if reason := self._why_it_does_not_count(session, given, finding, marker):
                    refused.append((finding.id, f"{start} on {finding.id}: {reason}."))
                else:
                    waivers.append(
                        PostedWaiver(finding.id, command.waiver, command.reason, comment.author_name, comment.id)
                    )
        standing = {finding.id for finding in session.unwaived_findings} - {waiver.finding for waiver in waivers}
        ignored = [sentence for id, sentence in refused if id in standing or (id is None and standing)]
        return waivers, list(dict.fromkeys(ignored))[-_MAX_IGNORED_COMMANDS_LISTED:]

    def may_waive(self, comment: Comment) -> bool:
        """Tell whether a comment is by a person with write permission."""
        if comment.author is None or comment.is_by_an_app:  # an app can have the name of an unrelated user
            return False
        if comment.author not in self._may_write:
            self._may_write[comment.author] = self._forge.may_write(self._pull, comment.author)
        return self._may_write[comment.author]

    @cached_property
    def _commands(self) -> list[_PostedCommand]:
        return [*self._commands_in_threads(), *self._commands_in_the_conversation()]

    def _commands_in_threads(self) -> Iterator[_PostedCommand]:
        for thread in self._posted.threads:
            for position, comment in enumerate(thread.comments):
                if (command := parse_command(comment.body)) and (findings := self._posted.findings_in(thread)):
                    above = [[marker for index, marker in posted.in_thread if index < position] for posted in findings]
                    yield _PostedCommand(comment, command, thread, [markers[-1] for markers in above if markers])

    def _commands_in_the_conversation(self) -> Iterator[_PostedCommand]:
        findings = self._posted.findings.values()
        for comment in self._forge.conversation(self._pull):
            if (command := parse_command(comment.body)) and comment.at:
                before = [[marker for at, marker in posted.in_reviews if at and at < comment.at] for posted in findings]
                yield _PostedCommand(comment, command, None, [markers[-1] for markers in before if markers])

    def _why_it_does_not_count(
        self, session: Session, given: _PostedCommand, finding: Finding, marker: FindingMarker
    ) -> str | None:
        comment = given.comment
        if comment.is_own:  # an agent can use that login too, and in CI so can every workflow
            return "the login that posts the reviews can't waive by a comment. Use `negotiator decide`"
        if not self.may_waive(comment):
            return "it takes write permission"
        if comment.edited_at:
            return "the comment was edited, which others can do too. Write it again"
        if not self._is_as_it_was_read(given, self._posted.findings[marker.key]):
            return "our post has changed since, so it may now stand for another finding. Write it again"
        if _has_become_more_severe(session, finding, marker, self._posted_since(given, marker)):
            return "it has become more severe since. Write it again"
        if finding.is_from_tests and marker.work_digest != session.snapshot.work_digest:
            return "the tests have failed on other code since. Write it again"
        return None

    def _posted_since(self, given: _PostedCommand, marker: FindingMarker) -> list[FindingMarker]:
        finding, written_at = self._posted.findings[marker.key], given.comment.at
        later = [listed for at, listed in finding.in_reviews if at and written_at and at >= written_at]
        if given.thread:
            position = given.thread.comments.index(given.comment)
            later += [posted for index, posted in finding.in_thread if index > position]
        return later

    def _is_as_it_was_read(self, given: _PostedCommand, finding: PostedFinding) -> bool:
        """Tell whether the posts that identify and describe a finding were written and last edited before a command."""
        descriptions = [marker.description for marker in finding.markers if marker.description]
        if len({description.title for description in descriptions}) > 1:
            return False
        comments = [(finding.thread.comments[index], marker) for index, marker in finding.in_thread if finding.thread]
        described_at = [comment.at for comment, marker in comments if marker.description]
        times = [comment.edited_at for comment, _ in comments] + described_at[:1]
        if given.thread is None or not described_at:
            times += [at for at, marker in finding.in_reviews if marker.description][:1]
            times.append(self._last_edit_of_a_review)
        return all(given.comment.at and time < given.comment.at for time in times if time)

    @cached_property
    def _last_edit_of_a_review(self) -> datetime | None:
        return self._forge.last_edit_of_own_reviews(self._pull)


def _has_become_more_severe(
    session: Session, finding: Finding, seen: FindingMarker, later: list[FindingMarker]
) -> bool:
    severities = [marker.severity for marker in later if marker.severity]
    # A person can post a finding as less severe than its record, which only an "upheld" step can make more severe.
    was_upheld_since = any(step.action == "upheld" for step in entries(finding)[seen.entries :])
    if seen.session_id != session.session_id or was_upheld_since:
        severities.append(finding.severity)
    return seen.severity is not None and any(is_more_severe(severity, than=seen.severity) for severity in severities)


def _why_unclear(given: _PostedCommand) -> str | None:
    if given.thread is None and not given.command.ids:
        return "outside a thread it must name a finding, as in `/defer F2 REASON`"
    in_view = [marker.finding for marker in given.in_view]
    if len(in_view) > 1 and not given.command.ids and given.command.mentions_a_finding:
        return f"it may mean only some of the thread's findings. Name them first, as in `/defer {in_view[0]}: REASON`"
    if unknown := [id for id in given.command.ids if id not in in_view]:
        return f"{short_series(unknown)} had not been posted {'in that thread' if given.thread else 'by then'}"
    if shared := [id for id in given.command.ids if in_view.count(id) > 1]:
        return f"several findings were called {shared[0]}. Reply in the finding's own thread"
    return None
