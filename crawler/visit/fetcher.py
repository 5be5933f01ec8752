"""Fetches for one visit: guarded, polite, retried, and written down so that the visit can pause.

A paused visit starts again from the top, perhaps in another worker. Its log answers every request that was already
made, so it gets back to where it stopped without touching the network.
"""

import asyncio
import re
import time
from typing import Self

from msgspec import Struct, field

from classifier.domains import bare
from classifier.page import Page
from classifier.state import State
from crawler.net.connector import Handler
from crawler.net.http import Request, Route
from crawler.net.network import Network
from crawler.net.reply import Cause, Cut, Failure, FetchError, Overload, Pause, Reply, Stage
from crawler.net.urls import Url
from crawler.visit.host import LONGEST_WAIT, HostMemory, Result
from crawler.visit.routes import Routes

RETRIES = 2  # when the server says when to come back; otherwise one
RETRY_WAIT = 2
TIMEOUTS_PER_PAGE = 4  # a site's requests may take this many timeouts in all, for each page asked for
EXCUSES = 3  # how often a timeout may be put down to our own load
_KINDS = {True: "page ", False: "robots "}
_COOKIE_VALUE = re.compile("=[^;]*")


Rendered = tuple[Page | None, str | None]  # what a browser made of a page, and the URL that it left for


class FetchLog(Struct, array_like=True, gc=False):
    host: str = ""  # where the visit began
    results: dict[str, list[Result]] = {}  # by kind and URL, in the order of asking
    routes: Routes = field(default_factory=Routes)
    seconds: float = 0
    excuses: int = 0
    rendered: dict[str, Rendered] = {}  # by URL

    def replies(self) -> list[Reply]:
        """The replies to requests for pages."""
        found = (results for key, results in self.results.items() if key.startswith(_KINDS[True]))
        return sorted((reply for results in found for reply, _ in results if reply), key=lambda reply: reply.time)


