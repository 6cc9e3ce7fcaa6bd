import os
from pathlib import Path

import pytest

from review_negotiator.core.base.paths import is_within
from review_negotiator.core.toolchains.installed import find_tools, secrets_in_venvs
from review_negotiator.core.toolchains.project import IgnoredNeeds
from review_negotiator.core.toolchains.python import installed_instead


def _make(folder, names):
    for name in names.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch(0o755)


@pytest.mark.parametrize(
    ("variables", "visible", "private"),
    [
        ({"PATH": "~/.cargo/bin"}, ".cargo/bin/cargo .cargo/registry/a", ".cargo/credentials.toml .cargo/env"),
        ({"CARGO_HOME": "~/rust"}, "rust/registry/a", "rust/credentials .cargo/registry/a"),
        ({"GOPATH": "~/work"}, "work/pkg/mod/a", "work/src/a work/pkg/mod/cache/vcs/a"),
        ({"XDG_CACHE_HOME": "~/c[1]"}, "c[1]/go-build/a", "c[1]/browser/a"),
        ({"PATH": "~/.local/bin"}, ".local/bin/uv .local/lib/a", ".local/share/keyrings/a"),
        ({"PATH": "~/Downloads"}, "Downloads/node", "Downloads/taxes.pdf"),
        ({"PATH": "~/conda/bin"}, "conda/bin/python conda/conda-meta/a conda/ssl/a", "conda/conda-meta/state"),
        ({"PATH": "~/jdk/bin"}, "jdk/bin/java jdk/lib/modules jdk/conf/a", ""),
        ({"PATH": "~/mvn/bin"}, "mvn/bin/mvn mvn/bin/m2.conf mvn/boot/a", "mvn/conf/settings.xml"),
        ({"PATH": "~/.asdf/shims"}, ".asdf/shims/node .asdf/installs/node/1/a", ".asdf/installs/node/1/etc/npmrc"),
        ({"CONDA_PREFIX": "~/conda"}, "conda/envs/a/lib/a", "conda/pip.conf conda/envs/a/.condarc"),
        ({}, "node_modules/a", ""),
        ({"PATH": "~/shop/bin"}, "", "shop/bin/node shop/lib/a"),
        ({"PATH": "~", "JAVA_HOME": "~"}, "", "notes"),
    ],
)
def test_tools_are_shown_without_what_lies_beside_them(empty_world, variables, visible, private):
    home = empty_world.home
    _make(home, f"{visible} {private}")
    os.environ.update({name: value.replace("~", str(home)) for name, value in variables.items()})
    tools = find_tools([home / "shop"], IgnoredNeeds())
    names = f"{visible} {private}".split()
    found = [name for name in names if is_within(home / name, tools.shown) and not is_within(home / name, tools.hidden)]
    assert found == visible.split()


def test_a_linked_local_folder_keeps_its_data_private(empty_world):
    _make(data := empty_world.folder / "data", "bin/uv share/keyrings/login")
    (empty_world.home / ".local").symlink_to(data)
    os.environ["PATH"] = str(empty_world.home / ".local/bin")
    shown = [path.resolve() for path in find_tools([empty_world.repo], IgnoredNeeds()).shown]
    assert data / "bin" in shown and not is_within(data / "share", shown)


def test_an_active_environment_comes_between_the_projects_venv_and_a_subfolders(empty_world):
    _make(empty_world.folder, "repo/.venv/pyvenv.cfg repo/docs/.venv/pyvenv.cfg env/pyvenv.cfg")
    os.environ["VIRTUAL_ENV"] = str(active := empty_world.folder / "env")
    path = find_tools([empty_world.repo], IgnoredNeeds([Path(".venv"), Path("docs/.venv")])).path
    assert path[:3] == [Path(".venv/bin"), active / "bin", Path("docs/.venv/bin")]


def test_a_program_in_bin_does_not_show_other_folders_of_the_root(empty_world):
    os.environ["PATH"] = "/bin"
    assert Path("/opt") not in find_tools([empty_world.repo], IgnoredNeeds()).shown


def test_a_credential_is_shown_only_if_the_setting_names_that_very_file(empty_world):
    _make(empty_world.home, ".cargo/config.toml .cargo/credentials.toml")
    hidden = find_tools([empty_world.repo], IgnoredNeeds(), ["~/.cargo", "~/.cargo/config.toml"]).hidden
    assert [path.name for path in hidden if path.parent.name == ".cargo"] == ["credentials.toml"]


@pytest.mark.parametrize(
    ("changed", "in_the_copy", "installed", "found"),
    [
        ("src/shop/new/tax.py", "src/shop/__init__.py", "shop/__init__.py", "shop"),
        (
            "src/shop/tax.py",
            "src/shop/__init__.py src/shop/__pycache__/__init__.cpython-311.pyc",
            "shop/__init__.py",
            None,
        ),
        ("src/acme/shop/tax.py", "src/acme/shop/__init__.py", "acme/shop/__init__.py", "acme/shop"),
        ("shop/vendor/six.py", "shop/__init__.py", "six.py", None),
        ("tax.py", "", "tax.py", "tax.py"),
        ("app/decorator.py", "", "decorator.py", None),
        ("src/shop/rates.json", "src/shop/__init__.py", "shop/__init__.py", "shop"),
    ],
)
def test_an_installed_copy_is_found_unless_the_project_was_imported(tmp_path, changed, in_the_copy, installed, found):
    site = tmp_path / "env/lib/python3.11/site-packages"
    _make(tmp_path / "copy", f"{changed} {in_the_copy}")
    _make(site, installed)
    assert installed_instead([changed], tmp_path / "copy", [tmp_path / "env"]) == (found and site / Path(found))


@pytest.mark.parametrize(("line", "hidden"), [("", []), ("export API_KEY=k3Jx9QvTz7LmW2pRb8NcY4hD", ["activate"])])
def test_a_venvs_script_is_hidden_only_if_it_sets_a_secret(empty_world, line, hidden):
    _make(venv := empty_world.home / "shop-k3Jx9QvT-py3.11", "pyvenv.cfg bin/activate")
    (venv / "bin/activate").write_text(f'VIRTUAL_ENV="{venv}"\n{line}\n')
    assert [file.name for file in secrets_in_venvs([venv])] == hidden
