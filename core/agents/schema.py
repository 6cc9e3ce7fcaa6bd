"""A pydantic model as a JSON schema that OpenAI's strict mode accepts."""

from collections.abc import Collection
from typing import Any

from pydantic import BaseModel


def strict_schema(model: type[BaseModel], without: Collection[str] = ()) -> dict[str, Any]:
    """References are inlined, every property is required, and no other is allowed."""
    root = model.model_json_schema()

    def convert(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            node = root["$defs"][node["$ref"].rpartition("/")[2]] | node
        strict = {key: value for key, value in node.items() if key not in ("$ref", "$defs", "default", "title")}
        if "properties" in node:
            properties = {name: convert(value) for name, value in node["properties"].items() if name not in without}
            strict |= {"properties": properties, "required": list(properties), "additionalProperties": False}
        if "items" in node:
            strict["items"] = convert(node["items"])
        if "anyOf" in node:
            strict["anyOf"] = [convert(option) for option in node["anyOf"]]
        return strict

    return convert(root)