class Fetcher:
    """Use it in a `with` block. Without `has_turn`, the memory is a copy, and a request has to wait for the turn."""

    def __init__(
        self, network: Network, host: str, memory: HostMemory, fetch_log: FetchLog, has_turn: bool = True
    ) -> None:
        self._network = network
        self.host = host
        self._has_turn = has_turn
        self._asked: dict[str, int] = {}
        self._sent: set[tuple[str, bool]] = set()  # names, and whether for a page
        self._kept = 0
        self._connections: set[Handler] = set()
        self.memory = memory
        self.fetch_log = fetch_log
        fetch_log.host = fetch_log.host or host
        memory.delay = max(memory.delay, network.settings.delay)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._network.memory.kept -= self._kept
        for connection in self._connections:
            connection.abort()

    def holds(self, url: Url) -> bool:
        return bare(url.host) == self.host

    def has_turn_at(self, url: Url) -> bool:
        return self._has_turn and self.holds(url)

    async def get(self, request: Request) -> Reply:
        """Raises a FetchError, or a Pause that the visit must let through."""
        key = ("asset " if request.is_asset else _KINDS[request.is_page]) + request.url.href
        results = self.fetch_log.results.setdefault(key, [])
        turn = self._asked.get(key, 0)
        if turn == len(results):
            results.append(await self._result(key, request))
        reply, failure = results[turn]
        if reply is None:
            assert failure
            raise FetchError(failure)
        # With a cookie, a redirect may lead elsewhere the next time. An error is not asked for again.
        self._asked[key] = turn + (reply.is_redirect or (request.is_page and reply.status < 400))
        size = len(reply.body) + len(reply.page.document.body if reply.page else "")
        size += len(reply.rules.lines) if reply.rules else 0
        self._kept += size
        self._network.memory.kept += size
        return reply

    async def _result(self, key: str, request: Request) -> Result:
        """From the host's memory, or else from the network. Visits that began elsewhere share what they get."""
        url, memory, is_guest = request.url, self.memory, self.fetch_log.host != self.host
        try:
            self._network.guard.check_name(url)
            if not self.holds(url):
                raise Pause(bare(url.host))
            if not request.is_page and (robots := memory.recall_robots(url.href)):
                return robots, None
            if is_guest and (shared := memory.recall(key := _sharing_key(key, request))):
                return shared
            memory.check(url.origin)
            if not self._has_turn:
                raise Pause(self.host)
        except FetchError as error:
            return None, error.failure
        result: Result
        try:
            result = await self._fetch(request), None
        except FetchError as error:
            result = None, error.failure
        if is_guest and not (result[1] and result[1].cause is Cause.OUT_OF_TIME):
            memory.share(key, result)
        return result

    async def _fetch(self, request: Request) -> Reply:
        """Try each way to the server until one gives a reply, and come back if that says so."""
        network, routes, url = self._network, self.fetch_log.routes, request.url
        failures: list[Failure] = []
        retries = 0
        while True:
            route = await routes.choose(network, url, failures)
            await self._wait_for_turn(request, route)
            began, stalled = time.monotonic(), network.load.stalled
            try:
                reply = await network.client.get(request, route, self._connections)
            except Overload:
                network.load.back_off()
                raise Pause(self.host, RETRY_WAIT) from None
            except FetchError as error:
                self._note_failure(request, route, error.failure, began, stalled)
                if not routes.learn(network, url, route, error.failure):
                    failures.append(error.failure)
                continue
            self._note_reply(request, reply, began, stalled)
            if not reply.is_busy or reply.is_challenge:
                return reply
            asked = reply.retry_after
            self.memory.stay_away(RETRY_WAIT if asked is None else asked)
            if retries >= (1 if asked is None else RETRIES) or self.memory.away > LONGEST_WAIT:
                return reply
            retries += 1

    async def _wait_for_turn(self, request: Request, route: Route) -> None:
        """Wait for the host, the address and the crawl. Raises a FetchError if the site has had its time."""
        network, seconds, name = self._network, self.fetch_log.seconds, request.url.host
        if seconds > TIMEOUTS_PER_PAGE * network.settings.pages * network.settings.timeout:
            reason = f"the site took over {seconds:.0f} s in all"
            raise FetchError(Failure(State.UNREACHABLE, reason, Stage.CONNECT, cause=Cause.OUT_OF_TIME))
        if not self.memory.was_asked and (later := network.budgets.put_off(route.address)):
            raise Pause(self.host, later)
        # The first request of each kind to this name need not wait for those that the visit made to its twin.
        is_twin = not {(name, True), (name, request.is_page)} & self._sent and any(
            other != name and is_page >= request.is_page for other, is_page in self._sent
        )
        if (wait := self.memory.wait(request.is_page, is_twin)) > 0:
            await asyncio.sleep(wait)
        await network.pace(route.address)
        self.memory.was_asked = True

    def _note_reply(self, request: Request, reply: Reply, began: float, stalled: float) -> None:
        self._network.load.note_reply(reply.wait, time.monotonic() - began)
        self._network.budgets.note(reply.ip, reply)
        self._note_request(request)
        self._count_time(began, stalled, reply.cut is Cut.TIMED_OUT)
        if reply.is_overloaded:
            state, reason = State.HTTP_ERROR, f"status {reply.status}"
        elif reply.cut is Cut.TIMED_OUT and not (reply.page and reply.page.state is State.SCORED):
            state, reason = State.UNREACHABLE, "the reply timed out"
        else:
            self.memory.strikes.pop(request.url.origin, None)
            return
        self.memory.strike(request.url.origin, Failure(state, reason, Stage.ANSWERED, ip=reply.ip, status=reply.status))

    def _note_failure(self, request: Request, route: Route, failure: Failure, began: float, stalled: float) -> None:
        if failure.stage >= Stage.SENT:
            self._network.budgets.note(route.address, None)
            self._note_request(request)
        self._count_time(began, stalled, failure.cause is Cause.TIMEOUT)
        if failure.cause is Cause.TIMEOUT:
            self.memory.strike(request.url.origin, failure)

    def _note_request(self, request: Request) -> None:
        self.memory.note_request(request.is_page)
        self._sent.add((request.url.host, request.is_page))

    def _count_time(self, began: float, stalled: float, timed_out: bool) -> None:
        """A timeout that comes of this worker's own load is a pause, never the site's failure."""
        fetch_log = self.fetch_log
        if timed_out and fetch_log.excuses < EXCUSES and self._network.load.caused_timeout(stalled):
            fetch_log.excuses += 1
            raise Pause(self.host, max(RETRY_WAIT, min(self.memory.delay, LONGEST_WAIT)))
        fetch_log.seconds += time.monotonic() - began


def _sharing_key(key: str, request: Request) -> str:
    """Requests are alike if they differ only in their cookies' values, which are each visit's own."""
    headers = request.headers | {"Cookie": _COOKIE_VALUE.sub("", request.headers.get("Cookie", ""))}
    return f"{key} {request.keep_raw} {request.enough is None} {sorted(headers.items())}"
