"""Saving loses nothing: the file is written whole or not at all."""

import errno
import os
import stat
import sys
from pathlib import Path

import pytest

from surrogates import Formula

FORMULA = Formula.load(Path(__file__).parent / "data" / "formula-version-1.json")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and links")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "sag.json"
    path.write_text("old")
    return path


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_permissions_and_a_link_to_it_stays_a_link(old, mode):
    old.chmod(mode)
    link = old.with_name("link.json")
    link.symlink_to(old)
    FORMULA.save(link)
    assert link.is_symlink()
    assert stat.S_IMODE(old.stat().st_mode) == mode
    assert Formula.load(old).names == FORMULA.names


def test_a_new_file_gets_the_usual_permissions(old):
    new = old.with_name("new.json")
    FORMULA.save(new)
    assert new.stat().st_mode == old.stat().st_mode


def test_a_full_disk_leaves_the_old_file_and_no_draft(old, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*sag\.json"):
        FORMULA.save(old)
    assert old.read_text() == "old"
    assert list(old.parent.iterdir()) == [old]


def test_a_protected_file_is_not_replaced(old, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # A mode would not stop an administrator.
    with pytest.raises(PermissionError, match=r"sag\.json"):
        FORMULA.save(old)
    assert old.read_text() == "old"


@pytest.mark.parametrize(("name", "error"), [("missing/sag.json", FileNotFoundError), (".", IsADirectoryError)])
def test_an_impossible_path_is_named(tmp_path, name, error):
    with pytest.raises(error) as caught:
        FORMULA.save(tmp_path / name)
    assert caught.value.filename == str(tmp_path / name)


def test_a_file_that_another_program_holds_open_is_left_whole(old, monkeypatch):
    def refuse(draft, target):
        assert draft.parent == old.parent.resolve()  # On Windows it then has the folder's access list.
        raise PermissionError(errno.EACCES, "Access is denied", str(draft))

    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(PermissionError, match=r"sag\.json"):
        FORMULA.save(old)
    assert old.read_text() == "old"
    assert list(old.parent.iterdir()) == [old]
