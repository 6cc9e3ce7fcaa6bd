"""Set-ups in other languages. A name with `own` is a tiny project of ours, from projects/."""

import hashlib
import json
import shutil

from tests.support.conda_forge import VERSIONS
from tests.toolchains import downloads, layouts
from tests.toolchains.case import EXPECTED, Case

_PNPM = "pnpm@10.34.11"
_TOTAL = {"right": "price * count", "wrong": "price + count"}  # each project of ours has this bug


def _node_script(module):
    check = f'if (total(2, 3) !== 6) {{\n  console.error("{EXPECTED}");\n  process.exit(1);\n}}\n'
    return f'import {{ total }} from "{module}";\n\n{check}'


def _go_test(package, condition):
    test = f'func TestShowBug(t *testing.T) {{\n\tif {condition} {{\n\t\tt.Fatal("{EXPECTED}")\n\t}}\n}}\n'
    return {"show_bug_test.go": f'package {package}\n\nimport "testing"\n\n{test}'}


def own_npm_package_with_nvm(user):
    programs = layouts.nvm(user)
    user.copy_own_project("npm")
    downloads.run("npm", "install", "--no-audit", cwd=user.project, first_on_path=programs)
    return Case(
        test="npm test",
        file="total.js",
        **_TOTAL,
        reproduce="node show-bug.js",
        scripts={"show-bug.js": _node_script("./total.js")},
    )


def own_pnpm_workspace_with_a_build(user):
    programs = layouts.nvm(user)
    user.copy_own_project("pnpm")
    downloads.run("npm", "install", "--global", "--prefix", programs.parent, _PNPM, first_on_path=programs)
    folders = [f"--{name}-dir={downloads.CACHE}/pnpm-{name}" for name in ("store", "cache")]
    downloads.run("pnpm", "install", "--no-frozen-lockfile", *folders, cwd=user.project, first_on_path=programs)
    return Case(
        test="pnpm build && pnpm test",
        file="packages/prices/src/index.ts",
        **_TOTAL,
        reproduce="pnpm build && node packages/shop/show-bug.js",
        scripts={"packages/shop/show-bug.js": _node_script("prices")},
    )


def google_uuid_with_go_outside_home(user):
    """The real project, from Debian. Go is in a folder that stands for /usr/local."""
    layouts.go(user, user.world.folder / "usr/local/go")
    source = downloads.debian_packages("golang-github-google-uuid-dev") / "usr/share/gocode/src/github.com/google/uuid"
    shutil.copytree(source, user.project, dirs_exist_ok=True)
    return Case(
        test="go test ./...",
        file="version4.go",
        right="return NewRandomFromReader(rander)",
        wrong="return Nil, nil",
        reproduce="go test -run TestShowBug .",
        scripts=_go_test("uuid", "New().Version() != 4"),
    )


def own_go_module_with_go_in_sdk(user):
    """Its dependency is ours too. Go downloads that from a proxy in a folder, which is then removed."""
    layouts.go(user, user.home / f"sdk/go{VERSIONS['go-nocgo']}")
    proxy = user.world.folder / "proxy"
    module = user.copy_own_project("go-money", proxy / "source/example.test/money@v1.0.0")
    (versions := proxy / "example.test/money/@v").mkdir(parents=True)
    shutil.copy(module / "go.mod", versions / "v1.0.0.mod")
    (versions / "v1.0.0.info").write_text('{"Version": "v1.0.0"}')
    shutil.make_archive(versions / "v1.0.0", "zip", proxy / "source", module.relative_to(proxy / "source"))
    user.copy_own_project("go")
    user.run("go mod tidy", GOPROXY=proxy.as_uri(), GOSUMDB="off")
    shutil.rmtree(proxy)
    return Case(
        test="go test ./...",
        file="total.go",
        **_TOTAL,
        reproduce="go test -run TestShowBug .",
        scripts=_go_test("shop", 'Total(2, 3) != "$6"'),
    )


def own_crate_with_rustup(user):
    """Its dependency is ours too. Cargo downloads that from a registry in a folder, which is then removed."""
    layouts.rustup(user)
    registry = user.world.folder / "registry"
    user.copy_own_project("rust-money", registry / "money-1.0.0")
    user.run("tar czf money.crate money-1.0.0", cwd=registry)
    checksum = hashlib.sha256((registry / "money.crate").read_bytes()).hexdigest()
    entry = {"name": "money", "vers": "1.0.0", "deps": [], "features": {}, "cksum": checksum}
    user.write(registry / "mo/ne/money", json.dumps(entry))
    user.write(registry / "config.json", json.dumps({"dl": f"{registry.as_uri()}/{{crate}}.crate"}))
    user.run("git init && git add . && git commit -m Publish", cwd=registry)
    user.copy_own_project("rust")
    user.world.write(".cargo/config.toml", f'[registries.ours]\nindex = "{registry.as_uri()}"\n')
    user.run("cargo fetch")
    shutil.rmtree(registry)
    check = f'assert!(shop::total(2, 3) == "$6", "{EXPECTED}");'
    return Case(
        test="cargo test",
        file="src/lib.rs",
        **_TOTAL,
        reproduce="cargo test --test show_bug",
        scripts={"tests/show_bug.rs": f"#[test]\nfn show_bug() {{\n    {check}\n}}\n"},
    )


def own_maven_project(user):
    """Maven fills ~/.m2 from Debian's repository, which stands for the central one and is then forgotten."""
    layouts.sdkman_with_maven(user)
    plugins = ("libmaven-compiler-plugin-java", "libmaven-resources-plugin-java", "libsurefire-java")
    repository = downloads.debian_packages(*plugins, "junit4") / "usr/share/maven-repo"
    user.copy_own_project("maven")
    mirror = f"<mirror><id>central</id><mirrorOf>*</mirrorOf><url>{repository.as_uri()}</url></mirror>"
    settings = user.write(".m2/settings.xml", f"<settings><mirrors>{mirror}</mirrors></settings>")
    user.run("mvn -q test")
    settings.unlink()
    check = f'@org.junit.Test public void shows() {{ if (Shop.total(2, 3) != 6) throw new Error("{EXPECTED}"); }}'
    return Case(
        test="mvn -q test",
        file="src/main/java/Shop.java",
        **_TOTAL,
        reproduce="mvn -q test -Dtest=ShowBugTest",
        scripts={"src/test/java/ShowBugTest.java": f"public class ShowBugTest {{\n    {check}\n}}\n"},
    )


def own_c_library_with_cmake(user):
    layouts.cmake(user)
    user.copy_own_project("cmake")
    build = "cmake -B build && make -C build"
    main = f'int main(void) {{\n    if (total(2, 3) == 6) return 0;\n    puts("{EXPECTED}");\n    return 1;\n}}\n'
    return Case(
        test=f"{build} && ctest --test-dir build",
        file="total.c",
        **_TOTAL,
        reproduce=f"{build} && cc show_bug.c build/libshop.a -o build/show_bug && build/show_bug",
        scripts={"show_bug.c": f'#include <stdio.h>\n#include "total.h"\n\n{main}'},
    )
