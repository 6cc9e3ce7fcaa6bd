"""Turning what an agent said as it failed into an error code and a next step."""

import re

from ..base.agent_table import Agent
from ..base.text import clip
from ..errors import Refusal
from ..process.supervisor import Exit
from .adapter import Check


def failure(agent: Agent, output: str, code: str | None = None) -> Refusal:
    """The agents report text, not codes, so their wording is all there is to go by."""
    output = output.strip()[-1500:] or "nothing"
    if code is None:
        code = next((code for code, pattern in _SIGNS if re.search(pattern, output, re.IGNORECASE)), "agent_failed")
    product = agent.product
    advice = {
        "rate_limited": f"{product} has reached its usage limit. Run the turn again after it resets.",
        "not_logged_in": f"{product} is not logged in, or its key was refused. {login_advice(agent)}",
        "model_unavailable": "The model or its effort was refused. Change --model or --effort (also "
        f"NEGOTIATOR_MODEL, or `model` in config.toml), or the model in {product}'s own settings.",
        "too_large": "The work does not fit the model's context. Review less at once, or try another --model.",
        "unsupported_version": f"This version of {product} rejects an option that we pass, or one in its "
        f"own settings. {_upgrade_advice(agent)}",
        "agent_failed": f"{product} failed. Check the network and `negotiator setup`, and run the turn again.",
    }
    return Refusal(code, f"{advice[code]} It said: {output}")


def version_check(agent: Agent, answer: Exit) -> Check:
    """`answer` is what the program gave for --version."""
    version = re.search(r"\d+\.\d+\.\d+", answer.stdout)
    if answer.code or version is None:
        output = clip(answer.stderr or answer.stdout, 300)
        return Check(agent.name, "failed", f"`{agent.name} --version` failed ({output}). {_upgrade_advice(agent)}")
    if _numbers(version[0]) < _numbers(agent.tested_version):
        return Check(agent.name, "warning", f"{version[0]} is older than we tested. {_upgrade_advice(agent)}")
    return Check(agent.name, "ok", f"{version[0]} (tested with {agent.tested_version})")


def login_advice(agent: Agent) -> str:
    return f"To mend it, run `{agent.login_command}`."


def _upgrade_advice(agent: Agent) -> str:
    return f"Install the tested version with `npm install -g {agent.npm_package}@{agent.tested_version}`."


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


# The first that matches gives the code.
_SIGNS = (
    ("rate_limited", r"usage limit|quota exceeded|rate.?limit|status:? 429"),
    (
        "not_logged_in",
        r"status:? 401|unauthorized|not logged in|missing environment variable|(log|sign) in again",
    ),
    ("too_large", r"context.window|context_length|too.long|input_too_large"),
    (
        "unsupported_version",
        r"unexpected argument|unrecognized (sub)?command|unknown (option|feature|config|field|variant)"
        r"|unrecognized (config|option)|invalid value .* for '-",
    ),
    (
        "model_unavailable",
        r"model_not_found|unsupported.(model|value)|(unknown|invalid).model|reasoning.effort"
        r"|model\b.{0,120}(not (supported|found|available|exist)|retired|deprecated|no longer)",
    ),
)
