"""What a harvest stores besides visits: the directory's listings and category pages, corrections, and extracts."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from classifier.corpus.given import DROPPED
from crawler.store.corpus import DROPPED_SITES, Extract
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

    async def correct(self, labels: Mapping[int, Collection[str]]) -> None:
        """By target, the labels that stand from now on, whatever any source says."""
        await self._db.many("DELETE FROM corrections WHERE target = ?", list(zip(labels)))
        rows = [(target, label) for target, given in labels.items() for label in given]
        await self._db.many("INSERT INTO corrections VALUES (?, ?)", rows)

    async def keep_labels(self, labels: Sequence[tuple[str, str]]) -> None:
        """Make corrections of the labels of sites that have just been added, so that no later listing outranks them."""
        sql = f"INSERT OR IGNORE INTO corrections SELECT id, ?2 FROM targets t WHERE site = ?1 AND {IS_SITE}"
        await self._db.many(sql, labels)

    async def add_extracts(self, extracts: Sequence[Extract]) -> None:
        """Each comes after its text."""
        sql = """INSERT INTO extracts SELECT id, ?, ?, ? FROM texts WHERE hash = ?
            ON CONFLICT DO UPDATE SET main_text = coalesce(excluded.main_text, main_text)"""
        await self._db.many(sql, [(each.sketch, each.description, each.main_text, each.text) for each in extracts])

    async def reread_without_main_text(self) -> None:
        sql = f"""UPDATE targets AS t SET status = {Status.PENDING}
            WHERE {IS_SITE} AND status = {Status.DONE} AND id NOT IN {DROPPED_SITES} AND EXISTS (
                SELECT 1 FROM visits v LEFT JOIN extracts e ON e.text = v.text
                WHERE v.id = t.visit AND v.state IN ('scored', 'thin') AND v.text NOT NULL AND e.main_text IS NULL)"""
        if await self._db.change(sql):  # "not modified" is no answer for these
            await self._db.remember("reread_up_to", await self._db.value("SELECT max(id) FROM visits"))

    async def is_empty(self) -> bool:
        return not await self._db.value("SELECT 1 FROM listings LIMIT 1")

    async def reorder(self, priority: Callable[[str], int]) -> None:
        await self._db.connection.create_function("draw", 1, priority)
        await self._db.change(f"UPDATE targets AS t SET priority = draw(site) WHERE {IS_SITE}")

    async def relabel(self, label_of: Callable[[str], str]) -> None:
        await self._db.connection.create_function("label_of", 1, label_of)
        sql = "UPDATE OR REPLACE listings SET label = label_of(category) WHERE category != '' AND label != :dropped"
        await self._db.change(sql, dropped=DROPPED)

    async def reread_categories(self) -> None:
        sql = f"UPDATE targets SET status = {Status.PENDING} WHERE {_IS_CATEGORY} AND status = {Status.DONE}"
        await self._db.change(sql)

    async def move_unvisited(self, status: Status) -> None:
        """Put every site that is still to be visited in the reserve, or make it pending."""
        sql = f"""UPDATE targets AS t SET status = :status
            WHERE {IS_SITE} AND status IN ({Status.RESERVE}, {Status.PENDING}) AND status != :status AND host != ''"""
        await self._db.change(sql, status=int(status))

    async def release_listed(self) -> int:
        """Make pending the sites in reserve that this crawl has listed or taken over, but for the dropped ones."""
        return await self._db.change(
            f"""UPDATE targets AS t SET status = {Status.PENDING} WHERE {IS_SITE} AND status = {Status.RESERVE}
            AND listed_in = :crawl AND host != '' AND id NOT IN {DROPPED_SITES}"""
        )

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
