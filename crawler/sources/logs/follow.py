"""Follow logs as they grow."""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from classifier.errors import UserError
from classifier.files.unpack import is_packed
from crawler.sites import Entry
from crawler.sources.logs import pihole
from crawler.sources.logs.hosts import HostFilter
from crawler.sources.logs.tail import Tail
from crawler.sources.logs.tally import Tally
from crawler.terminal import say

_PATIENCE = 200  # lines with no request in them, before that is reported
_SAMPLE_LIFE = 86_400  # seconds
_SETTLING = 5  # seconds in which a database may change again, and its files' times not show it


class LogFollower:
    """Gives the hosts that some logs have gained. No call waits, and each does a bounded amount of work.

    `positions` is that of an earlier follower. A log that has none is read from its start, or else from its end.
    A log that is missing or cannot be read is reported once to `warn`, and tried again at every poll.
    """

    def __init__(
        self,
        paths: Iterable[str | os.PathLike[str]],
        positions: Mapping[str, Any] | None = None,
        *,
        allow_internal: bool = False,
        from_start: bool = True,
        warn: Callable[[str], None] = say,
    ) -> None:
        saved = positions or {}
        self._wanted = HostFilter(allow_internal, saved.get("search_domains", ()))
        self._sampled_at = time.monotonic()
        self._logs = [
            _FollowedLog(path, saved.get("logs", {}).get(str(path)), from_start, warn)
            for path in dict.fromkeys(map(_followable, paths))
        ]

    def poll(self) -> list[Entry]:
        """Each host that was asked for since the last poll, with its hits, most requested first."""
        tally = Tally()
        for log in self._logs:
            log.read(tally)
        if time.monotonic() - self._sampled_at > _SAMPLE_LIFE:
            self._wanted.renew_samples()
            self._sampled_at = time.monotonic()
        return tally.entries(self._wanted) if tally.hits else []

    @property
    def behind(self) -> bool:
        """Whether the last poll left something for the next."""
        return any(log.reader and log.reader.behind for log in self._logs)

    @property
    def positions(self) -> dict[str, Any]:
        """Where the last poll stopped, as JSON. Store it after that poll's entries, and none is ever lost."""
        logs = {str(log.path): log.position for log in self._logs if log.position is not None}
        return {"logs": logs, "search_domains": list(self._wanted.search_domains)}

    def close(self) -> None:
        for log in self._logs:
            if isinstance(log.reader, Tail):
                log.reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _followable(given: str | os.PathLike[str]) -> Path:
    path = Path(given).absolute()
    try:
        if str(given) == "-" or (path.exists() and not path.is_file() and not path.is_dir()):
            raise UserError(f"{given} is a pipe or a device, which cannot be followed: name the log's file.")
        if is_packed(_start_of(path)):
            raise UserError(f"{given} is compressed or packed, so it will not grow: name the live log, or use audit.")
    except FileNotFoundError:
        pass
    except OSError as error:
        raise UserError(f"{given} cannot be read: {str(error.strerror).lower()}.") from None
    return path


def _start_of(path: Path) -> bytes:
    if path.is_dir():
        return b""
    with path.open("rb") as stream:
        return stream.read(512)


class _Database:
    def __init__(self, path: Path, position: Mapping[str, Any] | None, from_start: bool) -> None:
        self._files = path, pihole.journal_of(path)
        self._seen: list[int] = []
        self.behind = False
        if position is None and not from_start:
            self._bookmark = pihole.end_of(path, str(path))
        else:
            self._bookmark = pihole.Bookmark(**position or {})

    @property
    def position(self) -> dict[str, Any]:
        return self._bookmark._asdict()

    def read(self, tally: Tally) -> int:
        path, journal = self._files
        times = [path.stat().st_mtime_ns, journal.stat().st_mtime_ns if journal.exists() else 0]
        if times != self._seen or self.behind:
            self.behind = False
            self._bookmark, self.behind = pihole.read_step(path, str(path), self._bookmark, tally)
            self._seen = times if abs(time.time() - max(times) / 1e9) > _SETTLING else []
        return 0


class _FollowedLog:
    """One path. Whether it is text or a database may only show once it is there."""

    def __init__(self, path: Path, position: Any, from_start: bool, warn: Callable[[str], None]) -> None:
        self.path, self._saved, self._from_start, self._warn = path, position, from_start, warn
        self.reader: Tail | _Database | None = None
        self._trouble = ""
        self._barren: int | None = 0  # lines so far, until one has a request or that has been reported
        self._failures = 0

    @property
    def position(self) -> Any:
        return self.reader.position if self.reader else self._saved

    def read(self, tally: Tally) -> None:
        before = tally.hits.total()
        try:
            self.reader = self.reader or self._reader()
            count = self.reader.read(tally) if self.reader else 0
        except pihole.Busy:
            return
        except (OSError, UserError) as error:
            self._from_start = True
            self._report(error)
            return
        self._failures = 0
        if gained := tally.hits.total() > before:
            self._trouble = ""
        if self._barren is not None:
            self._barren = None if gained else self._barren + count
            if (self._barren or 0) >= _PATIENCE:
                self._barren = None
                self._warn(f"{self.path} has no query or request in its last {_PATIENCE} lines: is query logging on?")

    def _reader(self) -> Tail | _Database | None:
        if isinstance(self._saved, list):  # its rotated files may be there although it is not
            return Tail(self.path, self._saved, True)
        start = _start_of(self.path)
        if start.startswith(pihole.SIGNATURE):
            return _Database(self.path, self._saved, self._from_start)
        if not start and self.path.suffix == ".db":
            self._from_start = True
            return None
        return Tail(self.path, None, self._from_start)

    def _report(self, error: OSError | UserError) -> None:
        self._failures += 1
        if isinstance(error, FileNotFoundError):
            trouble = f"{self.path} is not there: waiting for it."
            if self.reader and self._failures < 10:  # as it is for a moment in every rotation
                return
        else:
            trouble = f"{self.path} cannot be read: {error.strerror}." if isinstance(error, OSError) else str(error)
        if trouble != self._trouble:
            self._warn(trouble)
        self._trouble = trouble
