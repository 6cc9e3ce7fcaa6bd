"""The JSON schemas that agents answer in, and the words with which a prompt asks for one."""

import json
from collections.abc import Collection
from typing import Any

from pydantic import BaseModel

from ..base import agent_table
from ..base.agent_table import Reviewer
from ..model.answer import PROOF_FIELDS, Answer
from ..model.session import Session
from ..rules.readings import Assignment


def answer_schema(session: Session, assignment: Assignment, has_proof: bool) -> dict[str, Any]:
    """Return the schema of a reading's answer, with only the fields that it is asked for."""
    left_out = set() if has_proof else set(PROOF_FIELDS)
    if not assignment.checks_the_spec:
        left_out.add("requirements")
    if session.kind == "plan":
        left_out.add("guide")
    schema = strict_schema(Answer, without=left_out)
    agent = agent_table.find(Reviewer.named(assignment.reviewer).agent)
    if "guide" not in left_out and agent and agent.rejects_loose_answers:
        # A poor guide must not cost the whole answer, so its shape is described and not enforced.
        schema["properties"]["guide"] = {"description": f"Give it as: {json.dumps(schema['properties']['guide'])}"}
        schema["required"].remove("guide")
    return schema


def strict_schema(model: type[BaseModel], without: Collection[str] = ()) -> dict[str, Any]:
    """Return a model's JSON schema, without the named fields, in the form that OpenAI's strict mode accepts.

    References are inlined, every property is required, and no other property is allowed.
    """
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


def describe_format(schema: dict[str, Any] | None) -> str:
    """Describe the schema in the prompt too, since some servers ignore the request's schema."""
    if schema is None:
        return ""
    return (
        "\n\n# The format of your answer\n\nWhen you have finished, answer with one JSON object that fits this schema, "
        f"and no other text. If you have a tool for structured output, answer through it.\n\n{json.dumps(schema)}"
    )
