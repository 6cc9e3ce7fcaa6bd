"""What to do when Codex's sandbox can't start on Linux."""

import re
from contextlib import suppress
from pathlib import Path

_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
# AppArmor lets the namespace be made, and then refuses what bubblewrap does in it.
_APPARMOR_SYMPTOM = re.compile(r"RTM_NEWADDR|RTM_NEWLINK|setting up uid map: Permission denied")


def advice(complaint: str) -> str:
    if _APPARMOR_SYMPTOM.search(complaint) or ("bwrap" in complaint and _apparmor_restricts()):
        return (
            "AppArmor probably restricts the user namespaces that it needs, as on Ubuntu 24.04. Allow them with "
            f"`sudo sysctl -w kernel.{_APPARMOR_SWITCH.name}=0`, or give `bwrap` an AppArmor profile."
        )
    return (
        "On Linux it needs unprivileged user namespaces: allow them (in a container, through its seccomp or AppArmor "
        "profile) until `codex sandbox -- true` works."
    )


def _apparmor_restricts() -> bool:
    with suppress(OSError):
        return _APPARMOR_SWITCH.read_text().strip() == "1"
    return False
