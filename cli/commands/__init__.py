"""One module a command, each with a `command`."""

import click


def load(name: str) -> click.Command | None:
    """Only the command that is run is imported, since each brings its own part of core."""
    match name:
        case "apply":
            from .apply import command
        case "ask":
            from .ask import command
        case "auto":
            from .auto import command
        case "cancel":
            from .cancel import command
        case "check":
            from .check import command
        case "close":
            from .close import command
        case "comment":
            from .comment import command
        case "consensus":
            from .consensus import command
        case "consult":
            from .consult import command
        case "debate":
            from .debate import command
        case "decide":
            from .decide import command
        case "delete":
            from .delete import command
        case "demo":
            from .demo import command
        case "export":
            from .export import command
        case "extend":
            from .extend import command
        case "list":
            from .list import command
        case "mcp":
            from .mcp import command
        case "open":
            from .open import command
        case "plan-hook":
            from .plan_hook import command
        case "post":
            from .post import command
        case "prove":
            from .prove import command
        case "publish":
            from .publish import command
        case "reply":
            from .reply import command
        case "review":
            from .review import command
        case "setup":
            from .setup import command
        case "show":
            from .show import command
        case "stats":
            from .stats import command
        case "turn":
            from .turn import command
        case "wait":
            from .wait import command
        case _:
            return None
    return command
