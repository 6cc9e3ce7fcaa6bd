"""Whether a run was of the code under review. An old install, an old build or a skipped extension looks like a pass.

So a result counts only if the run read some of the code in question. Reading a changed test, a document or a setting
does not count, since a run of old code reads those too.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ..base.text import clip, short_series
from ..base.toolchain_table import COMMON, toolchain_of
from ..model.finding import Result

_TEST = re.compile(
    r"^spec/|(?:^|/)(?:tests?|__tests__|__mocks__|testdata|e2e)/"
    r"|(?:^|/)(?:test_[^/]*|tests?|conftest)\.\w+$|(?:[._](?:tests?|spec|cy|stories)|[a-z]Tests?)\.\w+$"
)
_NOT_RUN_BY_TESTS = re.compile(
    r"^(?:docs?|examples?|bench(?:es|marks?)?|scripts)/|(?:^|/)(?:\.|(?:setup|noxfile)\.py$)|\.(?:d|config)\.\w+$"
)


class NeededRead(NamedTuple):
    """Files of which a run must read at least one, or else it shows nothing."""

    files: Sequence[str]
    applies_to_a_failure: bool = False  # it always applies to a pass
    only_after: Sequence[str] | None = None  # if given, it applies only to a run that read one of these files

    @property
    def watched(self) -> list[str]:
        return [*self.files, *(self.only_after or ())]


def for_tests(changed: Collection[str], old_builds: Sequence[str]) -> list[NeededRead]:
    """Require a pass to read some changed source and, if C or Rust has changed, some of that too.

    Most failures count whatever was read, since a broken setting stops the tests before they reach any source. One
    does not count if it may be of an old build: it loaded one of the user's `old_builds`, or read no changed file.
    """
    sources = _sources(changed)
    compiled = _of_extensions(sources)
    needed_reads = [NeededRead(compiled), NeededRead(sources)]
    if compiled:
        any_changed_file = list(dict.fromkeys([*compiled, *sorted(changed)]))  # the first file chooses the advice
        needed_reads.append(NeededRead(compiled, applies_to_a_failure=True, only_after=old_builds))
        needed_reads.append(NeededRead(any_changed_file, applies_to_a_failure=True))
    return needed_reads


def for_a_reproduction(
    changed: Collection[str], accused: str | None, old_builds: Sequence[str], has_failed: bool
) -> list[NeededRead]:
    """Require the finding's file or some changed source, since a fix may move the code.

    A script that loads one of the user's `old_builds` must also build the changed extension. One that has shown the
    fault is known to reach the code, so if it now fails sooner, the edit broke something.
    """
    sources = _sources(changed)
    rebuilds = NeededRead(_of_extensions(sources), applies_to_a_failure=not has_failed, only_after=old_builds)
    if accused is None:
        return [rebuilds, NeededRead(sources)]
    if _of_extensions([accused]):
        sources = _of_extensions(sources)
    files = list(dict.fromkeys([accused, *sources]))
    accuses_source = toolchain_of(accused) is not None
    return [rebuilds, NeededRead(files, applies_to_a_failure=accuses_source and not has_failed)]


def why_it_shows_nothing(
    result: Result, needed_reads: Sequence[NeededRead], was_read: Mapping[str, bool]
) -> str | None:
    """Say which code a run never read, and what to do about it. Return None if its result counts.

    `was_read` lacks the files that a run could not have read, such as those that its tree does not have.
    """
    for needed in needed_reads:
        files = [file for file in needed.files if file in was_read]
        if not files or any(was_read[file] for file in files):
            continue
        if result == "failed" and not needed.applies_to_a_failure:
            continue
        if needed.only_after is None or any(map(was_read.get, needed.only_after)):
            names = short_series([clip(file, 100) for file in files])
            advice = (toolchain_of(files[0]) or COMMON).if_unread
            return f"It {result} without reading {names}: it never reaches that code, or runs an old copy. {advice}"
    return None


def without_tests(changed: Collection[str]) -> list[str]:
    """List the files that belong to the product itself, going by their paths."""
    return [file for file in sorted(changed) if not _TEST.search(file) and not _NOT_RUN_BY_TESTS.search(file)]


def _sources(changed: Collection[str]) -> list[str]:
    return [file for file in without_tests(changed) if toolchain_of(file)]


def _of_extensions(files: Sequence[str]) -> list[str]:
    return [file for file in files if (toolchain := toolchain_of(file)) and toolchain.builds_extensions]
