"""The ways in which Gemini fails, each as an error code and a next step."""

import json

from ...base.agent_table import GEMINI
from ...errors import Refusal
from ...process.supervisor import Exit
from .. import failures
from ..failures import Cause
from ..tables import Table

_BAD_KEY = failures.LOGIN._replace(signs=r"API.key.(not.valid|invalid|expired)")  # which comes with status 400
_NO_SUCH_MODEL = failures.MODEL._replace(signs=r"models/\S+ is not found|entity was not found")  # with no status
_BAD_SETTINGS = Cause(
    "bad_config",
    r"Error in .*settings\.json",
    "{product} can't load a settings file, though it would not use it. Mend what it names, then run the turn again.",
)
_NO_SUCH_OPTION = Cause(
    "unsupported_version", r"Unknown arguments?:", "This version of {product} rejects an option that we pass. {upgrade}"
)
_BY_WORDING = (_BAD_KEY, _NO_SUCH_MODEL, _BAD_SETTINGS, _NO_SUCH_OPTION)
# An error's code is ACP's own for a missing login, or else the provider's HTTP status.
_BY_CODE = {
    -32000: failures.LOGIN,
    401: failures.LOGIN,
    429: failures.USAGE_LIMIT,
    503: failures.BUSY,
}
_BY_STOP_REASON = {
    "max_tokens": failures.TOO_LARGE,  # which Gemini says of a full context, not of a long reply
    "max_turn_requests": Cause(
        "agent_failed", "", "{product} found its model going in circles. Run the turn again, or try another --model."
    ),
}


def from_error(error: Table) -> Refusal:
    """Of a JSON-RPC reply."""
    output = str(error.get("message", ""))
    if details := error.get("data"):
        output += f" {json.dumps(details)}"
    return failures.failure(GEMINI, output, _by_wording(output) or _BY_CODE.get(error.get("code", 0)))


def from_exit(ended: Exit) -> Refusal:
    output = ended.stderr or f"exit code {ended.code}"
    return failures.failure(GEMINI, output, _by_wording(output))


def from_stop(reason: str) -> Refusal:
    """Of a prompt that did not end normally."""
    return failures.failure(GEMINI, f"it stopped with {reason}", _BY_STOP_REASON.get(reason))


def refuse_login_prompt(stderr_line: str) -> None:
    """Gemini would wait five minutes for a person to log in."""
    if "Failed to authenticate with user code" in stderr_line or "Authorization code is required" in stderr_line:
        raise failures.failure(GEMINI, "its Google login is missing or has expired", failures.LOGIN)


def _by_wording(output: str) -> Cause | None:
    return next((cause for cause in _BY_WORDING if cause.fits(output)), None)
