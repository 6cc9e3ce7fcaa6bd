"""The project's files as they are now, against which a plan or a consensus is checked."""

from pathlib import Path

from ..base.access import contains_home
from ..errors import Refusal
from ..git import checkout, worktree
from ..git.checkout import Checkout
from ..git.location import Location
from ..git.repository import Repository, open_repository
from ..model.source import DenyRules, Exclusions


def tree(repo: Repository, exclude: Exclusions) -> str:
    """Write the work tree, or only its tracked files if the rest is the home folder or is too much to read."""
    if not contains_home(repo.root):
        try:
            return worktree.write_tree(repo, exclude)[0]
        except Refusal as refusal:
            if refusal.code != "too_large":
                raise
    repo.copy_index()
    if repo.run("ls-files", "-z"):
        repo.run("add", "--update", "--sparse")
    return repo.write_tree()


def write_checkout(location: Location, place: Path, denied: DenyRules) -> Checkout:
    """Check the work tree out. Outside git nothing tells a project's files from private ones, so it gets none."""
    folder = checkout.folder_path(place, location.root)
    if location.git_dir is None:
        folder.mkdir(parents=True)
        return Checkout(folder, is_repository=False)
    with open_repository(location) as repo:
        now, unwanted = tree(repo, Exclusions(denied=denied)), checkout.sparse_omitted_files(repo)
        return checkout.write(repo, folder, now, repo.head, repo.head, denied, unwanted)
