"""Running git on a user's repository without writing to it.

Each `Repository` has a temporary index and object folder, which receive everything that git writes.
Only GitPython's command layer is used: its object model fails on index v4, SHA-256 and non-UTF-8 names.
"""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..base import limits, paths
from ..base.text import flattened
from ..errors import Refusal
from .location import Location, refuse_if_killed

if TYPE_CHECKING:
    from _typeshed import SupportsRead

_CONFIG = (
    "core.hooksPath=/dev/null",  # the post-index-change hook would run
    "core.splitIndex=false",  # git would write a shared index into .git
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.trustctime=true",  # or an edit that keeps a file's size and time would go unseen
    "core.checkStat=default",
    "core.safecrlf=false",  # `git add` would fail on a CRLF file
    "core.quotePath=false",
    "core.compression=1",
    "core.fsync=none",  # our objects are temporary
    f"core.bigFileThreshold={limits.FILE_BYTES}",
    "diff.suppressBlankEmpty=false",
    "diff.default.binary=auto",
    "gc.auto=0",
    "maintenance.auto=false",
)


class TreeEntry(NamedTuple):
    mode: str
    id: str

    @classmethod
    def of(cls, version: str) -> "TreeEntry":
        """Return the entry that a version in an `Edit` names."""
        return cls(*version.split())


TreeListing = dict[bytes, TreeEntry]  # by exact file name, which need not be UTF-8


@contextmanager
def open_repository(location: Location) -> Iterator["Repository"]:
    with paths.scratch() as scratch:
        yield Repository(location, scratch)


