"""Changing a file that belongs to the user, so that nothing but its text changes.

Where possible we write a temporary file and rename it over the old one, since a rename is atomic.
That would lose a hard link, another owner or extended attributes, so such a file is overwritten in
place. A killed process can leave that half done. The caller must therefore store the `FileEdit`
first, so that the next process can find it and `repair` the file.
"""

import os
import stat
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from ..errors import Refusal
from .files import is_behind_a_link, write_error, write_to_disk
from .model import Model


class FileEdit(Model):
    """A file's whole text before and after an edit. None means that there is no such file."""

    path: Path
    before: str | None
    after: str | None
    new_folders: list[Path] = []  # the folders to create for a new file, outermost first
    temporary_name: str = Field(default_factory=lambda: f".negotiator-{os.urandom(6).hex()}.partial")

    @property
    def temporary(self) -> Path:
        return self.path.with_name(self.temporary_name)

    @property
    def inverse(self) -> "FileEdit":
        return self.model_copy(update={"before": self.after, "after": self.before})

    @property
    def creates_a_script(self) -> bool:
        return self.before is None and (self.after or "").startswith("#!")


def new_file(path: Path, text: str) -> FileEdit:
    missing = [folder for folder in reversed(path.parents) if not os.path.lexists(folder)]
    return FileEdit(path=path, before=None, after=text, new_folders=missing)


def read_to_edit(path: Path) -> str:
    """Return a file's exact text, with its BOM and line ends, or refuse if we must not write to it."""
    if is_behind_a_link(path):  # writing would replace the link, or leave the repository
        raise Refusal("bad_input", f"{path} is a link, or is inside a linked folder. Fix it manually.")
    try:
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):
            raise Refusal("bad_input", f"{path} is not a regular file. Put the file back, or fix it manually.")
        if not mode & 0o222 or not os.access(path, os.W_OK):  # root has access to any file
            raise Refusal("write_failed", f"{path} is read-only. Make it writable, and try again.")
        return path.read_bytes().decode()
    except OSError as error:
        raise Refusal("bad_input", f"Can't read {path}: {error.strerror}. Put it back, or fix it manually.") from None
    except UnicodeDecodeError:
        raise Refusal("bad_input", f"{path} is not UTF-8 text. Fix it manually.") from None


def read_if_file(path: Path) -> bytes | None:
    """Return the bytes of the regular file at this path, or None if there is none."""
    try:
        # `Path.is_file` would raise for a name that is too long, or a folder that we can't enter.
        if not os.path.isfile(path) or is_behind_a_link(path):  # noqa: PTH113
            return None
        return path.read_bytes()
    except OSError as error:
        raise write_error(path, error) from None


def is_written(edit: FileEdit) -> bool:
    """Tell whether the file has the text that the edit gives it."""
    if edit.after is None:
        return not os.path.lexists(edit.path)
    return read_if_file(edit.path) == edit.after.encode()


def require_unchanged(edit: FileEdit) -> None:
    if not is_written(edit.inverse):
        message = f"Another program has just changed {edit.path}, so it was not overwritten. Try again."
        raise Refusal("write_failed", message)


def write(edit: FileEdit) -> None:
    """Make the edit durably, unless the file no longer has the text that the edit starts from."""
    assert edit.after is not None
    try:
        for folder in edit.new_folders:
            folder.mkdir(exist_ok=True)
        can_rename = _write_temporary(edit, edit.after.encode())
        require_unchanged(edit)  # as late as possible, since the user's editor ignores our lock
        if can_rename:
            edit.temporary.replace(edit.path)
            _sync_folder(edit.path.parent)
        else:
            _overwrite(edit.path, edit.after.encode())
    except OSError as error:
        raise write_error(edit.path, error) from None
    finally:
        with suppress(OSError):
            edit.temporary.unlink()


def _write_temporary(edit: FileEdit, new: bytes) -> bool:
    """Write the temporary file. Return False instead if renaming it would lose the old file's metadata."""
    if edit.before is None:
        mode = 0o777 if edit.creates_a_script else 0o666
    elif edit.path.stat().st_nlink == 1 and hasattr(os, "listxattr") and os.access(edit.path.parent, os.W_OK):
        mode = 0o600
    else:  # this includes macOS, where Python can't read extended attributes
        return False
    with open(edit.temporary, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
        if edit.before is not None and not _copy_mode(edit.temporary, edit.path):
            return False
        write_to_disk(file, new)
    return True


def _copy_mode(new: Path, old: Path) -> bool:
    """Give the new file the old one's mode, and tell whether the two then have the same metadata."""
    try:
        new.chmod(stat.S_IMODE(old.stat().st_mode))
        return _metadata(new) == _metadata(old)
    except OSError:  # the file system has no modes or no attributes
        return False


def _metadata(path: Path) -> tuple[object, ...]:
    status = path.stat()
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}  # these include its ACL
    return status.st_dev, status.st_uid, status.st_gid, status.st_mode, attributes


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems can't sync a folder
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _overwrite(path: Path, new: bytes) -> None:
    """Overwrite a file in place. Grow it first, so that a full disk stops us before any old byte is lost."""
    with path.open("r+b") as file:
        old_size = file.seek(0, os.SEEK_END)
        write_to_disk(file, new[old_size:])
        file.seek(0)
        file.write(new[:old_size])
        file.truncate(len(new))
        os.fsync(file.fileno())


def repair(edit: FileEdit) -> None:
    """Clean up after an interrupted write or undo. A half-written file gets its old text back."""
    with suppress(OSError):
        edit.temporary.unlink()
    current = read_if_file(edit.path)
    if current is None or edit.before is None or edit.after is None:
        return
    old, new = edit.before.encode(), edit.after.encode()
    if current not in (old, new) and (_is_half_written(current, old, new) or _is_half_written(current, new, old)):
        _restore(edit)


def _restore(edit: FileEdit) -> None:
    """Put the old text back in place, since a full disk has no room for a temporary file."""
    try:
        if edit.before is None:
            edit.path.unlink()
        else:
            _overwrite(edit.path, edit.before.encode())
    except OSError as error:
        raise write_error(edit.path, error) from None


def _is_half_written(current: bytes, old: bytes, new: bytes) -> bool:
    """Tell whether `_overwrite` passes through this content on its way from the old text to the new."""
    grown = old + new[len(old) :]
    if len(current) < len(grown):
        return len(current) > len(old) and grown.startswith(current)
    written = len(os.path.commonprefix([current, new]))  # noqa: RUF071 - these are not paths
    return current[written:] == grown[written:]


def undo(edit: FileEdit) -> None:
    """Undo as much of the edit as was written. A file that someone has changed since is left alone."""
    repair(edit)
    if is_written(edit):
        _restore(edit)
    for folder in reversed(edit.new_folders):
        with suppress(OSError):  # the folder holds other files
            folder.rmdir()
