"""The command line's grammar, as data."""

import json

import click

from review_negotiator.cli.main import negotiator
from review_negotiator.cli.options import ReviewerNames

HIDDEN = ("plan-hook",)


def grammar():
    root = click.Context(negotiator, **negotiator.context_settings)
    found = {"negotiator": _command(root)}
    for name in (*negotiator.list_commands(root), *HIDDEN):
        if command := negotiator.get_command(root, name):
            found[name] = _command(click.Context(command, root))
    return found


def _command(context):
    parameters = context.command.get_params(context)
    arguments = [it for it in parameters if isinstance(it, click.Argument)]
    found = {f"argument {n}": {"values": it.nargs, **_rules(it)} for n, it in enumerate(arguments, 1)}
    for flag in (it for it in parameters if isinstance(it, click.Option)):
        facts = {"values": 0 if flag.is_flag else flag.nargs, "multiple": flag.multiple, **_rules(flag)}
        short = [name for name in flag.opts if len(name) == 2]
        long = [name for name in flag.opts + flag.secondary_opts if name not in short]
        found |= dict.fromkeys(long or short, facts | ({"short": short} if short else {}))
    return found


def _rules(parameter):
    info = parameter.to_info_dict()
    rules = {"required": info["required"], "default": json.dumps(info["default"])}
    if "choices" in info["type"]:
        rules |= {"choices": list(info["type"]["choices"]), "any_case": not info["type"]["case_sensitive"]}
    elif isinstance(parameter.type, ReviewerNames):  # the names that it offers, and takes in capitals too
        offered = [item.value for item in parameter.type.shell_complete(None, parameter, "")]
        taken = [parameter.type.convert(name.upper(), parameter, None) for name in offered]
        rules |= {"choices": taken, "any_case": taken == offered}
    return rules
