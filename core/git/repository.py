"""Git plumbing on a user's repository, with a private index and object folder, so that it writes nothing there.

Only GitPython's command layer is used: its object model fails on index v4, SHA-256 and non-UTF-8 names.
"""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..base import limits, paths
from ..errors import Refusal
from .location import Location

_CONFIG = (
    "core.hooksPath=/dev/null",  # post-index-change would run
    "core.splitIndex=false",  # it would write a shared index into .git
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.trustctime=true",  # or an edit that keeps a file's size and time would go unseen
    "core.checkStat=default",
    "core.safecrlf=false",  # `add` would die on a CRLF file
    "core.quotePath=false",
    "core.compression=1",
    "core.fsync=none",  # these objects are temporary
    f"core.bigFileThreshold={limits.FILE_BYTES}",
    "diff.suppressBlankEmpty=false",
    "diff.default.binary=auto",
    "gc.auto=0",
    "maintenance.auto=false",
)


class TreeEntry(NamedTuple):
    mode: str
    id: str


def display(name: bytes) -> str:
    """A file's name as text. Bytes that are not UTF-8 show as escapes."""
    return name.decode(errors="backslashreplace")


def nul_split(output: bytes) -> list[bytes]:
    return output.split(b"\0")[:-1]


def nul_join(names: list[bytes]) -> bytes:
    return b"".join(name + b"\0" for name in names)


def one_per_line(ids: Iterable[str | None]) -> bytes:
    """Join ids for a command that reads them from stdin. None is left out."""
    return "".join(f"{id}\n" for id in ids if id).encode()


def copy_with_mtime(index: Path, target: Path) -> None:
    """Without it, git misses a same-size edit from the second in which the index was written."""
    shutil.copy2(index, target)


