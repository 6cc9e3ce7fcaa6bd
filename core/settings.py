"""Settings: flags first, then NEGOTIATOR_* variables, then the user's config.toml."""

import os
import tomllib
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError

from . import limits, paths
from .errors import Refusal
from .files import read_file
from .model import AgentChoice, Model

_AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
_Name = Annotated[str, Field(pattern=r"^[^\s\x00-]\S*$", max_length=200)]


class Settings(Model):
    model_config = ConfigDict(extra="forbid")

    reviewer: Annotated[Literal["auto", "codex", "claude"], _AnyCase] = "auto"
    model: _Name | None = None
    effort: Annotated[_Name | None, _AnyCase] = None
    timeout: float = Field(default=1800, gt=0, le=7 * 24 * 3600)
    max_rounds: int = Field(default=4, ge=1, le=limits.ROUNDS)
    exclude: list[str] = []
    proposer_model: _Name | None = None
    plan_hook: bool = False


def load(*choices: AgentChoice) -> Settings:
    """The settings, with each of the choices laid over what comes before it."""
    layers = [_from_file(), _from_environment()]
    layers += [_checked(choice.model_dump(exclude_none=True), "--{}".format) for choice in choices]
    merged: dict[str, object] = {}
    for layer in layers:
        _lay(merged, layer.model_dump(exclude_unset=True))
    return Settings.model_validate(merged)


def combine(earlier: AgentChoice, later: AgentChoice, agent: str) -> AgentChoice:
    """`agent` is the one that the earlier choice led to."""
    merged = earlier.model_dump(exclude_none=True) | ({"reviewer": agent} if later.reviewer else {})
    _lay(merged, later.model_dump(exclude_none=True))
    return AgentChoice.model_validate(merged)


def _lay(below: dict[str, object], above: Mapping[str, object]) -> None:
    # A model that was named for one agent means nothing to the other.
    if {below.get("reviewer"), above.get("reviewer")} == {"codex", "claude"}:
        below.pop("model", None)
    below.update(above)


def _from_file() -> Settings:
    path = paths.config_file()
    if not path.exists():
        return Settings()
    try:
        table = tomllib.loads(read_file(path, limits.MESSAGE_CHARS))
    except tomllib.TOMLDecodeError as error:
        raise Refusal("bad_config", f"{path} is not valid TOML: {error}. Mend that line.") from None
    values = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if len(values) < len(table):
        raise Refusal("bad_config", f"{path} sets one key twice, in different spellings. Keep one.")
    return _checked(values, lambda key: f"`{key}` in {path}", strict=True)


def _from_environment() -> Settings:
    variable = "NEGOTIATOR_{}".format
    values: dict[str, object] = {
        key: value.split(",") if key == "exclude" else value
        for key in Settings.model_fields
        if (value := os.environ.get(variable(key.upper()), "").strip())
    }
    return _checked(values, lambda key: variable(key.upper()))


def _checked(values: Mapping[str, object], source: Callable[[str], str], strict: bool = False) -> Settings:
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
