"""Budgets that many hosts share: the whole crawl's, and each address's.

What must always hold: each of N workers spends at most 1/N of a budget, so together they keep it without talking.
"""

import time

ADDRESS_RATE = 10  # requests a second to one address, from all workers together
LONG_WAIT = 2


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


class AddressBudgets:
    def __init__(self) -> None:
        self.workers = 1
        self._requests: dict[str, Pacer] = {}
        self._put_off: dict[str, Pacer] = {}

    @property
    def _gap(self) -> float:
        return self.workers / ADDRESS_RATE

    def put_off(self, address: str) -> float:
        """Zero if a visit can start on the address soon; otherwise when to come back, spaced out from the others."""
        requests = self._requests.get(address)
        if requests is None or requests.backlog < LONG_WAIT + self._gap:
            return 0
        return requests.backlog + self._put_off.setdefault(address, Pacer()).reserve(2 * self._gap)

    def reserve(self, address: str) -> float:
        """Seconds to wait. One request may go early, so that robots.txt and a page can go back to back."""
        pacer = self._requests.get(address) or self._requests.setdefault(address, Pacer())
        return pacer.reserve(self._gap) - self._gap

    def forget_idle(self) -> None:
        self._requests = {address: pacer for address, pacer in self._requests.items() if pacer.backlog > 0}
        self._put_off = {address: pacer for address, pacer in self._put_off.items() if pacer.backlog > 0}
