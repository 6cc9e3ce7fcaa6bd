from typing import get_args

from review_negotiator.core.model.job import Job
from tests.faults.jobs import KINDS
from tests.faults.soak import Soak


def test_the_soak_has_every_kind_of_job():
    in_the_product = {job.__name__.removesuffix("Job").lower() for job in get_args(get_args(Job)[0])}
    others = {"apply", "post", "migration"}
    assert {forms[0].__module__.rpartition(".")[2] for forms in KINDS} == in_the_product | others


def test_no_kill_loses_a_message_sticks_a_session_leaves_a_process_or_touches_the_repository(empty_world):
    soak = Soak(empty_world, seed=7)
    review, *others = (job for forms in KINDS for job in forms)
    for victim in review.victims:
        soak.kill(review, victim)
    for number, job in enumerate(others):
        soak.kill(job, job.victims[number % len(job.victims)])
    soak.finish()
    assert soak.tally["acknowledged messages"] >= 10
