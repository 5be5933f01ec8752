"""One resolver: the socket to it, and the pace that it can take."""

import asyncio
import math
import secrets
import socket
import time
from collections import deque
from contextlib import suppress

from crawler.net.dns_wire import Answer, Status, query, read_answer
from crawler.net.pacing import Pacer

PROMPT = 0.25  # if a repeated query is answered so soon, and before the first, then the first was dropped
WINDOW = 3  # seconds over which drops are counted
DROPS, DROP_SHARE = 4, 0.2  # fewer are put down to the network
SLOWEST = 2  # queries a second
GROWTH = 1.01  # of the rate, in each second without drops
FAILURES = 8  # in a row, after which the other resolvers are asked first
BENCHED = 30  # seconds for which they are
TCP_TIMEOUT = 5


class DropLimiter:
    """Slows down for a resolver that drops queries past some rate, to half of what it answered.

    Each worker halves its own share, so together they leave half of the limit to the resolver's other clients.
    """

    def __init__(self) -> None:
        self.rate: float | None = None
        self._limit = 0.0
        self._answers: deque[list[int]] = deque(maxlen=WINDOW)  # a second, and the answers in it
        self._drops: deque[float] = deque()
        self._slowed_at = 0.0

    def note_answer(self, dropped_at: float | None) -> None:
        now = time.monotonic()
        if not self._answers or self._answers[-1][0] != int(now):
            self._answers.append([int(now), 0])
            self.rate = self.rate and self.rate * GROWTH
        self._answers[-1][1] += 1
        if dropped_at is None or dropped_at < self._slowed_at:
            return
        self._drops.append(now)
        while self._drops[0] < now - WINDOW:
            self._drops.popleft()
        counts = [count for _, count in self._answers]
        is_near_limit = self.rate and 0.8 * self._limit < self.rate < 1.25 * self._limit
        if len(self._drops) >= max(DROPS, 0 if is_near_limit else DROP_SHARE * sum(counts)):
            self._limit = max(counts)
            self.rate, self._slowed_at = max(SLOWEST, self._limit / 2), now
            self._drops.clear()


class Lookup:
    """One question, which may be put to several servers. A late answer from any of them counts."""

    def __init__(self, asked: bytes) -> None:
        self.asked = asked
        self.sent: dict[NameServer, dict[int, float]] = {}  # when, by the id of each query
        self.answers: dict[NameServer, Answer] = {}
        self._waiter: asyncio.Future[None] | None = None

    async def wait(self, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        self._waiter = loop.create_future()
        timer = loop.call_later(seconds, self._wake)
        await self._waiter
        timer.cancel()

    def settle(self, server: "NameServer", answer: Answer) -> None:
        self.answers[server] = answer
        self._wake()

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)


class NameServer:
    def __init__(self, address: str, port: int) -> None:
        self._peer = (address, port)
        self._socket: socket.socket | None = None
        self._pending: dict[int, Lookup] = {}
        self._failures, self._failed_at = 0, 0.0
        self.edns = True
        self.limiter = DropLimiter()
        self.queued = 0
        self._pacer, self._turns = Pacer(), asyncio.Lock()
        with suppress(OSError):
            self._connect()  # now, while there are file descriptors to be had

    @property
    def is_failing(self) -> bool:
        return self._failures >= FAILURES and time.monotonic() - self._failed_at < BENCHED

    def note_result(self, has_failed: bool) -> None:
        self._failures = self._failures + 1 if has_failed else 0
        self._failed_at = time.monotonic() if has_failed else 0

    async def pace(self) -> None:
        """In turn, so that a change of rate holds for those who already wait."""
        self.queued += 1
        try:
            async with self._turns:
                await asyncio.sleep(self._pacer.reserve(1 / (self.limiter.rate or math.inf)))
        finally:
            self.queued -= 1

    def send(self, lookup: Lookup) -> None:
        while (number := secrets.randbits(16)) in self._pending:
            pass
        self._pending[number] = lookup
        lookup.sent.setdefault(self, {})[number] = time.monotonic()
        try:
            (self._socket or self._connect()).send(query(number, lookup.asked, self.edns))
        except BlockingIOError:
            pass  # as if it had been lost on the way
        except OSError:
            self._fail_all()

    def forget(self, lookup: Lookup) -> None:
        for number in lookup.sent.pop(self):
            del self._pending[number]

    async def ask_over_tcp(self, asked: bytes) -> Answer:
        message = query(secrets.randbits(16), asked, self.edns)
        with suppress(OSError, EOFError):
            async with asyncio.timeout(TCP_TIMEOUT):
                reader, writer = await asyncio.open_connection(*self._peer)
                try:
                    writer.write(len(message).to_bytes(2) + message)
                    message = await reader.readexactly(int.from_bytes(await reader.readexactly(2)))
                finally:
                    writer.close()
            return read_answer(message, asked) or Answer(Status.TRUNCATED)
        return Answer(Status.TRUNCATED)

    def close(self) -> None:
        if self._socket:
            asyncio.get_running_loop().remove_reader(self._socket.fileno())
            self._socket.close()

    def _connect(self) -> socket.socket:
        family, kind, _, _, peer = socket.getaddrinfo(*self._peer, 0, socket.SOCK_DGRAM, 0, socket.AI_NUMERICHOST)[0]
        udp = socket.socket(family, kind)
        try:
            udp.setblocking(False)
            udp.connect(peer)
        except OSError:
            udp.close()
            raise
        asyncio.get_running_loop().add_reader(udp.fileno(), self._receive, udp)
        self._socket = udp
        return udp

    def _receive(self, udp: socket.socket) -> None:
        for _ in range(len(self._pending) or 1):
            try:
                message = udp.recv(4096)
            except BlockingIOError:
                return
            except OSError:
                return self._fail_all()
            lookup = self._pending.get(number := int.from_bytes(message[:2]))
            if lookup and self not in lookup.answers and (answer := read_answer(message, lookup.asked)):
                sent = lookup.sent[self]
                earlier = max((moment for moment in sent.values() if moment < sent[number]), default=None)
                self.limiter.note_answer(earlier if time.monotonic() - sent[number] < PROMPT else None)
                lookup.settle(self, answer)

    def _fail_all(self) -> None:
        for lookup in self._pending.values():
            if self not in lookup.answers:
                lookup.settle(self, Answer(Status.UNREACHABLE))
