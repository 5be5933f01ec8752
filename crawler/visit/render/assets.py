"""Fetch the scripts and data that a rendered page asks for: guarded, polite, and within limits.

What must always hold: a page's own host is asked in the visit's turn. Other hosts are shared by all of a worker's
pages, one request at a time, and each of N workers waits N times the delay, so together they keep it without talking.
"""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass, field

from classifier.domains import bare
from crawler.net.network import Network
from crawler.net.reply import FetchError, Pause, Reply
from crawler.net.urls import Url
from crawler.visit.fetcher import Fetcher, FetchLog
from crawler.visit.host import HostMemory
from crawler.visit.navigator import Navigator

MAX_REQUESTS, MAX_BYTES = 30, 16 << 20  # for one page, redirects included
REMEMBERED_HOSTS, CACHED_BYTES = 500, 32 << 20


@dataclass
class _Host:
    memory: HostMemory = field(default_factory=lambda: HostMemory.unpack(None))
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class OtherHosts:
    """Many pages load the same libraries from the same few hosts, so scripts from them are kept."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._hosts: OrderedDict[str, _Host] = OrderedDict()
        self._scripts: OrderedDict[Url, Reply] = OrderedDict()

    async def fetch(self, url: Url, is_script: bool) -> Reply:
        network, name = self._network, bare(url.host)
        host = self._hosts[name] = self._hosts.pop(name) if name in self._hosts else _Host()
        if len(self._hosts) > REMEMBERED_HOSTS:
            self._hosts.popitem(last=False)
        async with host.turn:
            if url in self._scripts:
                return self._scripts[url]
            host.memory.delay = max(network.settings.delay, host.memory.crawl_delay) * network.budgets.workers
            with Fetcher(network, name, host.memory, FetchLog()) as fetcher:
                reply = await Navigator(fetcher, network.settings, None).fetch_asset(url)
        if is_script and reply.status == 200 and not reply.cut:
            self._scripts[url] = reply
            while sum(len(kept.body) + 4096 for kept in self._scripts.values()) > CACHED_BYTES:
                self._scripts.popitem(last=False)
        return reply


class Assets:
    """Of one page."""

    def __init__(self, navigator: Navigator, others: OtherHosts) -> None:
        self._navigator = navigator
        self._others = others
        self._turn = asyncio.Lock()
        self._requests = self._bytes = 0

    async def fetch(self, url: Url, is_script: bool) -> Reply | None:
        """The whole reply at the end of any redirects; None if it is forbidden, fails, or is past the page's limits."""
        try:
            while self._requests < MAX_REQUESTS and self._bytes < MAX_BYTES:
                self._requests += 1
                if self._navigator.fetcher.has_turn_at(url):
                    async with self._turn:
                        reply = await self._navigator.fetch_asset(url)
                else:
                    reply = await self._others.fetch(url, is_script)
                self._bytes += len(reply.body)
                if not reply.is_redirect:
                    return None if reply.cut or self._bytes > MAX_BYTES else reply
                url = url.join(reply.fields[b"location"])
        except (FetchError, Pause, ValueError):
            pass
        return None
