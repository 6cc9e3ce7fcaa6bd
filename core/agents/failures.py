"""Diagnosing a failed agent: from its error output or its version to an error code and advice."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from packaging.version import Version

from ..base.agent_table import AgentInfo
from ..base.text import clip
from ..errors import Refusal
from ..process.supervisor import Supervisor
from . import installed
from .protocol import Check

SMALLER_PARTS_ADVICE = (
    "To send less of a change at once, lower the `part_size` setting (or NEGOTIATOR_PART_SIZE), and run the turn again."
)
OTHER_MODEL_ADVICE = "Or try another --model."


class AgentFailure(Refusal):
    """A failed call of an agent.

    The advice on choosing another model is kept separate, because not every command has --model.
    """

    def __init__(self, code: str, advice: str, model_advice: str = "", output: str = "") -> None:
        self.advice = advice
        self.model_advice = model_advice  # empty if another model would not help
        self.output = output  # the agent's own words
        super().__init__(code, self._compose())

    def reword_model_advice(self, model_advice: str) -> None:
        if self.model_advice:
            self.model_advice = model_advice
            self.message = self._compose()

    def _compose(self) -> str:
        message = f"{self.advice} {self.model_advice}".rstrip()
        return f"{message} It said: {self.output}" if self.output else message


class Cause(NamedTuple):
    """A known reason for failure. Agents report text and not codes, so a regex recognises it."""

    code: str
    pattern: str
    advice: str  # may use {product}, {login} and {upgrade}
    model_advice: str = ""

    def matches(self, output: str) -> bool:
        return bool(re.search(self.pattern, output, re.IGNORECASE))


def diagnose(agent: AgentInfo, output: str, reported: Cause | None = None) -> AgentFailure:
    """Return the error for an agent's output. `reported` is the cause that the agent itself named."""
    output = output.strip()[-1500:] or "nothing"
    cause = match_cause(_SPECIFIC_CAUSES, output) or reported or match_cause(_GENERAL_CAUSES, output) or _UNKNOWN
    fields = {"product": agent.product, "login": agent.login_command, "upgrade": upgrade_advice(agent)}
    return AgentFailure(cause.code, cause.advice.format(**fields), cause.model_advice.format(**fields), output)


def match_cause(causes: Iterable[Cause], output: str) -> Cause | None:
    return next((cause for cause in causes if cause.matches(output)), None)


def upgrade_advice(agent: AgentInfo) -> str:
    return (
        f"The oldest version that works is {agent.oldest_version}. "
        f"Install the tested one with `npm install -g {agent.npm_package}@{agent.tested_version}`."
    )


@asynccontextmanager
async def blame_old_version(agent: AgentInfo, processes: Supervisor) -> AsyncIterator[None]:
    """If the block fails and the agent is too old, report its age instead of the failure.

    An old version fails with misleading messages. We ask for the version only after a failure,
    since an extra start of the program would slow every turn.
    """
    try:
        yield
    except Refusal:
        version = None
        with suppress(Refusal, TimeoutError):
            version, _ = await asyncio.wait_for(_ask_version(agent, processes), timeout=10)
        if version:
            require_version(agent, version)
        raise


async def check_version(agent: AgentInfo, processes: Supervisor) -> Check:
    version, output = await _ask_version(agent, processes)
    if version is None:
        return Check(agent.name, "failed", f"`{agent.name} --version` failed ({output}). {upgrade_advice(agent)}")
    try:
        require_version(agent, version)
    except Refusal as refusal:
        return Check(agent.name, "failed", refusal.message)
    return Check(agent.name, "ok", f"{version} (tested with {agent.tested_version})")


def require_version(agent: AgentInfo, version: str) -> None:
    if Version(version) < Version(agent.oldest_version):
        raise Refusal("unsupported_version", f"{agent.product} {version} is too old. {upgrade_advice(agent)}")


async def _ask_version(agent: AgentInfo, processes: Supervisor) -> tuple[str | None, str]:
    """Run `--version`. Return the version, or None if there is none, and the program's output."""
    result = await processes.run([installed.executable(agent), "--version"])
    output = clip(result.stderr or result.stdout, 300)
    version = re.search(r"\d+\.\d+\.\d+", result.stdout, re.ASCII)
    if result.code or version is None:
        return None, output
    return version[0], output


