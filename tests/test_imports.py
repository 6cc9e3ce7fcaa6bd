"""What the import contracts in pyproject.toml can't see."""

import re

from tests.support.source import module_name, source_files

# These two parts of importlib read data, and load no code.
BY_STRING = re.compile(r"\bimportlib\b(?!\.(metadata|resources)\b)|\b(__import__|runpy|pkgutil)\b")


def test_the_source_imports_nothing_through_a_string():
    files = source_files("core", "cli", "tui", "mcp_server", "demo")
    assert files and [module_name(path) for path in files if BY_STRING.search(path.read_text())] == []


def test_the_rules_and_the_diff_model_call_no_clock_and_open_no_file():
    """They import `datetime` for its type, and `open` needs no import."""
    impure = re.compile(r"\.(now|utcnow|today)\b|\b(open|print|input)\(")
    files = source_files("core/rules", "core/quotes", "core/diff")
    assert files and [module_name(path) for path in files if impure.search(_code(path))] == []


def _code(path):
    return re.sub(r"(?m)^ *>>> .*", "", path.read_text())  # an example may print
