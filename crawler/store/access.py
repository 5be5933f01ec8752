"""Who may read what is made from a run: the same people as may read the run, whoever makes it."""

import fcntl
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from classifier.files.output import replacing
from crawler.store.layout import DATABASE


@contextmanager
def locked(folders: Iterable[Path]) -> Iterator[None]:
    """Wait until nobody else is publishing from these runs or saving a decision in them.

    The folder itself is locked: a lock file could not be made in a read-only run, and root's would shut out its owner.
    """
    with ExitStack() as held:
        for folder in sorted({folder.resolve() for folder in folders}):
            descriptor = os.open(folder, os.O_RDONLY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def can_replace(path: Path) -> bool:
    return os.access(path.parent, os.W_OK)


@contextmanager
def replacing_like_run(path: Path, folder: Path) -> Iterator[BinaryIO]:
    """As `replacing`, for a file that is no less private than the run, and that in the run's folder is its owner's."""
    run, is_new = (folder / DATABASE).stat(), not path.exists()
    is_private = not run.st_mode & stat.S_IROTH
    with replacing(path, run.st_mode & 0o660 | 0o600 if is_private else 0o666) as stream:
        descriptor = stream.fileno()
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            if path.resolve().parent == folder.resolve():  # so that root gives away nothing that a link leads to
                _hand_over(descriptor, run, is_new)
            if is_private:
                _restrict(descriptor, run)
        yield stream


def _hand_over(descriptor: int, run: os.stat_result, is_new: bool) -> None:
    with suppress(OSError):  # only root can give a file away, and only a member can give it to a group
        if is_new:
            os.fchown(descriptor, -1, run.st_gid)
            os.fchmod(descriptor, stat.S_IMODE(os.fstat(descriptor).st_mode) | run.st_mode & 0o060)
        os.fchown(descriptor, run.st_uid, -1)


def _restrict(descriptor: int, run: os.stat_result) -> None:
    """A group that somebody chose for the file, such as a web server's, keeps its access."""
    file = os.fstat(descriptor)
    group = run.st_mode & 0o070 if file.st_gid == run.st_gid else 0 if file.st_gid == os.getegid() else 0o070
    with suppress(PermissionError):  # some file systems have no modes
        os.fchmod(descriptor, file.st_mode & (0o700 | group))
