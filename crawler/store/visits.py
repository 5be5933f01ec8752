"""Append visits, with their texts, pages and links. A stored visit is never changed."""

import time
from collections.abc import Sequence
from operator import attrgetter

from msgspec.structs import replace

from classifier.state import State
from crawler.store.database import Database
from crawler.store.layout import Status
from crawler.store.records import PageRow, Text, VisitRecord, VisitRow
from crawler.store.sql import IS_TRANSIENT, among, as_list
from crawler.store.texts import ADD_TEXT, ADD_VERDICT, TEXT_ID, verdict_values

SAME_FAILURE_SECONDS = 3600

_VISIT, _PAGE = VisitRow.__struct_fields__, PageRow.__struct_fields__
_visit_values, _page_values = attrgetter(*_VISIT), attrgetter(*_PAGE)
_ADD_VISIT = f"""INSERT INTO visits (id, target, crawl, text, {", ".join(_VISIT)})
    VALUES (?, ?, ?, {TEXT_ID}{", ?" * len(_VISIT)})"""
# Of two records of one capture, a page outranks a redirect, and a response the text that was extracted from it.
_ADD_PAGE = f"""INSERT INTO pages (target, visit, text, {", ".join(_PAGE)}) VALUES (?, ?, {TEXT_ID}{", ?" * len(_PAGE)})
    ON CONFLICT DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in ("text", *_PAGE))}
    WHERE (excluded.location IS NULL, excluded.http_status NOT NULL) > (location IS NULL, http_status NOT NULL)"""
# An answer of "not modified" is a visit with the page of the one before.
_FRESH = ("time", "transient", "url", "redirects", "offsite", "ip", "tls_valid")
_AS_BEFORE = ", ".join(name for name in ("text", *_VISIT) if name not in _FRESH)
_fresh_values = attrgetter(*_FRESH)
_ADD_UNCHANGED = f"""INSERT INTO visits (id, crawl, {", ".join(_FRESH)}, target, {_AS_BEFORE})
    SELECT ?, ?{", ?" * len(_FRESH)}, target, {_AS_BEFORE} FROM visits
    WHERE id = (SELECT visit FROM targets WHERE id = ?)"""
_DONE = f"""UPDATE targets SET status = {Status.DONE}, due = 0, fetch_log = NULL, waits_for = NULL, done_in = ?1,
    visit = iif(?4 < (SELECT time FROM visits WHERE id = visit), visit, coalesce(?2, visit)) WHERE id = ?3"""
_ANSWERED = f"""SELECT DISTINCT target FROM visits
    WHERE target {among(":targets")} AND (ip IS NOT NULL OR state = 'filtered')"""


class Visits:
    def __init__(self, db: Database, last: int) -> None:
        self._db = db
        self.last = last

    async def add(self, finished: Sequence[tuple[int, VisitRecord]], keep_repeats: bool = True) -> None:
        """Append each target's visit, and mark it done. An archived visit becomes its latest only if it is newer."""
        db, crawl = self._db, self._db.crawl
        repeats = {} if keep_repeats else await self._recent_failures(finished)
        answered = await self._ever_answered([target for target, record in finished if record.row.behind_list])
        visits, unchanged, texts, links, responses = [], [], [], [], []
        pages: list[tuple[int, int | None, PageRow, Text | None]] = []
        done: list[tuple[int, int | None, int, float | None]] = []
        for target, record in finished:
            row, text = record.row, record.text
            if row.behind_list:
                row = _in_doubt(row, target in answered)
            if row.transient and repeats.get(target) == row.state:
                done.append((crawl, None, target, None))
                continue
            number = self.last = self.last + 1
            done.append((crawl, number, target, row.time if row.archived else None))
            if record.unchanged:
                unchanged.append((number, crawl, *_fresh_values(row), target))
                continue
            visits.append((number, target, crawl, text and text.hash, *_visit_values(row)))
            if text:
                texts.append(text)
            pages += [(target, number, page, own) for page, own in record.pages]
            links += [(host, target) for host in record.links]
            if record.exchanges:
                responses.append((number, record.exchanges))
        await self.add_pages(pages)
        await self._add_texts(texts)
        await db.many(_ADD_VISIT, visits)
        await db.many(_ADD_UNCHANGED, unchanged)
        await db.many("INSERT OR IGNORE INTO links VALUES (?, ?)", links)
        await db.many("INSERT INTO responses VALUES (?, ?)", responses)
        await db.many(_DONE, done)

    async def add_pages(self, pages: Sequence[tuple[int, int | None, PageRow, Text | None]]) -> None:
        """Each page comes after its target and its visit. One from an archive is stored once, however often read."""
        await self._add_texts([text for *_, text in pages if text])
        rows = [(target, visit, text and text.hash, *_page_values(page)) for target, visit, page, text in pages]
        await self._db.many(_ADD_PAGE, rows)

    async def _add_texts(self, texts: Sequence[Text]) -> None:
        model = self._db.card.id
        await self._db.many(ADD_TEXT, [(text.hash, text.documents, text.parts) for text in texts])
        await self._db.many(ADD_VERDICT, [verdict_values(text.hash, model, text.verdict) for text in texts])

    async def _ever_answered(self, targets: list[int]) -> set[int]:
        return {target for (target,) in await self._db.all(_ANSWERED, targets=as_list(targets))} if targets else set()

    async def _recent_failures(self, finished: Sequence[tuple[int, VisitRecord]]) -> dict[int, str]:
        """The same failure again, minutes later, is no new fact."""
        failed = [target for target, record in finished if record.row.transient]
        if not failed or self._db.crawl == 1:
            return {}
        sql = f"""SELECT t.id, v.state FROM targets t JOIN visits v ON v.id = t.visit
            WHERE t.id {among(":targets")} AND {IS_TRANSIENT} AND abs(:now - v.time) < {SAME_FAILURE_SECONDS}"""
        return dict(await self._db.all(sql, targets=as_list(failed), now=time.time()))


def _in_doubt(row: VisitRow, has_answered: bool) -> VisitRow:
    """An NXDOMAIN from a resolver that applies one of our lists."""
    if has_answered:
        reason = "the resolver applies a bayescrawl blocklist, so its NXDOMAIN proves nothing"
        return replace(row, state=State.FILTERED, reason=reason)
    return replace(row, reason=f"{row.reason}, or is on the bayescrawl blocklist that the resolver applies")
