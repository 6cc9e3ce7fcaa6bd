"""Loading and checking settings.

From the highest priority to the lowest, they come from command-line options, NEGOTIATOR_* variables, the
repository's team file, and the user's config.toml.
"""

import os
import re
import shlex
import tomllib
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import PydanticCustomError

from .agents import installed
from .base import agent_table, limits, paths
from .base.agent_table import AgentInfo, Reviewer
from .base.files import read_file
from .base.model import Model
from .base.text import clip, series
from .errors import Refusal
from .model.session import AgentChoice, Mode, Session
from .model.source import PartLimits

# The keys that a team file may set. A repository must not choose where code is sent, or turn proof on.
_TEAM_KEYS = ("exclude", "max_rounds", "test")
# No variable sets these: one is a table, and the other a command, which a project's environment must not choose.
_FILE_ONLY_KEYS = ("keys", "notify")


def _validate_reviewers(value: object) -> object:
    """Normalise the reviewers to one comma-separated string. In config.toml they may be a list."""
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        value = ",".join(value)
    try:
        return ",".join(agent_table.parse_panel(value)) if isinstance(value, str) else value
    except ValueError as error:
        raise PydanticCustomError("unknown_agent", "{cause}", {"cause": str(error)}) from None


def _validate_proposer(name: str | None) -> str | None:
    if name not in (None, *agent_table.PROPOSERS):
        raise PydanticCustomError("unknown_agent", f"Give {' or '.join(agent_table.PROPOSERS)}")
    return name


def _validate_command(value: object) -> list[str]:
    """Return a command as its arguments, with `~` expanded. A string is split as a shell would split it."""
    words = _split_command(value) if isinstance(value, str) else value
    if not isinstance(words, list) or not all(isinstance(word, str) and "\0" not in word for word in words):
        raise PydanticCustomError("bad_command", 'Give a program and its arguments, such as ["~/bin/tell-me", "-v"]')
    words = [os.path.expanduser(word) for word in words]  # noqa: PTH111 - it never raises
    if words and not re.fullmatch(r"/.+|[^/\s]+", words[0]):
        advice = "Start with a program alone: its name on PATH, or a path that begins with / or ~/"
        raise PydanticCustomError("bad_command", advice)
    return words


def _split_command(text: str) -> list[str]:
    if re.search(r"[|&;<>$`\n]", text.strip()):
        advice = """No shell reads it. For a pipe, a redirection or a variable, write ["sh", "-c", 'COMMAND']"""
        raise PydanticCustomError("bad_command", advice)
    try:
        return shlex.split(text)
    except ValueError:
        raise PydanticCustomError("bad_command", "Close its quotes, or give a list of arguments") from None


_AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
_Name = Annotated[str, Field(pattern=f"^{agent_table.MODEL_NAME}$")]


class Settings(Model):
    model_config = ConfigDict(extra="forbid")

    reviewer: Annotated[str, BeforeValidator(_validate_reviewers)] = agent_table.AUTO
    model: _Name | None = None
    effort: Annotated[_Name | None, _AnyCase] = None
    timeout: float = Field(default=1800, gt=0, le=7 * 24 * 3600)
    max_rounds: int = Field(default=4, ge=1, le=limits.ROUNDS)
    exclude: list[str] = []
    part_size: int = Field(
        default=limits.DEFAULT_PART_CHARS, ge=limits.SMALLEST_PART_CHARS, le=limits.LARGEST_PART_CHARS
    )
    max_parts: int = Field(default=limits.DEFAULT_PARTS, ge=1, le=limits.PARTS)
    token_budget: int = Field(default=0, ge=0)  # 0 is no limit
    parallel: int = Field(default=4, ge=1, le=limits.PARALLEL)
    proposer: Annotated[str | None, _AnyCase, AfterValidator(_validate_proposer)] = None
    proposer_model: _Name | None = None
    plan_hook: bool = False
    prove: bool = False
    test: Annotated[str, Field(max_length=limits.COMMAND_CHARS, pattern=r"^[^\x00]*$")] | None = None
    prove_timeout: float = Field(default=300, gt=0, le=24 * 3600)
    prove_read: list[str] = []
    agent_read: list[str] = []
    notify: Annotated[list[str], BeforeValidator(_validate_command)] = []
    keys: object = None  # checked by the dashboard, so that a bad key binding stops no other command

    @property
    def reviewers(self) -> list[str]:
        """List the reviewers by the names that they were given, with `auto` resolved."""
        return installed.panel(self.reviewer)

    @property
    def agents(self) -> list[str]:
        """List the agents that review under these settings."""
        return agent_table.agent_names(self.reviewers)

    def models_by_reviewer(self) -> dict[str, str | None]:
        """Return each reviewer's model, in order. The `model` setting applies to only one reviewer."""
        names = self.reviewers
        models = {name: Reviewer.named(name).model for name in names}
        if self.model and (name := _reviewer_for_model(self.model, names)):
            models[name] = self.model
        return models

    def model_for_proposer(self, proposer: AgentInfo) -> str | None:
        """Return `proposer_model`, unless its name shows that it belongs to another agent."""
        model = self.proposer_model
        if model and not proposer.owns(model) and any(agent.owns(model) for agent in agent_table.AGENTS):
            return None
        return model

    def part_limits(self, mode: Mode) -> PartLimits:
        """Return how a change may be split. A consult is never split: each reviewer gets one call."""
        return PartLimits(self.part_size, 1 if mode == "advise" else self.max_parts)

    def pin_panel(self, choice: AgentChoice) -> AgentChoice:
        """Copy a panel into a session's options, so that editing the settings can't drop a reviewer."""
        if "," in self.reviewer:
            return choice.model_copy(update={"reviewer": self.reviewer})
        return choice


