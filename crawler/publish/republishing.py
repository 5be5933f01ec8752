"""Keep a list up to date with a run that goes on, and with the files that have a say in it."""

import sqlite3
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from classifier.errors import UserError
from crawler.publish.blocklist import Publication, Refused, publish
from crawler.publish.formats import format_named
from crawler.publish.output import Output
from crawler.publish.reloading import Reloader
from crawler.store.layout import ALLOW, BLOCK

LOOK_SECONDS = 0.5
RETRY_SECONDS = 5
CHECK_SECONDS = 5  # after visits that seldom change the list; longer if that would take over 1% of a core
GROWTH_HELD_SECONDS = 3600  # time for a person to notice; any longer, and new sites would go unblocked for too long
VERIFY_SECONDS = 86400


@dataclass(frozen=True)
class ListOptions:
    """As `publish` takes them."""

    labels: Sequence[str]
    output: Path
    format: str = "domains"
    threshold: float | None = None
    include: Sequence[Path] = ()
    allow: Sequence[Path] = ()
    block: Sequence[Path] = ()
    suspects: bool = False


class _Files:
    """Tells when some files, or those in some folders, have changed and then stayed the same for a moment."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._paths = list(paths)
        self._next_look = 0.0
        self._last = self._accepted = self._stamps()

    def accept(self) -> None:
        self._last = self._accepted = self._stamps()

    def have_changed(self) -> bool:
        if time.monotonic() < self._next_look:
            return False
        began, before, self._last = time.thread_time(), self._last, self._stamps()
        self._next_look = time.monotonic() + max(LOOK_SECONDS, 400 * (time.thread_time() - began))
        return self._accepted != self._last == before

    def _stamps(self) -> dict[Path, tuple[int, ...]]:
        stamps: dict[Path, tuple[int, ...]] = {}
        for path in self._paths:
            with suppress(OSError):
                for file in path.rglob("*") if path.is_dir() else [path]:
                    found = file.stat()
                    stamps[file] = found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
        return stamps


class Republisher:
    def __init__(
        self,
        run: Path,
        options: ListOptions,
        reloader: Reloader | None,
        warn: Callable[[str], None],
        show: Callable[[Publication], None],
    ) -> None:
        self._run = run
        self._options = options
        self._reloader = reloader
        self._warn, self._show = warn, show
        self._target = Output(options.output, format_named(options.format))
        self._inputs = _Files([run / ALLOW, run / BLOCK, *options.allow, *options.block, *options.include])
        self._outputs = _Files(self._target.files)
        self._digest = self._target.digest()
        self._new_sites = 0
        self._is_due, self._has_other_visits = True, False
        self._not_before = self._next_check = self._next_verify = 0.0
        self._grown_since: float | None = None
        self._trouble: object = None  # what has been reported
        self._problems: list[str] = []

    @property
    def is_up_to_date(self) -> bool:
        return not (self._is_due or self._has_other_visits or self._trouble)

    def note_visits(self, sites: int) -> None:
        """So many sites may have been added. They are no leap: only chance brings them in one publication or many."""
        self._new_sites += sites
        self._is_due |= sites > 0
        self._has_other_visits = True  # which may still matter, as one to a subdomain of a blocked name does

    def start(self) -> None:
        """Raises whatever is wrong with the options."""
        self._publish()

    def tend(self) -> None:
        now = time.monotonic()
        self._is_due |= self._inputs.have_changed() | self._outputs.have_changed()
        self._is_due |= self._has_other_visits and now >= self._next_check
        if now >= self._not_before and (self._is_due or self._may_grow(now) or now >= self._next_verify):
            try:
                self._publish()
            except (UserError, OSError, sqlite3.DatabaseError) as error:
                self._report(str(error), f"{self._options.output} was kept: {str(error).rstrip('.')}. Trying again.")
                self._is_due, self._not_before = True, now + RETRY_SECONDS + 10 * (time.monotonic() - now)

    def _may_grow(self, now: float) -> bool:
        return self._grown_since is not None and now - self._grown_since >= GROWTH_HELD_SECONDS

    def _publish(self) -> None:
        began, cost = time.monotonic(), -time.thread_time()
        self._is_due = self._has_other_visits = False
        self._inputs.accept()
        if self._reloader:
            self._reloader.before_publishing()
        try:
            self._write(began)
        finally:
            # By the file's bytes, so that a list which a person forced through is loaded too.
            self._outputs.accept()
            before, self._digest = self._digest, self._target.digest()
            if self._reloader:
                self._reloader.after_publishing(self._digest != before)
            self._not_before = time.monotonic() + max(LOOK_SECONDS, time.monotonic() - began)
            self._next_check = time.monotonic() + max(CHECK_SECONDS, 100 * (cost + time.thread_time()))

    def _write(self, now: float) -> None:
        verify, growth = now >= self._next_verify, sys.maxsize if self._may_grow(now) else self._new_sites
        try:
            done = publish(
                self._run, **asdict(self._options), verify=verify, tally=False, only_if_changed=True, may_grow_by=growth
            )
        except Refused as refusal:
            self._grown_since = (self._grown_since or now) if refusal.grew else None
            later = " Unless the cause is put right, it will be replaced in an hour." * refusal.grew
            self._report((Refused, refusal.grew), f"{refusal} That is an option of `blocklist`.{later}")
        else:
            if self._trouble:
                self._warn(f"{self._options.output} is up to date again.")
            self._new_sites, self._grown_since, self._trouble = 0, None, None
            for problem in done.problems:
                if problem not in self._problems:
                    self._warn(f"Warning: {problem}")
            self._problems = done.problems
            if done.changed:
                self._show(done)
        if verify:
            self._next_verify = now + VERIFY_SECONDS

    def _report(self, trouble: object, message: str) -> None:
        if trouble != self._trouble:
            self._trouble = trouble
            self._warn(message)
