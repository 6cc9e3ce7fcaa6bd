import click

from ...core.base.text import one_line
from ...core.errors import Refusal
from ...core.store.database import default_store
from ...core.usecases.post import Post, prepare_post, send_post
from .. import options, terminal


@options.subcommand(
    "post",
    """
    negotiator post                   # after `negotiator review --pr 7`
    negotiator post --pr 7 --dry-run  # a review of the same content
    """,
)
@options.session_id
@click.option("--pr", metavar="N|URL", help="The pull request, if the session is not its own.")
@click.option("-y", "--yes", is_flag=True, help="Post without being asked.")
@click.option("--dry-run", is_flag=True, help="Only show what would be posted.")
@options.as_json
def command(id: str | None, pr: str | None, yes: bool, dry_run: bool, as_json: bool) -> None:
    """Post the latest round as a review on a pull request.

    It goes through gh, and adds only what the pull request lacks.
    """
    post = prepare_post(default_store(), options.session(id).id, pr)
    if not (dry_run or post.is_empty):
        if not yes:
            _ask(post)
        post = send_post(default_store(), post)
    if as_json:
        terminal.emit(post.as_json())
        return
    for caution in post.cautions:
        terminal.warn(caution)
    if post.is_empty:
        terminal.note(f"Round {post.round} is already posted, so there is nothing to add.")
    elif dry_run:
        terminal.say(*_shown(post), terminal.paint(f"This would post {post.summary} on {post.pull_request.url}."))
        return
    else:
        terminal.note(f"Posted {post.summary}.")
    terminal.say(terminal.paint(post.url or post.pull_request.url))


def _ask(post: Post) -> None:
    terminal.note(*_shown(post))
    for caution in post.cautions:
        terminal.warn(caution)
    if not terminal.is_approved(post.question):
        raise Refusal("not_approved", "Nothing was posted. To approve it, answer y, or pass --yes.")


def _shown(post: Post) -> list[str]:
    lines = []
    for place, text in post.texts:
        lines += [terminal.paint(f"── {one_line(place)}", bold=True), terminal.paint(text), ""]
    return lines
