"""What people have said on a session's pull request, as it was last read. A turn has no login to read it with."""

from ..base.model import Model
from .finding import Place


class Remark(Model):
    """A comment in a thread, other than one in which we posted a finding."""

    id: int
    author: str
    body: str
    is_for_the_reviewer: bool  # a stranger's words are only shown, and so is a command such as /defer


class Thread(Model):
    id: str
    place: Place
    is_resolved: bool = False
    findings: list[str] = []  # the ids of the session's findings that were posted in it
    remarks: list[Remark] = []


class Discussion(Model):
    author: str  # of the pull request
    is_users_own: bool
    head: str  # the commit whose lines the threads' places count
    threads: list[Thread] = []
    ignored: list[str] = []  # a sentence for each comment that looks like an answer or a waiver, and is neither
    posted_findings: list[str] = []  # the ids of the session's findings that are on the pull request
    waived_findings: list[str] = []  # the ids of the open findings that a command there still covers
    posted_round: int = 0  # the session's latest round that is on it
    highest_number: int = 0  # of the findings that any session has posted, so that no id is used for two

    def thread_of(self, finding_id: str) -> Thread | None:
        return next((thread for thread in self.threads if finding_id in thread.findings), None)
