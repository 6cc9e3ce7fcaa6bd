"""Where Codex's own program lies. The sandbox must show it, since Codex starts itself again in there."""

import re
from pathlib import Path

_NOT_FOUND = re.compile(r"execvp (/.+): No such file")
# From the launcher's npm package, the platform's package is either inside it or beside it.
_NPM_PROGRAMS = ("node_modules/@openai/codex-*/vendor/*/bin/codex", "../codex-*/vendor/*/bin/codex")


def behind(executable: str) -> Path:
    """Find the installation that the `codex` on PATH starts. For a version manager's shim, this is only the shim."""
    program = Path(executable).resolve()
    if program.name == "codex.js":
        native = (path for pattern in _NPM_PROGRAMS for path in program.parents[1].glob(pattern))
        program = next(native, program).resolve()
    return _around(program)


def named_in(complaint: str) -> Path | None:
    """Find the installation from the sandbox's complaint that it is hidden."""
    match = _NOT_FOUND.search(complaint)
    return _around(Path(match[1])) if match else None


def _around(program: Path) -> Path:
    """Widen a program to its package, which also holds `rg`."""
    package = program.parent.parent
    return package if (package / "codex-package.json").is_file() else program
