import doctest
from importlib import import_module

import pytest

from tests.support.source import module_name, source_files

WITH_EXAMPLES = [module_name(path) for path in source_files("core") if ">>> " in path.read_text()]


@pytest.mark.parametrize("module", WITH_EXAMPLES or [None])
def test_a_worked_example_gives_what_it_shows(module):
    failed, attempted = doctest.testmod(import_module(module), verbose=False)
    assert attempted and not failed
