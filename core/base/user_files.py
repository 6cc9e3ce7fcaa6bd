"""Changing a file that belongs to the user, so that nothing but its text changes.

A new file is renamed over the old one where nobody could tell the two apart, since a rename is atomic. A file with a
hard link, another owner or extended attributes is written in place instead. A kill can leave that half done, so the
caller must first store the `FileEdit` where the next process will find it, and can `repair` the file.
"""

import os
import stat
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from ..errors import Refusal
from .files import is_behind_a_link, write_error
from .model import Model


class FileEdit(Model):
    """A file's whole text before and after an edit. None means that there is no such file."""

    path: Path
    before: str | None
    after: str | None
    new_folders: list[Path] = []  # those that a new file needs, outermost first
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
        raise Refusal("bad_input", f"{path} is a link, or lies behind one. Fix it by hand.")
    try:
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):
            raise Refusal("bad_input", f"{path} is not a regular file. Put the file back, or fix it by hand.")
        if not mode & 0o222 or not os.access(path, os.W_OK):  # root has access to any file
            raise Refusal("write_failed", f"{path} is read-only. Make it writable, and try again.")
        return path.read_bytes().decode()
    except OSError as error:
        raise Refusal("bad_input", f"Can't read {path}: {error.strerror}. Put it back, or fix it by hand.") from None
    except UnicodeDecodeError:
        raise Refusal("bad_input", f"{path} is not UTF-8 text. Fix it by hand.") from None


def read_if_file(path: Path) -> bytes | None:
    """Return the bytes of the regular file at this path, or None if there is none."""
    try:
        # Unlike `Path.is_file`, this takes a name that is too long, or a closed folder, for no file.
        return path.read_bytes() if os.path.isfile(path) and not is_behind_a_link(path) else None  # noqa: PTH113
    except OSError as error:
        raise write_error(path, error) from None


def is_written(edit: FileEdit) -> bool:
    return _holds(edit.path, edit.after)


def require_unchanged(edit: FileEdit) -> None:
    if not _holds(edit.path, edit.before):
        message = f"Another program has just changed {edit.path}, so it was left as that saved it."
        raise Refusal("write_failed", f"{message} Try again.")


def _holds(path: Path, text: str | None) -> bool:
    return not os.path.lexists(path) if text is None else read_if_file(path) == text.encode()


def write(edit: FileEdit) -> None:
    """Make the edit durably, unless the file no longer has the text that the edit starts from."""
    assert edit.after is not None
    try:
        for folder in edit.new_folders:
            folder.mkdir(exist_ok=True)
        can_rename = _write_temporary(edit, edit.after.encode())
        require_unchanged(edit)  # as late as possible, since an editor takes no lock of ours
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
    """Write the new text beside the file. Return False instead if a rename would lose something of the old file."""
    if edit.before is None:
        mode = 0o777 if edit.creates_a_script else 0o666
    elif edit.path.stat().st_nlink == 1 and hasattr(os, "listxattr") and os.access(edit.path.parent, os.W_OK):
        mode = 0o600
    else:  # on macOS, Python can't see a file's attributes
        return False
    with open(edit.temporary, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
        if edit.before is not None and not _take_mode(edit.temporary, edit.path):
            return False
        file.write(new)
        file.flush()
        os.fsync(file.fileno())
    return True


def _take_mode(new: Path, old: Path) -> bool:
    """Give the new file the old one's mode, and return whether the two then have the same metadata."""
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
        with suppress(OSError):  # some network file systems can't
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _overwrite(path: Path, new: bytes) -> None:
    """Grow the file first and shorten it last, so that a full disk stops this before any old byte is gone."""
    with path.open("r+b") as file:
        old_size = file.seek(0, os.SEEK_END)
        file.write(new[old_size:])
        file.flush()
        os.fsync(file.fileno())
        file.seek(0)
        file.write(new[:old_size])
        file.truncate(len(new))
        os.fsync(file.fileno())


def repair(edit: FileEdit) -> None:
    """Clear up after an interrupted write or undo. A half-written file gets its old text back."""
    with suppress(OSError):
        edit.temporary.unlink()
    now = read_if_file(edit.path)
    if now is None or edit.before is None or edit.after is None:
        return
    old, new = edit.before.encode(), edit.after.encode()
    if now not in (old, new) and (_is_half_written(now, old, new) or _is_half_written(now, new, old)):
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


def _is_half_written(now: bytes, old: bytes, new: bytes) -> bool:
    """Tell whether `_overwrite` passes through this content on its way from the old text to the new."""
    grown = old + new[len(old) :]
    if len(now) < len(grown):
        return len(now) > len(old) and grown.startswith(now)
    written = len(os.path.commonprefix([now, new]))  # noqa: RUF071 - these are not paths
    return now[written:] == grown[written:]


def undo(edit: FileEdit) -> None:
    """Take back as much of the edit as was made. A file that someone has changed since is left alone."""
    repair(edit)
    if is_written(edit):
        _restore(edit)
    for folder in reversed(edit.new_folders):
        with suppress(OSError):  # it holds other files
            folder.rmdir()
