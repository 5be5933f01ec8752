"""A harvest's listed sites in their seeded order, by the group whose quota they count towards."""

import asyncio
from collections.abc import Mapping
from typing import Any, Self

from crawler.store.corpus import CANDIDATES, JUDGED, LABELS, duplicates_among, group_of
from crawler.store.database import Database
from crawler.store.layout import Status

_TABLES = f"""
    CREATE TEMP TABLE queue (name TEXT, priority INTEGER, target INTEGER, PRIMARY KEY (name, priority, target))
        WITHOUT ROWID;
    CREATE TEMP TABLE drawn (name TEXT, target INTEGER);
    INSERT OR IGNORE INTO queue SELECT {{group}}, t.priority, t.id FROM {LABELS} l JOIN targets t ON t.id = l.target
        WHERE l.label != '' AND t.host != '' ORDER BY 1, 2, 3;"""
_HOPEFUL = f"""WITH {JUDGED} SELECT name, count(*) FROM drawn d CROSS JOIN targets t ON t.id = d.target
    WHERE t.status != {Status.DONE} OR t.id IN (SELECT id FROM judged WHERE left_out IS NULL) GROUP BY name"""
_NEXT = "SELECT name, priority, target FROM queue WHERE name = :name ORDER BY priority, target LIMIT :count"


class QuotaQueue:
    def __init__(self, db: Database) -> None:
        self._db = db

    @classmethod
    async def open(cls, db: Database, manifest: Mapping[str, Any]) -> Self:
        await db.connection.executescript(_TABLES.format(group=group_of(manifest)))
        return cls(db)

    async def waiting(self) -> dict[str, int]:
        return dict(await self._db.all("SELECT name, count(*) FROM queue GROUP BY name"))

    async def hopeful(self) -> dict[str, int]:
        """How many of each group's drawn sites are usable, or not yet visited."""
        duplicates = await asyncio.to_thread(duplicates_among, await self._db.all(CANDIDATES))
        return dict(await self._db.all(_HOPEFUL, duplicates=duplicates))

    async def draw(self, name: str, count: int) -> None:
        for sql in (
            f"INSERT INTO drawn SELECT name, target FROM ({_NEXT})",
            f"""UPDATE targets SET status = {Status.PENDING}, listed_in = :crawl
                WHERE status = {Status.RESERVE} AND id IN (SELECT target FROM ({_NEXT}))""",
            f"DELETE FROM queue WHERE (name, priority, target) IN ({_NEXT})",
        ):
            await self._db.change(sql, name=name, count=count)
