"""The Python interface, as data. It leaves out annotations, and where a name is defined."""

import ast
import dataclasses
import inspect
from datetime import datetime
from enum import Enum
from functools import cached_property
from importlib import import_module
from numbers import Number
from pathlib import Path

from pydantic import BaseModel

from review_negotiator.core import api
from tests.released.stored import install, restore_repository

CORE = "review_negotiator.core"
_RELEASED_RULES = ("answer", "events", "evidence", "flags", "ledger", "machine", "session", "wording")
_PLAIN = (bool, Number, str, bytes, list, dict, Path, datetime, type(None))
_ONLY_STORED = {"turn": ("task", "result")}


def public_names():
    """By module: what `api` offers, and what each of the others defines."""
    found = {"api": getattr(api, "__all__", None) or [name for name, it in vars(api).items() if _ours(it)]}
    for module in ("errors", *(f"negotiation.{name}" for name in _RELEASED_RULES)):
        found[module] = []
        for node in ast.parse(inspect.getsource(import_module(f"{CORE}.{module}"))).body:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                found[module].append(node.name)
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                found[module] += [it.id for it in getattr(node, "targets", None) or [node.target]]
    return {module: [name for name in names if name[0] != "_"] for module, names in found.items()}


def describe(module, names):
    module = import_module(f"{CORE}.{module}")
    # All are loaded before any is read, since loading one can put a submodule in the place of another.
    present = [name for name in sorted(names) if hasattr(module, name)]
    return {name: _describe(getattr(module, name)) for name in present}


def _ours(it):
    return getattr(it, "__module__", "").startswith("review_negotiator")


def _describe(it):
    if inspect.isclass(it):
        return _class(it)
    if inspect.isroutine(it):
        return {"parameters": _parameters(it)} | ({"async": True} if inspect.iscoroutinefunction(it) else {})
    return "constant"


def _class(cls):
    found = {"bases": [base.__name__ for base in (BaseModel, Exception, Enum, str) if issubclass(cls, base)]}
    if issubclass(cls, Enum):
        found["members"] = {name: member.value for name, member in cls.__members__.items()}
    elif issubclass(cls, BaseModel):
        found["parameters"] = {name: _field(field) for name, field in cls.model_fields.items()}
    elif not getattr(cls, "_is_protocol", False):
        found["parameters"] = _parameters(cls)
    members = {name: it for base in reversed(cls.__mro__) if _ours(base) for name, it in vars(base).items()}
    for name in sorted(name for name in members if name[0] != "_"):
        if isinstance(members[name], property | cached_property):
            found.setdefault("properties", []).append(name)
        elif inspect.isroutine(members[name]):
            found.setdefault("methods", {})[name] = _describe(getattr(cls, name))
    return found


def _field(field):
    found = {"required": True} if field.is_required() else _default(field.get_default(call_default_factory=True))
    return found | ({"alias": field.alias} if field.alias else {})


def _parameters(function):
    fields = dataclasses.fields(function) if dataclasses.is_dataclass(function) else ()
    made = {it.name: it.default_factory() for it in fields if it.default_factory is not dataclasses.MISSING}
    found = {}
    for position, (name, it) in enumerate(inspect.signature(function).parameters.items(), 1):
        if name == "self":
            continue
        by_position = {it.POSITIONAL_OR_KEYWORD: "position", it.POSITIONAL_ONLY: "only at position"}.get(it.kind)
        found[name] = {by_position: position} if by_position else {"kind": it.kind.description}
        if it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD):
            found[name] |= {"required": True} if it.default is it.empty else _default(made.get(name, it.default))
    return found


def _default(value):
    if isinstance(value, BaseModel):  # its repr would change with each new field
        return {"default": f"{type(value).__name__}({value.model_dump(exclude_defaults=True) or ''})"}
    return {"default": repr(value)}


def returned_objects(world):
    """One of each thing that `api` hands out, though it does not export its class."""
    store = "0.1.0-unfinished"
    cases = install(world, store)["cases"]
    restore_repository(world, store, cases["drafted"]["files"])
    view, failed = (api.get(cases[name]["id"]) for name in ("drafted", "failed"))
    preview, rehearsed = api.preview(api.Scope()), api.rehearse(view.session, api.Reply(disposition="revised"))
    ((changed, _patch),) = preview.capture.whole
    return {
        "turn": failed.turns[-1],
        "turn.error": failed.turns[-1].error,
        "turn.usage": failed.turns[-1].usage,
        "View.usage": view.usage,
        "progress()[0]": api.progress(view.turns[0].id)[0],
        "follow(), a step": next(iter(api.follow(view.turns[0].id))),
        "files()[0]": api.files(view.id, 1, "whole")[0],
        "Preview.capture": preview.capture,
        "Preview.capture.whole, a file": changed,
        "rehearse()": rehearsed,
        "rehearse().captured": rehearsed.captured,
        "check()": api.check(world.repo),
        "locate()": api.locate(world.repo),
        "settings()": api.settings(),
        "Refusal()": api.Refusal("bad_input", "Mend it.", "closed"),
    }


def public_attributes(label, it):
    """Without those that come from pydantic or a built-in base."""
    inherited = {name for base in type(it).__mro__ if not _ours(base) for name in dir(base)}
    return [name for name in dir(it) if name[0] != "_" and name not in {*inherited, *_ONLY_STORED.get(label, ())}]


def attributes(it, names):
    return {name: _kind(getattr(it, name)) for name in sorted(names) if hasattr(it, name)}


def _kind(value):
    plain = (kind.__name__ for kind in _PLAIN if isinstance(value, kind))
    return _describe(value) if inspect.isroutine(value) else next(plain, "object")
