"""Reading back what we have posted on a pull request. We keep no record of it ourselves.

Our comments can be edited and deleted, and in CI every workflow shares our login. So nothing here is trusted further
than to add work. At worst a finding is forgotten, which leaves what a first review of the whole change would find.
To make that hard, a finding is recorded twice, in the review and in its thread, and the stricter record counts.
"""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import product

from ..model.finding import SEVERITIES, Finding, Severity
from ..model.session import Session
from ..model.source import PullRequest, Snapshot
from ..present.escaping import inline
from ..present.markers import Description, FindingMarker, ReviewMarker, words_in
from ..quotes.evidence import significant_lines
from .forge import Forge, OwnReview, ReviewThread

HIGHEST_NUMBER = 99_999  # of a finding. A forged one above this could leave later findings no id that a marker takes


@dataclass
class PostedFinding:
    """All that our markers say about one finding. Each list has the oldest first."""

    in_reviews: list[tuple[datetime | None, FindingMarker]] = field(default_factory=list)
    in_thread: list[tuple[int, FindingMarker]] = field(default_factory=list)  # with the position of each comment
    thread: ReviewThread | None = None

    @property
    def review_markers(self) -> list[FindingMarker]:
        return [marker for _, marker in self.in_reviews]

    @property
    def thread_markers(self) -> list[FindingMarker]:
        return [marker for _, marker in self.in_thread]

    @property
    def markers(self) -> list[FindingMarker]:
        return self.review_markers + self.thread_markers

    @property
    def key(self) -> str:
        return self.markers[0].key

    @property
    def description(self) -> Description | None:
        # A thread's is preferred, since a review's may have been cut to fit.
        markers = self.thread_markers + self.review_markers
        return next((marker.description for marker in markers if marker.description), None)

    @property
    def severity(self) -> Severity:
        return min(
            (marker.severity for marker in self.markers if marker.severity), key=SEVERITIES.index, default="major"
        )

    @property
    def is_open(self) -> bool:
        """Tell whether it stands. It is closed only if both a review and its thread say so."""
        if not self.in_reviews:
            return True
        latest = self.review_markers[-1:] + self.thread_markers[-1:]
        return not all(marker.is_closed for marker in latest)

    def last_told(self, session_id: str) -> FindingMarker:
        """Return the latest marker in its thread or, without one, in a review. One by this session is preferred."""
        markers = self.thread_markers or self.review_markers
        own = [marker for marker in markers if marker.session_id == session_id]
        return (own or markers)[-1]

    def stands_for(self, session: Session, finding: Finding) -> bool:
        """Tell whether this is a finding of another session with the very same words, as when two jobs ran at once."""
        if any((marker.session_id, marker.finding) == (session.session_id, finding.id) for marker in self.markers):
            return True
        if session.local_waiver(finding) == "overruled":  # taking it for a posted one would publish the reason
            return False
        posted, own = self.description, Description.of(finding)
        if posted is None or not self.is_open:  # a fault that comes back is a new finding, which nobody has waived
            return False
        return (posted.file, posted.quote, posted.title, posted.body) == (own.file, own.quote, own.title, own.body)

    def last_word_on(self, snapshot: Snapshot) -> FindingMarker | None:
        """Return how the latest review of this very content and base listed it."""
        for marker in reversed(self.review_markers):
            if (marker.work_digest, marker.base_commit) == (snapshot.work_digest, snapshot.base_commit):
                return marker
        return None


