"""Name lookups that tell a dead name from a resolver in trouble."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence

from classifier.state import State
from crawler.net.dns_wire import Answer, RecordType, Status
from crawler.net.pacing import Pacer
from crawler.net.reply import Failure, FetchError, Stage
from crawler.net.stub import Stub
from crawler.sites import CANARY, CANARY_ADDRESS

IN_FLIGHT = 128  # resolvers drop queries past a few hundred
STRIKES = 3
# How long a resolver that has been answering may refuse or stay silent. Pi-hole refuses until its minute is over.
PATIENCE = {Status.REFUSED: 70, Status.TIMEOUT: 15, Status.UNREACHABLE: 15}
FIRST_PATIENCE = 5
LONGEST_GAP = 0.25
CANARY_LIFETIME = 600
RECOVERY = 0.9995  # each answer shortens the gap by so much


class Slots:
    """A semaphore that serves its oldest and newest waiters in turn, so that a new name gets past hanging ones."""

    def __init__(self, count: int) -> None:
        self._free = count
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._newest_next = False

    async def __aenter__(self) -> None:
        if self._free:
            self._free -= 1
            return
        self._waiting.append(turn := asyncio.get_running_loop().create_future())
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():  # the slot had just been given
                await self.__aexit__()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._newest_next = not self._newest_next
        while self._waiting:
            if not (turn := self._waiting.pop() if self._newest_next else self._waiting.popleft()).done():
                return turn.set_result(None)
        self._free += 1


class Resolver:
    def __init__(self, servers: Sequence[str]) -> None:
        self._stub = Stub(servers)
        self._slots = Slots(IN_FLIGHT)
        self._has_answered = False
        self._down = False
        self._gap = 0.0  # between queries, once the resolver has refused some
        self._answers, self._counted_since = 0, time.monotonic()
        self._probe: asyncio.Task[float | None] | None = None
        self._canary: asyncio.Task[Answer] | None = None
        self._canary_expires = 0.0
        self.pacer = Pacer()

    @property
    def struggling(self) -> bool:
        is_probing = self._probe is not None and not self._probe.done()
        return is_probing or self.pacer.backlog > 1 or self._stub.is_backlogged

    def close(self) -> None:
        self._stub.close()

    async def lookup(self, name: str, ipv6_only: bool = False) -> list[str]:
        """The name's IPv4 addresses or, if it has none, its IPv6 ones. Raises a FetchError."""
        for kind in (RecordType.A, RecordType.AAAA)[ipv6_only:]:
            answer = await self._insist(name, kind)
            if answer.addresses:
                return answer.addresses
            if answer.status is not Status.OK:
                break
        if answer.status is Status.NXDOMAIN:
            raise FetchError(Failure(State.NXDOMAIN, f"the name {name} does not exist", Stage.NO_NAME))
        if answer.status is Status.FILTERED:
            raise FetchError(Failure(State.FILTERED, f"the resolver says that it blocks {name}", Stage.GUARD))
        raise FetchError(Failure(State.UNREACHABLE, f"looking up {name} failed: {answer.status.value}", Stage.LOOKUP))

    async def applies_our_list(self) -> bool:
        """Whether this resolver says NXDOMAIN for the names on a published list."""
        if self._canary is None or time.monotonic() > self._canary_expires:
            self._canary_expires = time.monotonic() + CANARY_LIFETIME
            self._canary = asyncio.create_task(self._insist(CANARY, RecordType.A))
        answer = await asyncio.shield(self._canary)
        return CANARY_ADDRESS in answer.addresses or answer.status is Status.FILTERED

    async def _insist(self, name: str, kind: RecordType) -> Answer:
        """Ask until there is an answer. A refusal or a silence counts against the name only if others are answered."""
        strikes = 0
        for _ in range(30):
            answer = await self._ask(name, kind)
            status = answer.status
            if status not in (*PATIENCE, Status.SERVFAIL) or self._down:
                break
            outage = 0 if status == Status.SERVFAIL else await self._recovery(status)
            strikes += not outage
            # Under a rate limit, it may be luck that others were answered.
            if outage is None or strikes >= STRIKES * (3 if self._gap and status == Status.REFUSED else 1):
                break
            await asyncio.sleep(0.25 * strikes)
        return answer

    async def _ask(self, name: str, kind: RecordType) -> Answer:
        if self._gap:
            await asyncio.sleep(self.pacer.reserve(self._gap))
        async with self._slots:
            if self._probe and not self._probe.done():
                await asyncio.shield(self._probe)
            return await self._query(name, kind)

    async def _query(self, name: str, kind: RecordType) -> Answer:
        answer = await self._stub.ask(name, kind)
        if answer.status not in PATIENCE:
            self._has_answered, self._down = True, False
            self._answers += 1
            self._gap = self._gap * RECOVERY if self._gap > 1e-4 else 0
        return answer

    async def _recovery(self, status: Status) -> float | None:
        """Wait until the resolver answers again. Returns how long it was out, or None if it stays out."""
        if self._probe is None or self._probe.done():
            self._probe = asyncio.create_task(self._wait_for_answer(status))
        return await asyncio.shield(self._probe)

    async def _wait_for_answer(self, status: Status) -> float | None:
        began, outage = time.monotonic(), 0.0
        patience = PATIENCE[status] if self._has_answered else FIRST_PATIENCE
        # A new name each time, or a cache on the way could answer.
        while (await self._query(f"{time.monotonic_ns()}.{CANARY}", RecordType.A)).status in PATIENCE:
            if time.monotonic() - began > patience:
                self._down, self._gap = True, 0
                return None
            await asyncio.sleep(min(0.25 + outage / 2, 4))
            outage = time.monotonic() - began
        if status == Status.REFUSED and outage:
            self._slow_down()
        return outage

    def _slow_down(self) -> None:
        """To a little under the rate at which answers have come, the time spent being refused included."""
        now = time.monotonic()
        measured = (now - self._counted_since) / max(self._answers, 100)  # fewer answers show no rate
        self._gap = min(max(1.1 * measured, 1.5 * self._gap), LONGEST_GAP)
        self._answers, self._counted_since = 0, now
