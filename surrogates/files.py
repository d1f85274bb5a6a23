"""Writing a file whole or not at all. `truss` has its own, since neither package may import the other."""

import ctypes
import errno
import os
import secrets
import shutil
import sys
from pathlib import Path

FilePath = str | os.PathLike[str]


def write_whole(path: FilePath, content: bytes) -> None:
    """Write a draft beside `path`, and move it there. A replaced file keeps its permissions, and a link stays one.

    Raises an OSError that names `path`, which is then left as it was.
    """
    target = Path(path).resolve()
    # Not in a temporary folder: on Windows the file would keep that folder's access for its owner alone.
    draft = target.with_name(f".draft-{secrets.token_hex(8)}")
    try:
        replacing = target.exists()
        if replacing:
            _check_replaceable(target)
        with draft.open("xb") as file:
            if replacing:
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if replacing:
            _replace(target, draft)
        else:
            draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        if draft.exists():
            draft.unlink()


def _check_replaceable(target: Path) -> None:
    if target.is_dir():
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    if not target.is_file():
        raise OSError(errno.EINVAL, "It is a device or a pipe, not a file")
    if not os.access(target, os.W_OK):  # Renaming would get round the protection.
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))


def _replace(target: Path, draft: Path) -> None:
    if sys.platform != "win32":
        draft.replace(target)
        return
    # Windows keeps permissions in an access list, which ReplaceFile carries over and a rename does not.
    # It works in steps, and without a backup's name a failure between them would lose the old file.
    backup = draft.with_name(draft.name + "-old")
    kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
    if not kernel32.ReplaceFileW(str(target), str(draft), str(backup), 0, None, None):
        error = ctypes.WinError(ctypes.get_last_error())
        if not target.exists():
            backup.replace(target)
        raise error
    backup.unlink()
