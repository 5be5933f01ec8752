"""Name lookups that tell a dead name from a resolver in trouble."""

import asyncio
import socket
import time
from collections.abc import Sequence

from pycares import errno as codes

from classifier.state import State
from crawler.net.ares import Ares
from crawler.net.pacing import Pacer
from crawler.net.reply import Failure, FetchError, Stage
from crawler.sites import CANARY, CANARY_ADDRESS

IN_FLIGHT = 128  # resolvers drop queries past a few hundred
STRIKES = 3
# How long a resolver that has been answering may refuse or stay silent. Pi-hole refuses until its minute is over.
PATIENCE = {codes.ARES_EREFUSED: 70, codes.ARES_ETIMEOUT: 15, codes.ARES_ECONNREFUSED: 15}
FIRST_PATIENCE = 5
LONGEST_GAP = 0.25
RECOVERY = 0.9995  # each answer shortens the gap by so much
_CAUSES = {
    codes.ARES_ENODATA: "it has no address",
    codes.ARES_ESERVFAIL: "the resolver answered SERVFAIL",
    codes.ARES_EREFUSED: "the resolver answered REFUSED",
    codes.ARES_ETIMEOUT: "the resolver did not answer",
    codes.ARES_ECONNREFUSED: "the resolver cannot be reached",
}


class Resolver:
    def __init__(self, servers: Sequence[str]) -> None:
        self._ares = Ares(servers)
        self._slots = asyncio.Semaphore(IN_FLIGHT)
        self._has_answered = False
        self._down = False
        self._gap = 0.0  # between queries, once the resolver has refused some
        self._answers, self._counted_since = 0, time.monotonic()
        self._probe: asyncio.Task[float | None] | None = None
        self._canary: asyncio.Task[tuple[int, list[str]]] | None = None
        self.pacer = Pacer()

    @property
    def struggling(self) -> bool:
        return self.pacer.backlog > 1 or (self._probe is not None and not self._probe.done())

    async def lookup(self, name: str) -> list[str]:
        """The name's IPv4 addresses or, if it has none, its IPv6 ones. Raises a FetchError."""
        code, addresses = await self._insist(name, socket.AF_INET)
        if code == codes.ARES_ENODATA:
            code, addresses = await self._insist(name, socket.AF_INET6)
        if addresses:
            return addresses
        if code == codes.ARES_ENOTFOUND:
            raise FetchError(Failure(State.NXDOMAIN, f"the name {name} does not exist", Stage.NO_NAME))
        cause = _CAUSES.get(code) or str(codes.strerror(code))
        raise FetchError(Failure(State.UNREACHABLE, f"looking up {name} failed: {cause}", Stage.LOOKUP))

    async def applies_our_list(self) -> bool:
        """Whether this resolver says NXDOMAIN for the names on a published list."""
        if self._canary is None:
            self._canary = asyncio.create_task(self._insist(CANARY, socket.AF_INET))
        return CANARY_ADDRESS in (await asyncio.shield(self._canary))[1]

    async def _insist(self, name: str, family: socket.AddressFamily) -> tuple[int, list[str]]:
        """Ask until there is an answer. A refusal or a silence counts against the name only if others are answered."""
        strikes = 0
        for _ in range(30):
            code, addresses = await self._ask(name, family)
            if code not in (*PATIENCE, codes.ARES_ESERVFAIL) or self._down:
                break
            outage = 0 if code == codes.ARES_ESERVFAIL else await self._recovery(code)
            strikes += not outage
            # Under a rate limit, it may be luck that others were answered.
            if outage is None or strikes >= STRIKES * (3 if self._gap and code == codes.ARES_EREFUSED else 1):
                break
            await asyncio.sleep(0.25 * strikes)
        return code, addresses

    async def _ask(self, name: str, family: socket.AddressFamily) -> tuple[int, list[str]]:
        if self._gap:
            await asyncio.sleep(self.pacer.reserve(self._gap))
        async with self._slots:
            if self._probe and not self._probe.done():
                await asyncio.shield(self._probe)
            return await self._query(name, family)

    async def _query(self, name: str, family: socket.AddressFamily) -> tuple[int, list[str]]:
        code, addresses = await self._ares.addresses(name, family)
        if code not in PATIENCE:
            self._has_answered, self._down = True, False
            self._answers += 1
            self._gap = self._gap * RECOVERY if self._gap > 1e-4 else 0
        return code, addresses

    async def _recovery(self, code: int) -> float | None:
        """Wait until the resolver answers again. Returns how long it was out, or None if it stays out."""
        if self._probe is None or self._probe.done():
            self._probe = asyncio.create_task(self._wait_for_answer(code))
        return await asyncio.shield(self._probe)

    async def _wait_for_answer(self, code: int) -> float | None:
        began, outage = time.monotonic(), 0.0
        patience = PATIENCE[code] if self._has_answered else FIRST_PATIENCE
        # A new name each time, or c-ares would answer from its cache.
        while (await self._query(f"{time.monotonic_ns()}.{CANARY}", socket.AF_INET))[0] in PATIENCE:
            if time.monotonic() - began > patience:
                self._down, self._gap = True, 0
                return None
            await asyncio.sleep(min(0.25 + outage / 2, 4))
            outage = time.monotonic() - began
        if code == codes.ARES_EREFUSED and outage:
            self._slow_down()
        return outage

    def _slow_down(self) -> None:
        """To a little under the rate at which answers have come, the time spent being refused included."""
        now = time.monotonic()
        measured = (now - self._counted_since) / max(self._answers, 100)  # fewer answers show no rate
        self._gap = min(max(1.1 * measured, 1.5 * self._gap), LONGEST_GAP)
        self._answers, self._counted_since = 0, now