class Posted:
    """Our reviews and findings on a pull request, with everyone's threads."""

    def __init__(self, own_reviews: list[OwnReview], threads: list[ReviewThread]) -> None:
        self.threads = threads
        self.reviews: list[tuple[ReviewMarker, OwnReview]] = []  # oldest first
        self.findings: dict[str, PostedFinding] = {}  # by key
        self.draft_url = next((review.url for review in own_reviews if review.is_draft), None)
        for review in own_reviews:
            if not review.is_draft and (marker := ReviewMarker.parse(review.body)):
                if review.is_dismissed:  # so its verdict can be given again
                    marker.event = "comment"
                self.reviews.append((marker, review))
                for listed in marker.findings:
                    self.findings.setdefault(listed.key, PostedFinding()).in_reviews.append((review.at, listed))
        for thread in threads:
            self._read_markers(thread)
        for thread in threads:
            self._recognise_by_its_title(thread)

    @classmethod
    def read(cls, forge: Forge, pull: PullRequest) -> "Posted":
        return cls(forge.own_reviews(pull), forge.threads(pull))

    def _read_markers(self, thread: ReviewThread) -> None:
        for position, comment in enumerate(thread.comments):
            if marker := comment.marker:
                finding = self.findings.setdefault(marker.key, PostedFinding())
                finding.thread = finding.thread or thread
                if finding.thread is thread:
                    finding.in_thread.append((position, marker))

    def _recognise_by_its_title(self, thread: ReviewThread) -> None:
        """Give a finding back a thread of ours whose marker was edited away."""
        first = thread.comments[0]
        if not first.is_own or self.findings_in(thread):
            return
        for finding in self.findings.values():
            description, marker = finding.description, finding.markers[0]
            if description and not finding.thread and f"{marker.severity}: {inline(description.title)}" in first.body:
                finding.thread, finding.in_thread = thread, [(0, marker)]
                return

    def findings_in(self, thread: ReviewThread) -> list[PostedFinding]:
        return [finding for finding in self.findings.values() if finding.thread is thread]

    @property
    def highest_number(self) -> int:
        markers = (marker for finding in self.findings.values() for marker in finding.markers)
        numbers = (int(marker.finding.removeprefix("F")) for marker in markers)
        return max((number for number in numbers if number <= HIGHEST_NUMBER), default=0)

    @cached_property
    def words(self) -> set[str]:
        """Return the ids of the person's own texts that have been posted."""
        comments = [comment for thread in self.threads for comment in thread.comments if comment.is_own]
        bodies = [review.body for _, review in self.reviews] + [comment.body for comment in comments]
        return {id for body in bodies for id in words_in(body)}

    # A session's findings

    def of(self, session: Session) -> dict[str, PostedFinding]:
        """Find those of a session's findings that have been posted, by their ids.

        That is the finding itself, one that it was copied from, or the very same words from another session.
        """
        unclaimed, found = dict(self.findings), {}
        for finding in session.findings:
            if posted := unclaimed.pop(session.key_of(finding), None):
                found[finding.id] = posted
        for finding in session.findings:
            identical = (posted for posted in unclaimed.values() if posted.stands_for(session, finding))
            if finding.id not in found and (posted := next(identical, None)):
                found[finding.id] = unclaimed.pop(posted.key)
        return found

    def thread_on_the_lines_of(self, session: Session, finding: Finding) -> ReviewThread | None:
        """Return a thread of ours on a finding's lines. It may be about the same fault in other words, or another."""
        place = finding.place
        if place is None or place.line is None or finding.is_comment or not finding.quote_was_found:
            return None
        last_line = place.line + finding.quoted_line_count - 1
        names = {other.file for other in session.findings if other.current_file == place.file}  # before any rename
        for posted in self.findings.values():
            thread = posted.thread
            if thread is None or thread.place.file not in (place.file, *names) or thread.place.side != place.side:
                continue
            if thread.place.outdated or thread.place.line is None:  # its line number no longer means anything
                if posted.description and _overlap(posted.description.quote or "", finding.quote or ""):
                    return thread
            elif place.line <= thread.place.line and (thread.first_line or thread.place.line) <= last_line:
                return thread
        return None

    # A session's reviews

    def reviews_by(self, session_id: str) -> list[tuple[ReviewMarker, OwnReview]]:
        return [(marker, review) for marker, review in self.reviews if marker.session_id == session_id]

    def reviews_of_the_round(self, session: Session, head: str) -> list[ReviewMarker]:
        """List the reviews of a session's round or, if it has posted none at all, another session's of that commit."""
        if own := self.reviews_by(session.session_id):
            return [marker for marker, _ in own if marker.round == session.round]
        return [marker for marker, review in self.reviews if review.commit == head and marker.verdict_checksum]

    def last_round_of(self, session_id: str) -> int:
        return max((marker.round for marker, _ in self.reviews_by(session_id)), default=0)

    def url_covering(self, marker: ReviewMarker, commit: str | None) -> str | None:
        """Return the URL of a review that reports this verdict or a later one. `commit` is the one that it is about."""
        own = self.reviews_by(marker.session_id)
        if self.reviews and not own:  # another session may have posted this verdict, as when a job in CI is run again
            posted, review = self.reviews[-1]
            is_the_same = (review.commit, posted.verdict_checksum) == (commit, marker.verdict_checksum)
            return review.url if is_the_same else None
        if same_progress := [(posted, review) for posted, review in own if posted.progress == marker.progress]:
            posted, review = same_progress[-1]  # only the latest counts, since a proof result can change back
            if posted.proof == marker.proof:
                return review.url
        return next((review.url for posted, review in own if posted.progress > marker.progress), None)


def _overlap(quote: str, other: str) -> bool:
    """Tell whether two quotes share a line, or a part of one."""
    pairs = product(significant_lines(quote.split("\n")), significant_lines(other.split("\n")))
    return any(first in second or second in first for first, second in pairs)