def load(*choices: AgentChoice, team: Settings | None = None) -> Settings:
    """Return the settings from every source. Each of `choices` overrides the ones before it.

    A team's `exclude` is left out, because it adds to the user's own instead of replacing it.
    """
    layers = [from_file()]
    if team:
        layers.append(Settings(**team.model_dump(exclude_unset=True, exclude={"exclude"})))
    layers.append(_from_environment())
    layers += [_validate(choice.model_dump(exclude_none=True), _flag) for choice in choices]
    merged: dict[str, object] = {}
    for layer in layers:
        _override(merged, layer.model_dump(exclude_unset=True))
    chosen = Settings.model_validate(merged)

    model_flag = choices[-1].model if choices else None
    if model_flag and model_flag not in chosen.models_by_reviewer().values():
        message = f"{chosen.reviewer} names its own model. Change it in --reviewer, not with --model."
        raise Refusal("bad_config", message)
    return chosen


def combine(session: Session, later: AgentChoice) -> AgentChoice:
    """Return a session's saved options, overridden by the options of a later command."""
    merged = session.choice.model_dump(exclude_none=True)
    changes = later.model_dump(exclude_none=True)
    if later.reviewer:
        merged["reviewer"] = ",".join(session.reviewers)  # the reviewer that a saved model was meant for
        changes["reviewer"] = _validate({"reviewer": later.reviewer}, _flag).reviewer
    _override(merged, changes)
    return AgentChoice.model_validate(merged)


def _override(values: dict[str, object], changes: Mapping[str, object]) -> None:
    """Update `values` in place. A new reviewer drops a model that was set for a different one."""
    if "reviewer" in changes and "model" in values:
        old_setting = str(values.get("reviewer", agent_table.AUTO))
        if not _model_carries_over(str(values["model"]), old_setting, str(changes["reviewer"])):
            del values["model"]
    values.update(changes)


def _model_carries_over(model: str, old_setting: str, new_setting: str) -> bool:
    """Tell whether a model still applies after the `reviewer` setting changes.

    It does if it goes to the same reviewer as before. If no reviewer had been chosen, it also
    applies to the agent that its name points to.
    """
    recipient = _reviewer_for_model(model, installed.panel(new_setting))
    if recipient is None:
        return False
    if old_setting == agent_table.AUTO and installed.choose(recipient).owns(model):
        return True
    return recipient == _reviewer_for_model(model, installed.panel(old_setting))


def _reviewer_for_model(model: str, names: list[str]) -> str | None:
    """Return the reviewer that the `model` setting applies to, if any.

    That is the reviewer whose agent owns the model, or else the first reviewer. A reviewer that is
    written as `agent:MODEL` keeps its own model.
    """
    owners = [name for name in names if installed.choose(Reviewer.named(name).agent).owns(model)]
    candidates = owners or names[:1]
    return next((name for name in candidates if Reviewer.named(name).model is None), None)


