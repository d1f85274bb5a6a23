"""Tells the files that a study wrote from the user's own, so that only the study's are ever replaced."""

import hashlib
import shutil
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter, ValidationError

from designs.studies.store import StoreError
from truss.files import atomic_path, write_text

LEDGER = "checksums.json"
#: By file name, the SHA-256 of what the study wrote there. While a file is being replaced it has two.
Checksums = dict[str, list[str]]
_CHECKSUMS = TypeAdapter(Checksums)


class Ledger:
    """The record of what a study has written in its `folder`.

    `unrecorded` are the files that the study may have written without a record, if the folder has no ledger. They
    may also have been edited since, so they are copied to a subfolder before the first is replaced.
    """

    def __init__(self, folder: Path, unrecorded: Iterable[Path] = ()) -> None:
        self._folder = folder
        self._path = folder / LEDGER
        self._unrecorded = [] if self._path.exists() else list(unrecorded)
        self._checksums = self._read() | {file.name: [_checksum(file)] for file in self._unrecorded}

    def require_own(self, files: Iterable[Path]) -> None:
        """Raise `StoreError` if one of `files` exists and is not as the study wrote it."""
        for file in files:
            if not file.exists() or self._is_own(file):
                continue
            reason = "it has changed since the study wrote it" if file.name in self._checksums else None
            raise StoreError(
                f"{file} would be overwritten, and {reason or 'no study here wrote it'}; "
                "move or rename it, or choose another folder"
            )

    @contextmanager
    def drafts(self, outdated: Iterable[Path] = ()) -> Iterator[Path]:
        """Give an empty folder to write in. Its files then enter the study's folder, unless one would harm a user's.

        Those of `outdated` that were not written again are deleted, if they are the study's own.
        """
        with TemporaryDirectory() as name:
            yield Path(name)
            self._publish(sorted(Path(name).iterdir()), list(outdated))

    def _publish(self, drafts: list[Path], outdated: list[Path]) -> None:
        self.require_own(self._folder / draft.name for draft in drafts)
        self._keep_unrecorded()
        new = {draft.name: [_checksum(draft)] for draft in drafts}
        # Both versions count as the study's until every file is in place, in case it is killed meanwhile.
        self._write(self._checksums | {name: self._checksums.get(name, []) + new[name] for name in new})
        for draft in drafts:
            with atomic_path(self._folder / draft.name) as copy:
                shutil.copyfile(draft, copy)
        for file in outdated:
            if file.name not in new and self._is_own(file):
                file.unlink()
                del self._checksums[file.name]
        self._write(self._checksums | new)

    def _is_own(self, file: Path) -> bool:
        return file.is_file() and _checksum(file) in self._checksums.get(file.name, ())

    def _keep_unrecorded(self) -> None:
        if not self._unrecorded:
            return
        places = (self._folder / f"earlier-{number}" for number in count(1))
        place = next(place for place in places if not place.exists())
        place.mkdir()
        for file in self._unrecorded:
            shutil.copy2(file, place)
        self._unrecorded = []
        warnings.warn(f"the folder's earlier results may have been edited, so they are kept in {place}", stacklevel=1)

    def _read(self) -> Checksums:
        if not self._path.exists():
            return {}
        try:
            return _CHECKSUMS.validate_json(self._path.read_bytes())
        except ValidationError:
            raise StoreError(f"{self._path} is damaged, or no study wrote it; move or delete it") from None

    def _write(self, checksums: Checksums) -> None:
        write_text(self._path, _CHECKSUMS.dump_json(dict(sorted(checksums.items())), indent=1).decode())
        self._checksums = checksums


def _checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
