"""Whether we run in CI, where nobody is at the keyboard and the store ends with the job."""

import os


def is_on_a_runner() -> bool:
    return bool(os.environ.get("GITHUB_ACTIONS"))
