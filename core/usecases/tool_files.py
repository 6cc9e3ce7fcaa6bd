"""Recognising files that agents, test runners and build tools may load just because of their names.

Every tool has its own names, so no list of them is complete. Instead, every file is suspect unless it
is source code or plain data, and even then if it has a name that tools are known to look for.
"""

import re
import sys
from collections.abc import Iterable
from pathlib import PurePosixPath

from ..base.text import clip, one_line, series
from ..model.finding import ReproductionFile

_ORDINARY_SUFFIX = re.compile(
    r"\.(py|[cm]?[jt]s|[jt]sx|go|rs|rb|java|kt|scala|swift|c|cc|cpp|h|hpp|cs|php|pl|t|lua|exs?|dart|r|sh|bash|bats"
    r"|sql|txt|csv|tsv|jsonl|html|log|in|out|golden)"
)
_LOADED_BY_NAME = re.compile(
    r"conftest|(site|user)customize|__init__|__main__|noxfile|fabfile|dodo|tasks|manage|settings|pytest|hatch_build"
    r"|conanfile|(gulp|grunt|jake|mage|danger|pnpm)file.*|build|package(@.*)?|mix|makefile|manifest|cmakelists"
    r"|configure|(spec|test|rails)_helper|bootstrap|autoload|env|agents?|claude|gemini|review|llms"
    r"|.*(requirements|constraints).*|(global[-_]?)?(setup|teardown)(tests|proxy)?|conf(ig)?"
    r"|.*\.(conf|config|setup)(\..*)?|vitest\.(workspace|projects)"
)
_TOOL_FOLDERS = {"node_modules", "site-packages", "__mocks__", "buildsrc", "initializers", "requirements"}


def is_loaded_by_name(path: str) -> bool:
    file = PurePosixPath(path.casefold())
    if not _ORDINARY_SUFFIX.fullmatch(file.suffix) or _TOOL_FOLDERS.intersection(file.parts):
        return True
    if file.suffix == ".py" and file.stem in sys.stdlib_module_names:  # it would be imported in place of that module
        return True
    return _LOADED_BY_NAME.fullmatch(file.stem) is not None


def tool_files_warning(files: Iterable[ReproductionFile]) -> str | None:
    """Return a warning that names the files which the user must confirm before they are saved, if any."""
    names = [one_line(clip(file.path, 100)) for file in files if is_loaded_by_name(file.path)]
    if not names:
        return None
    return f"{series(names)} may configure your agents or tools, which would load it without being asked."
