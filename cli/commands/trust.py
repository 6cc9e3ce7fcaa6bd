"""The commands that let other people and tools rely on a review: the gate, the exports and the statistics."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...core.base.text import one_line
from ...core.errors import Refusal
from ...core.git import location
from ...core.store.database import Store
from .. import options, terminal
from ..terminal import paint

if TYPE_CHECKING:
    from ...core.rules.publishing import Choices
    from ...core.usecases.post import Post

_MAX_CHANGED_FILES_LISTED = 20


@options.subcommand(
    "check",
    "negotiator check && git push",
    "negotiator check --change --staged        # in a pre-commit hook",
    "negotiator check --commit HEAD --strict",
)
@click.option("--change", is_flag=True, help="Pass if each file's change was accepted, even by separate reviews.")
@click.option("--staged", is_flag=True, help="Judge what is staged, not the work tree.")
@click.option("--commit", metavar="REF", help="Judge a commit, not the work tree.")
@click.option("--base", metavar="REF", help="The review must cover all that is new since REF.")
@click.option("--strict", is_flag=True, help="Also fail on a skipped file, a warning, a rebase or a file left out.")
@options.as_json
def check_command(
    store: Store, change: bool, staged: bool, commit: str | None, base: str | None, strict: bool, as_json: bool
) -> int:
    """Exit with 0 only if this exact content was agreed.

    With --change, reviews of single commits or paths add up, and a clean rebase keeps the pass.

    It also passes once a person has overruled or deferred all that blocks. Advice and plans never pass.
    """
    from ...core.usecases import checking
    from .. import report

    options.require_at_most_one(staged=staged, commit=commit)
    index = options.hook_index()
    judgement = checking.check(
        store, Path(), staged=staged, index=index, commit=commit, base_ref=base, strict=strict, change=change
    )
    if as_json:
        terminal.say_json(judgement.as_json())
    else:
        mark, colour = ("✓ Passed.", "green") if judgement.passed else ("✗ Failed.", "red")
        lines = [f"{paint(mark, colour, bold=True)} {paint(judgement.message)}"]
        lines += [f"  {one_line(path)}" for path in judgement.changed[:_MAX_CHANGED_FILES_LISTED]]
        if unlisted := judgement.changed[_MAX_CHANGED_FILES_LISTED:]:
            lines.append(f"  … and {len(unlisted):,} more")
        lines += [paint(f"! {flag.message} ({flag.code})", "yellow") for flag in judgement.flags]
        lines += [paint(f"! {line}", "yellow") for line in judgement.unconfirmed]
        terminal.say(*lines, *report.skipped_files(judgement.skipped))
    return 0 if judgement.passed else terminal.FAILED


@options.subcommand("export", "negotiator export > ~/review.md", "negotiator export --format sarif > ~/review.sarif")
@options.session_id
@click.option(
    "--format",
    type=click.Choice(["markdown", "json", "sarif"], case_sensitive=False),
    default="markdown",
    help="Markdown for a pull request (the default), JSON, or SARIF 2.1.0.",
)
@click.option("--fit", is_flag=True, help="Keep Markdown within a GitHub comment's limit, and say what is left out.")
def export_command(store: Store, id: str | None, format: str, fit: bool) -> None:
    """Print a session's record, as Markdown or for a tool.

    It is the whole record, with what `post` keeps private. Secrets are masked.
    """
    from ...core.usecases import export

    text = export.export(store, options.find_session(store, id), format, fit=fit, warn=terminal.warn)
    if format == "markdown":
        terminal.say_markdown(text)
    else:
        terminal.say_encoded_json(text)


@options.subcommand(
    "post",
    "negotiator post                   # after `negotiator review --pr 7`",
    "negotiator post --without F2 -m 'Two things before this goes in.' --event request-changes",
    "negotiator post --pr 7 --dry-run  # a review of the same content",
)
@options.session_id
@options.finding_ids("--without", help="Leave these findings out, now and in later posts.")
@options.finding_ids("--with", "included", help="Put back findings that were left out.")
@click.option("-m", "--message", metavar="TEXT", help="Your own summary.")
@click.option("-F", "--file", type=options.FILE, metavar="FILE", help="Read the summary from a file. - is stdin.")
@click.option(
    "--keep-summary/--no-keep-summary",
    default=None,
    help="Post the model's summary, or leave it out. By default, an edited review leaves it out.",
)
@click.option(
    "--event",
    type=click.Choice(["comment", "approve", "request-changes"], case_sensitive=False),
    help="Your verdict. Only a person can approve. Default: comment.",
)
@click.option("--pr", metavar="N|URL", help="Where to post, if the session did not review a pull request.")
@click.option("-y", "--yes", is_flag=True, help="Post without being asked.")
@click.option("--dry-run", is_flag=True, help="Only show what would be posted.")
@options.as_json
def post_command(
    store: Store, id: str | None, pr: str | None, yes: bool, dry_run: bool, as_json: bool, **flags: Any
) -> None:
    """Post the latest round as a review on a pull request.

    It goes through gh, and adds only what the pull request lacks. A finding that was overruled or withdrawn before it
    was posted stays private. To reword a finding or change its severity, press P in the dashboard.
    """
    from ...core.usecases import personal
    from ...core.usecases.post import PreviewOutdated, prepare_post, send_post

    session = options.find_session(store, id).session
    choices = _post_choices(flags)
    draft = choices.applied_to(session, personal.post_draft(store, session.session_id))
    draft = draft.with_changes(event=flags["event"] or draft.event)
    if not dry_run:  # this is saved even if the post is declined, since it only keeps things private
        personal.change_post_draft(store, session.session_id, partial(choices.only_omissions().applied_to, session))
    post = prepare_post(store, session.session_id, pr, draft)
    already_warned = []
    if not (dry_run or yes or post.is_empty):
        _ask_to_post(post)
        already_warned = post.cautions
    if not dry_run:  # the rest is saved only now, so that a later post sends nothing that was declined
        personal.change_post_draft(store, session.session_id, partial(choices.applied_to, session))
    if not (dry_run or post.is_empty):
        try:
            post = send_post(store, post)
        except PreviewOutdated:
            if not yes:  # the user approved a text that is no longer the one to send
                raise
            post = send_post(store, prepare_post(store, session.session_id, pr, draft))
    if as_json:
        terminal.say_json(post.as_json())
        return

    terminal.warn(*(caution for caution in post.cautions if caution not in already_warned))
    if dry_run and not post.is_empty:
        terminal.say(*_post_lines(post), paint(f"This would post {post.summary} on {post.pull_request.url}."))
        return
    if post.is_empty:
        terminal.note(f"Round {post.round} is already posted, so there is nothing to add.")
    else:
        terminal.note(f"Posted {post.summary}.")
    terminal.say(paint(post.url or post.pull_request.url))


def _ask_to_post(post: Post) -> None:
    terminal.note(*_post_lines(post))
    terminal.warn(*post.cautions)
    if not terminal.ask_approval(post.question):
        raise Refusal("not_approved", "Nothing was posted. To post it, answer y, or pass --yes.")


def _post_choices(flags: dict[str, Any]) -> Choices:
    """Read the options that are saved for later posts. --event is not among them, since it is about one round."""
    from ...core.rules.publishing import Choices

    summary = flags["message"]  # None keeps the saved summary, and "" removes it
    if flags["file"]:
        summary = options.read_message(flags["message"], flags["file"])
        if not summary.strip():
            raise Refusal("bad_input", "The file of the summary is empty. Write it or, to post none, pass -m ''.")
    return Choices(flags["without"], flags["included"], summary, flags["keep_summary"])


def _post_lines(post: Post) -> list[str]:
    from ...core.present.escaping import without_zero_width_spaces

    lines = []
    for text in post.texts:
        heading = paint(f"── {one_line(text.heading)}", bold=True)
        lines += [heading, paint(without_zero_width_spaces(text.markdown)), ""]
    return lines + [paint(f"Not posted: {line}", dim=True) for line in post.omissions]


@options.subcommand(
    "stats", "negotiator stats", "negotiator stats --all --since 7d", "negotiator stats --role proposer --json"
)
@click.option("--all", "everywhere", is_flag=True, help="Count every repository's sessions, from any folder.")
@click.option("--since", metavar="DATE|SPAN", help="Count from a date (YYYY-MM-DD), or the last 12h, 7d or 4w.")
@click.option("--role", type=options.ROLE, help="Show only one side. Default: both, or reviewer with --json.")
@options.as_json
def stats_command(store: Store, everywhere: bool, since: str | None, role: str | None, as_json: bool) -> None:
    """Show what each agent used, and what became of the findings.

    It counts how arguments ended, which is not who was right.
    """
    from ...core.usecases import stats
    from .. import stats_report

    start = None if since is None else stats.parse_since(since)
    tally = stats.tally(store, None if everywhere else location.locate(Path()).root, start)
    if as_json:
        terminal.say_json(stats_report.as_json(tally, role))
    else:
        terminal.say(*stats_report.as_text(tally, role, everywhere, start))


COMMANDS = (check_command, export_command, post_command, stats_command)
