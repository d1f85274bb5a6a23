"""The one way to write a file: whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

FilePath = str | os.PathLike[str]


@contextmanager
def atomic_path(path: FilePath, *, replace: bool = True) -> Iterator[Path]:
    """Give the path of an empty draft, with the same suffix, and move the draft to `path` if the block succeeds.

    Close the draft within the block. A file that is replaced keeps its permissions, and a link to it stays a link.

    Raises
    ------
    FileExistsError
        If `path` exists and `replace` is false. This is checked before the block, and again after it.
    OSError
        If the file cannot be written. The error names `path`, which is left as it was.
    """
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: the folder {target.parent} does not exist")
    _check_target(target, path, replace)
    # A sibling, since on Windows a file keeps the permissions of the folder that it was made in.
    draft = target.with_name(f".draft-{secrets.token_hex(8)}{target.suffix}")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        _check_target(target, path, replace)
        draft.replace(target)
    except OSError as error:
        if error.strerror and str(error.filename or draft) == str(draft):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        with suppress(OSError):  # The block's own error says more.
            draft.unlink()


def write_text(path: FilePath, text: str, *, replace: bool = True) -> None:
    """Write `text` to `path` in UTF-8, as `atomic_path` does."""
    with atomic_path(path, replace=replace) as draft:
        draft.write_text(text, encoding="utf-8")


def _check_target(target: Path, path: FilePath, replace: bool) -> None:
    if not target.exists():
        return
    if not replace:
        raise FileExistsError(f"{path} exists, and is not replaced")
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if not target.is_file():
        raise OSError(f"cannot write {path}: it is a device or a pipe, not a file")
    if not os.access(target, os.W_OK):  # Renaming would get round the protection.
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
