"""The frontier of a watch, in which the name that was asked for last goes first."""

import time
from collections.abc import Collection, Sequence

from crawler.store.layout import Status
from crawler.store.records import NewTarget, Pending
from crawler.store.sql import IS_SITE, IS_TRANSIENT, VERDICT, among, as_list, without_www
from crawler.store.targets import CLOCK_SLACK, GAVE_A_PAGE, Targets, is_stale

URGENT = -(10**12)  # priorities below this are for names that somebody is waiting for; the index `urgent` has them
# A name that gave no answer may be tried again after a minute, then four, and so on up to a day.
_RETRY_SECONDS = """min(86400, 15 << 2 * (SELECT max(1, sum(transient))
    FROM (SELECT transient FROM visits WHERE target = t.id ORDER BY id DESC LIMIT 7)))"""
_ASKED = f"site {among(':sites')} AND {IS_SITE} AND host != ''"
_AGAIN = f"""UPDATE targets AS t SET status = {Status.PENDING}, priority = 0 WHERE {_ASKED} AND +status = {Status.DONE}
    AND (SELECT iif({IS_TRANSIENT}, :now - v.time NOT BETWEEN -{CLOCK_SLACK} AND {_RETRY_SECONDS}, 0)
        OR {is_stale(":before", ":now")} AND NOT {GAVE_A_PAGE} FROM visits v WHERE v.id = t.visit)"""
_PROMOTE = f"""UPDATE targets AS t SET priority = min(priority, :priority) WHERE {_ASKED} AND +status = {Status.PENDING}
    AND due = 0 AND coalesce((SELECT {IS_TRANSIENT} FROM visits v WHERE v.id = t.visit), 1)"""


class WatchedTargets(Targets):
    age: float  # at which a visit is stale
    priority = 0  # of what is added next, unless it is only due for a refresh

    def expect(self, turn: int, *, urgent: bool) -> None:
        """The later the turn, the sooner the visit."""
        self.priority = URGENT * urgent - turn

    async def add(self, targets: Sequence[NewTarget], status: Status) -> None:
        """A site that has given a page is refreshed in its turn, and any other name when it is asked for."""
        await super().add(targets, status)
        sites, now = as_list(each.site for each in targets), time.time()
        await self._db.change(_AGAIN, sites=sites, now=now, before=now - self.age)
        await self._db.change(_PROMOTE, sites=sites, priority=self.priority)

    async def take_urgent(self, count: int) -> list[Pending]:
        return await self._take(f"priority < {URGENT} AND +due <= :now", count, order="priority, t.id")

    def urgency(self, target: Pending) -> int:
        return max(0, URGENT - target.priority)

    async def count(self) -> int:
        return int(await self._db.value("SELECT count(*) FROM targets"))

    async def next_ids(self, start: int, count: int) -> range:
        """The ids of so many targets from `start` on. It is empty past the last."""
        sql = "SELECT max(id) FROM (SELECT id FROM targets WHERE id >= :start ORDER BY id LIMIT :count)"
        return range(start, (await self._db.value(sql, start=start, count=count) or 0) + 1)

    async def count_telling(self, after: int, labels: Collection[str] | None) -> int:
        """The sites whose visits after a given one may change a list of these labels; with None, all sites."""
        scored = "d.best IS NOT NULL" if self._db.card.multi_label else f"d.best COLLATE NOCASE {among(':labels')}"
        name = without_www("new.site")
        mentioned = f"""EXISTS (SELECT 1 FROM targets t CROSS JOIN visits v ON v.target = t.id {VERDICT}
            WHERE t.site IN ({name}, 'www.' || {name}) AND (v.self_label IS NOT NULL OR {scored}))"""
        sql = f"""SELECT count(*) FROM targets new WHERE id IN (SELECT target FROM visits WHERE id > :after)
            AND {1 if labels is None else mentioned}"""
        return int(await self._db.value(sql, after=after, labels=as_list(labels or ())))
