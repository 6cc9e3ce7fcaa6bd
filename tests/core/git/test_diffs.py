"""The files and counts of a change, whatever git is set to do."""

import pytest

from review_negotiator.core.usecases import start
from review_negotiator.core.usecases.scope import Scope
from tests.support.scope import scope
from tests.support.world import fingerprint


@pytest.mark.parametrize(
    "setting",
    [
        "diff.noprefix=true",
        "diff.mnemonicPrefix=true",
        "diff.external=false",
        "diff.renames=false",
        "diff.context=0",
        "color.ui=always",
        "core.autocrlf=true",
        "core.splitIndex=true",
        "feature.manyFiles=true",
        "status.showUntrackedFiles=no",
    ],
)
def test_the_users_git_settings_change_no_file_or_count(world, setting):
    world.git("mv", "README.md", "README.rst")
    world.write("new.py", "1\n2\n")
    plain = start.preview(world.store, Scope()).capture.whole
    world.git("config", *setting.split("="))
    world.git("update-index", "--force-write-index")
    before = fingerprint(world.repo)
    assert start.preview(world.store, Scope()).capture.whole == plain and fingerprint(world.repo) == before


def test_a_file_behind_a_filter_like_git_lfs_is_compared_as_git_stores_it(world):
    world.git("config", "filter.pointer.clean", "git hash-object --stdin")
    world.commit({".gitattributes": "*.bin filter=pointer\n", "big.bin": "1\n2\n3\n"})
    world.write("big.bin", "4\n5\n6\n")
    assert scope(extent="uncommitted").files == {"big.bin": (1, 1)}


def test_a_binary_file_is_listed_without_counts(world):
    world.write("logo.png", b"\x89PNG\r\n\x1a\n\0\0")
    assert scope().files == {"calc.py": (1, 1), "logo.png": (None, None)}
    assert scope().skipped == {"logo.png": "binary"}


def test_odd_file_names_are_kept(world):
    names = ["with space.py", 'quo"te.py', "new\nline.py", "-rf", "日本語.py", ":(glob)*.py"]
    for name in names:
        world.write(name, "one\ntwo")
    assert scope().files == dict.fromkeys(names, (2, 0)) | {"calc.py": (1, 1)}


def test_text_in_another_encoding_is_counted_as_text(world):
    world.write("latin.txt", "café\n".encode("latin-1"))
    assert scope().files == {"latin.txt": (1, 0), "calc.py": (1, 1)}


def test_a_change_cannot_hide_its_code_as_binary_its_marking_as_generated_or_a_deletion_as_a_rename(world):
    world.commit({".gitattributes": "calc.py -diff\n.gitattributes linguist-generated\n"})
    world.git("mv", "README.md", "gen.md")
    assert scope(exclude=["gen.md"]).files == {".gitattributes": (2, 0), "calc.py": (1, 1), "README.md": (0, 1)}


@pytest.mark.parametrize("attribute", ["-diff", "binary", "diff=opaque"])
@pytest.mark.parametrize("place", ["repo/.git/info/attributes", "home/.config/git/attributes", "repo/.gitattributes"])
def test_no_attribute_from_anywhere_hides_text(world, place, attribute):
    world.git("config", "diff.opaque.binary", "true")
    world.write(world.folder / place, f"calc.py {attribute}\n")
    assert scope().files["calc.py"] == (1, 1) and scope().skipped == {}


def test_no_setting_makes_every_file_binary(world):
    world.git("config", "diff.default.binary", "true")
    world.git("config", "core.bigFileThreshold", "1")
    assert scope().files == {"calc.py": (1, 1)}


def test_a_replaced_object_is_reviewed_as_a_push_would_send_it(world):
    harmless = world.git("rev-parse", "main:calc.py")
    world.git("replace", world.git("rev-parse", "HEAD:calc.py"), harmless)
    assert b"+    return a / b" in start.preview(world.store, Scope()).capture.whole[0][1]
