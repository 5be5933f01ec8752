"""What one visit to a host leaves for the next.

What must always hold:
- The coordinator gives a host, with its `www.` twin, to one visit at a time, and passes this memory along with it.
  Visits that only get a copy make no request.
- A request waits the host's delay after the end of the one before, except that a page may follow robots.txt at once,
  and that a visit may go on to the twin name at once if there is no Crawl-delay.
- Neither a Crawl-delay nor a Retry-After is ever shortened. One too long to wait for ends the visit.
- Moments are on the host's own clock, which counts the seconds since we first met it. No machine's date matters.
"""

import math
import time

import zstandard
from msgspec import Struct
from msgspec.msgpack import Decoder, encode
from msgspec.structs import replace

from classifier.state import State
from crawler.net.reply import Failure, FetchError, Reply, Stage

LONGEST_WAIT = 60
ROBOTS_LIFETIME = 86400
SHARED_LIFETIME = 600  # of a result that other visits may reuse, and of the finding that an origin is down
SHARED_RESULTS, SHARED_BYTES = 16, 1 << 18
STRIKES = 3  # requests in a row that hang or are turned away, after which an origin is left alone

Result = tuple[Reply | None, Failure | None]
_result = Decoder(Result).decode


class HostMemory(Struct, array_like=True, gc=False):
    epoch: float = 0  # the host's clock less this machine's; when packed, the host's clock itself
    delay: float = 0
    crawl_delay: float = 0
    last_request: float = -math.inf
    last_page: float = -math.inf
    not_before: float = 0
    robots: dict[str, tuple[float, Reply]] = {}  # by URL, each with its expiry
    shared: dict[str, tuple[float, bytes]] = {}  # results for the visits that other hosts send here
    strikes: dict[str, tuple[float, int, Failure]] = {}  # by origin
    was_asked: bool = False  # by this visit

    @classmethod
    def unpack(cls, packed: bytes | None, age: float = 0, stay_away: float = 0) -> "HostMemory":
        """`age` is the time since it was packed, and `stay_away` what is left of an earlier command's Retry-After."""
        memory = _memory(packed) if packed else cls()
        memory.epoch += (max(age, 0) if packed else 0) - time.monotonic()
        if stay_away > 0:
            memory.stay_away(stay_away)
        return memory

    def pack(self) -> bytes | None:
        """None if there is nothing to remember."""
        if self.last_request == -math.inf and not (self.shared or self.strikes or self.away):
            return None
        return encode(replace(self, epoch=self.now, was_asked=False))

    @property
    def now(self) -> float:
        return self.epoch + time.monotonic()

    @property
    def away(self) -> float:
        """Seconds for which the host still wants to be left alone."""
        return max(0, self.not_before - self.now)

    @property
    def rest(self) -> float:
        """How long the coordinator should keep the host to itself. Past the limit, visits are refused at once."""
        seconds = max(self.last_request + self.delay, self.not_before) - self.now
        return seconds if self.was_asked and 0 < seconds <= LONGEST_WAIT else 0

    @property
    def answers_others(self) -> bool:
        """Whether this visit did without a request, and those that queue for the host are likely to as well."""
        is_down = any(count >= STRIKES for _, count, _ in self.strikes.values())
        return not self.was_asked and (bool(self.shared) or is_down or self.away > LONGEST_WAIT)

    def check(self, origin: str) -> None:
        """Raise a FetchError if the origin is to be left alone."""
        if self.away > LONGEST_WAIT:
            reason = f"the host asked us to stay away for another {self.away:.0f} s"
            raise FetchError(Failure(State.HTTP_ERROR, reason, Stage.ANSWERED))
        if (struck := self.strikes.get(origin)) and struck[1] >= STRIKES and self.now < struck[0]:
            raise FetchError(struck[2])

    def wait(self, for_page: bool, is_twin: bool) -> float:
        """Seconds until the next request may go. Raises a FetchError if that is too long."""
        delay = 0 if is_twin and not self.crawl_delay else self.delay
        delayed = (self.last_page if for_page else self.last_request) + delay - self.now
        if delayed > LONGEST_WAIT:
            reason = f"robots.txt asks for {self.delay:g} s between requests, which is too long to wait"
            raise FetchError(Failure(State.ROBOTS_DENIED, reason, Stage.ANSWERED, transient=False))
        return max(delayed, self.away)

    def obey(self, crawl_delay: float) -> None:
        self.crawl_delay, self.delay = max(self.crawl_delay, crawl_delay), max(self.delay, crawl_delay)

    def note_request(self, for_page: bool) -> None:
        self.last_request = self.now
        if for_page:
            self.last_page = self.last_request

    def stay_away(self, seconds: float) -> None:
        self.not_before = max(self.not_before, self.now + seconds)

    def strike(self, origin: str, failure: Failure) -> None:
        count = struck[1] + 1 if (struck := self.strikes.get(origin)) else 1
        failure = replace(failure, reason=f"{failure.reason}, in {count} requests in a row")
        self.strikes[origin] = self.now + SHARED_LIFETIME, count, failure

    def keep_robots(self, url: str, reply: Reply, wrong_certificate: bool) -> None:
        """`reply` is where the URL led, perhaps on another origin."""
        if not self.recall_robots(url):
            kept = replace(reply, headers=[], fields={}, wrong_certificate=wrong_certificate)
            self.robots[url] = self.now + ROBOTS_LIFETIME, kept

    def recall_robots(self, url: str) -> Reply | None:
        return kept[1] if (kept := self.robots.get(url)) and self.now < kept[0] else None

    def share(self, key: str, result: Result) -> None:
        self.shared.pop(key, None)
        while len(self.shared) >= SHARED_RESULTS or sum(len(data) for _, data in self.shared.values()) > SHARED_BYTES:
            del self.shared[next(iter(self.shared))]
        self.shared[key] = self.now + SHARED_LIFETIME, zstandard.compress(encode(result), 1)

    def recall(self, key: str) -> Result | None:
        kept = self.shared.get(key)
        return _result(zstandard.decompress(kept[1])) if kept and self.now < kept[0] else None


_memory = Decoder(HostMemory).decode
