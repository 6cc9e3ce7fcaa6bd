"""Changed text that no review can show, so that only a person's `--exclude` gets it past the gate."""

import glob
from contextlib import suppress

from .. import settings
from ..agents.installed import calling_agent
from ..base.text import count, short_series
from ..errors import Refusal
from ..git.diffs import Comparison
from ..git.repository import display
from ..git.worktree import TOO_LARGE
from . import remedies
from .content import Content
from .judgement import Judgement

_MOST_NAMED = 20  # files in the advised command
_REVIEWS = ("negotiator review", "negotiator reply", "negotiator turn")


def with_advice(content: Content, judgement: Judgement, by_change: bool) -> Judgement:
    """Fail a pass that leaves out a huge text file, and replace advice to review with what would really help."""
    too_large = [entry.path for entry in content.left_out if entry.kind == "too_large"]
    on_disk = content.excuses.lacking_on_disk(content.usual_excludes.globs, too_large) if too_large else []
    if judgement.passed and on_disk:
        message = f"No reviewer was shown {count(len(on_disk), 'file')} with text."
        failed = Judgement(False, message, judgement.session_id, on_disk, judgement.skipped)
        return _advised(content, failed, on_disk)
    if judgement.passed or not any(step.startswith(_REVIEWS) for step in judgement.next_steps):
        return judgement
    paths = [path for path in _in_the_tree(content, judgement) if not by_change or path in judgement.changed]
    return _advised(content, judgement, paths + on_disk) if paths or on_disk else judgement


def _in_the_tree(content: Content, failed: Judgement) -> list[str]:
    """List the files that a new review would skip with no excuse."""
    repo, start, usual = content.repo, content.base.commit, content.usual_excludes
    with suppress(Refusal):  # the settings are broken or the change is too large, as the review will say
        # An agent's review would take the globs of its variable too.
        exclude = usual._replace(globs=[*usual.globs, *settings.load().exclude])
        wanted = {display(entry.path) for entry in Comparison(repo, start, content.tree, exclude).wanted}
        # Text that is too large in Git LFS is found only when it is compared.
        if skipped := wanted.intersection(entry.path for entry in failed.skipped):
            again = Comparison(repo, start, content.tree, exclude, only=skipped)
            wanted -= {edit.path for edit in again.edits(again.patches()) if edit.line_sum is None}
        unwanted = sorted(content.excuses.changed.keys() - wanted)
        return content.excuses.lacking_with(usual.globs, list(usual.denied), unwanted)
    return []


def _advised(content: Content, failed: Judgement, paths: list[str]) -> Judgement:
    cause = (
        f"A review would not show {short_series(paths)}. It skips a file that is {TOO_LARGE.text}, is denied by a rule "
        "that this change adds, or is in an agent's NEGOTIATOR_EXCLUDE. Remove the cause, or have a person exclude it"
    )
    if len(paths) > _MOST_NAMED:
        return remedies.Remedy(f"{cause} with `--exclude`.", []).added_to(failed)
    review = remedies.review(content, remedies.review_all(content, more_globs=list(map(_as_a_glob, paths))))
    # An agent that ran the command would only be refused again.
    steps = [] if calling_agent() else review.commands
    text = f"{cause}. For that, a person runs {remedies.quoted(review.commands)}."
    return remedies.Remedy(text, steps).added_to(failed)


def _as_a_glob(path: str) -> str:
    """Write a glob that matches this one file.

    >>> _as_a_glob("a.py"), _as_a_glob("app/[id]/page.tsx"), _as_a_glob("docs/why?.md")
    ('/a.py', 'app/[id]/page.tsx', 'docs/why[?].md')
    """
    escaped = glob.escape(path) if set(path) & set("*?") else path
    return escaped if "/" in path else f"/{escaped}"
