"""More work trees of a world's repository."""

from review_negotiator.core.usecases.scope import Scope


def add_worktree(world, branch, commit=True):
    """Add a work tree on a new branch from main, with one new file in it, and return its scope."""
    folder = world.folder / f"tree-{len(list(world.folder.glob('tree-*')))}"
    world.git("worktree", "add", "-qb", branch, folder, "main")
    (folder / f"{folder.name}.py").write_text("value = 1\n")
    if commit:
        world.git("add", "-A", cwd=folder)
        world.git("commit", "-qm", "Add a value", cwd=folder)
    return Scope(folder)
