"""The base class of every stored or exchanged record."""

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    # Validators are built on first use: each slows start-up, and most commands need only a few.
    model_config = ConfigDict(defer_build=True, validate_by_name=True, serialize_by_alias=True)
