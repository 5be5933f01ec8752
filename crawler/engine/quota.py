"""Draw sites from the reserve until each label, or the whole harvest, has its number of usable ones.

What must always hold: the sites drawn for a group are a prefix of its seeded order, and one more is drawn only if the
group would fall short even if every site still out proved usable. So the same sites are fetched and kept, however many
workers there are and in whatever order they finish.
"""

import time
from collections.abc import Callable
from typing import Self

from crawler.store.quota import QuotaQueue


class Quota:
    def __init__(self, queue: QuotaQueue, size: int, remaining: dict[str, int]) -> None:
        self._queue = queue
        self._size = size
        self._remaining = remaining
        self._next_count = 0.0

    @classmethod
    async def open(cls, queue: QuotaQueue, size: int, notify: Callable[[str], None]) -> Self:
        listed = await queue.waiting()
        for name, count in listed.items():
            if count < size:
                subject = f"The label '{name}'" if name else "The sample"
                notify(f"{subject} cannot fill: {size:,} sites were asked for, and only {count:,} are listed.")
        return cls(queue, size, listed)

    async def top_up(self, idle: bool) -> int:
        """Returns how many sites were drawn."""
        began = time.monotonic()
        if not idle and began < self._next_count:
            return 0
        hopeful, drawn = await self._queue.hopeful(), 0
        self._next_count = began + 20 * (time.monotonic() - began)
        for name, left in self._remaining.items():
            if (count := min(left, self._size - hopeful.get(name, 0))) > 0:
                await self._queue.draw(name, count)
                self._remaining[name] -= count
                drawn += count
        return drawn
