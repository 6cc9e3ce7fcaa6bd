"""Making edits again on another version of their file, as a rebase or a merge does."""

from collections.abc import Sequence

from ..diff.edits import ABSENT, Edit
from ..errors import Refusal
from .repository import Repository
from .trees import Blobs


def _content_ids(edits: Sequence[Edit]) -> set[str]:
    return {version.split()[1] for edit in edits for version in (edit.old, edit.new) if version != ABSENT}


def gives(repo: Repository, blobs: Blobs, edits: Sequence[Edit], whole: Edit) -> bool:
    """Whether these edits, merged in turn into `whole`'s old version with no conflict, give its new one."""
    edits = _joined(edits)
    if any(ABSENT in (edit.old, edit.new) for edit in (*edits, whole)):
        return False
    blobs.load(_content_ids([*edits, whole]))
    mode, id = whole.old.split()
    content = blobs.get(id)
    for edit in edits:
        (old_mode, old_id), (new_mode, new_id) = edit.old.split(), edit.new.split()
        content = _merged(repo, content, blobs.get(old_id), blobs.get(new_id))
        mode = mode if new_mode == old_mode else new_mode
    wanted_mode, wanted_id = whole.new.split()
    return content is not None and (mode, content) == (wanted_mode, blobs.get(wanted_id))


def _joined(edits: Sequence[Edit]) -> list[Edit]:
    """One that starts where the last ended makes one with it."""
    joined: list[Edit] = []
    for edit in edits:
        if joined and joined[-1].new == edit.old:
            edit = edit._replace(old=joined.pop().old)
        joined.append(edit)
    return joined


def _merged(repo: Repository, ours: bytes | None, base: bytes | None, theirs: bytes | None) -> bytes | None:
    """None where there is a conflict, or some content is gone."""
    if ours is None or base is None or theirs is None:
        return None
    files = {repo.scratch / "ours": ours, repo.scratch / "base": base, repo.scratch / "theirs": theirs}
    for path, content in files.items():
        path.write_bytes(content)
    try:
        return repo.run("merge-file", "--quiet", "--stdout", *map(str, files))
    except Refusal:
        return None
