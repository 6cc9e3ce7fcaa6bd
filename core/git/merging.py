"""Making an edit again on another version of its file, as a rebase or a merge does."""

from ..diff.edits import ABSENT, Edit
from ..errors import Refusal
from .repository import Repository
from .trees import Blobs


def replay(repo: Repository, blobs: Blobs, edit: Edit, version: str) -> str | None:
    """The version that results. None where there is a conflict, or some content is gone."""
    if version == edit.old:
        return edit.new
    if ABSENT in (version, edit.old, edit.new):
        return None
    (mode, id), (old_mode, old_id), (new_mode, new_id) = (text.split() for text in (version, edit.old, edit.new))
    blobs.load([id, old_id, new_id])
    files = []
    for name, blob in (("ours", id), ("base", old_id), ("theirs", new_id)):
        if (content := blobs.get(blob)) is None:
            return None
        (repo.scratch / name).write_bytes(content)
        files.append(str(repo.scratch / name))
    try:
        repo.run("merge-file", "--quiet", *files)
    except Refusal:
        return None
    merged = repo.line("hash-object", "-w", "--no-filters", files[0])
    return f"{mode if new_mode == old_mode else new_mode} {merged}"
