"""The bytes that one worker's visits hold together.

What must always hold: past the budget, only a few long bodies at a time are read on, and the others wait with their
sockets unread. Those few never wait, so the budget always comes free again.
"""

import asyncio
import ctypes
from collections import deque

BUDGET, LEAST_BUDGET = 48 << 20, 16 << 20  # for bodies that are being read: of all workers, and of one
READERS_PAST_BUDGET = 4
KEPT_BUDGET = 128 << 20  # for the pages and rules of one worker's unfinished visits
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def keep_large_buffers_off_the_heap() -> None:
    """glibc otherwise moves them there after the first is freed, and growing ones leave holes of twice the budget."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 1 << 19)
        mallopt(_M_TRIM_THRESHOLD, 16 << 20)


class MemoryBudget:
    def __init__(self, workers: int) -> None:
        self.limit = max(LEAST_BUDGET, BUDGET // workers)
        self.held = 0
        self.kept = 0
        self._exempt: set[object] = set()
        self._waiting: deque[tuple[object, asyncio.Future[None]]] = deque()

    @property
    def is_spent(self) -> bool:
        return self.held > self.limit

    @property
    def is_short(self) -> bool:
        """Whether no more visits should start."""
        return len(self._waiting) > READERS_PAST_BUDGET or self.kept > KEPT_BUDGET

    def admits(self, reader: object) -> bool:
        """Whether a reader may take another chunk."""
        if self.is_spent and len(self._exempt) < READERS_PAST_BUDGET:
            self._exempt.add(reader)
        return not self.is_spent or reader in self._exempt

    async def wait(self, reader: object) -> None:
        while not self.admits(reader):
            turn = asyncio.get_running_loop().create_future()
            self._waiting.append((reader, turn))
            await turn

    def release(self, reader: object, held: int) -> None:
        self.held -= held
        self._exempt.discard(reader)
        while self._waiting and (self._waiting[0][1].done() or self.admits(self._waiting[0][0])):
            if not (turn := self._waiting.popleft()[1]).done():
                turn.set_result(None)
