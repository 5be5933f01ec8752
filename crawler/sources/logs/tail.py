"""The new lines of a log file, through rotation and across restarts.

A place in a log is an offset and a digest of the bytes before it. Any file that has those bytes there is that log,
whether it was renamed, copied or compressed, and a file that has lost them was truncated or replaced.
"""

import gzip
import hashlib
import os
import re
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from classifier.files.text import Line
from crawler.sources.logs.layouts import Layout, log_layout
from crawler.sources.logs.lines import LineLayout
from crawler.sources.logs.tally import Tally

STEP = 1 << 18  # bytes of one file in one call, and the longest line
LINGER = 300  # seconds that a rotated file stays open, since its writer may not yet know
_MOST_OPEN = 8
_REMEMBERED = 1024  # bytes
_SAMPLE = 100  # lines
_DAMAGE = (OSError, EOFError, zlib.error)


class Place(NamedTuple):
    offset: int
    digest: str
    line: int
    modified: int  # the file's time, in nanoseconds, when it was last read


class _OpenLog:
    """One file, whatever its name now is."""

    def __init__(self, path: Path) -> None:
        self.name, self.is_packed = str(path), path.suffix == ".gz"
        self.stream = gzip.open(path) if self.is_packed else path.open("rb", buffering=0)  # noqa: SIM115
        self.status = os.fstat(self.stream.fileno())
        self.layout: Layout | None = None
        self.head: list[Line] = []
        self.offset = self.line = 0  # of the last whole line's end
        self.before = self.unfinished = b""
        self.behind, self.last_read = True, time.monotonic()

    @property
    def place(self) -> Place:
        return Place(self.offset, _digest(self.before), self.line, self.status.st_mtime_ns)

    def resume(self, place: Place) -> bool:
        """Go to a place, if this is its file."""
        with suppress(*_DAMAGE):
            if place.offset and _digest(before := self._bytes_before(place.offset)) == place.digest:
                self.skip_to(place.offset, before)
                self.line = place.line
                return True
        self.stream.seek(0)
        return False

    def skip_to_end(self) -> None:
        end = self.status.st_size
        end -= len(self._bytes_before(end, STEP).rpartition(b"\n")[2])
        self.skip_to(end, self._bytes_before(end))

    def skip_to(self, offset: int, before: bytes) -> None:
        self.stream.seek(0)
        self.head = _lines(self.stream.read(min(offset, STEP)).rpartition(b"\n")[0], 0)[:_SAMPLE]  # for its header
        self.stream.seek(offset)
        self.offset, self.before = offset, before

    def is_intact(self) -> bool:
        """Look for a change, and say whether what was read is still there."""
        status, old = os.fstat(self.stream.fileno()), self.status
        if self.is_packed or (
            (status.st_size, status.st_mtime_ns) == (old.st_size, old.st_mtime_ns) and not self.behind
        ):
            return True
        known = self.before + self.unfinished
        if os.pread(self.stream.fileno(), len(known), self.offset - len(self.before)) != known:
            return False
        self.status, self.behind = status, True
        return True

    def read(self, tally: Tally) -> int:
        """Count the next whole lines, and return their number."""
        if not self.behind:
            return 0
        self.behind = False  # a damaged file is not tried for ever
        data = self.stream.read(STEP)
        self.behind, self.last_read = len(data) == STEP, time.monotonic()
        data = self.unfinished + data
        end = data.rfind(b"\n") + 1
        lines = _lines(data[: end - 1], self.line) if end else []
        if len(data) - end > STEP:
            end = len(data)
        self.offset, self.line, self.unfinished = self.offset + end, self.line + len(lines), data[end:]
        self.before = (self.before + data[max(0, end - _REMEMBERED) : end])[-_REMEMBERED:]
        if not self.layout and lines:
            self.head = [*self.head[:_SAMPLE], *lines[:_SAMPLE]]
            self.layout = log_layout(self.head, self.name)
        tally.count(lines, self.layout or LineLayout(), self.name)
        return len(lines)

    def _bytes_before(self, offset: int, size: int = _REMEMBERED) -> bytes:
        self.stream.seek(max(0, offset - size))
        return self.stream.read(min(offset, size))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _lines(data: bytes, after: int) -> list[Line]:
    """A writer that does not append leaves a hole of nulls where a file was truncated under it."""
    texts = data.decode("utf-8-sig", "replace").replace("\r", "").replace("\0", "").split("\n")
    return list(enumerate(texts, after + 1))


