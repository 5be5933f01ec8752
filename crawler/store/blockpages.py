"""Find the pages that several sites gave from one address, and keep those that prove to be a filter's."""

from collections.abc import Sequence
from typing import NamedTuple

from crawler.store.database import Database
from crawler.store.sql import IS_BLOCK_PAGE, VERDICT
from crawler.store.visits import Visits

_SHARED = f"""WITH new AS MATERIALIZED (
        SELECT v.id, v.target, v.digest, v.ip FROM visits v WHERE v.id > :since AND v.digest IS NOT NULL
            AND v.ip IS NOT NULL AND v.state IN ('scored', 'thin', 'http_error', 'unavailable') AND NOT {IS_BLOCK_PAGE})
    SELECT v.digest, v.ip, count(DISTINCT t.host), count(DISTINCT before.ip), max(v.state), min(v.offsite),
        max(coalesce(v.words, 0)), max(d.scores), count(DISTINCT iif(was.best != d.best, before.ip, NULL)),
        max(iif(v.state = 'scored', NULL, x.documents))
    FROM new JOIN (SELECT digest, ip FROM new GROUP BY 1, 2 HAVING count(*) >= :sites) USING (digest, ip)
    CROSS JOIN visits v ON v.id = new.id CROSS JOIN targets t ON t.id = v.target
    {VERDICT} LEFT JOIN texts x ON x.id = v.text
    LEFT JOIN visits before ON before.ip != v.ip AND before.digest != v.digest AND before.id = (
        SELECT max(id) FROM visits WHERE target = v.target AND id < v.id AND digest IS NOT NULL)
    LEFT JOIN verdicts was ON was.text = before.text AND was.model = :model
    GROUP BY 1, 2"""


class SharedPage(NamedTuple):
    digest: int
    ip: str
    hosts: int
    moved: int  # how many other addresses these sites came from, where they gave other pages
    state: str
    offsite: int
    words: int
    scores: bytes | None
    changed_topic: int  # at how many of those addresses the page was about something else
    documents: bytes | None  # unless it is `scored`


class BlockPages:
    def __init__(self, db: Database, visits: Visits) -> None:
        self._db = db
        self._visits = visits

    async def shared(self, sites: int) -> list[SharedPage]:
        """Among the visits since the last `settle`, which an interrupted crawl may not have got to."""
        since = self._db.meta.get("block_pages_sought", 0)
        return list(map(SharedPage._make, await self._db.all(_SHARED, since=since, sites=sites)))

    async def add(self, pages: Sequence[SharedPage]) -> None:
        await self._db.many("INSERT OR IGNORE INTO block_pages VALUES (?, ?)", [(p.digest, p.ip) for p in pages])

    async def settle(self) -> None:
        """The visits so far need not be looked at again."""
        await self._db.remember("block_pages_sought", self._visits.last)
