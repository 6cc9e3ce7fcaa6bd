"""Counting and holding up what the scripted GitHub is asked."""

import threading
from contextlib import contextmanager
from unittest import mock


def reads_of_the_pull_request(github):
    return [path for method, path, _ in github.requests if method == "GET" and path.split("/")[-2] == "pulls"]


@contextmanager
def held(github):
    """No request is answered until the block ends, or what it gives is called."""
    may_answer, answer = threading.Event(), github.answer

    def answer_late(*request):
        may_answer.wait()
        return answer(*request)

    with mock.patch.object(github, "answer", answer_late):
        try:
            yield may_answer.set
        finally:
            may_answer.set()
