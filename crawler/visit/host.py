"""What one visit to a host leaves for the next.

What must always hold:
- The coordinator gives a host, with its `www.` twin, to one visit at a time, and passes this memory along with it.
- A request waits the host's delay after the end of the one before, except that a page may follow robots.txt at once.
- Neither a Crawl-delay nor a Retry-After is ever shortened. One too long to wait for ends the visit.
"""

import time

from msgspec import Struct

from classifier.state import State
from crawler.net.reply import Failure, FetchError, Reply, Stage

LONGEST_WAIT = 60
ROBOTS_LIFETIME = 86400


class HostMemory(Struct, array_like=True, gc=False):
    delay: float = 0
    last_request: float = 0
    last_page: float = 0
    not_before: float = 0
    robots: dict[str, Reply] = {}

    def wait(self, for_page: bool) -> float:
        """Seconds until the next request may go. Raises a FetchError if that is too long."""
        now = time.time()
        delayed = (self.last_page if for_page else self.last_request) + self.delay - now
        if delayed > LONGEST_WAIT:
            reason = f"robots.txt asks for {self.delay:g} s between requests, which is too long to wait"
            raise FetchError(Failure(State.ROBOTS_DENIED, reason, Stage.ANSWERED, transient=False))
        if self.not_before - now > LONGEST_WAIT:
            reason = f"the host asked us to stay away for another {self.not_before - now:.0f} s"
            raise FetchError(Failure(State.HTTP_ERROR, reason, Stage.ANSWERED))
        return max(delayed, self.not_before - now)

    @property
    def rest(self) -> float:
        """How long the coordinator should keep the host to itself. Past the limit, visits are refused at once."""
        seconds = max(self.last_request + self.delay, self.not_before) - time.time()
        return seconds if 0 < seconds <= LONGEST_WAIT else 0

    def note_request(self, for_page: bool) -> None:
        self.last_request = time.time()
        if for_page:
            self.last_page = self.last_request

    def stay_away(self, seconds: float) -> None:
        self.not_before = max(self.not_before, time.time() + seconds)

    def recall_robots(self, url: str) -> Reply | None:
        reply = self.robots.get(url)
        return reply if reply and time.time() - reply.time < ROBOTS_LIFETIME else None
