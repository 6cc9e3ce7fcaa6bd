"""Turning what an agent said as it failed into an error code and a next step."""

import re
from typing import NamedTuple

from ..base.agent_table import Agent
from ..errors import Refusal
from . import versions

IT_SAID = " It said: "  # between our advice and the agent's own words
SMALLER_PARTS = (
    "To send less of a change at once, lower the `part_size` setting (or NEGOTIATOR_PART_SIZE), and run the turn again."
)


class Cause(NamedTuple):
    code: str
    signs: str  # the agents report text, not codes, so their wording is all there is to go by
    advice: str

    def fits(self, output: str) -> bool:
        return bool(re.search(self.signs, output, re.IGNORECASE))


SUMMARIES_REFUSED = Cause(
    "model_unavailable",
    r"reasoning\.summary|to generate reasoning summaries",
    'The provider refuses to summarise reasoning. Set `model_reasoning_summary = "none"` in {product}\'s settings.',
)
NO_CREDIT = Cause(
    "rate_limited",
    r"out of (usage )?credits|credit balance (is )?too low|quota exceeded\. check your plan|insufficient_quota",
    "The account that {product} uses is out of credits, and waiting won't mend that. Add credits in its billing "
    "settings, or ask its owner to, then run the turn again.",
)
USAGE_LIMIT = Cause(
    "rate_limited",
    r"usage limit|quota exceeded|rate.?limit|status:? 429",
    "{product} has reached its usage limit. Run the turn again after it resets.",
)
LOGIN = Cause(
    "not_logged_in",
    r"status:? 401|unauthorized|not logged in|missing environment variable|(log|sign) in again",
    "{product} is not logged in, or its key was refused. {login}",
)
CLOUD_LOGIN = Cause(
    "not_logged_in",
    r"could not load (the default )?credentials|security token included in the request",
    "{product}'s cloud credentials are missing or have expired. Log in to that cloud again, then run the turn again.",
)
ACCOUNT = Cause(
    "not_logged_in",
    r"disabled organization|organization has (been )?disabled",
    "The provider has shut {product}'s account or key out. Ask the account's owner, or use another key or login.",
)
BUSY = Cause(
    "model_unavailable",
    r"at capacity|capacity is unavailable|experiencing high (demand|load)|overloaded|temporarily limiting requests",
    "The model is at capacity, through no fault of yours. Run the turn again in a while, or try another --model.",
)
MODEL = Cause(
    "model_unavailable",
    r"model_not_found|unsupported.(model|value)|(unknown|invalid).model|reasoning.effort"
    r"|model\b.{0,120}(not (supported|found|available|exist)|retired|deprecated|no longer)",
    "The model or its effort was refused. Change --model or --effort (also NEGOTIATOR_MODEL, or `model` in "
    "config.toml), or the model in {product}'s own settings.",
)
TOO_LARGE = Cause(
    "too_large",
    r"exceed_context_size|context_length_exceeded|request_too_large|input_too_large|status:? 413|payload too large"
    r"|(prompt|input)\b.{0,40}too.long|maximum (context|prompt) length|reduce the length of the messages"
    r"|(exceed\w*|(greater|longer) than)\b.{0,40}(context.(size|length|window|limit)|max(imum)?.model.len)"
    r"|context (size|length) (has been )?exceeded|context length of only|exceeds the maximum number of tokens",
    "The prompt does not fit the model's context. If the server is yours, enlarge that: the instructions alone take "
    "thousands of tokens. Or try another --model. " + SMALLER_PARTS,
)
_UNKNOWN = Cause(
    "agent_failed", "", "{product} failed. Check the network and `negotiator setup`, and run the turn again."
)

# These say more than the kind of error that an agent may name, so they come before it.
_PRECISE = (
    Cause(
        "too_large",
        r"request too large.{0,300}tokens per min",
        "One request has more tokens than the account may use in a minute, so waiting won't help. " + SMALLER_PARTS,
    ),
    TOO_LARGE,
    NO_CREDIT,
    Cause(
        "rate_limited",
        r"spend (cap|limit)",
        "The account that {product} uses has reached its spend cap. Raise it, or ask the account's owner to, then "
        "run the turn again.",
    ),
    Cause(
        "rate_limited",
        r"with your ChatGPT plan, upgrade to",
        "Your plan does not include {product}. Upgrade it, or log in with an API key.",
    ),
    Cause(
        "agent_failed",
        r"flagged for possible \w+ risk|safeguards flagged|violat\w+ our usage polic|cyber_policy",
        "The provider's safety filter flagged this work, and is likely to again. Try another --model or --reviewer, "
        "or start again with --exclude for the files that set it off.",
    ),
    Cause(
        "not_logged_in",
        r"no longer supported for\s+Gemini Code Assist|personal Google (login|account).{0,40}no longer supported",
        "{product} no longer works with a personal Google login, so logging in again won't help. Use an API key or "
        "Vertex AI: set GEMINI_API_KEY or Vertex's variables, then run `gemini` and choose that method with /auth.",
    ),
    ACCOUNT,
    BUSY,
    SUMMARIES_REFUSED,
)
_GENERAL = (
    Cause(
        "model_unavailable",
        r"503\b.{0,40}loading model",
        "The server is still loading its model. Wait until it is ready, then run the turn again.",
    ),
    Cause(
        "rate_limited",
        r"exceeded retry limit, last status: 429",  # Codex drops the body of such a reply
        "{product} has reached a rate limit, and does not say which. Run the turn again in a while. If that fails too, "
        "one request may have more tokens than the account may use in a minute. " + SMALLER_PARTS,
    ),
    USAGE_LIMIT,
    CLOUD_LOGIN,
    LOGIN,
    TOO_LARGE._replace(signs=r"context.window|context_length|too.long|request too large"),
    Cause(
        "unsupported_version",
        r"requires a newer version",
        "The model needs a newer {product}. Update it, or try another --model.",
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
        "{product} can't load its own settings. Mend what it names, then run the turn again.",
    ),
    MODEL,
    Cause(
        "agent_failed",
        r"connection (failed|refused)|ECONNREFUSED",
        "{product} can't reach its model's server. Check the network or, for a local model, that its server is "
        "running at the address in {product}'s settings. Then run the turn again.",
    ),
)


def failure(agent: Agent, output: str, named: Cause | None = None) -> Refusal:
    """`named` is the cause by the agent's own account, if it gave one."""
    output = output.strip()[-1500:] or "nothing"
    cause = _first_that_fits(_PRECISE, output) or named or _first_that_fits(_GENERAL, output) or _UNKNOWN
    advice = cause.advice.format(
        product=agent.product, login=login_advice(agent), upgrade=versions.upgrade_advice(agent)
    )
    return Refusal(cause.code, advice + IT_SAID + output)


def login_advice(agent: Agent) -> str:
    return f"To mend it, run `{agent.login_command}`."


def _first_that_fits(causes: tuple[Cause, ...], output: str) -> Cause | None:
    return next((cause for cause in causes if cause.fits(output)), None)
