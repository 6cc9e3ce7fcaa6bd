import pytest

from review_negotiator.core.rules import read_check


def _reason(result, requirements, read):
    was_read = {file: file in read.split() for requirement in requirements for file in requirement.watched}
    return read_check.why_it_shows_nothing(result, requirements, was_read)


@pytest.mark.parametrize(
    ("changed", "read", "result", "counts"),
    [
        ("shop/tax.py", "shop/tax.py", "passed", True),
        ("shop/tax.py", "", "passed", False),
        ("shop/tax.py tests/test_tax.py pyproject.toml", "tests/test_tax.py pyproject.toml", "passed", False),
        ("shop/tax.py web/cart.ts", "shop/tax.py", "passed", True),
        ("README.md deploy.sh docs/conf.py vite.config.ts web/api.d.ts tests/test_tax.py", "", "passed", True),
        ("src/main/java/com/example/Tax.java", "", "passed", False),
        ("shop/tax.py shop/_fast.c", "shop/tax.py", "passed", False),
        ("shop/tax.py shop/_fast.c", "shop/tax.py", "failed", True),
        ("shop/tax.py shop/_fast.c", "shop/tax.py _fast.so", "failed", False),
        ("main.rs", "", "failed", False),
        ("main.c Makefile", "Makefile", "failed", True),
        ("shop/spec.py", "", "passed", False),
        ("src/mock_clock.c", "", "passed", False),
        ("shop/tax.py shop/_fast.c", "shop/_fast.c", "passed", True),
        ("shop/tax.py pyproject.toml", "pyproject.toml", "failed", True),
    ],
)
def test_the_tests_count_only_if_they_read_the_change(changed, read, result, counts):
    assert (_reason(result, read_check.for_tests(changed.split(), ["_fast.so"]), read) is None) == counts


@pytest.mark.parametrize(
    ("accused", "read", "result", "has_failed", "counts"),
    [
        ("old.py", "old.py", "failed", False, True),
        ("old.py", "", "failed", False, False),
        ("old.py", "", "failed", True, True),
        ("old.py", "", "passed", True, False),
        ("old.py", "tax.py", "passed", True, True),
        ("_fast.c", "tax.py", "passed", True, False),
        ("_fast.c", "tax.py", "failed", False, False),
        ("tax.py", "tax.py _fast.so", "passed", False, False),
        ("tax.py", "tax.py _fast.so _fast.c", "passed", False, True),
        ("rates.yaml", "", "failed", False, True),
        (None, "", "failed", False, True),
        (None, "", "passed", True, False),
    ],
)
def test_a_reproduction_counts_only_if_it_read_the_code_in_question(accused, read, result, has_failed, counts):
    requirements = read_check.for_a_reproduction(["tax.py", "_fast.c"], accused, ["_fast.so"], has_failed)
    assert (_reason(result, requirements, read) is None) == counts


@pytest.mark.parametrize(("file", "advice"), [("a.py", "pip install -e"), ("a.c", "make"), ("a.rs", "cargo build")])
def test_the_advice_fits_the_language(file, advice):
    assert advice in _reason("passed", read_check.for_tests([file], []), read="")
