"""Working out what a pull request lacks of a session, given the person's edits. Nothing is stored or sent."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ...base import ci, limits
from ...base.text import short_series
from ...errors import Refusal
from ...forges.forge import ReviewThread
from ...forges.posted import Posted
from ...model.finding import SEVERITIES, Finding, Role
from ...model.post_draft import PostDraft, Words
from ...present import markdown, markers, pull_request
from ...present.anchors import Anchor
from ...present.escaping import inline, own_words, rewrite_record
from ...present.markers import FindingMarker, ReviewMarker
from ...present.pull_request import InlineComment, PullRequestReview, Remarks
from ...present.standing import Standing
from ...rules import publishing
from ...rules.discussion import parse_command
from ...rules.publishing import Fate
from . import obstacles
from .post import Post, ThreadReply
from .target import Target


def compose(target: Target, draft: PostDraft, posted: Posted | None = None) -> Post:
    """Return the review and the replies that are due. `posted` replaces what the target read, if that is old."""
    return _Composer(target, draft, posted or target.posted).post()


class _Composer:
    def __init__(self, target: Target, draft: PostDraft, posted: Posted) -> None:
        session = target.session
        self.target, self.posted = target, posted
        self.earlier = posted.of(session)  # the earlier posts of each finding that has any, by its id
        self.round_reviews = posted.reviews_of_the_round(session, target.state.head)
        self.draft = draft.brought_to(session.round).without_words(posted.words)
        if self.round_reviews and self.round_reviews[-1].event == self.draft.event:  # that verdict has been given
            self.draft = self.draft.with_changes(event="comment")
        self.edited = publishing.edited_copy(session, self.draft, self.earlier)
        self.public = rewrite_record(self.edited, target.remove_paths)  # all texts are written from this copy
        self.is_a_new_round = posted.last_round_of(session.session_id) < session.round
        # The thread that each finding has, or joins.
        self.threads = {finding.id: thread for finding in self.public.findings if (thread := self._thread_for(finding))}

    def post(self) -> Post:
        target, session = self.target, self.target.session
        # A finding that stays private must not make a review due.
        counted_ids = {*self.earlier, *(finding.id for finding in self.public.findings)}
        counted = [finding for finding in session.findings if finding.id in counted_ids]
        marker = pull_request.review_marker(session.model_copy(update={"findings": counted}))
        marker.event, marker.has_summary = self.draft.event, self._has_model_summary()
        url = self.posted.url_covering(marker, target.state.head)
        is_due = url is None or self._adds_to_the_rounds_reviews(marker)
        if is_due and target.head_moved:
            raise Refusal(target.head_moved.code, target.head_moved.message, session.status)

        review = self._review(marker) if is_due else None
        replies = [*self._replies_about_findings(), *self._own_replies()]
        fates = {finding.id: self._fate(finding, review, replies) for finding in session.findings}
        post = Post(target, self.draft, review, replies, fates, None if is_due else url, cautions=[])
        return replace(post, cautions=self._cautions(post), obstacle=obstacles.find(post, self.edited))

    def _has_model_summary(self) -> bool:
        if self.is_a_new_round:
            return publishing.keeps_summary(self.target.session, self.draft, self.earlier)
        return bool(self.draft.keeps_summary) and not any(marker.has_summary for marker in self.round_reviews)

    def _adds_to_the_rounds_reviews(self, marker: ReviewMarker) -> bool:
        """Tell whether a round that has been posted needs another review, for what the person has added or put back."""
        if self.draft.summary or marker.event != "comment" or (marker.has_summary and not self.is_a_new_round):
            return True
        if not all(earlier.lists_every_finding for earlier in self.round_reviews):
            return False
        return any(finding.id not in self.earlier for finding in self.public.findings)

    def _thread_for(self, finding: Finding) -> ReviewThread | None:
        if finding.id in self.earlier:
            return self.earlier[finding.id].thread
        if finding not in self.public.unwaived_findings:
            return None
        return self.posted.thread_on_the_lines_of(self.public, finding)

    def _marker(self, finding: Finding, is_described: bool = False) -> FindingMarker:
        key = self.earlier[finding.id].key if finding.id in self.earlier else self.public.key_of(finding)
        marker = pull_request.finding_marker(self.public, finding, key, is_described)
        if is_described and finding.id in self.earlier:  # two descriptions that differ would look like a forgery
            marker.description = self.earlier[finding.id].description or marker.description
        if update := self.draft.update_on(self.public, finding.id):
            marker.words = update.id
        return marker

    # The review

    def _review(self, marker: ReviewMarker) -> PullRequestReview:
        comments = list(self._inline_comments())
        details = {
            finding.id: self._details(finding) for finding in filter(self._is_told_in_review, self.public.findings)
        }
        inline_ids = {comment.finding for comment in comments}
        body = self._body(marker, {id: text for id, text in details.items() if id not in inline_ids})
        head = self.target.state.head
        return PullRequestReview(head, marker.event, marker.has_summary, body, comments, self._body(marker, details))

    def _body(self, marker: ReviewMarker, details: Mapping[str, str]) -> str:
        """Write the review's body, with the findings of `details` in full for as long as there is room."""
        public, draft, target = self.public, self.draft, self.target
        standing = Standing(public, None, overtaken=target.overtaken)
        is_edited = publishing.is_edited(target.session, draft, self.earlier)
        is_the_reviewers_own = not is_edited and not draft.summary and draft.event == "comment"
        headline = pull_request.headline(standing, is_the_reviewers_own)
        next_step = pull_request.next_step(public) if ci.is_on_a_runner() and public.pull_request else None
        top, end = self._own_words(draft.summary), inline(next_step or "")
        speakers: list[Role] = ["reviewer", "proposer"] if target.is_users_own else ["reviewer"]
        room = limits.ISSUE_CHARS - markers.LONGEST_MARKER - len(f"{top}{end}") - len("\n\n") * 3
        text = markdown.round_review(
            standing, room, headline, details, target.scope_notes, speakers if marker.has_summary else []
        )

        listed = [self._marker_in_the_body(finding, details.get(finding.id), text) for finding in public.findings]
        marker = marker.model_copy(update={"findings": listed, "words": draft.summary.id if draft.summary else ""})
        return markdown.paragraphs([marker.line, top, text, end])

    def _marker_in_the_body(self, finding: Finding, details: str | None, body: str) -> FindingMarker:
        """Return a finding's entry in the review's marker. `details` is its text, if that was meant for the body."""
        marker = self._marker(finding, is_described=finding.id not in self.earlier)
        if details is None:  # the body does not have the person's wording of its news
            return marker.model_copy(update={"words": ""})
        if details not in body:  # there was no room, so the preview lacks it, and the marker must not post it unseen
            return marker.with_body_cut_to(1)
        return marker

    def _inline_comments(self) -> Iterator[InlineComment]:
        """Start a thread for each open finding that has none, the most severe first."""
        anchors = self.target.anchors
        ids = anchors.keys() - self.threads.keys()
        if not self.is_a_new_round:
            ids -= self.earlier.keys()
        findings = [finding for finding in self.public.unwaived_findings if finding.id in ids]
        findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
        for finding in findings[: limits.INLINE_COMMENTS]:
            yield InlineComment(finding.id, anchors[finding.id], self._first_comment(finding, anchors[finding.id]))

    def _first_comment(self, finding: Finding, anchor: Anchor | None) -> str:
        text = pull_request.inline_text(self.public, finding, anchor, bool(self.draft.of(finding.id).text))
        return markdown.paragraphs([self._marker(finding, is_described=True).line, text, self._history(finding)])

    def _is_told_in_review(self, finding: Finding) -> bool:
        """Tell whether a review has a finding in full. One that was posted before, and has ended, needs news."""
        if finding.id in self.threads:
            return False
        has_ended_since_its_post = finding.id in self.earlier and pull_request.no_longer_stands(self.public, finding)
        return not has_ended_since_its_post or bool(self._history(finding))

    def _details(self, finding: Finding) -> str:
        return markdown.finding_in_full(self.public, finding, self._history(finding))

    # What has happened to a finding

    def _history(self, finding: Finding) -> str:
        """Write what the pull request has not been told about a finding's past."""
        if finding.id in self.earlier:
            news, update = self._news(finding), self.draft.update_on(self.public, finding.id)
            return self._own_words(update) if news and update else pull_request.remarks_text(news)
        # A ruling that was taken back stays private. So does an argument that was about other words, or that the
        # author of the pull request had no part in.
        is_argument_shown = self.target.is_users_own and not self.draft.of(finding.id).text
        steps = finding.argument[1:] if is_argument_shown else []
        if self.public.waiver(finding):
            steps += filter(None, [self.public.decision(finding)])
        return pull_request.remarks_text(pull_request.remarks(self.public, finding, steps, shows_answers=True))

    def _news(self, finding: Finding) -> Remarks:
        """List what is new about a finding that was posted before.

        If this session has posted about it, that is each step since. Otherwise the session's first round has only
        upheld it once more, as every job in CI does, unless the finding or its code has changed or it must be reopened.
        """
        earlier, session = self.earlier[finding.id], self.public
        told, steps = earlier.last_told(session.session_id), pull_request.entries(finding)
        if told.session_id == session.session_id:
            return pull_request.remarks(session, finding, steps[told.entries :], self.target.is_users_own)
        thread = earlier.thread
        must_reopen = bool(thread and thread.is_resolved and thread.may_toggle) and finding in session.blockers
        if session.round == 1 and told.state_checksum == self._marker(finding).state_checksum and not must_reopen:
            return []
        news = pull_request.remarks(session, finding, steps[1:], self.target.is_users_own)
        if not news and finding in session.unwaived_findings and (must_reopen or told.is_closed):
            label = f"{finding.id} {finding.severity} is open: {finding.title}"
            return [(label, steps[0].model_copy(update={"note": ""}))]
        return news

    # Replies

    def _replies_about_findings(self) -> Iterator[ThreadReply]:
        for finding in self.public.findings:
            thread = self.threads.get(finding.id)
            if thread is None:
                continue
            if finding.id not in self.earlier:
                body = self._first_comment(finding, None)
                yield ThreadReply(thread, finding.id, body, settles=False, is_a_new_finding=True)
            elif body := self._update(finding):
                yield ThreadReply(thread, finding.id, body, self._is_settled(thread))

    def _update(self, finding: Finding) -> str:
        """Write the next reply in a finding's thread, or return "" if nothing has happened since the last."""
        marker, told = self._marker(finding), self.earlier[finding.id].last_told(self.public.session_id)
        history = self._history(finding)
        if not history and marker.proof in (None, told.proof):
            return ""
        proof = pull_request.proof_text(self.public, finding) if marker.proof else ""
        return markdown.paragraphs([marker.line, history, proof])

    def _is_settled(self, thread: ReviewThread) -> bool:
        """Tell whether all of a thread's findings are closed or waived. Other sessions' count as they were posted."""
        sharing = [finding for finding in self.public.findings if self.threads.get(finding.id) is thread]
        keys = {self.earlier[finding.id].key for finding in sharing if finding.id in self.earlier}
        others = [other for other in self.posted.findings_in(thread) if other.key not in keys]
        none_stands = all(pull_request.no_longer_stands(self.public, finding) for finding in sharing)
        return none_stands and not any(other.is_open and other.description for other in others)

    def _own_replies(self) -> Iterator[ThreadReply]:
        for thread in self.posted.threads:
            if reply := self.draft.replies.get(thread.id):
                body = markdown.paragraphs([markers.reply_line(reply.id), self._own_words(reply)])
                yield ThreadReply(thread, None, body, settles=None)

    def _own_words(self, words: Words | None) -> str:
        return own_words(self.target.remove_paths(words.text)) if words else ""

    # What the person is told

    def _fate(self, recorded: Finding, review: PullRequestReview | None, replies: list[ThreadReply]) -> Fate:
        """Say where this review and these replies put one of the session's findings, or why they leave it out."""
        if reason := publishing.why_private(self.target.session, recorded, self.earlier):
            return Fate(f"{reason}, so private", is_hidden=True)
        finding = self.public.finding(recorded.id)
        if finding is None:
            return Fate("left out", is_hidden=True)
        if review and any(comment.finding == finding.id for comment in review.comments):
            return Fate("inline", is_sent=True)

        was_posted = finding.id in self.earlier
        if review and self._is_told_in_review(finding):
            where = "in the body"
        elif any(reply.finding == finding.id for reply in replies):
            where = "a reply" if was_posted else "joins a thread"
        else:
            return Fate("already posted")
        update = pull_request.remarks_to_reword(self._news(finding)) if was_posted else None
        return Fate(where, is_sent=True, update=update)

    def _cautions(self, post: Post) -> list[str]:
        target, cautions = self.target, []
        if target.head_moved:
            cautions.append(target.head_moved.message)
        if self.draft.replies.keys() - {thread.id for thread in self.posted.threads}:
            cautions.append("A thread that you replied to is gone, so that reply is not sent.")
        if any(parse_command(reply.text) for reply in self.draft.replies.values()):
            cautions.append("A reply from here never counts as /overrule or /defer. Write that on the pull request.")
        if muted := [id for id in self.earlier if self.draft.of(id).is_left_out]:
            cautions.append(f"Until you put {short_series(muted)} back, no post counts it or replies about it.")
        if post.is_empty:
            return cautions
        if self.draft.event == "approve" and (blockers := [finding.id for finding in self.public.blockers]):
            cautions.append(f"You approve, and also post {short_series(blockers)} as blocking.")
        if self.posted.draft_url:
            cautions.append(obstacles.pending_review(target, self.posted.draft_url).message)
        if not target.state.is_open:
            cautions.append(f"#{target.pull_request.number} is no longer open.")
        return cautions
