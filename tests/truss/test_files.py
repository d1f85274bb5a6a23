import os

import pytest

from truss.files import atomic_path, write_text

needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    def fail_midway():
        with atomic_path(tmp_path / "notes.txt") as draft:
            draft.write_text("half")
            raise RuntimeError("midway")

    write_text(tmp_path / "notes.txt", "old")
    with pytest.raises(RuntimeError, match="midway"):
        fail_midway()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"notes.txt": "old"}


def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path):
    def lose_a_race():
        with atomic_path(tmp_path / "notes.txt", replace=False) as draft:
            draft.write_text("ours")
            (tmp_path / "notes.txt").write_text("theirs")

    with pytest.raises(FileExistsError, match=r"notes\.txt"):
        lose_a_race()
    assert (tmp_path / "notes.txt").read_text() == "theirs"


@needs_posix
def test_a_replaced_file_keeps_its_permissions_and_its_links(tmp_path):
    private, link = tmp_path / "private.txt", tmp_path / "link.txt"
    private.touch(0o600)
    link.symlink_to(private)
    write_text(link, "new")
    assert link.is_symlink()
    assert (private.read_text(), private.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize(("name", "message"), [("missing/notes.txt", "does not exist"), (".", "directory")])
def test_a_path_that_cannot_be_written_is_named(tmp_path, name, message):
    with pytest.raises(OSError, match=message):
        write_text(tmp_path / name, "text")
