"""Write a file so that a reader sees the old one or the new one, never a part, and so that no input is lost."""

import grp
import os
import pwd
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from classifier.errors import UserError


def refuse_overwrite(output: str | Path | None, inputs: Iterable[str | Path | None]) -> None:
    """Raise if writing `output` would replace one of `inputs`, under any name. An input need not exist yet."""
    if output is None or str(output) == "-" or _is_stream(Path(output)):
        return
    for given in inputs:
        if given and str(given) != "-" and _same_file(Path(output), Path(given)):
            alias = "" if Path(output) == Path(given) else f" ({given})"
            raise UserError(f"{output} is an input or a part of the run{alias}: write to another file.")


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except (OSError, ValueError):
        return os.path.realpath(one) == os.path.realpath(other)


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file() and not path.is_dir()


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` if the block ends without an error.

    It has the old file's owner, group, mode and ACL. A new file gets `mode`, less the umask.
    """
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    exists = path.exists()
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if exists else mode)) as stream:
            if exists:
                _copy_access(path, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _copy_access(path: Path, draft: Path) -> None:
    """Only root may give a file away. Anyone else goes on only if nobody who could read the old file is shut out."""
    old = path.stat()
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        with suppress(OSError):
            os.chown(draft, owner, group)
    new = draft.stat()
    if not old.st_mode & stat.S_IROTH:
        if new.st_gid != old.st_gid and old.st_mode & stat.S_IRGRP:
            raise UserError(
                f"{path} was left as it is: its group, {_group_name(old.st_gid)}, could not read a new file. "
                "Add this user to that group, or let everyone read the file."
            )
        if new.st_uid != old.st_uid and not _reads_anyway(old):
            raise UserError(
                f"{path} was left as it is: its owner could not read a new file. "
                "Run as that user, or make the file this user's, with a group that its readers are in."
            )
    with suppress(PermissionError):  # some file systems have no modes
        shutil.copystat(path, draft)
        if new.st_gid != old.st_gid:  # another group must not gain what the old one had
            draft.chmod(old.st_mode & 0o707 | (old.st_mode & 0o7) << 3)
    os.utime(draft)


def _reads_anyway(old: os.stat_result) -> bool:
    """Whether a file's owner can read it without owning it."""
    with suppress(KeyError):
        user = pwd.getpwuid(old.st_uid)
        if old.st_mode & stat.S_IRGRP and old.st_gid in os.getgrouplist(user.pw_name, user.pw_gid):
            return True
    return old.st_uid == 0


def _group_name(group: int) -> str:
    try:
        return grp.getgrgid(group).gr_name
    except KeyError:
        return str(group)
