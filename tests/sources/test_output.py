import os
import stat
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from classifier.errors import UserError
from classifier.files.output import refuse_overwrite, replacing

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can make files for other users")
USER, READER, READERS = 54321, 54322, 54323


@pytest.fixture
def listed():
    """A file in a folder that any user may write to, which pytest's own folders are not."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        path = Path(folder, "list.conf")
        path.write_text("old")
        yield path


@contextmanager
def ordinary_user(groups=()):
    before = os.getgroups(), os.getegid()
    os.setgroups(groups)
    os.setegid(USER)
    os.seteuid(USER)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(before[1])
        os.setgroups(before[0])


def access(path):
    found = path.stat()
    return found.st_uid, found.st_gid, stat.S_IMODE(found.st_mode)


def replace(path, **options):
    with replacing(path, **options) as stream:
        stream.write(b"new")


@as_root
def test_a_replaced_file_keeps_its_owner_group_and_mode(listed):
    os.chown(listed, READER, READERS)
    listed.chmod(0o640)
    replace(listed)
    assert (listed.read_text(), access(listed)) == ("new", (READER, READERS, 0o640))


@as_root
@pytest.mark.parametrize(
    ("owner", "mode", "groups", "expected"),
    [
        (0, 0o660, [READERS], (USER, READERS, 0o660)),
        (USER, 0o664, [], (USER, USER, 0o644)),
        (USER, 0o640, [], "its group, 54323, could not read"),
        (READER, 0o660, [READERS], "its owner could not read"),
    ],
)
def test_an_ordinary_user_never_shuts_a_reader_out(listed, owner, mode, groups, expected):
    os.chown(listed, owner, READERS)
    listed.chmod(mode)
    if isinstance(expected, str):
        with ordinary_user(groups), pytest.raises(UserError, match=expected):
            replace(listed)
        assert (listed.read_text(), list(listed.parent.iterdir())) == ("old", [listed])
    else:
        with ordinary_user(groups):
            replace(listed)
        assert (listed.read_text(), access(listed)) == ("new", expected)


def test_a_private_file_is_private_while_it_is_written_and_has_a_new_time(listed):
    listed.chmod(0o400)
    os.utime(listed, (1, 1))
    with replacing(listed):
        assert [access(path)[2] for path in listed.parent.iterdir()] == [0o400, 0o400]
    assert listed.stat().st_mtime > 1 and listed.read_text() == ""


def test_extended_attributes_are_kept(listed):
    try:
        os.setxattr(listed, "user.note", b"kept")
    except (OSError, AttributeError):
        pytest.skip("no extended attributes here")
    replace(listed)
    assert os.getxattr(listed, "user.note") == b"kept"


def test_the_mode_is_for_a_new_file_only(listed):
    listed.chmod(0o644)
    for path in (listed, listed.with_name("new")):
        replace(path, mode=0o600)
    assert [access(path)[2] for path in (listed, listed.with_name("new"))] == [0o644, 0o600]


def test_an_input_is_protected_under_every_name(tmp_path):
    run = tmp_path / "run"
    run.mkdir()
    (run / "allow.txt").write_text("a.test")
    (tmp_path / "soft").symlink_to(run / "allow.txt")
    (tmp_path / "hard").hardlink_to(run / "allow.txt")
    (tmp_path / "folder").symlink_to(run)
    inputs = [None, "-", "https://a.test/" + "x" * 5000, run / "allow.txt", run / "block.txt"]
    for name in ("run/allow.txt", "soft", "hard", "run/../run/allow.txt", "run/block.txt", "folder/block.txt"):
        with pytest.raises(UserError, match="write to another file"):
            refuse_overwrite(tmp_path / name, inputs)
    for output in (None, "-", run / "report.html"):
        refuse_overwrite(output, inputs)
    refuse_overwrite("/dev/null", ["/dev/null"])
