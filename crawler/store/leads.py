"""The sites that --follow has found: they wait in reserve, and the most promising are released."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from crawler.store.database import Database
from crawler.store.layout import Status
from crawler.store.sql import IS_SITE, IS_TRANSIENT

_PROMISE = 1000  # priorities are whole numbers
# Each further page that links to a site moves it up. A site that is known under its other name is not added.
_ADD = f"""INSERT INTO targets (site, host, origin, depth, priority, asked, status, listed_in)
    SELECT ?1, ?2, ?3, ?4, ?5, ?6, {Status.RESERVE}, 0 WHERE NOT EXISTS (
        SELECT 1 FROM targets t WHERE {IS_SITE} AND site = iif(?1 LIKE 'www.%', substr(?1, 5), 'www.' || ?1))
    ON CONFLICT DO UPDATE SET priority = priority + excluded.priority, depth = min(depth, excluded.depth)
    WHERE status = {Status.RESERVE}"""
_RELEASED = f"depth > 0 AND status != {Status.RESERVE}"


class Lead(NamedTuple):
    site: str
    host: str
    found_on: str | None
    depth: int
    promise: float


class Leads:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def add(self, leads: Sequence[Lead]) -> None:
        now = int(time.time())
        rows = [
            (each.site, each.host, each.found_on, each.depth, -round(each.promise * _PROMISE), now) for each in leads
        ]
        await self._db.many(_ADD, rows)

    async def resume(self) -> None:
        """Those that earlier crawls released belong to this one too, and are asked again if they gave no answer."""
        await self._db.change(
            f"""UPDATE targets SET listed_in = :crawl, status = iif(
                (SELECT {IS_TRANSIENT} FROM visits v WHERE v.id = visit), {Status.PENDING}, status) WHERE {_RELEASED}"""
        )

    async def count_released(self) -> int:
        return int(await self._db.value(f"SELECT count(*) FROM targets WHERE {_RELEASED}"))

    async def release(self, count: int, depth: int) -> int:
        sql = f"""UPDATE targets SET status = {Status.PENDING}, listed_in = :crawl WHERE id IN (SELECT id FROM targets
            WHERE status = {Status.RESERVE} AND depth BETWEEN 1 AND :depth ORDER BY priority, id LIMIT :count)"""
        return await self._db.change(sql, depth=depth, count=max(count, 0))