def from_file() -> Settings:
    """Return what the user's config.toml sets."""
    return _validate(_read_user_file(), lambda key: f"`{key}` in {paths.config_file()}", strict=True)


def keys() -> dict[str, object]:
    """Return the `[keys]` table as it is written, even if other settings are invalid."""
    table = _read_user_file().get("keys", {})
    if not isinstance(table, dict):
        raise Refusal("bad_config", f'`keys` in {paths.config_file()} must be a table: [keys], then fixed = "F".')
    return table


def parse_team_file(text: str, name: str) -> tuple[Settings, list[str]]:
    """Return the settings in a repository's team file, and a notice for each entry that is ignored.

    An invalid `exclude` is refused instead, since ignoring it would send excluded files to an agent.
    """
    values = _parse_toml(text, name)
    notices = []
    if forbidden := [f"`{key}`" for key in values if key not in _TEAM_KEYS]:
        allowed = series(f"`{key}`" for key in _TEAM_KEYS)
        notices.append(f"Ignored in {name}: {clip(', '.join(forbidden), 200)}. A repository sets only {allowed}.")
    valid = {}
    for key in values.keys() & _TEAM_KEYS:
        try:
            _validate({key: values[key]}, lambda key: f"`{key}` in {name}", strict=True)
            valid[key] = values[key]
        except Refusal as refusal:
            if key == "exclude":
                problem = f"`exclude` in {name}, at line {_line_number(key, text)}, is {clip(repr(values[key]), 100)}."
                raise Refusal("bad_config", f'{problem} Write a list of globs, such as ["*.lock", "vendor"].') from None
            notices.append(f"{clip(refusal.message, 300)} It is ignored.")
    return Settings.model_validate(valid), sorted(notices)


def _read_user_file() -> dict[str, object]:
    path = paths.config_file()
    return _parse_toml(read_file(path, limits.MESSAGE_CHARS), str(path)) if path.exists() else {}


def _parse_toml(text: str, path: str) -> dict[str, object]:
    """Parse a settings file, and normalise its keys to lower case with underscores."""
    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        last_line = len(text.rstrip().split("\n"))
        cause = str(error).replace("at end of document", f"at line {last_line}, where the file ends")
        raise Refusal("bad_config", f"{path} is not valid TOML: {cause}. Fix that line.") from None
    values: dict[str, object] = {}
    for spelling, value in table.items():
        key = spelling.lower().replace("-", "_")
        if key in values:
            problem = f"{path} sets one key twice, in different spellings: first at line {_line_number(key, text)}."
            raise Refusal("bad_config", f"{problem} Keep one.")
        values[key] = value
    return values


def _line_number(key: str, text: str) -> int:
    """Find the line that first sets a key, which tomllib does not report."""
    spelling = "[-_]".join(map(re.escape, key.split("_")))
    match = re.search(rf"""(?im)^[ \t\[]*["']?{spelling}["']?[ \t]*[=.\]]""", text)
    return text.count("\n", 0, match.start()) + 1 if match else 1


def _from_environment() -> Settings:
    values: dict[str, object] = {}
    for key in Settings.model_fields:
        value = os.environ.get(_variable(key), "").strip()
        if value and key not in _FILE_ONLY_KEYS:
            values[key] = value.split(",") if key in ("exclude", "prove_read", "agent_read") else value
    return _validate(values, _variable)


def _variable(key: str) -> str:
    return f"NEGOTIATOR_{key.upper()}"


def _flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def _validate(values: Mapping[str, object], describe: Callable[[str], str], strict: bool = False) -> Settings:
    """Return the values as settings, or refuse. `describe` names a key as the user gave it."""
    try:
        return Settings.model_validate(values, strict=strict)
    except ValidationError as error:
        problem = error.errors()[0]
    key = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        hint = f"The settings: {', '.join(Settings.model_fields)}."
        if similar := get_close_matches(key, Settings.model_fields, n=1):
            hint = f"Did you mean `{similar[0]}`?"
        raise Refusal("bad_config", f"{describe(key)} is not a setting. {hint}")
    cause = problem["msg"]
    if "pattern" in problem["type"]:
        cause = "Give a name, with no spaces or leading dash"
    raise Refusal("bad_config", f"{describe(key)} can't be {problem['input']!r}. {cause}.")
