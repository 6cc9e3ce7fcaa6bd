"""The base of every stored or exchanged record."""

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    # Validators are built on first use: most commands need few of them, and start-up is felt.
    model_config = ConfigDict(defer_build=True, validate_by_name=True, serialize_by_alias=True)


class Usage(Model):
    input_tokens: int = 0
    cached_input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens


class AgentChoice(Model):
    """What a person asked for by flag. What is None comes from the settings when a turn starts."""

    reviewer: str | None = None
    model: str | None = None
    effort: str | None = None
    timeout: float | None = None
