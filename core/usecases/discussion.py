"""Reading a pull request for its session: who wrote it, its threads and its waivers."""

from contextlib import suppress
from pathlib import Path

from .. import forges
from ..base import clock
from ..base.text import clip, count
from ..errors import Refusal
from ..forges.forge import DELETED_ACCOUNT, Comment, Forge, ReviewThread
from ..forges.posted import Posted, PostedFinding
from ..forges.waivers import WaiverReader
from ..model.discussion import Discussion, Remark, Thread
from ..model.session import Session
from ..model.source import PullRequest
from ..present.markers import without_marker
from ..rules import machine
from ..rules.discussion import parse_command, undone_commands
from ..rules.events import PostedWaiver, RecordDiscussion
from ..store import sessions
from ..store.database import Store

_REMARK_CHARS = 4_000  # of a comment that answers no finding. An answer is kept whole
_REMARKS_IN_A_THREAD = 30
_OTHER_THREADS = 500
_SESSIONS_SEARCHED = 100  # of those with decisions


class DiscussionReader:
    """Reads a pull request's reviews and threads once, and turns them into an event for a session.

    The conversation and people's permissions are fetched only if a waiver or a reply depends on them.
    """

    def __init__(self, store: Store, forge: Forge, pull: PullRequest) -> None:
        self._store, self._forge, self._pull = store, forge, pull
        self._state = forge.read_pull_request(pull)
        self.posted = Posted.read(forge, pull)
        self._waivers = WaiverReader(forge, pull, self.posted)

    @classmethod
    def of(cls, store: Store, session: Session) -> "DiscussionReader":
        assert session.pull_request
        return cls(store, forges.connect(Path(session.repo_root)), session.pull_request)

    def event_for(self, session: Session, starts_the_session: bool = False) -> RecordDiscussion:
        own = self.posted.of(session)
        threads = [self._thread(thread, own) for thread in self.posted.threads]
        others = [thread for thread in threads if not thread.findings and thread.remarks]
        waivers, ignored = self._waivers.read(session)
        waivers = self._without_undone(session, waivers)
        if by_strangers := self._count_strangers_replies(session, own):
            ignored.append(f"Ignored {count(by_strangers, 'comment')} by neither the author nor a collaborator.")
        discussion = Discussion(
            author=self._state.author or DELETED_ACCOUNT,
            is_users_own=self._forge.is_own_login(self._pull.host, self._state.author),
            head=self._state.head,
            threads=[thread for thread in threads if thread.findings] + others[-_OTHER_THREADS:],
            ignored=ignored,
            posted_findings=list(own),
            waived_findings=sorted({waiver.finding for waiver in waivers}),
            posted_round=self.posted.last_round_of(session.session_id),
            highest_number=self.posted.highest_number,
        )
        return RecordDiscussion(discussion, waivers, clock.now(), starts_the_session)

    def _without_undone(self, session: Session, waivers: list[PostedWaiver]) -> list[PostedWaiver]:
        """Drop the waivers that a person has taken back in any session here, or starting again would restore them."""
        if not waivers:
            return []
        with self._store.reading() as db:
            ids = sessions.latest_with_decisions(db, session.git_dir, _SESSIONS_SEARCHED)
            undone = {command for id in ids for command in undone_commands(sessions.load(db, id))}
        keys = {finding.id: session.key_of(finding) for finding in session.findings}
        return [waiver for waiver in waivers if (keys[waiver.finding], waiver.comment_id) not in undone]

    def has_a_new_reply(self, posted: PostedFinding) -> bool:
        """Tell whether someone has answered a finding in words that no posted review has read.

        Such a reply can be above our last comment, if it was written while that review ran.
        """
        if posted.thread is None:
            return False
        position, _ = posted.in_thread[0]
        last_read = max(marker.last_reply for marker in posted.markers)
        unread = [comment for comment in posted.thread.comments[position + 1 :] if comment.id > last_read]
        return any(not comment.marker and self._is_for_the_reviewer(comment) for comment in unread)

    def _is_for_the_reviewer(self, comment: Comment) -> bool:
        return not parse_command(comment.body) and self._is_by_a_participant(comment)

    def _is_by_a_participant(self, comment: Comment) -> bool:
        return comment.author == self._state.author or comment.is_by_collaborator or self._waivers.may_waive(comment)

    def _remarks_in(self, thread: ReviewThread) -> list[Comment]:
        ours = {position for posted in self.posted.findings_in(thread) for position, _ in posted.in_thread}
        return [comment for position, comment in enumerate(thread.comments) if position not in ours]

    def _thread(self, thread: ReviewThread, own: dict[str, PostedFinding]) -> Thread:
        findings = [id for id, posted in own.items() if posted.thread is thread]
        remarks = []
        # Our threads about findings that this session lacks, such as closed ones, are only shown. Told of them, the
        # reviewer could be talked out of a fault by an edited comment.
        is_of_another_review = not findings and bool(self.posted.findings_in(thread))
        comments = thread.comments if is_of_another_review else self._remarks_in(thread)
        for position, comment in enumerate(comments):
            body = without_marker(comment.body) if comment.is_own else comment.body
            is_passed_on = not is_of_another_review and self._is_for_the_reviewer(comment)
            is_an_answer = is_passed_on and bool(findings)
            if is_an_answer or position == 0 or position >= len(comments) - _REMARKS_IN_A_THREAD:
                body = body if is_an_answer else clip(body, _REMARK_CHARS)
                remarks.append(
                    Remark(id=comment.id, author=comment.author_name, body=body, is_for_the_reviewer=is_passed_on)
                )
        return Thread(
            id=thread.id, place=thread.place, is_resolved=thread.is_resolved, findings=findings, remarks=remarks
        )

    def _count_strangers_replies(self, session: Session, own: dict[str, PostedFinding]) -> int:
        threads = (own[finding.id].thread for finding in session.unwaived_findings if finding.id in own)
        replies = {comment.id: comment for thread in threads if thread for comment in self._remarks_in(thread)}
        return sum(not (parse_command(reply.body) or self._is_by_a_participant(reply)) for reply in replies.values())


def refresh(store: Store, session: Session, reader: DiscussionReader | None = None) -> Session:
    """Store what the session's pull request has on it now. Return the given session with that added."""
    if session.pull_request is None or session.is_closed:
        return session
    event = (reader or DiscussionReader.of(store, session)).event_for(session)
    updated = machine.apply(session, event)
    if updated != session:
        with store.writing() as db:
            sessions.apply(db, session.session_id, event)
    return updated


def refresh_after_a_post(store: Store, session: Session, forge: Forge) -> None:
    """Note what has been posted. The post stands even if this fails, and the next review reads it all again."""
    if session.pull_request:
        with suppress(Refusal):
            refresh(store, session, DiscussionReader(store, forge, session.pull_request))
