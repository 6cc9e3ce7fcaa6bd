"""One module for each kind of job in `core/model/job.py`, and for each other command that writes."""

from tests.faults.jobs.apply import Apply
from tests.faults.jobs.consensus import Consensus, Debate
from tests.faults.jobs.migration import Migration
from tests.faults.jobs.post import Post
from tests.faults.jobs.propose import Auto, Hand
from tests.faults.jobs.prove import Prove, ProvedReview
from tests.faults.jobs.question import Question
from tests.faults.jobs.review import Review

# Each kind gets an equal share of the kills, which its forms divide.
KINDS = (
    (Review,),
    (Auto, Hand),
    (Question,),
    (Prove, ProvedReview),
    (Consensus, Debate),
    (Apply,),
    (Post,),
    (Migration,),
)
