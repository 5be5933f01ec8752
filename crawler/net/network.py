"""What the visits of one worker share."""

import asyncio

from classifier.domains import is_address
from classifier.parallel import usable_cores
from crawler.net.dns import Resolver
from crawler.net.guard import Guard
from crawler.net.http import Client
from crawler.net.load import Load
from crawler.net.memory import MemoryBudget, keep_large_buffers_off_the_heap
from crawler.net.pacing import AddressBudgets, Pacer
from crawler.net.urls import Url
from crawler.settings import Settings


class Network:
    def __init__(self, settings: Settings) -> None:
        keep_large_buffers_off_the_heap()
        self.settings = settings
        self.guard = Guard(settings)
        self.resolver = Resolver(settings.dns)
        self.memory = MemoryBudget(settings.workers or usable_cores())
        self.client = Client(settings, self.memory)
        self.budgets = AddressBudgets()
        self.load = Load(settings)
        self._pacer = Pacer()

    @property
    def held_up(self) -> bool:
        """Whether more visits would only queue for --rate, for the resolver or for memory."""
        return self._pacer.backlog > 1 or self.resolver.struggling or self.memory.is_short

    async def close(self) -> None:
        self.resolver.close()
        await self.client.close()

    async def locate(self, url: Url, ipv6_only: bool = False) -> list[str]:
        """The addresses at which the host may be contacted. Raises a FetchError."""
        host = url.host
        addresses = [host.strip("[]")] if is_address(host) else await self.resolver.lookup(host, ipv6_only)
        return self.guard.permitted(host, addresses)

    async def pace(self, address: str) -> None:
        """Wait for the address's budget and for the crawl's."""
        if (wait := self.budgets.reserve(address)) > 0:
            await asyncio.sleep(wait)
        if self.settings.rate:
            await asyncio.sleep(self._pacer.reserve(self.budgets.workers / self.settings.rate))
