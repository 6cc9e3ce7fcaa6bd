"""Working out what a pull request lacks of a session, given the person's edits. Nothing is stored or sent."""

from collections.abc import Iterator
from dataclasses import replace

from ...base import ci, limits
from ...base.text import short_series
from ...errors import Refusal
from ...forges.forge import ReviewThread
from ...forges.posted import Posted
from ...model.finding import SEVERITIES, Finding, Step
from ...model.post_draft import PostDraft
from ...present import markdown, markers, pull_request
from ...present.anchors import Anchor
from ...present.escaping import inline, own_words, rewrite_record
from ...present.markers import FindingMarker, ReviewMarker
from ...present.pull_request import InlineComment, PullRequestReview
from ...present.standing import Standing
from ...rules import publishing
from . import obstacles
from .post import Fate, Post, ThreadReply
from .target import Target

_Remarks = list[tuple[str, Step]]


def compose(target: Target, draft: PostDraft, posted: Posted | None = None) -> Post:
    """Return the review and the replies that are due. `posted` is a later reading than the target's own."""
    return _Composer(target, draft, posted or target.posted).post()


class _Composer:
    def __init__(self, target: Target, draft: PostDraft, posted: Posted) -> None:
        self.target, self.posted = target, posted
        session = target.session
        self.known = posted.of(session)  # the findings that are on the pull request already
        self.draft = _without_what_arrived(draft.brought_to(session.round), posted, session.session_id, session.round)
        self.edited = publishing.edited_copy(session, self.draft, self.known)
        self.public = rewrite_record(self.edited, target.remove_paths)
        self.is_a_new_round = posted.last_round_of(session.session_id) < session.round
        self.fates: dict[str, Fate] = {}
        # The thread that each finding has, or joins.
        self.threads = {it.id: thread for it in self.public.findings if (thread := self._thread_for(it))}

    def post(self) -> Post:
        target, session = self.target, self.target.session
        # A finding that stays private must not make a review due.
        counted = [it for it in session.findings if it.id in self.known or self.public.finding(it.id)]
        marker = pull_request.review_marker(session.model_copy(update={"findings": counted}))
        marker.personal = _personal_checksum(self.draft)
        url = self.posted.url_covering(marker, target.state.head)
        is_due = url is None or bool(marker.personal) or self._has_unposted_findings()
        if is_due and target.head_moved:
            raise Refusal(target.head_moved.code, target.head_moved.message, session.status)

        has_summary = publishing.keeps_summary(session, self.draft, self.known)
        if not (self.is_a_new_round or self.draft.keeps_summary):  # it has been said, or was left out
            has_summary = False
        review = self._review(marker, has_summary) if is_due else None
        replies = [*self._replies_about_findings(), *self._own_replies()]
        post = Post(target, self.draft, review, replies, self._all_fates(), has_summary, None if is_due else url, [])
        return replace(post, cautions=self._cautions(post), obstacle=obstacles.find(post, self.edited))

    def _has_unposted_findings(self) -> bool:
        own_reviews = self.posted.reviews_by(self.public.session_id)
        if own_reviews and not own_reviews[-1][0].checksum:  # a review of release 0.2 does not list its findings
            return False
        return any(finding.id not in self.known for finding in self.public.findings)

    def _thread_for(self, finding: Finding) -> ReviewThread | None:
        if finding.id in self.known:
            return self.known[finding.id].thread
        return self.posted.thread_on_the_lines_of(finding) if finding in self.public.unwaived_findings else None

    def _marker(self, finding: Finding, is_described: bool = False) -> FindingMarker:
        key = self.known[finding.id].key if finding.id in self.known else self.public.key_of(finding)
        return pull_request.finding_marker(self.public, finding, key, is_described)

    # The review

    def _review(self, marker: ReviewMarker, has_summary: bool) -> PullRequestReview:
        public, draft, target = self.public, self.draft, self.target
        marker.findings = [self._marker(it, is_described=it.id not in self.known) for it in public.findings]
        comments = list(self._inline_comments())
        inline_ids = {comment.finding for comment in comments}
        details = {it.id: self._details(it) for it in public.findings if it.id not in self.threads}
        details = {id: text for id, text in details.items() if text}
        for comment in comments:
            self.fates[comment.finding] = Fate("inline", is_sent=True)

        standing = Standing(public, None, overtaken=target.overtaken)
        is_edited = publishing.is_edited(target.session, draft, self.known)
        is_personal = is_edited or bool(draft.summary) or draft.event != "comment"
        headline = pull_request.headline(standing, is_the_reviewers_own=not is_personal)
        next_step = pull_request.next_step(public) if ci.is_on_a_runner() and public.pull_request else None
        top, end = markdown.paragraphs([marker.line, self._own_words(draft.summary)]), inline(next_step or "")
        room = limits.ISSUE_CHARS - len(top) - len(end) - len("\n\n") * 2

        def body(in_full: dict[str, str]) -> str:
            text = markdown.round_review(standing, room, headline, in_full, target.scope_notes, has_summary)
            return markdown.paragraphs([top, text, end])

        not_inline = {id: text for id, text in details.items() if id not in inline_ids}
        return PullRequestReview(marker, target.state.head, draft.event, body(not_inline), comments, body(details))

    def _inline_comments(self) -> Iterator[InlineComment]:
        """Start a thread for each open finding that has none, the most severe first."""
        anchors = self.target.anchors
        findings = [it for it in self.public.unwaived_findings if it.id in anchors and it.id not in self.threads]
        findings = [it for it in findings if self.is_a_new_round or it.id not in self.known]
        findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
        for finding in findings[: limits.INLINE_COMMENTS]:
            yield InlineComment(finding.id, anchors[finding.id], self._first_comment(finding, anchors[finding.id]))

    def _first_comment(self, finding: Finding, anchor: Anchor | None) -> str:
        text = pull_request.inline_text(self.public, finding, anchor, bool(self.draft.of(finding.id).text))
        return markdown.paragraphs([self._marker(finding, is_described=True).line, text, self._history(finding)])

    def _details(self, finding: Finding) -> str:
        """Write a finding that has no thread for the body. One that was posted, and has ended, needs only its news."""
        history = self._history(finding)
        if finding.id in self.known and pull_request.is_settled(self.public, finding) and not history:
            return ""
        update = pull_request.remarks_to_reword(self._news(finding)) if finding.id in self.known else None
        self.fates[finding.id] = Fate("in the body", is_sent=True, update=update)
        return markdown.finding_in_full(self.public, finding, history)

    # What has happened to a finding

    def _history(self, finding: Finding) -> str:
        """Write what the pull request has not been told about a finding's past."""
        edits = self.draft.of(finding.id)
        if finding.id not in self.known:
            steps = pull_request.history_before_it_was_posted(self.public, finding, bool(edits.text))
            return pull_request.remarks_text(pull_request.remarks(self.public, finding, steps))
        news = self._news(finding)
        return self._own_words(edits.update) if news and edits.update else pull_request.remarks_text(news)

    def _news(self, finding: Finding) -> _Remarks:
        posted = self.known[finding.id]
        told, steps = posted.last_told(self.public.session_id), pull_request.entries(finding)
        if told.session_id == self.public.session_id:
            return pull_request.remarks(self.public, finding, steps[told.entries :])
        thread = posted.thread
        must_reopen = bool(thread and thread.is_resolved and thread.may_toggle) and finding in self.public.blockers
        if told.checksum == self._marker(finding).checksum and not must_reopen and self.public.round == 1:
            return []
        news = pull_request.remarks(self.public, finding, steps[1:])
        if not news and finding in self.public.unwaived_findings and (must_reopen or told.is_closed):
            return [
                (f"{finding.id} {finding.severity} is open: {finding.title}", steps[0].model_copy(update={"note": ""}))
            ]
        return news

    # Replies

    def _replies_about_findings(self) -> Iterator[ThreadReply]:
        for finding in self.public.findings:
            thread = self.threads.get(finding.id)
            if thread is None:
                continue
            if finding.id not in self.known:
                self.fates[finding.id] = Fate("joins a thread", is_sent=True)
                yield ThreadReply(
                    thread, finding.id, self._first_comment(finding, None), settles=False, is_a_new_finding=True
                )
            elif body := self._update(finding):
                update = pull_request.remarks_to_reword(self._news(finding))
                self.fates[finding.id] = Fate("a reply", is_sent=True, update=update)
                yield ThreadReply(thread, finding.id, body, self._is_settled(thread))

    def _update(self, finding: Finding) -> str | None:
        """Write the next reply in a finding's thread, or return None if nothing has happened since the last."""
        marker, told = self._marker(finding), self.known[finding.id].last_told(self.public.session_id)
        history = self._history(finding)
        has_a_new_result = marker.proof not in (None, told.proof)
        if not (history or has_a_new_result):
            return None
        proof = pull_request.proof_text(self.public, finding) if marker.proof else ""
        return markdown.paragraphs([marker.line, history, proof])

    def _is_settled(self, thread: ReviewThread) -> bool:
        """Tell whether every finding in a thread is. One that this post does not speak for stands as it was posted."""
        sharing = [finding for finding in self.public.findings if self.threads.get(finding.id) is thread]
        keys = {self.known[finding.id].key for finding in sharing if finding.id in self.known}
        others = [posted for posted in self.posted.findings_in(thread) if posted.key not in keys]
        are_settled = all(pull_request.is_settled(self.public, finding) for finding in sharing)
        return are_settled and not any(posted.is_open and posted.description for posted in others)

    def _own_replies(self) -> Iterator[ThreadReply]:
        for thread in self.posted.threads:
            if reply := self.draft.replies.get(thread.id):
                body = markdown.paragraphs([markers.reply_line(reply.id), self._own_words(reply.text)])
                yield ThreadReply(thread, None, body, settles=None)

    def _own_words(self, text: str) -> str:
        return own_words(self.target.remove_paths(text))

    # What the person is told

    def _all_fates(self) -> dict[str, Fate]:
        session, fates = self.target.session, {}
        for finding in session.findings:
            if reason := publishing.why_private(session, finding, self.known):
                fates[finding.id] = Fate(f"{reason}, so private", is_hidden=True)
            elif self.draft.of(finding.id).is_left_out:
                fates[finding.id] = Fate("left out", is_hidden=True)
            else:
                fates[finding.id] = self.fates.get(finding.id, Fate("already posted"))
        return fates

    def _cautions(self, post: Post) -> list[str]:
        target, cautions = self.target, []
        if target.head_moved:
            cautions.append(target.head_moved.message)
        if self.draft.replies.keys() - {thread.id for thread in self.posted.threads}:
            cautions.append("A thread that you replied to is gone, so that reply is not sent.")
        if post.is_empty:
            return cautions
        if self.draft.event == "approve" and (blockers := [finding.id for finding in self.public.blockers]):
            cautions.append(f"You approve, and also post {short_series(blockers)} as blocking.")
        if self.posted.draft_url:
            cautions.append(obstacles.pending_review(target, self.posted.draft_url).message)
        if not target.state.is_open:
            cautions.append(f"#{target.pull_request.number} is no longer open.")
        return cautions


def _personal_checksum(draft: PostDraft) -> str:
    """Identify what the person adds to a review, or return "" if they add nothing."""
    if draft.summary or draft.event != "comment" or draft.keeps_summary:
        return markers.checksum(draft.summary, draft.event, bool(draft.keeps_summary))
    return ""


def _without_what_arrived(draft: PostDraft, posted: Posted, session_id: str, round: int) -> PostDraft:
    """Drop the person's words that are on the pull request already, as after a post that was interrupted."""
    for marker, _ in posted.reviews_by(session_id)[-1:]:
        if marker.round == round and marker.personal and marker.personal == _personal_checksum(draft):
            draft = draft.without_the_review()
    for thread in posted.threads:
        reply = draft.replies.get(thread.id)
        if reply and any(comment.is_own and markers.reply_id(comment.body) == reply.id for comment in thread.comments):
            draft = draft.without_reply(thread.id)
    return draft
