"""What proof knows about each language. To support another one, add a `Toolchain` to `TOOLCHAINS`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePath


@dataclass(frozen=True)
class Toolchain:
    """The files, folders and variables that a language's commands need in a sandbox.

    Paths outside the project are globs that may start with `~`, or with one of `user_variables`.
    """

    suffixes: tuple[str, ...] = ()  # of its source files
    if_unread: str = ""  # what to do about a run that never read the changed source
    builds_extensions: bool = False  # other languages load what it compiles, and may find an old build or none
    programs: tuple[str, ...] = ()  # if on PATH, each is shown with its installation, and named to the reviewer
    user_variables: Mapping[str, str] = field(default_factory=dict)  # passed on if set; the values are their defaults
    variables: Mapping[str, str] = field(default_factory=dict)  # set for every command, with {home} filled in
    folders: tuple[str, ...] = ()  # tools and caches; never a tool's whole home, where its credentials are
    credentials: tuple[str, ...] = ()  # hidden even if they lie in a folder that is shown
    dependencies: Mapping[str, str] = field(default_factory=dict)  # ignored folders: a name, and a file in it
    generated: tuple[str, ...] = ()  # the names of other ignored files that the project can't run without
    build_records: tuple[str, ...] = ()  # files in a dependency by which a tool would skip a build that the copy lacks
    missing_package: str = ""  # a pattern for the error about one. Its group is the package's name
    if_missing: str = ""  # what to do about that


PYTHON = Toolchain(
    suffixes=(".py",),
    if_unread="Have it import that code, with the project installed as editable: `pip install -e .`.",
    programs=("python", "python3", "pytest", "uv", "poetry", "pipenv", "hatch", "pdm", "conda"),
    user_variables={
        "VIRTUAL_ENV": "",
        "CONDA_PREFIX": "",
        "PYENV_ROOT": "~/.pyenv",
        "PYENV_VERSION": "",
        "PYTHONPATH": "",
    },
    variables={"UV_NO_SYNC": "1", "UV_OFFLINE": "1"},
    folders=(
        *("$VIRTUAL_ENV", "$CONDA_PREFIX", "$PYENV_ROOT", "$PYENV_ROOT/versions/*", "$PYENV_ROOT/versions/*/envs/*"),
        *("$XDG_DATA_HOME/uv/python/*", "$XDG_DATA_HOME/uv/tools/*", "$XDG_DATA_HOME/pipx/venvs/*"),
        *("$XDG_CACHE_HOME/pypoetry/virtualenvs", "$XDG_CACHE_HOME/pypoetry/virtualenvs/*"),
        *("~/Library/Caches/pypoetry/virtualenvs", "~/Library/Caches/pypoetry/virtualenvs/*"),
        *("$XDG_DATA_HOME/virtualenvs/*", "~/.local/pipx/venvs/*", "~/.local/lib/python3*"),
    ),
    credentials=("~/.pypirc", "~/.condarc", "$XDG_CONFIG_HOME/pypoetry/auth.toml", "/etc/pip.conf"),
    dependencies={"*": "pyvenv.cfg"},
    # Not every `*.py`, since `local_settings.py` holds secrets.
    generated=("_version.py", "__version__.py", "version.py", "*.egg-info", "*.so", ".python-version"),
    missing_package=r"(?:Error|python[\d.]*): No module named '?([\w.]{1,200})",
    if_missing="Install it into the venv or the active environment. If it is built, build it in the command.",
)
NODE = Toolchain(
    suffixes=(".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte"),
    if_unread="Have it import that code or, if it runs a build, make that first: `npm run build && npm test`.",
    programs=("node", "npm", "npx", "pnpm", "yarn", "bun", "jest", "vitest", "mocha"),
    user_variables={"PNPM_HOME": "$XDG_DATA_HOME/pnpm", "COREPACK_HOME": "$XDG_CACHE_HOME/node/corepack"},
    variables={
        "npm_config_update_notifier": "false",
        "npm_config_offline": "true",
        "pnpm_config_verify_deps_before_run": "false",
    },
    folders=("~/.nvm/versions/node/*", "~/.volta/tools", "$PNPM_HOME", "$COREPACK_HOME"),
    credentials=("~/.npmrc", "~/.yarnrc.yml", "/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc"),
    dependencies={"node_modules": "."},
    build_records=(".cache/**/*.tsbuildinfo", ".tmp/**/*.tsbuildinfo"),
    missing_package=r"(?:Cannot find|Failed to resolve entry for) (?:module|package) ['\"]([^'\"\n]{1,500})",
    if_missing="Install it into node_modules. If it is built, build it in the command.",
)
GO = Toolchain(
    suffixes=(".go",),
    if_unread="Have the command build that package, as `go test ./...` does.",
    programs=("go",),
    user_variables={
        "GOROOT": "",
        "GOPATH": "~/go",
        "GOMODCACHE": "$GOPATH/pkg/mod",
        "GOCACHE": "$XDG_CACHE_HOME/go-build",
    },
    variables={"GOPROXY": "off", "GOFLAGS": "-count=1"},  # without the flag, Go repeats an earlier result
    folders=("$GOROOT", "$GOMODCACHE", "$GOPATH/pkg/sumdb", "$GOCACHE", "~/Library/Caches/go-build", "~/sdk/go*"),
    credentials=("$XDG_CONFIG_HOME/go/env", "$GOMODCACHE/cache/vcs"),
    dependencies={"vendor": "modules.txt"},
    missing_package=r"([^\s:]{1,200}): module lookup disabled by GOPROXY=off",
    if_missing="Run `go mod download` first.",
)
RUST = Toolchain(
    suffixes=(".rs",),
    if_unread="Start the command with the build, such as `cargo build` or `maturin develop`.",
    builds_extensions=True,
    programs=("cargo", "rustc"),
    user_variables={"CARGO_HOME": "~/.cargo", "RUSTUP_HOME": "~/.rustup", "RUSTUP_TOOLCHAIN": ""},
    variables={"CARGO_NET_OFFLINE": "true", "RUSTUP_AUTO_INSTALL": "0"},
    folders=("$RUSTUP_HOME", "$CARGO_HOME/bin", "$CARGO_HOME/registry", "$CARGO_HOME/git"),
    credentials=("$CARGO_HOME/credentials*", "$CARGO_HOME/config*", "$CARGO_HOME/git/db/*/FETCH_HEAD"),
    dependencies={"target": ".rustc_info.json"},
    generated=("Cargo.lock",),
    missing_package=r"error: (?:no matching package named|failed to download|failed to get) `([\w-]{1,200})",
    if_missing="Run `cargo fetch` first. If you use a mirror, name ~/.cargo/config.toml in the `prove_read` setting.",
)
JAVA = Toolchain(
    suffixes=(".java", ".kt", ".scala"),
    if_unread="Have the command compile that module, as `mvn test` does at the project's root.",
    programs=("java", "javac", "mvn"),
    user_variables={"JAVA_HOME": ""},
    variables={
        "MAVEN_ARGS": "--offline",
        # Java takes the home folder from /etc/passwd. And without the user's settings, which hold passwords, Maven
        # would reject every file that came from their mirror, unless it can't tell where the files came from.
        "MAVEN_OPTS": "-Duser.home={home} -Daether.enhancedLocalRepository.trackingFilename=none",
    },
    folders=("$JAVA_HOME", "~/.m2/repository", "~/.m2/wrapper", "~/.sdkman/candidates/*/*"),
    credentials=("~/.m2/settings*.xml", "/etc/maven/settings.xml", "~/.gradle/gradle.properties"),
    missing_package=r"(?:Plugin|transfer artifact|and the artifact) ([\w.-]{1,200}:[\w.:-]{1,200}) (?:or one|from|has)",
    if_missing="Run the command once yourself, so that Maven downloads it.",
)
C = Toolchain(
    suffixes=(
        *(".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".inc", ".inl"),
        *(".s", ".cu", ".f90", ".pyx", ".pxd", ".pxi"),
    ),
    if_unread=(
        "Start the command with the build, such as `make`, `cmake -B build && cmake --build build` or, for a Python "
        "extension, `python setup.py build_ext --inplace`."
    ),
    builds_extensions=True,
    programs=("cc", "c++", "gcc", "clang", "make", "cmake", "ctest", "ninja"),
)
# This holds what all languages share, and the suffixes of those that have no toolchain of their own.
COMMON = Toolchain(
    suffixes=(".rb", ".php", ".cs", ".swift", ".ex", ".dart", ".lua", ".pm", ".zig", ".hs"),
    if_unread="Have it load that code, and not a build or an installed copy.",
    programs=("git", "ruby", "php", "perl"),
    user_variables={"XDG_CACHE_HOME": "~/.cache", "XDG_DATA_HOME": "~/.local/share", "XDG_CONFIG_HOME": "~/.config"},
    variables={"LANG": "C.UTF-8", "TERM": "dumb", "NO_COLOR": "1", "CI": "1"},  # without CI, a runner may watch files
    folders=("~/.tool-versions",),
    credentials=("~/.ssh", "~/.netrc", "~/.git-credentials", "/etc/environment"),
    generated=(".tool-versions",),
)

TOOLCHAINS = (COMMON, PYTHON, NODE, GO, RUST, JAVA, C)  # COMMON is first, since the others use its variables


def toolchain_of(path: str) -> Toolchain | None:
    """Return the toolchain of a source file, or None for any other file."""
    suffix = PurePath(path).suffix.lower()
    return next((toolchain for toolchain in TOOLCHAINS if suffix in toolchain.suffixes), None)
