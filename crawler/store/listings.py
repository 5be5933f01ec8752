"""What a harvest stores besides visits: the directory's listings, and its category pages."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from crawler.store.database import Database
from crawler.store.layout import Kind, Status
from crawler.store.quota import QuotaQueue
from crawler.store.records import Listing
from crawler.store.sql import IS_SITE, IS_TRANSIENT

_IS_CATEGORY = f"kind = {Kind.CATEGORY}"
_ADD = f"""INSERT INTO listings SELECT id, ?, ?, ?, ?, ? FROM targets t WHERE site = ? AND {IS_SITE}
    ON CONFLICT DO UPDATE
    SET title = excluded.title, description = excluded.description, listed_in = excluded.listed_in"""
# Category pages go before every site, so that the walk, which is one page a second, is never kept waiting.
_ADD_CATEGORY = f"""INSERT INTO targets (site, kind, host, origin, depth, priority, status, listed_in)
    VALUES (?1, {Kind.CATEGORY}, ?2, ?3, ?4, ?4 - (1 << 31), ?5, 0)
    ON CONFLICT DO UPDATE SET status = excluded.status WHERE status = {Status.RESERVE}"""


class Listings:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def add(self, listings: Sequence[tuple[str, Listing]]) -> None:
        """Each comes after its site, which is already a target."""
        crawl = self._db.crawl
        rows = [(each.category, each.label, each.title, each.description, crawl, site) for site, each in listings]
        await self._db.many(_ADD, rows)

    async def add_categories(self, pages: Sequence[tuple[str, str, str, int]], deepest: int) -> None:
        """Each is a URL, its host, its root and its depth."""
        rows = [(*page, int(Status.PENDING if page[-1] <= deepest else Status.RESERVE)) for page in pages]
        await self._db.many(_ADD_CATEGORY, rows)

    async def is_empty(self) -> bool:
        return not await self._db.value("SELECT 1 FROM listings LIMIT 1")

    async def reorder(self, priority: Callable[[str], int]) -> None:
        await self._db.connection.create_function("draw", 1, priority)
        await self._db.change(f"UPDATE targets AS t SET priority = draw(site) WHERE {IS_SITE}")

    async def relabel(self, label_of: Callable[[str], str]) -> None:
        await self._db.connection.create_function("label_of", 1, label_of)
        await self._db.change("UPDATE OR REPLACE listings SET label = label_of(category) WHERE category != ''")

    async def reread_categories(self) -> None:
        sql = f"UPDATE targets SET status = {Status.PENDING} WHERE {_IS_CATEGORY} AND status = {Status.DONE}"
        await self._db.change(sql)

    async def move_unvisited(self, status: Status) -> None:
        """Put every site that is still to be visited in the reserve, or make it pending."""
        sql = f"""UPDATE targets AS t SET status = :status
            WHERE {IS_SITE} AND status IN ({Status.RESERVE}, {Status.PENDING}) AND status != :status AND host != ''"""
        await self._db.change(sql, status=int(status))

    async def resume(self, status: Status, deepest: int) -> None:
        """Take over what earlier crawls began. Sites that gave no answer get `status`, and such categories are due."""
        await self._db.change(
            f"""UPDATE targets SET status = iif(depth <= :deepest, {Status.PENDING}, {Status.RESERVE})
            WHERE {_IS_CATEGORY} AND status IN ({Status.RESERVE}, {Status.PENDING})""",
            deepest=deepest,
        )
        await self._db.change(
            f"""UPDATE targets SET listed_in = :crawl, status = iif(
                status = {Status.DONE} AND (SELECT {IS_TRANSIENT} FROM visits v WHERE v.id = visit),
                iif({_IS_CATEGORY}, {Status.PENDING}, :status), status)
            WHERE visit IS NOT NULL OR status = {Status.PENDING}""",
            status=int(status),
        )

    async def drop_superseded(self) -> None:
        """Of a site that this crawl listed, forget how earlier ones did."""
        await self._db.change(
            """DELETE FROM listings WHERE listed_in < :crawl
            AND EXISTS (SELECT 1 FROM listings new WHERE new.target = listings.target AND new.listed_in = :crawl)"""
        )

    async def queue(self, manifest: Mapping[str, Any]) -> QuotaQueue:
        return await QuotaQueue.open(self._db, manifest)
