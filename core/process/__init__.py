"""Running other programs so that no process or temporary folder is left behind, and no token leaks."""

from collections.abc import Mapping

SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
# We keep these from agents, and from workers, whose environment an agent could read.
GITHUB_TOKENS = (
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GITHUB_PAT",
    "GITHUB_PERSONAL_ACCESS_TOKEN",
    "ACTIONS_RUNTIME_TOKEN",
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
)


def without_github_tokens(environment: Mapping[str, str]) -> dict[str, str]:
    """Remove GitHub's tokens, since a reviewer reads untrusted changes and its words may be published."""
    return {name: value for name, value in environment.items() if name not in GITHUB_TOKENS}
