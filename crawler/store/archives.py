"""Pages from archives, how far each file has been read, and the visits that stand for a site's pages.

Here the facts are the pages. An archived visit is worked out from them, and is replaced when its site gains more,
so that the result is the same in whatever order, and by however many commands, the files were read.
"""

import os
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

from msgspec import Struct

from classifier.state import State
from crawler.store.database import Database
from crawler.store.layout import Status
from crawler.store.records import PageRow, Text, Verdict, VisitRecord
from crawler.store.sql import IS_SITE, among, as_list
from crawler.store.visits import Visits

SAMPLE = 16  # pages by which a site is judged
PERIOD = 180 * 86_400  # pages further apart are separate visits: the name may have changed hands
_SITES_AT_ONCE, _BYTES_AT_ONCE = 250, 1 << 20

_KNOWN = f"""SELECT j.value, coalesce((SELECT id FROM targets t WHERE site = j.value AND {IS_SITE}),
    (SELECT id FROM targets t WHERE site = 'www.' || j.value AND {IS_SITE})) FROM json_each(:sites) j"""
_LIST = "UPDATE targets SET listed_in = :crawl, asked = :now WHERE listed_in != :crawl AND id"
# Pages on either side of a crawled visit are never judged together, or the older would outrank it.
_SAMPLES = f"""WITH dated AS (
        SELECT id, target, rank, time, capture,
            (words > 0 OR state = 'parked') + (state IN ('scored', 'parked')) AS says,
            (SELECT count(*) FROM visits v WHERE v.target = p.target AND v.time >= p.time AND v.words
                AND NOT v.archived) AS crawls_since
        FROM pages p WHERE target {among(":targets")} AND visit IS NULL),
    grouped AS (SELECT *, crawls_since * 1000 + max(0, CAST(coalesce(
        max(iif(says, time, NULL)) OVER (PARTITION BY target, crawls_since) - time, 0) / {PERIOD} AS INT)) AS period
        FROM dated),
    copies AS (SELECT *, row_number() OVER (PARTITION BY target, period, rank ORDER BY says DESC, time DESC, capture)
        AS copy FROM grouped),
    ranked AS (SELECT id, period, row_number() OVER (PARTITION BY target, period ORDER BY rank > 0, says DESC, rank)
        AS place FROM copies WHERE copy = 1)
    SELECT p.target, r.period, t.host, p.text, coalesce(length(x.documents), 0),
        {", ".join(f"p.{name}" for name in PageRow.__struct_fields__)}
    FROM ranked r CROSS JOIN pages p USING (id) CROSS JOIN targets t ON t.id = p.target
    LEFT JOIN texts x ON x.id = p.text WHERE r.place <= {SAMPLE} ORDER BY p.target, r.period DESC, r.place"""
_TEXTS = f"""SELECT x.id, x.hash, x.documents, d.readable, d.best, d.confidence, d.scores, d.evidence
    FROM texts x JOIN verdicts d ON d.text = x.id AND d.model = :model WHERE x.id {among(":texts")}"""


class ArchivedPage(Struct, frozen=True, array_like=True, gc=False):
    site: str
    host: str
    row: PageRow
    text: Text | None


class Sample(Struct, frozen=True, array_like=True, gc=False):
    """Some of a site's pages of one period, the home page first if it is among them."""

    target: int
    host: str
    pages: list[tuple[PageRow, Text | None]]


@dataclass
class Bookmark:
    """How far a file has been read. The schema describes the fields."""

    id: int
    offset: int
    records: int
    done: bool
    damage: str


