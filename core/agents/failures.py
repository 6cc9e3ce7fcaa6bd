"""Turning what an agent said as it failed into an error code and a next step."""

import re
import shutil
from dataclasses import dataclass

from ..errors import Refusal
from ..text import clip
from .process import Exit
from .seam import Check


@dataclass(frozen=True)
class Program:
    command: str
    name: str
    tested: str
    package: str
    login: str

    def find(self) -> str:
        if path := shutil.which(self.command):
            return path
        raise Refusal(
            "not_installed",
            f"{self.name} is not installed: there is no `{self.command}` on PATH. Install it with "
            f"`npm install -g {self.package}`, then {self.login}.",
        )

    def version_check(self, asked: Exit) -> Check:
        found = re.search(r"\d+\.\d+\.\d+", asked.stdout)
        if asked.code or found is None:
            said = clip(asked.stderr or asked.stdout, 300)
            return Check(self.command, "failed", f"`{self.command} --version` failed ({said}). {self._upgrade}")
        if _numbers(found[0]) < _numbers(self.tested):
            return Check(self.command, "warning", f"{found[0]} is older than we tested. {self._upgrade}")
        return Check(self.command, "ok", f"{found[0]} (tested with {self.tested})")

    @property
    def _upgrade(self) -> str:
        return f"Install the tested version with `npm install -g {self.package}@{self.tested}`."

    def failure(self, said: str, code: str | None = None) -> Refusal:
        """The agents report text, not codes, so their wording is all there is to go by."""
        said = said.strip()[-1500:] or "nothing"
        code = code or next((code for code, pattern in _SIGNS if re.search(pattern, said, re.I)), "agent_failed")
        advice = {
            "rate_limited": f"{self.name} has reached its usage limit. Run the turn again after it resets.",
            "not_logged_in": f"{self.name} is not logged in, or its key was refused. To mend it, {self.login}.",
            "model_unavailable": "The model or its effort was refused. Change --model or --effort (also "
            f"NEGOTIATOR_MODEL, or `model` in config.toml), or the model in {self.name}'s own settings.",
            "too_large": "The work does not fit the model's context. Review less at once, or try another --model.",
            "unsupported_version": f"This version of {self.name} rejects an option that we pass, or one in its "
            f"own settings. {self._upgrade}",
            "agent_failed": f"{self.name} failed. Check the network and `negotiator setup`, and run the turn again.",
        }
        return Refusal(code, f"{advice[code]} It said: {said}")


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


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
