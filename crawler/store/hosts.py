"""How long each host has asked to be left alone, from one command to the next."""

import time
from collections.abc import Mapping

from crawler.store.database import Database


class Hosts:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def stay_away(self, seconds_by_host: Mapping[str, float]) -> None:
        now = time.time()
        rows = [(host, now, now + seconds) for host, seconds in seconds_by_host.items()]
        await self._db.many("INSERT OR REPLACE INTO hosts VALUES (?, ?, ?)", rows)

    async def seconds_left(self) -> dict[str, float]:
        """Never more than was asked for, whatever the clock has done since."""
        now = time.time()
        await self._db.change("DELETE FROM hosts WHERE not_before <= :now", now=now)
        return dict(await self._db.all("SELECT host, not_before - max(asked, :now) FROM hosts", now=now))