class Archives:
    def __init__(self, db: Database, visits: Visits) -> None:
        self._db = db
        self._visits = visits

    async def begin(self, path: str, size: int, modified: int) -> Bookmark:
        """List a file in this crawl, and with it the sites that it has given so far."""
        sql = """INSERT INTO archives (path, size, modified) VALUES (:path, :size, :modified)
            ON CONFLICT DO UPDATE SET size = size RETURNING id, offset, records, done, damage"""
        mark = Bookmark(*(await self._db.all(sql, path=os.fsencode(path), size=size, modified=modified))[0])
        sql = f"{_LIST} IN (SELECT target FROM archive_sites WHERE archive = :archive)"
        await self._db.change(sql, archive=mark.id, now=int(time.time()))
        return mark

    async def add(self, mark: Bookmark, pages: Sequence[ArchivedPage]) -> None:
        """Store pages together with the bookmark that follows them."""
        db = self._db
        if pages:
            ids = await self._targets({page.site: page.host for page in pages})
            await self._visits.add_pages([(ids[page.site], None, page.row, page.text) for page in pages])
            each = {"ids": as_list(ids.values()), "archive": mark.id}
            await db.change("INSERT OR IGNORE INTO unjudged SELECT value FROM json_each(:ids)", **each)
            await db.change("INSERT OR IGNORE INTO archive_sites SELECT :archive, value FROM json_each(:ids)", **each)
        sql = "UPDATE archives SET offset = :offset, records = :records, done = :done, damage = :damage WHERE id = :id"
        await db.change(sql, **vars(mark))

    async def _targets(self, hosts: dict[str, str]) -> dict[str, int]:
        """A site goes under its `www.` name if the run knows it by that alone."""
        db, now = self._db, int(time.time())
        ids = dict(await db.all(_KNOWN, sites=as_list(hosts)))
        await db.change(f"{_LIST} {among(':ids')}", ids=as_list(filter(None, ids.values())), now=now)
        if new := [(site, hosts[site]) for site, target in ids.items() if target is None]:
            sql = f"""INSERT INTO targets (site, host, status, listed_in, asked)
                SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'), {Status.RESERVE}, :crawl, :now
                FROM json_each(:new) RETURNING site, id"""
            ids.update(await db.all(sql, new=as_list(new), now=now))
        return ids

    async def count_unjudged(self) -> int:
        return int(await self._db.value("SELECT count(*) FROM unjudged"))

    async def samples(self) -> AsyncIterator[list[Sample]]:
        """For each site that has new pages, a sample of each period, oldest first. No site is split between batches."""
        last, sql = 0, f"SELECT target FROM unjudged WHERE target > :last ORDER BY 1 LIMIT {_SITES_AT_ONCE}"
        while targets := [target for (target,) in await self._db.all(sql, last=last)]:
            last, size = targets[-1], 0
            batch: list[Any] = []
            for _, group in groupby(await self._db.all(_SAMPLES, targets=as_list(targets)), itemgetter(0)):
                if size > _BYTES_AT_ONCE:
                    yield await self._with_texts(batch)
                    batch, size = [], 0
                for row in group:
                    batch.append(row)
                    size += row[4]
            yield await self._with_texts(batch)

    async def _with_texts(self, rows: list[Any]) -> list[Sample]:
        found = await self._db.all(_TEXTS, texts=as_list(row[3] for row in rows))
        texts = {
            number: Text(key, Verdict(bool(readable), *verdict), documents)
            for number, key, documents, readable, *verdict in found
        }
        return [
            Sample(target, host, [(_page(*row[5:]), texts.get(row[3])) for row in group])
            for (target, _, host), group in groupby(rows, itemgetter(0, 1, 2))
        ]

    async def replace_visits(self, visits: Sequence[tuple[int, VisitRecord]]) -> None:
        """These become all the archived visits of their sites."""
        db, these, targets = self._db, among(":targets"), as_list({target for target, _ in visits})
        if await db.change(f"DELETE FROM visits WHERE target {these} AND archived", targets=targets):
            sql = f"UPDATE targets AS t SET visit = (SELECT max(id) FROM visits WHERE target = t.id) WHERE id {these}"
            await db.change(sql, targets=targets)
        await self._visits.add(visits)
        await db.change(f"DELETE FROM unjudged WHERE target {these}", targets=targets)


def _page(moment: float, url: str, state: str, *rest: Any) -> PageRow:
    return PageRow(moment, url, State(state), *rest)