class Tail:
    """A path to follow: a file, or a folder in which each day has a file of its own."""

    def __init__(self, path: Path, position: Sequence[Sequence[Any]] | None, from_start: bool) -> None:
        self.path = path
        self._logs: list[_OpenLog] = []  # oldest first
        self._lost = [Place(*place) for place in position or ()]  # places whose files are to be found
        self._skips_history = position is None and not from_start
        self._newest = (0, path)

    @property
    def position(self) -> list[list[Any]]:
        return [list(place) for place in (*self._lost, *(log.place for log in self._logs))]

    @property
    def behind(self) -> bool:
        return any(log.behind for log in self._logs)

    def read(self, tally: Tally) -> int:
        """Count what is new, up to a bound, and return the number of lines. Raises OSError if the log is not there."""
        for log in [log for log in self._logs if not log.is_intact()]:
            self._lost.append(log.place)
            self._close(log)
        try:
            self._open_files()
        except OSError:
            if not self.behind:
                raise
        finally:
            self._skips_history = False
        count = 0
        for log in self._logs:
            with suppress(EOFError, zlib.error, gzip.BadGzipFile):  # it is still being compressed
                count += log.read(tally)
        for at, log in enumerate(self._logs[:-1]):
            is_spare = time.monotonic() - log.last_read > LINGER or len(self._logs) - at > _MOST_OPEN
            if is_spare and not log.behind and self._logs[-1].offset:
                self._close(log)
                break
        return count

    def close(self) -> None:
        for log in self._logs:
            log.stream.close()

    def _close(self, log: _OpenLog) -> None:
        log.stream.close()
        self._logs.remove(log)

    def _open_files(self) -> None:
        current = self._current()
        if self._lost:
            self._find_lost(current)
        if not self._is_open(current):
            log = _OpenLog(current)
            if self._skips_history:
                log.skip_to_end()
            self._logs.append(log)

    def _current(self) -> Path:
        if not self.path.is_dir():
            return self.path
        changed = self.path.stat().st_mtime_ns
        if changed != self._newest[0] or time.time_ns() - changed < 2e9:  # a coarse clock can hide a second change
            dated = (file for file in self.path.glob("*.log") if re.search(r"\d{4}", file.name))
            self._newest = changed, max(dated, default=self.path / "*.log")
        return self._newest[1]

    def _is_open(self, file: Path) -> bool:
        status = file.stat()
        return any(os.path.samestat(status, log.status) for log in self._logs)

    def _find_lost(self, current: Path) -> None:
        """Open every generation of the log that has changed since, each at its place if it has one."""
        since = min(place.modified for place in self._lost)
        last = max(place.modified for place in self._lost)
        for file in _generations(current, since):
            if self._is_open(file):
                continue
            log = _OpenLog(file)
            if place := next(filter(log.resume, self._lost), None):
                self._lost.remove(place)
            if place or log.status.st_mtime_ns > last:
                self._logs.append(log)
            else:
                log.stream.close()
        self._lost = []


def _generations(current: Path, since: int) -> list[Path]:
    """`query.log.1`, `query.log-20270102.gz` and `query.20270102.log` for `query.log`, oldest first, then itself."""
    real = current.resolve()
    names = {_undated(real.name), _undated(current.name)}
    times = {}
    for file in real.parent.iterdir():
        with suppress(OSError):
            if file != real and _undated(file.name) in names and file.is_file() and os.access(file, os.R_OK):
                times[file] = file.stat().st_mtime_ns
    # gzip and some file systems keep whole seconds.
    recent = sorted((file for file in times if times[file] > since - 2e9), key=times.__getitem__)
    return [*recent[-_MOST_OPEN:], *([current] if current.exists() else [])]


def _undated(name: str) -> str:
    return re.sub(r"(?:^|[._-])\d[\d:T_-]*(?=\.|$)|\.(?:gz|old)$", "", name)
