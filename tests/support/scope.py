"""What a review would take in, or why it is refused."""

from typing import NamedTuple

import pytest

from review_negotiator.core.errors import Refusal
from review_negotiator.core.usecases import start
from review_negotiator.core.usecases.scope import Scope
from tests.support.store import current_store


class Previewed(NamedTuple):
    base: str
    files: dict  # path: (additions, deletions)
    skipped: dict  # path: reason


def scope(**options):
    preview = start.preview(current_store(), Scope(**options)).as_json()
    return Previewed(
        base=preview["base_ref"],
        files={file["path"]: (file["additions"], file["deletions"]) for file in preview["files"]},
        skipped={entry["path"]: entry["reason"] for entry in preview["skipped"]},
    )


def refusal(work, *arguments, **options):
    with pytest.raises(Refusal) as refused:
        work(*arguments, **options)
    return refused.value


def main_has(world, files):
    """Commit the files on main, under the branch `feature`."""
    world.git("switch", "-q", "main")
    world.commit(files)
    world.git("rebase", "-q", "main", "feature")
