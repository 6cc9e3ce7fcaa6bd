"""The limits on input. docs/reference.md states each of these."""

from ..errors import Refusal

MESSAGE_CHARS = 100_000
PLAN_CHARS = 600_000
PROMPT_CHARS = 900_000  # Codex refuses more than 1,048,576
ARGUMENT_CHARS = 500_000  # of findings and messages in one prompt. An agent reads the rest from a file
ISSUE_CHARS = 65_536  # GitHub's own
INLINE_COMMENTS = 30  # in one review. More can trip GitHub's limits on abuse
RULES_CHARS = 50_000
DEFAULT_PART_CHARS = 120_000
SMALLEST_PART_CHARS, LARGEST_PART_CHARS = 1_000, 600_000
DEFAULT_PARTS, PARTS = 12, 1_000
LINE_CHARS = 120_000  # of a changed line in one row of a prompt
COMMIT_MESSAGES, COMMIT_CHARS = 50, 20_000
OLD_FILE_BYTES = 5 * 2**20
REVIEWERS = 8
PARALLEL = 32
FINDINGS_PER_ANSWER = 200
ROUNDS = 100
COMMAND_CHARS = 10_000
OUTPUT_CHARS = 8_000  # that are kept of one run
REPRODUCTIONS = 50  # that are run in one go
FILE_BYTES = 50 * 2**20
CHANGE_BYTES = 500 * 2**20
CHANGE_FILES = 50_000
SNAPSHOT_BYTES = 900 * 2**20  # with the history that a clone lacks of a pull request. SQLite holds little more
EVENT_BYTES = 64 * 2**20
PROGRESS_STEPS = 500
PROGRESS_CHARS = 1_000


def check_text(what: str, text: str, limit: int) -> None:
    if len(text) > limit:
        raise Refusal("too_large", f"{what} has {len(text):,} characters, and the limit is {limit:,}. Shorten it.")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise Refusal("bad_input", f"{what} is not valid UTF-8. Convert it and try again.") from None