SUMMARIES_REFUSED = Cause(
    "model_unavailable",
    r"reasoning\.summary|to generate reasoning summaries",
    'The provider refuses to summarise reasoning. Set `model_reasoning_summary = "none"` in {product}\'s settings.',
)
NO_CREDIT = Cause(
    "rate_limited",
    r"out of (usage )?credits|credit balance (is )?too low|quota exceeded\. check your plan|insufficient_quota",
    "The account that {product} uses is out of credits, so waiting won't help. Add credits in its "
    "billing settings, or ask its owner to, then run the turn again.",
)
USAGE_LIMIT = Cause(
    "rate_limited",
    r"usage limit|quota exceeded|rate.?limit|status:? 429",
    "{product} has reached its usage limit. Run the turn again after it resets.",
)
LOGIN = Cause(
    "not_logged_in",
    r"status:? 401|unauthorized|not logged in|missing environment variable|(log|sign) in again",
    "{product} is not logged in, or its key was refused. To log in, run `{login}`.",
)
CLOUD_LOGIN = Cause(
    "not_logged_in",
    r"could not load (the default )?credentials|security token included in the request",
    "{product}'s cloud credentials are missing or have expired. Log in to that cloud again, then run the turn again.",
)
ACCOUNT = Cause(
    "not_logged_in",
    r"disabled organization|organization has (been )?disabled",
    "The provider has disabled {product}'s account or key. Ask the account's owner, or use another key or login.",
)
BUSY = Cause(
    "model_unavailable",
    r"at capacity|capacity is unavailable|experiencing high (demand|load)|overloaded|temporarily limiting requests",
    "The model is at capacity, through no fault of yours. Run the turn again in a while.",
    OTHER_MODEL_ADVICE,
)
MODEL = Cause(
    "model_unavailable",
    r"model_not_found|unsupported.(model|value)|(unknown|invalid).model|reasoning.effort"
    r"|model\b.{0,120}(not (supported|found|available|exist)|retired|deprecated|no longer)",
    "The model or its effort was refused.",
    "Change --model or --effort (also NEGOTIATOR_MODEL, or `model` in config.toml), "
    "or the model in {product}'s own settings.",
)
TOO_LARGE = Cause(
    "too_large",
    r"exceed_context_size|context_length_exceeded|request_too_large|input_too_large|status:? 413|payload too large"
    r"|(prompt|input)\b.{0,40}too.long|maximum (context|prompt) length|reduce the length of the messages"
    r"|(exceed\w*|(greater|longer) than)\b.{0,40}(context.(size|length|window|limit)|max(imum)?.model.len)"
    r"|context (size|length) (has been )?exceeded|context length of only|exceeds the maximum number of tokens",
    "The prompt does not fit the model's context. If the server is yours, enlarge that: "
    "the instructions alone take thousands of tokens. " + SMALLER_PARTS_ADVICE,
    OTHER_MODEL_ADVICE,
)
_UNKNOWN = Cause(
    "agent_failed", "", "{product} failed. Check the network and `negotiator setup`, and run the turn again."
)

# These are more precise than the cause that an agent reports, so they take priority over it.
_SPECIFIC_CAUSES = (
    Cause(
        "too_large",
        r"request too large.{0,300}tokens per min",
        "One request has more tokens than the account may use in a minute, so waiting won't help. "
        + SMALLER_PARTS_ADVICE,
    ),
    TOO_LARGE,
    NO_CREDIT,
    Cause(
        "rate_limited",
        r"spend (cap|limit)",
        "The account that {product} uses has reached its spend cap. "
        "Raise it, or ask the account's owner to, then run the turn again.",
    ),
    Cause(
        "rate_limited",
        r"with your ChatGPT plan, upgrade to",
        "Your plan does not include {product}. Upgrade it, or log in with an API key.",
    ),
    Cause(
        "agent_failed",
        r"flagged for possible \w+ risk|safeguards flagged|violat\w+ our usage polic|cyber_policy",
        "The provider's safety filter flagged this work, and is likely to again.",
        "Try another --model or --reviewer, or start again with --exclude for the files that set it off.",
    ),
    Cause(
        "not_logged_in",
        r"no longer supported for\s+Gemini Code Assist|personal Google (login|account).{0,40}no longer supported",
        "{product} no longer works with a personal Google login, so logging in again won't help. "
        "Use an API key or Vertex AI: set GEMINI_API_KEY or Vertex's variables, "
        "then run `gemini` and choose that method with /auth.",
    ),
    ACCOUNT,
    BUSY,
    SUMMARIES_REFUSED,
)
_GENERAL_CAUSES = (
    Cause(
        "model_unavailable",
        r"503\b.{0,40}loading model",
        "The server is still loading its model. Wait until it is ready, then run the turn again.",
    ),
    Cause(
        "rate_limited",
        r"exceeded retry limit, last status: 429",  # Codex drops the body of such a reply
        "{product} has reached a rate limit, and does not say which. Run the turn again in a while. "
        "If that fails too, one request may have more tokens than the account may use in a minute. "
        + SMALLER_PARTS_ADVICE,
    ),
    USAGE_LIMIT,
    CLOUD_LOGIN,
    LOGIN,
    TOO_LARGE._replace(pattern=r"context.window|context_length|too.long|request too large"),
    Cause(
        "unsupported_version",
        r"requires a newer version",
        "The model needs a newer {product}. Update it.",
        OTHER_MODEL_ADVICE,
    ),
    Cause(
        "unsupported_version",
        r"unexpected argument|unrecognized (sub)?command|unknown (option|feature|config|field|variant)"
        r"|unrecognized (config|option)|invalid value .* for '-",
        "This version of {product} rejects an option that we pass, or one in its own settings. {upgrade}",
    ),
    Cause(
        "bad_config",
        r"config\.toml|(error loading|failed to load) (\w+ )?config|default_permissions",
        "{product} can't load its own settings. Fix the error that it names, then run the turn again.",
    ),
    MODEL,
    Cause(
        "agent_failed",
        r"connection (failed|refused)|ECONNREFUSED",
        "{product} can't reach its model's server. Check the network or, for a local model, that its "
        "server is running at the address in {product}'s settings. Then run the turn again.",
    ),
)