class Repository:
    """A user's repository, with a private index and object folder in the temporary folder `scratch`."""

    def __init__(self, location: Location, scratch: Path) -> None:
        try:
            from git import Git  # slow to import, and not needed to open a stored session
        except ImportError as error:  # the import runs git, which a ^c that was meant for the user's editor can end
            raise Refusal("git_failed", f"git could not be run. Try again. {flattened(str(error))}") from None

        if location.git_dir is None or location.common_dir is None:
            raise Refusal(
                "not_a_repository",
                f"{location.root} is not in a git repository. Run this inside one, or review a plan "
                "with `negotiator review --plan FILE`.",
            )
        self.location, self.root, self.scratch = location, location.root, scratch
        self.git_dir, self.common_dir = location.git_dir, location.common_dir
        self.reads_the_work_tree = True  # False when the content under review is the index or a commit
        self._entries_by_tree: dict[str | None, dict[str, TreeEntry]] = {}
        self._attribute_trees_by_commit: dict[str | None, str | None] = {}
        (scratch / "objects" / "info").mkdir(parents=True)
        # GIT_ALTERNATE_OBJECT_DIRECTORIES can't hold a path with a colon, but this file can.
        (scratch / "objects" / "info" / "alternates").write_bytes(bytes(self.common_dir / "objects"))
        self._git = Git(self.root)
        self._git.update_environment(
            GIT_DIR=str(self.git_dir),
            GIT_COMMON_DIR=str(self.common_dir),
            GIT_WORK_TREE=str(self.root),
            GIT_INDEX_FILE=str(scratch / "index"),
            GIT_OBJECT_DIRECTORY=str(scratch / "objects"),
            GIT_NO_REPLACE_OBJECTS="1",  # a push sends the real objects, so review those
            GIT_OPTIONAL_LOCKS="0",
            GIT_TERMINAL_PROMPT="0",
            GIT_DIFF_OPTS="",
        )
        self._command = ["git", *config_options(*_CONFIG, f"lfs.storage={scratch / 'lfs'}")]

    def run(
        self,
        *args: str,
        stdin: "bytes | SupportsRead[bytes]" = b"",
        allow: tuple[int, ...] = (),
        env: dict[str, str] | None = None,
        index: Path | None = None,
    ) -> bytes:
        """Run git and return its output. Raise a Refusal unless the exit code is 0 or in `allow`."""
        if index:
            env = (env or {}) | {"GIT_INDEX_FILE": str(index)}
        with tempfile.TemporaryFile(dir=self.scratch) as source:
            shutil.copyfileobj(BytesIO(stdin) if isinstance(stdin, bytes) else stdin, source)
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
        refuse_if_killed(code)
        if code and code not in allow:
            raise git_error(f"git failed in {self.root}.", os.fsencode(errors))
        return bytes(output)

    def line(self, *args: str, allow: tuple[int, ...] = ()) -> str:
        """Run git and return its output as stripped text."""
        return display(self.run(*args, allow=allow)).strip()

    def path(self, name: bytes) -> Path:
        """Return the path in the work tree of a file that git has listed."""
        return self.root / os.fsdecode(name)

    # Commits

    def resolve(self, ref: str, kind: str = "commit") -> str | None:
        """Return the id that a user's ref names. Pass only ids to other commands: a ref could be a flag."""
        if "\0" in ref:
            return None
        verify = ("rev-parse", "--verify", "--quiet", "--end-of-options")
        id = self.line(*verify, ref, allow=(1, 128))
        if not id.isalnum():  # no match, or a negation such as ^main
            return None
        return self.line(*verify, f"{id}^{{{kind}}}", allow=(1, 128)) or None

    def require_commit(self, ref: str) -> str:
        commit = self.resolve(ref)
        if commit is None:
            raise Refusal("bad_input", f"{ref!r} is not a commit here. Check its name, or fetch it.")
        return commit

    def full_name(self, ref: str) -> str:
        """Return a valid ref's full name, such as refs/heads/main, or "" for a commit id."""
        return self.line("rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", ref)

    def merge_base(self, commit: str, *others: str) -> str | None:
        """Return the merge base of `commit` and a hypothetical merge of `others`."""
        return self.line("merge-base", commit, *others, allow=(1, 128, 129)) or None

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.merge_base(older, newer) == older

    @cached_property
    def head(self) -> str | None:
        return self.resolve("HEAD")

    @cached_property
    def parents(self) -> list[str]:
        """List the parents that the next commit will have: HEAD, and any commits being merged into it."""
        merge_head = self.git_dir / "MERGE_HEAD"
        merging = merge_head.read_text(errors="replace").split() if merge_head.is_file() else []
        if not merging:
            # Git runs the pre-merge-commit hook before it writes MERGE_HEAD, and names the commits in variables.
            merging = [name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")]
        return [commit for commit in (self.head, *map(self.resolve, merging)) if commit]

    # Configuration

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
    def is_shallow(self) -> bool:
        return self.line("rev-parse", "--is-shallow-repository") == "true"

    # The private index

    def copy_index(self, source: Path | None = None) -> None:
        """Reset the private index to a copy of the user's index, or of `source`."""
        (self.scratch / "index").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            copy_with_mtime(source or self.git_dir / "index", self.scratch / "index")

    def ls_files(self, *options: str, index: Path | None = None) -> list[bytes]:
        return nul_split(self.run("ls-files", "-z", *options, index=index))

    def update_index(self, names: Collection[bytes], *options: str, index: Path | None = None) -> None:
        if names:
            self.run("update-index", *options, "-z", "--stdin", stdin=nul_join(names), index=index)

    def write_tree(self, index: Path | None = None) -> str:
        """Write the index as a tree, even if it names absent content, as for excluded files or a partial clone."""
        return self.run("write-tree", "--missing-ok", index=index).decode().strip()

    # Trees and blobs

    @cached_property
    def empty_tree(self) -> str:
        return self.line("hash-object", "-t", "tree", "--stdin")

    def make_tree(self, files: TreeListing) -> str:
        """Write a tree that holds exactly these files, and return its id."""
        return self.write_tree(self.make_index(files)) if files else self.empty_tree

    def make_index(self, files: TreeListing) -> Path:
        """Write an index of these files, over the last one. If a file and a folder share a name, the later wins."""
        index = self.scratch / "subset"
        index.unlink(missing_ok=True)
        rows = nul_join(f"{mode} {id}\t".encode() + name for name, (mode, id) in files.items())
        self.run("update-index", "-z", "--index-info", stdin=rows, index=index)
        return index

    def files(self, tree: str | None) -> TreeListing:
        """List a tree's files by their exact names. If `tree` is None, list nothing."""
        if not tree:
            return {}
        files = {}
        for row in nul_split(self.run("ls-tree", "-z", "-r", tree)):
            description, _, name = row.partition(b"\t")
            mode, _type, id = description.decode().split()
            files[name] = TreeEntry(mode, id)
        return files

    def entries(self, tree: str | None) -> dict[str, TreeEntry]:
        """List a tree's files by their names as text. The result is cached."""
        if tree not in self._entries_by_tree:
            self._entries_by_tree[tree] = {display(name): entry for name, entry in self.files(tree).items()}
        return self._entries_by_tree[tree]

    def write_blob(self, content: bytes) -> str:
        return self.run("hash-object", "-w", "--no-filters", "--stdin", stdin=content).decode().strip()

    def start_of_blob(self, id: str, size: int) -> bytes:
        """Return the first bytes of a blob that may be too large for memory, or b"" if it is absent."""
        process = self._git.execute([*self._command, "cat-file", "blob", id], as_process=True)
        assert process.proc and process.proc.stdout
        with process.proc:  # git exits when its output is closed
            return bytes(process.proc.stdout.read(size))

    def unpack(self, pack: "bytes | SupportsRead[bytes]") -> None:
        """Add a pack's objects to the private object folder."""
        self.run("index-pack", "--stdin", stdin=pack)

    # Attributes. The author of a change could use them to hide it, so only a trusted commit's are read.

    def run_without_attributes(
        self, *args: str, stdin: bytes = b"", allow: tuple[int, ...] = (), index: Path | None = None
    ) -> bytes:
        """Run git with no attributes from the work tree, index, commits, .git/info, user or system."""
        return self._run_with_attributes(self.empty_tree, *args, stdin=stdin, allow=allow, index=index)

    def attribute(self, commit: str | None, name: str, paths: list[bytes]) -> list[bytes]:
        """Return an attribute's value for each path, as set by the commit's own .gitattributes files."""
        if not paths:
            return []
        if commit not in self._attribute_trees_by_commit:
            self._attribute_trees_by_commit[commit] = self._load_attributes(commit)
        tree = self._attribute_trees_by_commit[commit]
        if tree is None:
            return [b"unspecified"] * len(paths)
        command = ("check-attr", "--cached", "-z", "--stdin", name)
        fields = nul_split(self._run_with_attributes(tree, *command, stdin=nul_join(paths)))
        return fields[2::3]  # git prints the path, the attribute and its value

    def _load_attributes(self, commit: str | None) -> str | None:
        """Write an index of the commit's .gitattributes files, if it has any, and return their tree."""
        if not commit:
            return None
        listing = self.run("ls-tree", "-z", "-r", commit, allow=(128,))  # the commit may have been pruned
        rows = [row for row in nul_split(listing) if row.endswith((b"\t.gitattributes", b"/.gitattributes"))]
        if not rows:
            return None
        index = self.scratch / "attributes"
        self.run("update-index", "-z", "--index-info", stdin=nul_join(rows), index=index)
        tree = self.write_tree(index)
        index.replace(self.scratch / f"attributes-{tree}")
        return tree

    def _run_with_attributes(
        self, tree: str, *args: str, stdin: bytes = b"", allow: tuple[int, ...] = (), index: Path | None = None
    ) -> bytes:
        """Run git with only this tree's attributes, in an empty work tree and with no .git/info."""
        empty, common = self.scratch / "empty", self.scratch / "common"
        if not empty.exists():
            empty.mkdir()
            (common / "refs").mkdir(parents=True)
            (common / "config").symlink_to(self.common_dir / "config")
        env = {"GIT_WORK_TREE": str(empty), "GIT_COMMON_DIR": str(common)}
        env |= {"GIT_ATTR_NOSYSTEM": "1", "GIT_ATTR_SOURCE": tree}  # git before 2.40 reads the index instead
        options = ("-C", str(empty), "-c", f"core.attributesFile={os.devnull}")
        index = index or self.scratch / f"attributes-{tree}"
        return self.run(*options, *args, stdin=stdin, allow=allow, env=env, index=index)


def git_error(summary: str, stderr: bytes, max_chars: int | None = None) -> Refusal:
    error = display(stderr).strip()
    if "No space left" in error:
        return paths.state_folder_error("the disk is full")
    return Refusal("git_failed", f"{summary} Fix what it reports: {error[:max_chars]}")


def config_options(*settings: str) -> list[str]:
    return [part for setting in settings for part in ("-c", setting)]


def display(name: bytes) -> str:
    """Decode a file name or other output of git. Bytes that are not UTF-8 become escapes."""
    return name.decode(errors="backslashreplace")


def nul_split(output: bytes) -> list[bytes]:
    return output.split(b"\0")[:-1]


def nul_join(names: Iterable[bytes]) -> bytes:
    return b"".join(name + b"\0" for name in names)


def one_per_line(ids: Iterable[str | None]) -> bytes:
    """Join ids for a command that reads them from stdin. None is left out."""
    return "".join(f"{id}\n" for id in ids if id).encode()


def copy_with_mtime(index: Path, target: Path) -> None:
    """Copy an index. Git needs its mtime to notice a same-size edit made in the second it was written."""
    shutil.copy2(index, target)
