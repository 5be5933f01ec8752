"""The frontier on disk: which targets are pending, and which go back to pending when a crawl begins."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

from classifier.state import State
from crawler.store.database import Database
from crawler.store.layout import Kind, Status
from crawler.store.records import NewTarget, PausedTarget, Pending, Validators, VisitRecord, VisitRow
from crawler.store.sql import IS_BLOCK_PAGE, IS_SITE, IS_TRANSIENT, VERDICT, among, as_list
from crawler.store.visits import Visits

EVERY_ID = range(1 << 62)
CLOCK_SLACK = 600  # a visit dated further ahead than this was made by a wrong clock, and counts as stale


def is_stale(before: str, now: str) -> str:
    return f"({before} IS NOT NULL AND (v.time <= {before} OR v.time > {now} + {CLOCK_SLACK}))"


_ADD = f"""INSERT INTO targets (site, host, input, rank, hits, logged, origin, priority, status, listed_in, asked)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11) ON CONFLICT DO UPDATE SET
        hits = iif(listed_in = ?10, coalesce(hits + ?5, hits, ?5), coalesce(?5, hits)),
        rank = iif(listed_in = ?10, coalesce(rank, ?4), coalesce(?4, rank)),
        status = iif(status = {Status.RESERVE} OR status = {Status.DONE} AND done_in < ?10 AND (
            SELECT {IS_TRANSIENT} OR v.archived OR {is_stale("?12", "?11")} FROM visits v WHERE v.id = visit),
            ?9, status),
        origin = iif(?7 IS NULL AND depth = 0, NULL, origin),
        depth = 0, listed_in = ?10, asked = ?11, logged = logged OR ?6"""
_PENDING = f"""SELECT t.id, t.site, coalesce(t.waits_for, t.host), t.depth,
        iif(t.kind = {Kind.CATEGORY}, t.origin, NULL), t.logged, t.fetch_log, v.url, v.etag, v.last_modified,
        t.priority, v.state = 'too_complex' AND v.transient
    FROM targets t LEFT JOIN visits v ON v.id = t.visit AND v.id > :reread_up_to AND NOT {IS_BLOCK_PAGE}"""
GAVE_A_PAGE = """EXISTS (SELECT 1 FROM visits WHERE target = t.id
    AND (state IN ('scored', 'thin', 'gated', 'unavailable') OR words OR self_label IS NOT NULL))"""


class Targets:
    def __init__(self, db: Database, visits: Visits) -> None:
        self._db = db
        self._visits = visits
        self.refresh: float | None = None  # the age at which a site that is listed again is visited again

    async def add(self, targets: Sequence[NewTarget], status: Status) -> None:
        """List sites in this crawl. One that gave no answer last time, or whose visit is stale, is asked again."""
        now, crawl = time.time(), self._db.crawl
        before = None if self.refresh is None else now - self.refresh
        rows = [
            (each.site, each.host, each.input, each.rank, each.hits, each.logged, each.origin, each.priority,
             int(status if each.host else Status.RESERVE), crawl, int(now), before)
            for each in targets
        ]  # fmt: skip
        await self._db.many(_ADD, rows)
        if invalid := {each.site: each.problem for each in targets if not each.host}:
            sql = f"SELECT id, site FROM targets t WHERE site {among(':sites')} AND {IS_SITE} AND visit IS NULL"
            found = await self._db.all(f"{sql} AND host = ''", sites=as_list(invalid))
            refusals = [(target, VisitRecord(VisitRow(now, State.INVALID, invalid[site]))) for target, site in found]
            await self._visits.add(refusals)

    async def add_unless_twin(self, targets: Sequence[NewTarget]) -> None:
        """List bare names, each under its `www.` name if the run knows it by that alone."""
        sql = f"""SELECT j.value, t.site FROM json_each(:sites) j CROSS JOIN targets t ON t.site = 'www.' || j.value
            WHERE {IS_SITE} AND NOT EXISTS (SELECT 1 FROM targets t WHERE t.site = j.value AND {IS_SITE})"""
        if targets:
            twins = dict(await self._db.all(sql, sites=as_list(each.site for each in targets)))
            known = (each._replace(site=twins.get(each.site, each.site)) for each in targets)
            await self.add([each._replace(host=each.site) for each in known], Status.PENDING)

    async def take_resumed(self, count: int) -> list[Pending]:
        """Paused visits whose time has come."""
        return await self._take("due > 0 AND due <= :now", count)

    async def take_urgent(self, count: int) -> list[Pending]:
        """Only a watch has any."""
        return []

    def urgency(self, target: Pending) -> int:
        return 0

    async def take_preferred(self, count: int) -> list[Pending]:
        return await self._take("due = 0 AND priority < 0", count)

    async def take(self, count: int) -> list[Pending]:
        return await self._take("due = 0", count)

    async def taken(self, ids: Iterable[int]) -> list[Pending]:
        """Targets that were taken earlier, and kept only by id."""
        return await self._pending(f"t.id {among(':ids')}", ids=as_list(ids))

    async def put_back(self, paused: Sequence[PausedTarget]) -> None:
        sql = f"""UPDATE targets SET status = {Status.PENDING}, due = ?, fetch_log = ?, waits_for = ?,
            priority = iif(?, 0, priority) WHERE id = ?"""
        rows = [(each.due, each.fetch_log, each.host or None, each.gave_way, each.id) for each in paused]
        await self._db.many(sql, rows)

    async def any_pending(self) -> bool:
        return bool(await self._db.value(f"SELECT 1 FROM targets WHERE status = {Status.PENDING} LIMIT 1"))

    async def count_pending(self) -> int:
        return int(await self._db.value(f"SELECT count(*) FROM targets WHERE status = {Status.PENDING}"))

    async def requeue_interrupted(self) -> None:
        """The moments at which they were due mean nothing outside the crawl that set them."""
        await self._db.change(
            f"""UPDATE targets SET status = {Status.PENDING}, due = 0, fetch_log = NULL, waits_for = NULL
            WHERE status = {Status.TAKEN} OR status = {Status.PENDING} AND due > 0"""
        )

    async def requeue_stale(self, age: float, *, pageless_too: bool, ids: range = EVERY_ID) -> int:
        """Without `pageless_too`, a listed name that never gave a page waits until an input has it again."""
        now, wanted = time.time(), "1" if pageless_too else f"NOT v.archived AND (t.depth > 0 OR {GAVE_A_PAGE})"
        return await self._requeue(f"{is_stale(':before', ':now')} AND {wanted}", ids, before=now - age, now=now)

    async def reread_all(self) -> None:
        await self._reread("v.text IS NOT NULL")

    async def reread_stopped_early(self) -> None:
        await self._reread("v.stopped_early")

    async def reread_in_state(self, state: State) -> None:
        await self._reread("v.state = :state", state=state.value)

    async def reread_with_best_label(self, label: str) -> None:
        await self._reread("d.best = :label", label=label)

    async def _reread(self, condition: str, **parameters: object) -> None:
        """These visits read less than is now wanted, so "not modified" is no answer for them."""
        await self._requeue(f"{condition} AND NOT v.archived", EVERY_ID, **parameters)
        await self._db.remember("reread_up_to", self._visits.last)

    async def _requeue(self, condition: str, ids: range, **parameters: object) -> int:
        sql = f"""UPDATE targets AS t SET status = {Status.PENDING}, priority = iif(logged, 0, priority)
            WHERE id >= :first AND id < :end AND status = {Status.DONE} AND host != ''
            AND EXISTS (SELECT 1 FROM visits v {VERDICT} WHERE v.id = t.visit AND {condition})"""
        return await self._db.change(sql, first=ids.start, end=ids.stop, **parameters)

    async def _take(self, which: str, count: int, order: str = "due, priority, t.id") -> list[Pending]:
        condition = f"status = {Status.PENDING} AND {which} ORDER BY {order} LIMIT :count"
        if found := await self._pending(condition, now=time.monotonic(), count=count):
            sql = f"UPDATE targets SET status = {Status.TAKEN} WHERE id {among(':ids')}"
            await self._db.change(sql, ids=as_list(each.id for each in found))
        return found

    async def _pending(self, condition: str, **parameters: object) -> list[Pending]:
        reread_up_to = self._db.meta.get("reread_up_to", 0)
        rows = await self._db.all(f"{_PENDING} WHERE {condition}", reread_up_to=reread_up_to, **parameters)
        return list(map(_as_pending, rows))


def _as_pending(row: Any) -> Pending:
    target, site, host, depth, root, logged, fetch_log, url, etag, modified, priority, is_suspect = row
    validators = Validators(url, etag, modified) if etag or modified else None
    return Pending(target, site, host, depth, root, bool(logged), fetch_log, validators, priority, bool(is_suspect))
