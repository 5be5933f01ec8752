"""How long each host has asked to be left alone, from one command to the next."""

import time
from collections.abc import Mapping

from crawler.store.database import Database

LONGEST_KEPT = 7 * 86400  # or one header would keep a site from being checked for years


class Hosts:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def stay_away(self, seconds_by_host: Mapping[str, float]) -> None:
        now = time.time()
        rows = [(host, now, now + min(seconds, LONGEST_KEPT)) for host, seconds in seconds_by_host.items()]
        await self._db.many("INSERT OR REPLACE INTO hosts VALUES (?, ?, ?)", rows)

    async def drop_expired(self) -> None:
        await self._db.change("DELETE FROM hosts WHERE not_before <= :now", now=time.time())

    async def seconds_left(self) -> dict[str, float]:
        """Never more than was asked for, whatever the clock has done since."""
        await self.drop_expired()
        return dict(await self._db.all("SELECT host, not_before - max(asked, :now) FROM hosts", now=time.time()))
