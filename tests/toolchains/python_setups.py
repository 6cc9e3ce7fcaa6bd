"""Python set-ups. Each is a real project, from its source package on PyPI, with its own tests unless it says so."""

from tests.toolchains import downloads, layouts
from tests.toolchains.case import EXPECTED, Case

_IGNORED = "__pycache__/\n.pytest_cache/\n.venv/\n*.egg-info/\n*.so\nbuild/\n"


def _clone(user, name):
    downloads.source_from_pypi(name, user.project)
    (user.project / "PKG-INFO").unlink()  # a clone has none, and a build would take the version from it
    if not (user.project / ".gitignore").exists():
        user.world.write(".gitignore", _IGNORED)
    user.world.commit()


def _venv(user, packages, folder=".venv"):
    """Makes a venv, and activates it. uv does so in a tenth of pip's time."""
    layouts.uv(user)
    user.run(f"uv venv --python {layouts.own_python(user)} {folder}")
    layouts.activate(user, user.project / folder)
    user.run(f"uv pip install --compile-bytecode {packages}")


def _script(imports, condition):
    return {
        "show_bug.py": f"{imports}\n\nif __name__ == '__main__' and {condition}:\n    raise SystemExit({EXPECTED!r})\n"
    }


def _itsdangerous(runner=""):
    return Case(
        test=f"{runner}pytest -q tests/test_itsdangerous/test_encoding.py",
        file="src/itsdangerous/encoding.py",
        right='.rstrip(b"=")',
        wrong='.rstrip(b"=").lower()',
        reproduce=f"{runner}python show_bug.py",
        scripts=_script("from itsdangerous import base64_encode", "base64_encode('a') != b'YQ'"),
    )


def itsdangerous_with_uv(user):
    layouts.uv(user)
    layouts.uv_managed_python(user)
    _clone(user, "itsdangerous")
    user.run("""uv add --managed-python --dev "pytest; python_version == '3.12'" """)
    return _itsdangerous("uv run ")


def itsdangerous_in_conda(user):
    layouts.active_conda_environment(user)
    _clone(user, "itsdangerous")
    user.run("python -m pip install pytest -e .")
    return _itsdangerous()


def itsdangerous_installed_as_a_copy(user):
    """A trap: the tests import what was installed before the change."""
    _clone(user, "itsdangerous")
    _venv(user, "pytest .", user.home / "venvs/work")
    return _itsdangerous()


def diskcache_in_virtualenvs(user):
    layouts.pyenv(user)
    _clone(user, "diskcache")
    user.run("python -m venv ~/.virtualenvs/diskcache")
    layouts.activate(user, user.home / ".virtualenvs/diskcache")
    user.run("python -m pip install pytest -e .")
    return Case(
        test="pytest -q tests/test_core.py -k 'incr or decr'",
        file="diskcache/core.py",
        right="value += delta",
        wrong="value -= delta",
        reproduce="python show_bug.py",
        scripts=_script("from diskcache import Cache\n\ncache = Cache()\ncache['n'] = 1", "cache.incr('n') != 2"),
    )


def tomlkit_with_poetry(user):
    layouts.pyenv(user)
    layouts.poetry(user)
    _clone(user, "tomlkit")
    user.run("poetry run python -m pip install pytest pyyaml -e .")  # `poetry install` would ask PyPI itself
    return Case(
        test="poetry run pytest -q tests/test_api.py",
        file="tomlkit/api.py",
        right="return Parser(string).parse()",
        wrong="return Parser(string.lower()).parse()",
        reproduce="poetry run python show_bug.py",
        scripts=_script("import tomlkit", "'A' not in tomlkit.parse('A = 1')"),
    )


def humanize_with_a_generated_version(user):
    _clone(user, "humanize")
    user.run("git tag 4.0.0")
    _venv(user, "pytest -e .")
    assert user.run("git check-ignore src/humanize/_version.py")
    return Case(
        test="pytest -q tests/test_lists.py",
        file="src/humanize/lists.py",
        right='f"{item_list[0]} and {item_list[1]}"',
        wrong='f"{item_list[0]} and {item_list[0]}"',
        reproduce="python show_bug.py",
        scripts=_script("import humanize", "humanize.natural_list('ab') != 'a and b'"),
    )


def pebble_with_multiprocessing(user):
    _clone(user, "pebble")
    _venv(user, "pytest -e .")
    return Case(
        test="pytest -q test/test_process_pool_fork.py test/test_concurrent_process_forkserver.py"
        " -k 'single_future or decorated_results'",
        file="pebble/common/process.py",
        right="Result(ResultStatus.SUCCESS, function(*args, **kwargs))",
        wrong="Result(ResultStatus.SUCCESS, str(function(*args, **kwargs)))",
        reproduce="python show_bug.py",
        scripts=_script(
            "from pebble import ProcessPool\n\n"
            "def in_a_pool():\n    with ProcessPool(1) as pool:\n        return pool.schedule(abs, [-1]).result()",
            "in_a_pool() != 1",
        ),
    )


def pre_commit_hooks_with_our_test_that_commits(user):
    """Its source package lacks its tests. Like them, ours relies on the user's git identity."""
    user.world.write(
        "tests/branch_test.py",
        "import subprocess\n\nfrom pre_commit_hooks.no_commit_to_branch import main\n\n\n"
        "def test_a_branch_with_a_slash_is_protected(tmp_path, monkeypatch):\n"
        "    monkeypatch.chdir(tmp_path)\n"
        "    subprocess.run('git init -b a/b && git commit --allow-empty -m First', shell=True, check=True)\n"
        "    assert main(['--branch', 'a/b']) == 1\n",
    )
    _clone(user, "pre-commit-hooks")
    _venv(user, "pytest -e .")
    return Case(
        test="pytest -q tests/branch_test.py",
        file="pre_commit_hooks/no_commit_to_branch.py",
        right="'/'.join(chunks[2:])",
        wrong="'/'.join(chunks[-1:])",
        reproduce="sh show_bug.sh",
        scripts={
            "show_bug.sh": 'set -e\ncd "$(mktemp -d)"\ngit init -qb a/b\ngit commit -q --allow-empty -m First\n'
            f"if no-commit-to-branch --branch a/b; then echo {EXPECTED}; exit 1; fi\n"
        },
    )


def markupsafe_with_an_old_build(user):
    """A trap: the bug is in its C extension, and the commands don't build that."""
    _clone(user, "markupsafe")
    _venv(user, "pytest setuptools -e .")
    assert list(user.project.glob("src/markupsafe/*.so")), "the extension needs a C compiler and Python's headers"
    return Case(
        test="pytest -q tests/test_escape.py",
        file="src/markupsafe/_speedups.c",
        right="*outp++ = 'g';",
        wrong="*outp++ = 'G';",
        reproduce="python show_bug.py",
        scripts=_script("from markupsafe import escape", "escape('>') != '&gt;'"),
    )
