"""The limits on sizes and counts. docs/reference.md lists them for users."""

from ..errors import Refusal

# Text from users
MESSAGE_CHARS = 100_000
PLAN_CHARS = 600_000
SPEC_CHARS = 100_000
COMMAND_CHARS = 10_000
COMMENTED_LINES = 200

# Prompts
PROMPT_CHARS = 900_000  # Codex refuses more than 1,048,576
ARGUMENT_CHARS = 500_000  # findings and messages in one prompt. The agent reads the rest from a file
RULES_CHARS = 50_000
DEFAULT_PART_CHARS = 120_000
SMALLEST_PART_CHARS = 1_000
LARGEST_PART_CHARS = 600_000
DEFAULT_PARTS = 12
PARTS = 1_000
LINE_CHARS = 120_000  # a longer changed line is split over several rows
COMMIT_MESSAGES = 50
COMMIT_CHARS = 20_000
OLD_FILE_BYTES = 5 * 2**20

# Sessions and turns
REVIEWERS = 8
PARALLEL = 32
ROUNDS = 100
FINDINGS_PER_ANSWER = 200
REQUIREMENTS = 200
REPRODUCTIONS = 50  # how many scripts one turn runs
OUTPUT_CHARS = 8_000  # how much of a script's or a test command's output is kept
EVENT_BYTES = 64 * 2**20
PROGRESS_STEPS = 500
PROGRESS_CHARS = 1_000

# Snapshots
FILE_BYTES = 50 * 2**20
CHANGE_BYTES = 500 * 2**20
CHANGE_FILES = 50_000
# This includes a pull request's commits that the clone lacks. SQLite can't store much more in one value.
SNAPSHOT_BYTES = 900 * 2**20

# GitHub
ISSUE_CHARS = 65_536  # GitHub's own limit
INLINE_COMMENTS = 30  # in one review. More can trigger GitHub's abuse limits
POSTED_CHARS = 10_000  # of a text that a person writes for a post. Escaping can make it several times as long


def check_text(what: str, text: str, limit: int) -> None:
    """Refuse text that is too long or can't be stored. `what` names the text in the message."""
    if len(text) > limit:
        raise Refusal("too_large", f"{what} has {len(text):,} characters, and the limit is {limit:,}. Shorten it.")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise Refusal("bad_input", f"{what} is not valid UTF-8. Convert it and try again.") from None
