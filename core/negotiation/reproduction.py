"""A finding's reproduction, as agents are asked for it, and a run of one, as it is stored."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from ..base import limits
from ..base.model import Model
from ..base.text import clip

Result = Literal["passed", "failed", "could_not_run"]
_Text = Annotated[str, BeforeValidator(lambda text: text or "")]


class ReproductionFile(Model):
    path: str = Field(description="Of a new file, relative to the repository.")
    content: str


class Reproduction(Model):
    # What a model leaves out makes a script that can't be run, and must not cost the whole answer.
    files: Annotated[list[ReproductionFile], BeforeValidator(lambda files: files or [])] = []
    command: _Text = Field(default="", description="Run with `sh -c`. It fails now, and passes after the fix.")
    expect: _Text = Field(default="", description="Text that its output holds only if it fails for this reason.")


class Run(Model):
    """One run of a reproduction, or of the test command."""

    round: int
    result: Result  # a reproduction has `failed` only if it has once done so as it was expected to
    command: str
    digest: str  # of the content that it ran on
    on_edits: bool = False  # that is not the content that its round judged
    exit_code: int | None = None  # None if the command never ended by itself
    output: str = ""
    reason: str = ""  # why it could not run and what to do about it, or that it failed in another way
    seconds: float = 0
    timed_out: bool = False
    on_base: Result | None = None  # the same command's result on the base, if it was run there


def why_unusable(reproduction: Reproduction) -> str | None:
    """What is wrong with it, before anything is run."""
    if not reproduction.command.strip() or "\0" in reproduction.command:
        return "Its command is empty, or is not text."
    if len(reproduction.command) > limits.COMMAND_CHARS:
        return f"Its command has more than {limits.COMMAND_CHARS:,} characters."
    if not reproduction.expect.strip():
        return "It does not say what output to expect, so any failure would pass for proof."
    return why_unwritable(reproduction)


def why_unwritable(reproduction: Reproduction) -> str | None:
    seen = set()
    for file in reproduction.files:
        names = file.path.lower().split("/")
        if not names[0] or not names[-1] or "\0" in file.path or ".." in names or ".git" in names:
            return f"Its file “{clip(file.path, 100)}” is not a path inside the project."
        if (place := tuple(name for name in names if name not in ("", "."))) in seen:
            return f"It gives the file “{clip(file.path, 100)}” twice."
        seen.add(place)
    return None
