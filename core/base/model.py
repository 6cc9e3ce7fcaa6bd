"""The base of every stored or exchanged record."""

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    # Validators are built on first use, since most commands need few of them and each slows start-up.
    model_config = ConfigDict(defer_build=True, validate_by_name=True, serialize_by_alias=True)
