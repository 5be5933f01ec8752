"""A worker's log. It has no disk, so its lines go to the coordinator with its reports."""

import logging
import time
import traceback
from pathlib import Path

from crawler.terminal import printable

LINES_AN_HOUR, LINE_LENGTH = 20, 500


class WorkerLog(logging.Handler):
    """Keeps warnings as printable lines, and only so many: a fault that every page meets must not fill a disk."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._lines: list[str] = []
        self._count, self._counted_since = 0, time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        if time.monotonic() - self._counted_since > 3600:
            self._count, self._counted_since = 0, time.monotonic()
        self._count += 1
        if self._count <= LINES_AN_HOUR:
            frames = traceback.extract_tb(record.exc_info[2]) if record.exc_info else []
            where = "".join(f" ({Path(frame.filename).name}, line {frame.lineno})" for frame in frames[-1:])
            self._lines.append(printable(f"{record.getMessage()[:LINE_LENGTH]}{where}."))
        elif self._count == LINES_AN_HOUR + 1:
            self._lines.append("A worker has more problems than these. Each site's row has its own.")

    def drain(self) -> list[str]:
        lines, self._lines = self._lines, []
        return lines
