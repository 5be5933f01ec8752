"""Have the filter load a new list: at once after a quiet spell, otherwise spaced, and again until it works."""

import math
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from crawler.store.layout import RELOAD_DUE

FIRST_GAP, LONGEST_GAP = 5, 60
REMINDER_SECONDS = 3600
PARTING_SECONDS = 3


class Reload(NamedTuple):
    command: str  # for the shell, exactly as the user gave it: nothing from a log or a page is ever added
    timeout: float
    gap: float | None = None  # by default it doubles for as long as reloads keep coming


class Reloader:
    """No call waits for the command. A file in the run says that a reload is owed, so a restart loses none."""

    def __init__(self, reload: Reload, run: Path, warn: Callable[[str], None], tell: Callable[[str], None]) -> None:
        self._reload = reload
        self._marker = run / RELOAD_DUE
        self._warn, self._tell = warn, tell
        self._is_due = self._marker.exists()
        self._running: tuple[subprocess.Popen[bytes], IO[bytes], float] | None = None
        self._gap, self._ended = 0.0, -math.inf
        self._reported: float | None = None  # when, if the last one failed

    def before_publishing(self) -> None:
        self._marker.touch()

    def after_publishing(self, changed: bool) -> None:
        self._is_due |= changed
        self._tidy()

    def tend(self) -> None:
        if self._running:
            self._check(self._reload.timeout)
        elif self._is_due and (waited := time.monotonic() - self._ended) >= self._gap:
            is_frequent = waited < self._gap + FIRST_GAP
            self._gap = min(2 * self._gap, LONGEST_GAP) if is_frequent else FIRST_GAP
            self._gap = self._gap if self._reload.gap is None else self._reload.gap
            self._start()

    def close(self) -> None:
        if self._running:
            with suppress(subprocess.TimeoutExpired):
                self._running[0].wait(PARTING_SECONDS)
            self._check(0)

    def _start(self) -> None:
        try:
            said = tempfile.TemporaryFile()  # noqa: SIM115 - it is closed when the command ends
            streams = {"stdin": subprocess.DEVNULL, "stdout": said, "stderr": said}
            process = subprocess.Popen(self._reload.command, shell=True, start_new_session=True, **streams)  # type: ignore[call-overload]
        except OSError as error:
            self._end(f"could not be started: {error.strerror}")
        else:
            self._running, self._is_due = (process, said, time.monotonic()), False

    def _check(self, timeout: float) -> None:
        assert self._running
        process, said, began = self._running
        if (status := process.poll()) is None:
            if (seconds := time.monotonic() - began) < timeout:
                return
            with suppress(ProcessLookupError, PermissionError):  # under sudo, it may not be ours to end
                os.killpg(process.pid, signal.SIGKILL)
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            failure = f"was stopped after {seconds:.0f} s"
        else:
            failure = f"failed with status {status}" * bool(status)
        with said:
            said.seek(max(0, said.seek(0, os.SEEK_END) - 300))
            last_words = " ".join(said.read(300).decode(errors="replace").split())
        self._running = None
        self._end(failure and failure + f" ({last_words})" * bool(last_words))

    def _end(self, failure: str) -> None:
        now = self._ended = time.monotonic()
        if not failure:
            self._tell("Reloaded.") if self._reported is None else self._warn("The reload command works again.")
            self._reported = None
            self._tidy()
            return
        self._is_due = True
        if self._reported is None or now - self._reported > REMINDER_SECONDS:
            self._reported = now
            self._warn(f"The reload command {failure}. The filter may have an old list until it works: trying again.")

    def _tidy(self) -> None:
        if not (self._is_due or self._running):
            self._marker.unlink(missing_ok=True)
