"""What an audit and a harvest do differently."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from crawler.engine.channel import Channel
from crawler.engine.messages import Job
from crawler.engine.transport import Link
from crawler.settings import Settings
from crawler.sites import Entry, site_of
from crawler.store.records import NewTarget
from crawler.store.writer import Writer
from crawler.terminal import printable
from crawler.visit.results import Findings

Finished = tuple[Job, Findings]


class Plan(Protocol):
    kind: str

    async def begin(self, writer: Writer, notify: Callable[[str], None]) -> None:
        """Check the plan against the run, and put back on the frontier whatever an earlier crawl left to do."""

    async def add(self, entries: Sequence[Entry]) -> None:
        """Take the next part of the input."""

    async def absorb(self, finished: Sequence[Finished]) -> None:
        """Take what these visits found. It commits with them."""

    async def release(self, idle: bool) -> int:
        """Make more of the reserve pending, and return how much. Called after the input has ended, whenever
        the workers have room; `idle` says that every target so far is done. The crawl ends on an idle zero."""


@runtime_checkable
class EndlessPlan(Plan, Protocol):
    """A plan that finds its own input, and decides for itself when to refresh. Its crawl ends only when stopped."""

    async def poll(self) -> int:
        """Called a few times a second, between commits. Returns how many targets it may have made pending."""


@runtime_checkable
class OfflinePlan(Protocol):
    """A job with no frontier and no network, which takes the coordinator's place."""

    kind: str
    worker: str  # the module that its workers run

    async def run(self, folder: Path, settings: Settings, channel: Channel, first_worker: Link) -> None: ...


def target_of(entry: Entry) -> NewTarget:
    written, problem = entry.input or entry.target, ""
    try:
        site, host = site_of(entry)
    except ValueError as error:
        written = written.encode(errors="replace").decode()
        site, host = written.strip()[:2000], ""
        problem = printable(f"{entry.place}: {error}" if entry.place else str(error))
    return NewTarget(
        site, host, written if written != site else None, entry.rank, entry.hits, entry.logged, None, 0, problem
    )
