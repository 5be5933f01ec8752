"""The sites that --follow has found: they wait in reserve, and the most promising are released."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from crawler.store.database import Database
from crawler.store.layout import Status
from crawler.store.sql import IS_SITE, IS_TRANSIENT, among, as_list

MOST_CANDIDATES = 100_000
_PROMISE = 1000  # priorities are whole numbers
# Each further page that links to a site moves it up. A site that is known under its other name is not added.
_ADD = f"""INSERT INTO targets (site, host, origin, depth, priority, asked, found_by, status, listed_in)
    SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, {Status.RESERVE}, 0 WHERE NOT EXISTS (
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
    found_by: int


class Candidate(NamedTuple):
    id: int
    host: str
    found_by: int | None  # None in a run of format 1
    promise: float


class Followed(NamedTuple):
    id: int
    host: str
    found_by: int | None
    ip: str | None


class Leads:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def add(self, leads: Sequence[Lead]) -> None:
        now = int(time.time())
        rows = [
            (each.site, each.host, each.found_on, each.depth, -round(each.promise * _PROMISE), now, each.found_by)
            for each in leads
        ]
        await self._db.many(_ADD, rows)

    async def resume(self) -> None:
        """Those that earlier crawls released belong to this one too, and are asked again if they gave no answer."""
        await self._db.change(
            f"""UPDATE targets SET listed_in = :crawl, asked = :now, status = iif(
                (SELECT {IS_TRANSIENT} FROM visits v WHERE v.id = visit), {Status.PENDING}, status)
            WHERE {_RELEASED}""",
            now=int(time.time()),
        )

    async def followed(self) -> list[Followed]:
        sql = f"""SELECT t.id, host, found_by, v.ip FROM targets t LEFT JOIN visits v ON v.id = t.visit
            WHERE {_RELEASED}"""
        return list(map(Followed._make, await self._db.all(sql)))

    async def candidates(self, depth: int) -> list[Candidate]:
        """Best first. If there are too many, the best that each page links to."""
        sql = f"""SELECT id, host, found_by, -priority * 1.0 / {_PROMISE} FROM (
                SELECT id, host, found_by, priority FROM targets
                WHERE status = {Status.RESERVE} AND depth BETWEEN 1 AND :depth
                ORDER BY row_number() OVER (PARTITION BY found_by ORDER BY priority, id), priority LIMIT :most)
            ORDER BY priority, id"""
        return list(map(Candidate._make, await self._db.all(sql, depth=depth, most=MOST_CANDIDATES)))

    async def release(self, ids: Sequence[int]) -> int:
        sql = f"UPDATE targets SET status = {Status.PENDING}, listed_in = :crawl WHERE id {among(':ids')}"
        return await self._db.change(sql, ids=as_list(ids))
