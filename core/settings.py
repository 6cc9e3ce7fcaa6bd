"""Settings: flags first, then NEGOTIATOR_* variables, then a team's file, then the user's config.toml."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import PydanticCustomError

from .agents import installed
from .base import agent_table, limits, paths, reviewers
from .base.agent_table import AgentInfo
from .base.files import read_file
from .base.model import Model
from .base.reviewers import Reviewer
from .base.text import clip, series
from .errors import Refusal
from .model.session import AgentChoice, Mode
from .model.source import PartLimits

# A repository never chooses where code is sent, or that anything is run.
_TEAM_KEYS = ("exclude", "max_rounds", "test")


def _known_reviewers(value: object) -> object:
    """In config.toml they may be a list. Here they are one text, as the flag has them."""
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        value = ",".join(value)
    try:
        return ",".join(reviewers.parse_panel(value)) if isinstance(value, str) else value
    except ValueError as error:
        raise PydanticCustomError("unknown_agent", "{cause}", {"cause": str(error)}) from None


def _known_proposer(name: str | None) -> str | None:
    if name not in (None, *agent_table.PROPOSERS):
        raise PydanticCustomError("unknown_agent", f"Give {' or '.join(agent_table.PROPOSERS)}")
    return name


_AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
_Name = Annotated[str, Field(pattern=f"^{reviewers.MODEL_NAME}$")]


class Settings(Model):
    model_config = ConfigDict(extra="forbid")

    reviewer: Annotated[str, BeforeValidator(_known_reviewers)] = agent_table.AUTO
    model: _Name | None = None
    effort: Annotated[_Name | None, _AnyCase] = None
    timeout: float = Field(default=1800, gt=0, le=7 * 24 * 3600)
    max_rounds: int = Field(default=4, ge=1, le=limits.ROUNDS)
    exclude: list[str] = []
    part_size: int = Field(
        default=limits.DEFAULT_PART_CHARS, ge=limits.SMALLEST_PART_CHARS, le=limits.LARGEST_PART_CHARS
    )
    max_parts: int = Field(default=limits.DEFAULT_PARTS, ge=1, le=limits.PARTS)
    parallel: int = Field(default=4, ge=1, le=limits.PARALLEL)
    proposer: Annotated[str | None, _AnyCase, AfterValidator(_known_proposer)] = None
    proposer_model: _Name | None = None
    plan_hook: bool = False
    prove: bool = False
    test: Annotated[str, Field(max_length=limits.COMMAND_CHARS, pattern=r"^[^\x00]*$")] | None = None
    prove_timeout: float = Field(default=300, gt=0, le=24 * 3600)
    prove_read: list[str] = []
    agent_read: list[str] = []
    keys: object = None  # the dashboard checks its own, so that a mistake there stops nothing else

    @property
    def agents(self) -> list[str]:
        """Those that review here."""
        return reviewers.agent_names(installed.panel(self.reviewer))

    def models_by_reviewer(self) -> dict[str, str | None]:
        """Each reviewer's name, in order, and its model. `model` is for one of them."""
        names = installed.panel(self.reviewer)
        models = {name: Reviewer.named(name).model for name in names}
        if self.model and (name := _reviewer_for_model(self.model, names)):
            models[name] = self.model
        return models

    def model_for_proposer(self, proposer: AgentInfo) -> str | None:
        """`proposer_model`, unless that is plainly another agent's."""
        model = self.proposer_model
        is_anothers = model and not proposer.owns(model) and any(agent.owns(model) for agent in agent_table.AGENTS)
        return None if is_anothers else model

    def part_limits(self, mode: Mode) -> PartLimits:
        """Advice is one call for each reviewer."""
        return PartLimits(self.part_size, 1 if mode == "advise" else self.max_parts)

    def pin_panel(self, choice: AgentChoice) -> AgentChoice:
        """A panel stays a session's own until a flag changes it, so that no edit of the settings drops a reviewer."""
        return choice.model_copy(update={"reviewer": self.reviewer}) if "," in self.reviewer else choice


def _reviewer_for_model(model: str, names: list[str]) -> str | None:
    """Who a `model` setting is for: the reviewer whose agent it names, or else the first. None if that has one."""
    named = [name for name in names if installed.choose(Reviewer.named(name).agent).owns(model)]
    return next((name for name in named or names[:1] if Reviewer.named(name).model is None), None)


