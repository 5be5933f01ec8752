"""What an audit and a harvest do differently."""

from collections.abc import Callable, Sequence
from typing import Protocol

from crawler.engine.messages import Job, Visit
from crawler.sites import Entry
from crawler.store.writer import Writer


class Plan(Protocol):
    kind: str

    async def begin(self, writer: Writer, notify: Callable[[str], None]) -> None:
        """Check the plan against the run, and put back on the frontier whatever an earlier crawl left to do."""

    async def add(self, entries: Sequence[Entry]) -> None:
        """Take the next part of the input."""

    async def absorb(self, finished: Sequence[tuple[Job, Visit]]) -> None:
        """Take what these visits found. It commits with them."""

    async def release(self, idle: bool) -> int:
        """Make more of the reserve pending, and return how much. Called after the input has ended, whenever
        the workers have room; `idle` says that every target so far is done. The crawl ends on an idle zero."""
