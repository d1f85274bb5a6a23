"""Writing a file whole or not at all. `truss` has its own, since neither package may import the other."""

import errno
import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

FilePath = str | os.PathLike[str]


def write_whole(path: FilePath, content: bytes) -> None:
    """Write a draft beside `path`, and move it there. A replaced file keeps its mode, and a link stays one.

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
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):  # Usually it has been moved; and a failure here must not hide the first.
            draft.unlink()


def _check_replaceable(target: Path) -> None:
    if target.is_dir():
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    if not target.is_file():
        raise OSError(errno.EINVAL, "It is a device or a pipe, not a file")
    if not os.access(target, os.W_OK):  # Renaming would get round the protection.
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
