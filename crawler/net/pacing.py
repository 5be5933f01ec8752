"""Budgets that many hosts share: the whole crawl's, and each address's.

What must always hold: each of N workers spends at most 1/N of a budget, so together they keep it without talking.
"""

import time

from crawler.net.reply import Reply

ADDRESS_RATE = 10  # requests a second to one address, from all workers together
TOP_ADDRESS_RATE = 100  # for a crowded address that keeps answering promptly, as a CDN's does
PROBATION = 200  # prompt answers before the rate starts to grow
ANSWERS_PER_STEP = 10  # of one request a second
PROMPT = 2  # seconds
LONG_WAIT = 2
CREDIT_LIFETIME = 60
_TOP_CREDIT = PROBATION + ANSWERS_PER_STEP * (TOP_ADDRESS_RATE - ADDRESS_RATE)


class Pacer:
    """Hands out moments that are at least a gap apart."""

    def __init__(self) -> None:
        self._free = 0.0

    @property
    def backlog(self) -> float:
        return self._free - time.monotonic()

    def reserve(self, gap: float) -> float:
        """Take the next moment, and return the seconds until it."""
        now = time.monotonic()
        start = max(now, self._free)
        self._free = start + gap
        return start - now


class _Address(Pacer):
    credit = 0.0  # prompt answers, less penalties, as if all workers had seen what this one has
    put_off: Pacer | None = None


class AddressBudgets:
    def __init__(self) -> None:
        self.workers = 1
        self._addresses: dict[str, _Address] = {}

    def rate(self, address: str) -> float:
        """Requests a second, for all workers together."""
        credit = known.credit if (known := self._addresses.get(address)) else 0
        return ADDRESS_RATE + max(0, credit - PROBATION) / ANSWERS_PER_STEP

    def put_off(self, address: str) -> float:
        """Zero if a visit can start on the address soon; otherwise when to come back, spaced out from the others."""
        known = self._addresses.get(address)
        if known is None or known.backlog < LONG_WAIT + self.workers / self.rate(address):
            return 0
        # Spaced for the top rate, which the address may have earned by then. Whoever is early is put off again.
        known.put_off = known.put_off or Pacer()
        return known.backlog / 2 + known.put_off.reserve(2 * self.workers / TOP_ADDRESS_RATE)

    def reserve(self, address: str) -> float:
        """Seconds to wait. One request may go early, so that robots.txt and a page can go back to back."""
        gap = self.workers / self.rate(address)
        known = self._addresses.get(address) or self._addresses.setdefault(address, _Address())
        return known.reserve(gap) - gap

    def note(self, address: str, reply: Reply | None) -> None:
        """Take in how a request went. None stands for a timeout or a dropped connection."""
        if (known := self._addresses.get(address)) is None:
            return
        # Among a CDN's thousands of sites, a few are always slow or down. That must not look like overload.
        if reply and reply.is_overloaded:
            known.credit = known.credit / 2 if reply.status == 429 else known.credit - 20 * self.workers
        else:
            known.credit += self.workers * (1 if reply and reply.wait < PROMPT else -5)
        known.credit = min(max(known.credit, 0), _TOP_CREDIT)

    def forget_idle(self) -> None:
        self._addresses = {
            address: known
            for address, known in self._addresses.items()
            if known.backlog > (-CREDIT_LIFETIME if known.put_off or known.credit > PROBATION / 2 else 0)
        }
