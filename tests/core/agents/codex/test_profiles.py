"""Which of the system's folders Codex's profile shows."""

from pathlib import Path

from review_negotiator.core.agents.codex import profiles


def make(root, folders):
    for name in folders.split():
        (root / name).mkdir(parents=True)


def test_on_macos_the_systems_folders_are_readable_and_the_users_data_is_not(tmp_path):
    make(tmp_path, "Applications Library/Developer opt/homebrew opt/shop System/Library System/Volumes/Data Volumes")
    make(tmp_path, "Users/me Users/other private/etc private/tmp/state/turn private/tmp/state/db private/var/folders")
    (tmp_path / "var").symlink_to("private/var")
    private = [tmp_path / name for name in ("Users/me", "opt/shop", "private/tmp/state")]

    rules = profiles.macos_rules(private, [tmp_path / "private/tmp/state/turn"], tmp_path)

    readable = ["Applications", "Library", "System/Library", "opt/homebrew", "private/etc"]
    assert {str(Path(path).relative_to(tmp_path)): access for path, access in rules.items()} == (
        dict.fromkeys(readable, "read") | {"private/tmp/state/db": "deny"}
    )


def test_a_project_among_the_systems_folders_is_denied_around_what_is_shown(world, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr(profiles, "LINUX_SYSTEM", [world.repo])
    make(world.repo, "node_modules")
    shown = [world.repo / "node_modules", world.repo / ".git/objects"]

    rules = profiles.read_only_profile({}, world.repo, shown)["filesystem"]

    assert [rules[str(world.repo / name)] for name in ("calc.py", ".git/config")] == ["deny", "deny"]
    assert [rules[str(path)] for path in shown] == ["read", "read"] and str(world.repo) not in rules