class Repository:
    def __init__(self, location: Location, scratch: Path) -> None:
        from git import Git  # slow to import, and stored sessions open without it

        if location.git_dir is None or location.common_dir is None:
            raise Refusal(
                "not_a_repository",
                f"{location.root} is not in a git repository. Run this inside one, or review a plan "
                "with `negotiator review --plan FILE`.",
            )
        self.location, self.root, self.scratch = location, location.root, scratch
        self._git_dir, self.common_dir = location.git_dir, location.common_dir
        self.reads_the_work_tree = True  # False once the content in question is the index or a commit
        self._entries: dict[str, dict[str, TreeEntry]] = {}  # by tree
        self._attribute_trees: dict[str | None, str | None] = {}  # by commit
        (scratch / "objects" / "info").mkdir(parents=True)
        # A file, since the variable for this can't hold a path with a colon.
        (scratch / "objects" / "info" / "alternates").write_bytes(bytes(location.common_dir / "objects"))
        self._git = Git(location.root)
        self._git.update_environment(
            GIT_DIR=str(location.git_dir),
            GIT_COMMON_DIR=str(location.common_dir),
            GIT_WORK_TREE=str(location.root),
            GIT_INDEX_FILE=str(scratch / "index"),
            GIT_OBJECT_DIRECTORY=str(scratch / "objects"),
            GIT_NO_REPLACE_OBJECTS="1",  # a push sends the real objects
            GIT_OPTIONAL_LOCKS="0",
            GIT_TERMINAL_PROMPT="0",
            GIT_DIFF_OPTS="",
        )
        settings = (*_CONFIG, f"lfs.storage={scratch / 'lfs'}")
        self._command = ["git", *(part for setting in settings for part in ("-c", setting))]

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        allow: tuple[int, ...] = (),
        env: dict[str, str] | None = None,
        index: Path | None = None,
    ) -> bytes:
        """Git's output. An exit code other than 0 or those allowed is a refusal."""
        if index:
            env = (env or {}) | {"GIT_INDEX_FILE": str(index)}
        with tempfile.TemporaryFile(dir=self.scratch) as source:
            source.write(stdin)
            source.seek(0)
            code, output, errors = self._git.execute(
                [*self._command, *args],
                istream=source,
                env=env,
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
            )
        if code and code not in allow:
            complaint = display(os.fsencode(errors)).strip()
            if "No space left" in complaint:
                raise paths.state_folder_error("the disk is full")
            raise Refusal("git_failed", f"git failed in {self.root}. Mend what it reports: {complaint}")
        return bytes(output)

    def run_without_attributes(self, *args: str) -> bytes:
        """With none from a work tree, an index, a commit, .git/info, the user or the system."""
        return self._run_with_attributes_of(self.empty_tree, *args)

    def attribute(self, commit: str | None, name: str, paths: list[bytes]) -> list[bytes]:
        """Return an attribute's value for each path, as the commit's own .gitattributes files set it.

        Attributes from anywhere else are ignored, since the author of a change can write them.
        """
        if paths and commit not in self._attribute_trees:
            self._attribute_trees[commit] = self._load_attributes(commit)
        if not paths or (tree := self._attribute_trees[commit]) is None:
            return [b"unspecified"] * len(paths)
        asking = ("check-attr", "--cached", "-z", "--stdin", name)
        answers = nul_split(self._run_with_attributes_of(tree, *asking, stdin=nul_join(paths)))
        return answers[2::3]  # each answer is a path, the attribute and its value

    def _load_attributes(self, commit: str | None) -> str | None:
        """Write an index of the commit's .gitattributes files, and return its tree. Return None if there are none."""
        listing = self.run("ls-tree", "-z", "-r", commit, allow=(128,)) if commit else b""  # it may have been pruned
        rows = [row for row in nul_split(listing) if row.endswith((b"\t.gitattributes", b"/.gitattributes"))]
        if not rows:
            return None
        index = self.scratch / "attributes"
        self.run("update-index", "-z", "--index-info", stdin=nul_join(rows), index=index)
        tree = self.write_tree(index)
        index.replace(self.scratch / f"attributes-{tree}")
        return tree

    def _run_with_attributes_of(self, tree: str, *args: str, stdin: bytes = b"") -> bytes:
        empty, common = self.scratch / "empty", self.scratch / "common"
        if not empty.exists():
            empty.mkdir()
            (common / "refs").mkdir(parents=True)
            (common / "config").symlink_to(self.common_dir / "config")
        env = {"GIT_WORK_TREE": str(empty), "GIT_COMMON_DIR": str(common)}
        env |= {"GIT_ATTR_NOSYSTEM": "1", "GIT_ATTR_SOURCE": tree}  # git before 2.40 reads the index instead
        options = ("-C", str(empty), "-c", f"core.attributesFile={os.devnull}")
        return self.run(*options, *args, stdin=stdin, env=env, index=self.scratch / f"attributes-{tree}")

    def start_of_blob(self, id: str, size: int) -> bytes:
        """Return the first bytes of a blob that may be too large to hold in memory, or none if it is absent."""
        process = self._git.execute([*self._command, "cat-file", "blob", id], as_process=True)
        assert process.proc and process.proc.stdout
        with process.proc:  # closing its output ends it
            return bytes(process.proc.stdout.read(size))

    def line(self, *args: str, allow: tuple[int, ...] = ()) -> str:
        return display(self.run(*args, allow=allow)).strip()

    def resolve(self, ref: str, kind: str = "commit") -> str | None:
        """The id that a user's ref names. Only ids go on to other commands, where a ref could be a flag."""
        if "\0" in ref:
            return None
        verify = ("rev-parse", "--verify", "--quiet", "--end-of-options")
        id = self.line(*verify, ref, allow=(1, 128))
        if not id.isalnum():  # nothing, or a negation such as ^main
            return None
        return self.line(*verify, f"{id}^{{{kind}}}", allow=(1, 128)) or None

    def require_commit(self, ref: str) -> str:
        commit = self.resolve(ref)
        if commit is None:
            raise Refusal("bad_input", f"{ref!r} is not a commit here. Check its name, or fetch it.")
        return commit

    def full_name(self, ref: str) -> str:
        """Of a ref that resolves. A commit's id has none."""
        return self.line("rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", ref)

    def merge_base(self, one: str, *others: str) -> str | None:
        """Of one commit and a merge of the others."""
        return self.line("merge-base", one, *others, allow=(1, 128, 129)) or None

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.merge_base(older, newer) == older

    @cached_property
    def head(self) -> str | None:
        return self.resolve("HEAD")

    @cached_property
    def parents(self) -> list[str]:
        """Of the next commit: HEAD, and what is being merged into it."""
        merging = self._git_dir / "MERGE_HEAD"
        others = merging.read_text(errors="replace").split() if merging.is_file() else []
        # Git runs the pre-merge-commit hook before it writes that file, and names the commits in variables.
        others = others or [name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")]
        return [commit for commit in (self.head, *map(self.resolve, others)) if commit]

    @cached_property
    def config(self) -> dict[str, str]:
        rows = (display(row).partition("\n") for row in nul_split(self.run("config", "-z", "--list")))
        return {name: value for name, _, value in rows}

    @property
    def remotes(self) -> list[str]:
        urls = (name for name in self.config if name.startswith("remote.") and name.endswith(".url"))
        return [name.removeprefix("remote.").removesuffix(".url") for name in urls]

    @property
    def is_partial_clone(self) -> bool:
        return any(name.endswith((".promisor", "extensions.partialclone")) for name in self.config)

    @property
    def promisor_remotes(self) -> list[str]:
        """Those that have what a partial clone lacks."""
        named = self.config.get("extensions.partialclone")
        return [remote for remote in self.remotes if remote == named or f"remote.{remote}.promisor" in self.config]

    @property
    def is_shallow(self) -> bool:
        return self.line("rev-parse", "--is-shallow-repository") == "true"

    @cached_property
    def empty_tree(self) -> str:
        return self.line("hash-object", "-t", "tree", "--stdin")

    def copy_index(self, source: Path | None = None) -> None:
        (self.scratch / "index").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            copy_with_mtime(source or self._git_dir / "index", self.scratch / "index")

    def write_tree(self, index: Path | None = None) -> str:
        """It may name content that is not here: that of excluded files, and what a partial clone lacks."""
        return self.run("write-tree", "--missing-ok", index=index).decode().strip()

    def make_tree(self, files: list[tuple[str, str, bytes]]) -> str:
        """From each file's mode, id and name."""
        if not files:
            return self.empty_tree
        index = self.scratch / "subset"
        index.unlink(missing_ok=True)
        rows = nul_join([f"{mode} {id}\t".encode() + name for mode, id, name in files])
        self.run("update-index", "-z", "--index-info", stdin=rows, index=index)
        return self.write_tree(index)

    def files(self, tree: str | None) -> dict[bytes, TreeEntry]:
        """Return what a tree holds, by exact name, which need not be UTF-8. None holds nothing."""
        files = {}
        for row in nul_split(self.run("ls-tree", "-z", "-r", tree)) if tree else []:
            description, _, name = row.partition(b"\t")
            mode, _type, id = description.decode().split()
            files[name] = TreeEntry(mode, id)
        return files

    def entries(self, tree: str) -> dict[str, TreeEntry]:
        """What a tree holds, by name."""
        if tree not in self._entries:
            self._entries[tree] = {display(name): entry for name, entry in self.files(tree).items()}
        return self._entries[tree]

    def unpack(self, pack: bytes) -> None:
        self.run("index-pack", "--stdin", stdin=pack)


@contextmanager
def open_repository(location: Location) -> Iterator[Repository]:
    with paths.scratch() as scratch:
        yield Repository(location, scratch)
