"""Fetches for one visit: guarded, polite, retried, and written down so that the visit can pause.

A paused visit starts again from the top, perhaps in another worker. Its log answers every request that was already
made, so it gets back to where it stopped without touching the network.
"""

import asyncio
import time
from collections import Counter

from msgspec import Struct

from classifier.domains import bare
from classifier.state import State
from crawler.net.http import TIMED_OUT, BadCertificate, BadSyntax, HungUp
from crawler.net.network import Network
from crawler.net.reply import Failure, FetchError, Overload, Pause, Reply, Stage
from crawler.net.urls import Url
from crawler.visit.host import LONGEST_WAIT, HostMemory

RETRIES = 2  # when the server says when to come back; otherwise one
RETRY_WAIT = 2
ADDRESSES_TRIED = 2
TIMEOUTS_PER_PAGE = 4  # a site's requests may take this many timeouts in all, for each page asked for
EXCUSES = 3  # how often a timeout may be put down to our own load


class FetchLog(Struct, array_like=True, gc=False):
    results: dict[str, list[tuple[Reply | None, Failure | None]]] = {}  # by URL, in the order of asking
    addresses: dict[str, list[str]] = {}
    lookups_failed: dict[str, Failure] = {}
    dead_ends: dict[str, Failure] = {}  # by address and port
    unverified: set[str] = set()  # origins
    lenient: set[str] = set()
    seconds: float = 0
    excuses: int = 0

    def replies(self) -> list[Reply]:
        return sorted((reply for found in self.results.values() for reply, _ in found if reply), key=lambda r: r.time)


class Fetcher:
    def __init__(self, network: Network, host: str, memory: HostMemory, fetch_log: FetchLog) -> None:
        self._network = network
        self._host = host
        self._asked: Counter[str] = Counter()
        self._has_started = False
        self.memory = memory
        self.fetch_log = fetch_log
        memory.delay = max(memory.delay, network.settings.delay)

    def holds(self, url: Url) -> bool:
        return bare(url.host) == self._host

    async def get(self, url: Url, headers: dict[str, str], *, is_page: bool, delay: float = 0) -> Reply:
        """Raises a FetchError, or a Pause that the visit must let through."""
        href = url.href
        results = self.fetch_log.results.setdefault(href, [])
        turn = self._asked[href]
        self._asked[href] += 1
        if turn == len(results):
            try:
                results.append((await self._fetch(url, headers, is_page, delay), None))
            except FetchError as error:
                results.append((None, error.failure))
        reply, failure = results[turn]
        if reply is None:
            assert failure
            raise FetchError(failure)
        return reply

    async def _fetch(self, url: Url, headers: dict[str, str], is_page: bool, delay: float) -> Reply:
        self._network.guard.check_name(url)
        if not self.holds(url):
            raise Pause(bare(url.host))
        self.memory.delay = max(self.memory.delay, delay)
        if not is_page and (remembered := self.memory.recall_robots(url.href)):
            return remembered
        addresses = await self._locate(url)
        for attempt in range(RETRIES + 1):
            reply = await self._from_any(url, addresses, headers, is_page)
            if not reply.is_busy or reply.is_challenge:
                break
            asked = reply.retry_after
            self.memory.stay_away(RETRY_WAIT if asked is None else asked)
            if (asked is None and attempt) or (asked or 0) > LONGEST_WAIT:
                break
        return reply

    async def _locate(self, url: Url) -> list[str]:
        host, fetch_log = url.host, self.fetch_log
        if host in fetch_log.lookups_failed:
            raise FetchError(fetch_log.lookups_failed[host])
        if host not in fetch_log.addresses:
            try:
                fetch_log.addresses[host] = (await self._network.locate(url))[:ADDRESSES_TRIED]
            except FetchError as error:
                fetch_log.lookups_failed[host] = error.failure
                raise
        return fetch_log.addresses[host]

    async def _from_any(self, url: Url, addresses: list[str], headers: dict[str, str], is_page: bool) -> Reply:
        """Try each address that has not already proved dead on this port."""
        for address in addresses:
            door = f"{address} {url.port_number}"
            if not (failure := self.fetch_log.dead_ends.get(door)):
                try:
                    return await self._tolerantly(url, address, headers, is_page)
                except FetchError as error:
                    failure = error.failure
                if failure.state is not State.UNREACHABLE or self._network.settings.proxy:
                    break
                if failure.reason.startswith((TIMED_OUT, "connection refused")):
                    self.fetch_log.dead_ends[door] = failure
        assert failure
        raise FetchError(failure)

    async def _tolerantly(self, url: Url, address: str, headers: dict[str, str], is_page: bool) -> Reply:
        """Ask strictly first, and then in whatever way the origin turns out to need."""
        has_hung_up = False
        while True:
            try:
                return await self._politely(url, address, headers, is_page)
            except HungUp:
                if has_hung_up:
                    raise
                has_hung_up = True
            except (BadCertificate, BadSyntax) as error:
                origins = self.fetch_log.unverified if isinstance(error, BadCertificate) else self.fetch_log.lenient
                if url.origin in origins:
                    raise
                origins.add(url.origin)

    async def _politely(self, url: Url, address: str, headers: dict[str, str], is_page: bool) -> Reply:
        if not self._has_started and (seconds := self._network.budgets.put_off(address)):
            raise Pause(self._host, seconds)
        self._has_started = True
        if (wait := self.memory.wait(is_page)) > 0:
            await asyncio.sleep(wait)
        await self._network.pace(address)
        try:
            reply = await self._timed(url, address, headers)
        except FetchError as error:
            if error.failure.stage >= Stage.SENT:
                self.memory.note_request(is_page)
            raise
        self.memory.note_request(is_page)
        return reply

    async def _timed(self, url: Url, address: str, headers: dict[str, str]) -> Reply:
        """One request. What goes wrong through this worker's own load is a pause, never the site's failure."""
        settings, load, fetch_log, origin = self._network.settings, self._network.load, self.fetch_log, url.origin
        if fetch_log.seconds > TIMEOUTS_PER_PAGE * settings.pages * settings.timeout:
            raise FetchError(
                Failure(State.UNREACHABLE, f"the site took over {fetch_log.seconds:.0f} s in all", Stage.CONNECT)
            )
        began, stalled = time.monotonic(), load.stalled
        try:
            reply = await self._network.client.get(
                url, address, headers, verify=origin not in fetch_log.unverified, lenient=origin in fetch_log.lenient
            )
        except Overload:
            load.back_off()
            raise Pause(self._host, RETRY_WAIT) from None
        except FetchError as error:
            self._account(began, stalled, error.failure.reason)
            raise
        load.note_reply(time.monotonic() - began)
        self._account(began, stalled, reply.cut)
        return reply

    def _account(self, began: float, stalled: float, trouble: str) -> None:
        fetch_log = self.fetch_log
        if trouble.startswith(TIMED_OUT) and fetch_log.excuses < EXCUSES and self._network.load.caused_timeout(stalled):
            fetch_log.excuses += 1
            raise Pause(self._host, max(RETRY_WAIT, self.memory.delay))
        fetch_log.seconds += time.monotonic() - began
