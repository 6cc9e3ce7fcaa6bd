"""The shape of a JSON value or a JSON schema, as data."""

import json
from collections import defaultdict

_TYPES = {dict: "object", list: "array", str: "string", int: "integer", float: "number", bool: "boolean"}


def _walk(value, path="$"):
    yield path, value
    if isinstance(value, dict):
        for key, it in value.items():
            yield from _walk(it, f"{path}.{key}")
    elif isinstance(value, list):
        for it in value:
            yield from _walk(it, f"{path}[]")


def _type(value):
    return _TYPES.get(type(value), "null")


def shape(samples):
    """Each path in the samples, with every type that was seen there."""
    types = defaultdict(set)
    for sample in samples:
        for path, value in _walk(sample):
            types[path].add(_type(value))
    return {path: " or ".join(sorted(types[path])) for path in sorted(types)}


def misfits(sample, allowed):
    """How a sample departs from a shape: by a field too many, a field too few, or another type."""
    faults = set()
    for path, value in _walk(sample):
        if path not in allowed:
            faults.add(f"{path} is not pinned")
        elif _type(value) not in allowed[path].split(" or "):
            faults.add(f"{path} is {_type(value)}, not {allowed[path]}")
        elif isinstance(value, dict):
            fields = {it.rpartition(".")[2] for it in allowed if it.rpartition(".")[0] == path and it[-1] != "]"}
            faults |= {f"{path}.{field} is gone" for field in fields - set(value)}
    return sorted(faults)


def outline(schema, root=None, *, with_required=True):
    """What a schema accepts, without its prose, and however it is spread over references and unions."""
    root, found = root or schema, {"types": []}
    for option in _options(schema, root):
        types = option.get("type", [])
        found["types"] = sorted({*found["types"], *([types] if isinstance(types, str) else types)})
        found |= {key: option[key] for key in ("enum", "minimum", "maximum", "additionalProperties") if key in option}
        if "default" in option:
            found["default"] = json.dumps(option["default"])
        if "items" in option:
            found["items"] = outline(option["items"], root, with_required=with_required)
        for name, it in option.get("properties", {}).items():
            required = {"required": name in option.get("required", [])} if with_required else {}
            found.setdefault("fields", {})[name] = required | outline(it, root, with_required=with_required)
    return found


def _options(schema, root):
    yield schema
    referred = [root["$defs"][schema["$ref"].rpartition("/")[2]]] if "$ref" in schema else []
    for it in referred + schema.get("anyOf", []):
        yield from _options(it, root)
