"""More work trees of a world's repository."""

from review_negotiator.core.usecases.scope import Scope


def add_worktree(world, branch, commit=True):
    """The scope of a new work tree, on a branch from main that adds a file of its own."""
    folder = world.folder / f"tree-{len(list(world.folder.glob('tree-*')))}"
    world.git("worktree", "add", "-qb", branch, folder, "main")
    (folder / f"{folder.name}.py").write_text("value = 1\n")
    if commit:
        world.git("add", "-A", cwd=folder)
        world.git("commit", "-qm", "Add a value", cwd=folder)
    return Scope(folder)
