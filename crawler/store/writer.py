"""The coordinator's connection to its run. Nothing here commits: a visit and what it led to commit together."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import aiosqlite
import msgspec
from msgspec.structs import astuple

from classifier.model.card import Card
from classifier.state import State
from crawler.engine.messages import Visit
from crawler.sites import Entry, site_of
from crawler.store.claim import PRAGMAS, SET_META, meta_row
from crawler.store.layout import DATABASE, Status
from crawler.terminal import printable

SAME_FAILURE_SECONDS = 3600
_COLUMNS = Visit.__struct_fields__[: Visit.__struct_fields__.index("documents")]
_ADD_VISIT = f"""INSERT INTO visits (id, target, crawl, text, {", ".join(_COLUMNS)})
    VALUES (?, ?, ?, ?{", ?" * len(_COLUMNS)})"""
_AS_BEFORE = "text, state, reason, http_status, title, language, self_label, etag, last_modified, digest"
_LAST_FAILURE = """SELECT t.id, v.state FROM json_each(?) j CROSS JOIN targets t ON t.id = j.value
    JOIN visits v ON v.id = t.visit WHERE v.transient AND v.time > ?"""
_EVER_ANSWERED = "SELECT 1 FROM visits WHERE target = ? AND (ip IS NOT NULL OR state = 'filtered') LIMIT 1"
_LIST = """INSERT INTO targets (site, host, input, rank, hits, priority, status, listed_in)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
        hits = iif(listed_in = excluded.listed_in, coalesce(hits + excluded.hits, hits, excluded.hits),
                   coalesce(excluded.hits, hits)),
        rank = iif(listed_in = excluded.listed_in, coalesce(rank, excluded.rank), coalesce(excluded.rank, rank)),
        status = CASE
            WHEN status = 0 THEN excluded.status
            WHEN status = 3 AND done_in < excluded.listed_in AND (SELECT transient FROM visits WHERE id = visit)
                THEN excluded.status
            ELSE status END,
        depth = 0, listed_in = excluded.listed_in"""


class Writer:
    def __init__(self, db: aiosqlite.Connection, meta: dict[str, Any], card: Card, last_visit: int) -> None:
        self.db = db
        self.meta = meta
        self.card = card
        self.crawl: int = meta["crawl"] + 1
        self.last_visit = last_visit

    @classmethod
    async def open(cls, folder: Path) -> Self:
        db = await aiosqlite.connect(folder / DATABASE)
        try:
            await db.executescript(PRAGMAS)
            meta = {key: msgspec.json.decode(value) for key, value in await db.execute_fetchall("SELECT * FROM meta")}
            sql = "SELECT card, (SELECT coalesce(max(id), 0) FROM visits) FROM models WHERE id = ?"
            ((card, last_visit),) = await db.execute_fetchall(sql, [meta["model"]])
            writer = cls(db, meta, msgspec.json.decode(card, type=Card), last_visit)
            await writer.remember("crawl", writer.crawl)
        except BaseException:
            await db.close()
            raise
        return writer

    async def all(self, sql: str, *parameters: object) -> list[Any]:
        return list(await self.db.execute_fetchall(sql, parameters))

    async def value(self, sql: str, *parameters: object) -> Any:
        rows = await self.all(sql, *parameters)
        return rows[0][0] if rows else None

    async def change(self, sql: str, *parameters: object) -> int:
        """Run a statement, and return how many rows it changed."""
        async with self.db.execute(sql, parameters) as cursor:
            return cursor.rowcount

    async def many(self, sql: str, rows: Sequence[Iterable[object]]) -> None:
        if rows:
            await self.db.executemany(sql, rows)

    async def remember(self, key: str, value: object) -> None:
        self.meta[key] = value
        await self.change(SET_META, *meta_row(key, value))

    async def list_sites(
        self, entries: Sequence[Entry], status: Status, priority: Callable[[str], int] | None = None
    ) -> list[str]:
        """Add the entries' sites, and return their names. A site that gave no answer last time is asked again."""
        rows, invalid = [], {}
        for entry in entries:
            written = entry.input or entry.target
            try:
                name, host = site_of(entry)
            except ValueError as error:
                written = written.encode(errors="replace").decode()
                name, host = written.strip()[:2000], ""
                invalid[name] = printable(f"{entry.place}: {error}" if entry.place else str(error))
            rows.append((
                name, host, written if written != name else None, entry.rank, entry.hits,
                priority(name) if priority else 0, int(status) if host else 0, self.crawl,
            ))  # fmt: skip
        await self.many(_LIST, rows)
        if invalid:
            await self._refuse(invalid)
        return [row[0] for row in rows]

    async def _refuse(self, reasons: dict[str, str]) -> None:
        sql = """SELECT t.id, t.site FROM json_each(?) j CROSS JOIN targets t ON t.site = j.value AND t.kind = 0
            WHERE t.visit IS NULL AND t.host = ''"""
        found = await self.all(sql, msgspec.json.encode(list(reasons)).decode())
        await self.record([(target, Visit(time.time(), State.INVALID, reasons[site])) for target, site in found])

    async def record(self, finished: Sequence[tuple[int, Visit]], keep_repeats: bool = True) -> None:
        """Append the visits, and mark their targets done."""
        repeats = {} if keep_repeats else await self._recent_failures(finished)
        visits, texts, verdicts, responses, unchanged = [], [], [], [], []
        done: list[tuple[int, int | None, int]] = []
        for target, visit in finished:
            if visit.behind_filter:
                await self._doubt_nxdomain(target, visit)
            if visit.transient and repeats.get(target) == visit.state:
                done.append((self.crawl, None, target))
                continue
            number = self.last_visit = self.last_visit + 1
            visits.append((number, target, self.crawl, visit.documents and number, *astuple(visit)[: len(_COLUMNS)]))
            done.append((self.crawl, number, target))
            if visit.verdict:
                texts.append((number, visit.documents))
                verdicts.append((number, self.card.id, *astuple(visit.verdict)))
            if visit.exchanges:
                responses.append((number, visit.exchanges))
            if visit.unchanged:
                unchanged.append((target, number))
        await self.many(_ADD_VISIT, visits)
        await self.many("INSERT INTO texts VALUES (?, ?)", texts)
        await self.many("INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?)", verdicts)
        await self.many("INSERT INTO responses VALUES (?, ?)", responses)
        await self.many(
            f"""UPDATE visits SET ({_AS_BEFORE}) = (
                SELECT {_AS_BEFORE} FROM visits WHERE id = (SELECT visit FROM targets WHERE id = ?)) WHERE id = ?""",
            unchanged,
        )
        await self.many(
            """UPDATE targets SET status = 3, due = 0, trail = NULL, waits_for = NULL, done_in = ?,
                visit = coalesce(?, visit) WHERE id = ?""",
            done,
        )

    async def _recent_failures(self, finished: Sequence[tuple[int, Visit]]) -> dict[int, str]:
        """The same failure again, minutes later, is no new fact."""
        failed = [target for target, visit in finished if visit.transient]
        if not failed or self.crawl == 1:
            return {}
        return dict(await self.all(_LAST_FAILURE, str(failed), time.time() - SAME_FAILURE_SECONDS))

    async def _doubt_nxdomain(self, target: int, visit: Visit) -> None:
        if await self.value(_EVER_ANSWERED, target):
            visit.state = State.FILTERED
            visit.reason = "the resolver applies a bayescrawl blocklist, so its NXDOMAIN proves nothing"
        else:
            visit.reason = f"{visit.reason}, or is on the bayescrawl blocklist that the resolver applies"
