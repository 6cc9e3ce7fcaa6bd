"""A developer in a world: a project in the home folder, and a shell in which to set it up."""

import os
import shutil
import subprocess
from pathlib import Path

_OWN_PROJECTS = Path(__file__).with_name("projects")
_BWRAP = os.environ.get("TEST_BWRAP")


class User:
    def __init__(self, world):
        self.world, self.home, self.env = world, world.home, world.env
        world.repo = self.project = self.home / "code" / "project"
        self.project.mkdir(parents=True)
        world.git("init", "-qb", "main")
        self.env["PATH"] += ":/usr/bin:/bin"  # for the C compiler, and what scripts take for granted
        if _BWRAP:
            self._use_only(Path(_BWRAP).resolve(strict=True))

    def _use_only(self, bwrap):
        (self.world.bin / "bwrap").unlink(missing_ok=True)
        (self.world.bin / "bwrap").symlink_to(bwrap)
        (self.world.bin / "codex").unlink()  # it ships a bwrap of its own
        assert not shutil.which("codex", path=self.env["PATH"]), "the system's own Codex can't be hidden"

    def add_to_path(self, folder):
        self.env["PATH"] = f"{folder}:{self.env['PATH']}"

    def write(self, name, content, mode=0o644):
        """Writes a file in the home folder. It never writes through a link, which may lead to a package cache."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_text(content)
        path.chmod(mode)
        return path

    def copy_own_project(self, name, folder=None):
        return shutil.copytree(_OWN_PROJECTS / name, folder or self.project, dirs_exist_ok=True)

    def run(self, command, cwd=None, **variables):
        """Runs a command outside any sandbox. It must pass."""
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        done = subprocess.run(["sh", "-c", command], cwd=cwd or self.project, env=self.env | variables, **options)
        assert done.returncode == 0, f"`{command}` failed outside the sandbox:\n{done.stdout}{done.stderr}"
        return done.stdout.strip()
