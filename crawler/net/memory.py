"""The bytes that one worker's visits hold together.

What must always hold: past the budget, only a few large bodies at a time are read on, and the others wait with their
sockets unread. Those few never wait, so the budget always comes free again.
"""

import asyncio
from collections import deque

BUDGET = 48 << 20
SMALL_BODY = 1 << 18  # ordinary pages get half a budget more, so that they do not queue behind endless ones
READERS_PAST_BUDGET = 8


class MemoryBudget:
    def __init__(self, limit: int = BUDGET) -> None:
        self._limit = limit
        self._exempt: set[object] = set()
        self._waiting: deque[tuple[object, asyncio.Future[None]]] = deque()
        self.held = 0

    @property
    def is_spent(self) -> bool:
        return self.held > self._limit

    def admits(self, reader: object, held: int) -> bool:
        """Whether a reader that holds so much may take another chunk."""
        if self.held <= self._limit * (1.5 if held < SMALL_BODY else 1):
            return True
        if len(self._exempt) < READERS_PAST_BUDGET:
            self._exempt.add(reader)
        return reader in self._exempt

    async def wait(self, reader: object) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append((reader, turn))
        await turn

    def release(self, held: int, reader: object = None) -> None:
        self.held -= held
        self._exempt.discard(reader)
        while self._waiting and (self._waiting[0][1].done() or self.admits(self._waiting[0][0], SMALL_BODY)):
            if not (turn := self._waiting.popleft()[1]).done():
                turn.set_result(None)
