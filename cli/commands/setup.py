from dataclasses import asdict
from pathlib import Path

from ...core import api, health
from .. import options, terminal
from ..terminal import paint

_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "failed": ("✗", "red")}


@options.subcommand("setup", "negotiator setup\nnegotiator setup --reviewer claude")
@options.reviewer
@options.as_json
def command(reviewer: str | None, as_json: bool) -> int:
    """Check that a review can run here, and say how to mend it.

    It calls no model. Exits with 1 if something must be mended.
    """
    checks = health.check(Path.cwd(), api.AgentChoice(reviewer=reviewer))
    ready = all(check.state != "failed" for check in checks)
    if as_json:
        terminal.emit({"ready": ready, "checks": [asdict(check) for check in checks]})
    else:
        terminal.say(*(f"{paint(*_MARKS[check.state])} {check.name:<14} {paint(check.detail)}" for check in checks))
        terminal.say("", "Ready. Run `negotiator review` in a repository." if ready else "Mend what is marked ✗.")
    return 0 if ready else terminal.FAILED