def load(*choices: AgentChoice, team: Settings | None = None) -> Settings:
    """The settings, with each of the choices laid over what comes before it. A team's excludes are not among them."""
    teams = Settings(**team.model_dump(exclude_unset=True, exclude={"exclude"})) if team else Settings()
    layers = [from_file(), teams, _from_environment()]
    layers += [_checked(choice.model_dump(exclude_none=True), _flag) for choice in choices]
    merged: dict[str, object] = {}
    for layer in layers:
        _overlay(merged, layer.model_dump(exclude_unset=True))
    chosen = Settings.model_validate(merged)
    if choices and choices[-1].model and choices[-1].model not in chosen.models_by_reviewer().values():
        raise Refusal(
            "bad_config", f"{chosen.reviewer} names its own model. Change it in --reviewer, not with --model."
        )
    return chosen


def _flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def combine(earlier: AgentChoice, later: AgentChoice, reviewer: str) -> AgentChoice:
    """A session's flags, with a later command's laid over them. `reviewer` is who the earlier flags led to."""
    merged = earlier.model_dump(exclude_none=True)
    if later.reviewer:
        merged["reviewer"] = reviewer
        later = later.model_copy(update={"reviewer": _checked({"reviewer": later.reviewer}, _flag).reviewer})
    _overlay(merged, later.model_dump(exclude_none=True))
    return AgentChoice.model_validate(merged)


def _overlay(below: dict[str, object], above: Mapping[str, object]) -> None:
    if "reviewer" in above and not _model_suits(below, str(above["reviewer"])):
        below.pop("model", None)
    below.update(above)


def _model_suits(layer: Mapping[str, object], later_reviewer: str) -> bool:
    """A model means nothing to another agent. With no `reviewer`, it is for the default one, or the one it names."""
    reviewer, model = str(layer.get("reviewer", agent_table.AUTO)), str(layer.get("model"))
    recipient = _reviewer_for_model(model, installed.panel(later_reviewer))
    if recipient and reviewer == agent_table.AUTO and installed.choose(recipient).owns(model):
        return True
    return recipient is not None and recipient == _reviewer_for_model(model, installed.panel(reviewer))


def keys() -> dict[str, object]:
    """`[keys]` as it is written, whatever may be wrong with the other settings."""
    table = _read_file().get("keys", {})
    if not isinstance(table, dict):
        raise Refusal("bad_config", f'`keys` in {paths.config_file()} must be a table: [keys], then fixed = "F".')
    return table


def from_file() -> Settings:
    """Return what the user's config.toml sets."""
    return _checked(_read_file(), lambda key: f"`{key}` in {paths.config_file()}", strict=True)


def _read_file() -> dict[str, object]:
    path = paths.config_file()
    return _parsed(read_file(path, limits.MESSAGE_CHARS), str(path)) if path.exists() else {}


def parse_team_file(text: str, name: str) -> tuple[Settings, list[str]]:
    """Return what a repository's file may set, and a notice for each thing in it that is ignored.

    A fault that would drop its excludes is a refusal.
    """
    values = _parsed(text, name)
    notices = []
    if others := [f"`{key}`" for key in values if key not in _TEAM_KEYS]:
        allowed = series(f"`{key}`" for key in _TEAM_KEYS)
        notices.append(f"Ignored in {name}: {clip(', '.join(others), 200)}. A repository sets only {allowed}.")
    usable = {}
    for key in values.keys() & _TEAM_KEYS & Settings.model_fields.keys():
        try:
            _checked({key: values[key]}, lambda key: f"`{key}` in {name}", strict=True)
            usable[key] = values[key]
        except Refusal as refusal:
            if key == "exclude":
                fault = f"`exclude` in {name}, at line {_line_of(key, text)}, is {clip(repr(values[key]), 100)}."
                raise Refusal("bad_config", f'{fault} Write a list of globs, such as ["*.lock", "vendor"].') from None
            notices.append(f"{clip(refusal.message, 300)} It is ignored.")
    return Settings.model_validate(usable), sorted(notices)


def _parsed(text: str, path: str) -> dict[str, object]:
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
            fault = f"{path} sets one key twice, in different spellings: first at line {_line_of(key, text)}."
            raise Refusal("bad_config", f"{fault} Keep one.")
        values[key] = value
    return values


def _line_of(key: str, text: str) -> int:
    """Find the line that first sets a key, which tomllib does not report."""
    spelling = "[-_]".join(map(re.escape, key.split("_")))
    found = re.search(rf"""(?im)^[ \t\[]*["']?{spelling}["']?[ \t]*[=.\]]""", text)
    return text.count("\n", 0, found.start()) + 1 if found else 1


def _from_environment() -> Settings:
    values: dict[str, object] = {}
    for key in Settings.model_fields:
        value = os.environ.get(_variable(key), "").strip()
        if value and key != "keys":  # a table has no variable
            values[key] = value.split(",") if key in ("exclude", "prove_read", "agent_read") else value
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
