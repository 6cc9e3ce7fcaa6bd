"""Settings: flags first, then NEGOTIATOR_* variables, then the user's config.toml."""

import os
import tomllib
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import PydanticCustomError

from .agents import installed
from .base import agent_table, limits, paths
from .base.agent_table import Agent
from .base.files import read_file
from .base.model import Model
from .errors import Refusal
from .negotiation.session import AgentChoice


def _known_reviewer(name: str) -> str:
    choices = (agent_table.AUTO, *agent_table.NAMES)
    if name not in choices:
        *others, last = map(repr, choices)
        raise PydanticCustomError("unknown_agent", f"Input should be {', '.join(others)} or {last}")
    return name


_AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
_Name = Annotated[str, Field(pattern=r"^[^\s\x00-]\S*$", max_length=200)]  # it goes on a command line


class Settings(Model):
    model_config = ConfigDict(extra="forbid")

    reviewer: Annotated[str, _AnyCase, AfterValidator(_known_reviewer)] = agent_table.AUTO
    model: _Name | None = None
    effort: Annotated[_Name | None, _AnyCase] = None
    timeout: float = Field(default=1800, gt=0, le=7 * 24 * 3600)
    max_rounds: int = Field(default=4, ge=1, le=limits.ROUNDS)
    exclude: list[str] = []
    proposer_model: _Name | None = None
    plan_hook: bool = False
    keys: object = None  # the dashboard checks its own, so that a mistake there stops nothing else


def load(*choices: AgentChoice) -> Settings:
    """The settings, with each of the choices laid over what comes before it."""
    layers = [_from_file(), _from_environment()]
    layers += [_checked(choice.model_dump(exclude_none=True), lambda key: f"--{key}") for choice in choices]
    merged: dict[str, object] = {}
    for layer in layers:
        _overlay(merged, layer.model_dump(exclude_unset=True))
    return Settings.model_validate(merged)


def combine(earlier: AgentChoice, later: AgentChoice, agent: str) -> AgentChoice:
    """A session's flags, with a later command's laid over them. `agent` is the one that the earlier flags led to."""
    merged = earlier.model_dump(exclude_none=True)
    if later.reviewer:
        merged["reviewer"] = agent
    _overlay(merged, later.model_dump(exclude_none=True))
    return AgentChoice.model_validate(merged)


def _overlay(below: dict[str, object], above: Mapping[str, object]) -> None:
    if "reviewer" in above and not _model_suits(below, installed.choose(str(above["reviewer"]))):
        below.pop("model", None)
    below.update(above)


def _model_suits(layer: Mapping[str, object], agent: Agent) -> bool:
    """A model means nothing to another agent. With no `reviewer`, it is for the default one, or the one it names."""
    reviewer, model = str(layer.get("reviewer", agent_table.AUTO)), str(layer.get("model")).lower()
    if reviewer == agent_table.AUTO and any(word in model for word in agent.model_words):
        return True
    return installed.choose(reviewer) == agent


def keys() -> dict[str, object]:
    """`[keys]` as it is written, whatever may be wrong with the other settings."""
    table = _read_file().get("keys", {})
    if not isinstance(table, dict):
        raise Refusal("bad_config", f'`keys` in {paths.config_file()} must be a table: [keys], then fixed = "F".')
    return table


def _from_file() -> Settings:
    return _checked(_read_file(), lambda key: f"`{key}` in {paths.config_file()}", strict=True)


def _read_file() -> dict[str, object]:
    path = paths.config_file()
    if not path.exists():
        return {}
    try:
        table = tomllib.loads(read_file(path, limits.MESSAGE_CHARS))
    except tomllib.TOMLDecodeError as error:
        raise Refusal("bad_config", f"{path} is not valid TOML: {error}. Mend that line.") from None
    values = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if len(values) < len(table):
        raise Refusal("bad_config", f"{path} sets one key twice, in different spellings. Keep one.")
    return values


def _from_environment() -> Settings:
    values: dict[str, object] = {}
    for key in Settings.model_fields:
        value = os.environ.get(_variable(key), "").strip()
        if value and key != "keys":  # a table has no variable
            values[key] = value.split(",") if key == "exclude" else value
    return _checked(values, _variable)


def _variable(key: str) -> str:
    return f"NEGOTIATOR_{key.upper()}"


def _checked(values: Mapping[str, object], source: Callable[[str], str], strict: bool = False) -> Settings:
    """`source` says where a key was given, for the refusal."""
    try:
        return Settings.model_validate(values, strict=strict)
    except ValidationError as error:
        fault = error.errors()[0]
    key = str(fault["loc"][0])
    if fault["type"] == "extra_forbidden":
        close = get_close_matches(key, Settings.model_fields, n=1)
        hint = f"Did you mean `{close[0]}`?" if close else f"The settings: {', '.join(Settings.model_fields)}."
        raise Refusal("bad_config", f"{source(key)} is not a setting. {hint}")
    cause = "Give a name, with no spaces or leading dash" if "pattern" in fault["type"] else fault["msg"]
    raise Refusal("bad_config", f"{source(key)} can't be {fault['input']!r}. {cause}.")
