"""The product's own source files."""

from tests.support.world import PROJECT


def source_files(*folders):
    return sorted(path for folder in folders for path in (PROJECT / folder).rglob("*.py"))


def module_name(path):
    return ".".join(("review_negotiator", *path.relative_to(PROJECT).with_suffix("").parts)).removesuffix(".__init__")
