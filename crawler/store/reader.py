"""Read a run's facts, finished or in progress."""

import sqlite3
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from classifier.document import Document
from classifier.state import State
from crawler.rows import Exchange
from crawler.store.connections import read_meta, reading
from crawler.store.layout import Damaged, unpack_documents
from crawler.store.records import Visit
from crawler.store.sql import IS_SITE, LATEST, SHOWN_REASON, SHOWN_STATE, VERDICT, among, as_list, without_www
from crawler.store.texts import packed_text

MOST_ASSOCIATES = 20
_IS_LITTLE = "v.state IN ('thin', 'gated') AND v.digest IS NOT NULL"  # as the index `mirrors` has it
_ASSOCIATED = f"""iif(v.state = 'scored' AND d.readable, 0, v.offsite OR {_IS_LITTLE}
    OR EXISTS (SELECT 1 FROM links WHERE host = {without_www("t.host")}))"""
_SOURCES = {"state": SHOWN_STATE, "reason": SHOWN_REASON, "associated": _ASSOCIATED}
_SOURCES |= {name: f"t.{name}" for name in ("site", "host", "input", "rank", "hits", "origin")}
_SOURCES |= {name: f"d.{name}" for name in ("readable", "best", "scores", "evidence")}
VISIT = ", ".join(_SOURCES.get(name, f"v.{name}") for name in Visit._fields)
_EVERY = "targets t CROSS JOIN visits v ON v.target = t.id"
_IN_CRAWL = "(t.listed_in = :crawl OR t.done_in = :crawl)"


class Scored(NamedTuple):
    """As much of a visit as its labels rest on."""

    state: str
    readable: bool | None
    scores: bytes | None
    words: int | None
    name_label: str | None
    lone_page: bool


class Brief(NamedTuple):
    """As much of a visit as a table of every site shows."""

    state: str
    readable: bool | None
    scores: bytes | None
    words: int | None
    name_label: str | None
    lone_page: bool
    target: int
    site: str
    title: str | None
    rank: int | None
    hits: int | None
    time: float
    reason: str | None
    moved_to: str | None
    self_label: str | None
    best: str | None
    confidence: float
    evidence: str | None


class StateCount(NamedTuple):
    state: str
    is_fresh: bool  # visited in this crawl, and not reused
    has_address: bool
    behind_list: bool
    sites: int


class Reader:
    """A run as it stood when it was opened: a crawl that goes on meanwhile changes nothing that is read."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._db = reading(folder)
        try:
            self.meta, self.card = read_meta(self._db, folder)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    def verify(self) -> None:
        """Raise `Damaged` unless all is there. A damaged index loses rows in silence, so this reads the whole file."""
        (problem,) = self._value("PRAGMA integrity_check(1)")
        sql = f"""SELECT 1 FROM visits v {VERDICT} LEFT JOIN targets t ON t.id = v.target
                WHERE t.visit IS NULL OR v.text IS NOT NULL AND length(d.scores) IS NOT :size
                    AND NOT EXISTS (SELECT 1 FROM texts WHERE id = v.text AND documents IS NULL AND parts IS NULL)
            UNION ALL SELECT 1 FROM targets t WHERE visit NOT IN (SELECT id FROM visits) AND visit NOT NULL LIMIT 1"""
        if problem != "ok" or self._value(sql, size=8 * len(self.card.labels)):
            cause = "visits or verdicts are missing" if problem == "ok" else problem.splitlines()[-1]
            raise Damaged(f"The run {self.folder}", cause)

    def count_sites(self) -> int:
        return int(self._value(f"SELECT count(*) FROM targets t WHERE {IS_SITE} AND visit IS NOT NULL")[0])

    def has_self_labels(self) -> bool:
        return bool(self._value("SELECT 1 FROM visits WHERE self_label IS NOT NULL LIMIT 1"))

    def has_hits(self) -> bool:
        return bool(self._value("SELECT 1 FROM targets WHERE hits LIMIT 1"))

    # Each site's latest visit.

    def latest(self) -> Iterator[Visit]:
        """In the order of listing."""
        return self._visits(LATEST, "1 ORDER BY t.id")

    def latest_in_brief(self) -> Iterator[Brief]:
        sources = _SOURCES | {"confidence": "d.confidence", "moved_to": "iif(v.offsite, v.url, NULL)"}
        columns = ", ".join(sources.get(name, f"v.{name}") for name in Brief._fields)
        return map(Brief._make, self._query(f"SELECT {columns} FROM {LATEST} {VERDICT} WHERE {IS_SITE} ORDER BY t.id"))

    def latest_by_demand(self) -> Iterator[Visit]:
        return self._visits(LATEST, "1 ORDER BY t.hits DESC NULLS LAST, t.rank NULLS LAST, t.id")

    def latest_of(self, targets: Iterable[int], crawl: int) -> Iterator[Visit]:
        """Of those among the targets that a crawl's input lists."""
        where = f"t.id {among(':targets')} AND t.listed_in = :crawl ORDER BY t.id"
        return self._visits(LATEST.replace("NOT INDEXED", ""), where, targets=as_list(targets), crawl=crawl)

    def latest_reused(self, crawl: int) -> Iterator[Visit]:
        """Of the sites that a crawl's input lists and that needed no visit."""
        where = "t.listed_in = :crawl AND (t.done_in < :crawl OR t.host = '') ORDER BY t.id"
        return self._visits(LATEST, where, crawl=crawl)

    def latest_with_hints(self, labels: Collection[str]) -> Iterator[Visit]:
        """Those of which the name, a few words or another site may point to one of the labels."""
        best = f"(v.state != 'scored' OR v.lone_page) AND d.best {among(':labels')}"
        where = f"({_ASSOCIATED} OR v.name_label {among(':labels')} OR {best})"
        return self._visits(LATEST, where, labels=as_list(labels))

    def latest_scored(self, *, this_crawl: bool = False) -> Iterator[Scored]:
        """Of the visits that have a verdict."""
        sql = f"""SELECT {SHOWN_STATE}, d.readable, d.scores, v.words, v.name_label, v.lone_page
            FROM {LATEST} {VERDICT} WHERE {IS_SITE} AND d.scores IS NOT NULL AND {_IN_CRAWL if this_crawl else 1}"""
        return map(Scored._make, self._query(sql))

    def latest_short_of(self, confidence: float) -> Iterator[Scored]:
        """All but those that are shown as `scored` with more than this confidence."""
        sql = f"""SELECT {SHOWN_STATE} AS shown, d.readable, d.scores, v.words, v.name_label, v.lone_page
            FROM {LATEST} {VERDICT}
            WHERE {IS_SITE} AND (d.confidence > :confidence AND shown = 'scored' AND NOT v.lone_page) IS NOT TRUE"""
        return map(Scored._make, self._query(sql, confidence=confidence))

    def count_this_crawl(self) -> list[StateCount]:
        sql = f"""SELECT {SHOWN_STATE}, t.done_in = :crawl, v.ip IS NOT NULL, v.behind_list, count(*)
            FROM {LATEST} {VERDICT} WHERE {IS_SITE} AND {_IN_CRAWL} GROUP BY 1, 2, 3, 4"""
        return list(map(StateCount._make, self._query(sql)))

    def not_listed_in(self, crawl: int, targets: Iterable[int]) -> list[int]:
        sql = f"SELECT id FROM targets WHERE id {among(':targets')} AND listed_in != :crawl"
        return [target for (target,) in self._query(sql, targets=as_list(targets), crawl=crawl)]

    # Histories.

    def history(self, *sites: str) -> list[Visit]:
        """Every visit to these sites, oldest first."""
        return _in_order(self._visits(_EVERY, f"t.site {among(':sites')}", sites=as_list(sites)))

    def histories_mentioning(self, labels: Collection[str]) -> Iterator[list[Visit]]:
        """By name, the history of each site, with its `www.` twin's, in which a label may ever have been given."""
        sql = f"""WITH found AS MATERIALIZED (
                SELECT DISTINCT {without_www("t.site")} AS key FROM visits v {VERDICT}
                CROSS JOIN targets t ON t.id = v.target WHERE {IS_SITE} AND {self._mentions()} ORDER BY 1)
            SELECT f.key, {VISIT} FROM found f CROSS JOIN targets t ON t.site IN (f.key, 'www.' || f.key) AND {IS_SITE}
            CROSS JOIN visits v ON v.target = t.id {VERDICT}"""
        for _, rows in groupby(self._query(sql, labels=as_list(labels)), itemgetter(0)):
            yield _in_order(Visit._make(row[1:]) for row in rows)

    def revisits(self, crawl: int, state: State, labels: Collection[str]) -> Iterator[Visit]:
        """A crawl's visits in a state, to sites to which one of the labels may ever have been given."""
        where = f"""v.id >= :first AND v.id < :end AND v.state = :state
            AND EXISTS (SELECT 1 FROM visits v {VERDICT} WHERE v.target = t.id AND {self._mentions()})"""
        first, end = self._first_visit(crawl), self._first_visit(crawl + 1)
        source = "visits v CROSS JOIN targets t ON t.id = v.target"
        return self._visits(source, where, first=first, end=end, state=state.value, labels=as_list(labels))

    # Sites, by how they are related.

    def sites_on(self, host: str) -> Iterator[str]:
        """The run's sites on a host or its `www.`, with any scheme, port and path."""
        sql = f"SELECT site FROM targets t WHERE site >= :low AND site < :high AND {IS_SITE} AND host != ''"
        for spelt in (host, f"www.{host}"):
            ranges = [(spelt, f"{spelt} "), (f"{spelt}:", f"{spelt};")]
            for start in (f"https://{spelt}", f"http://{spelt}"):
                ranges += [(f"{start}/", f"{start}0"), (f"{start}:", f"{start};")]  # each ends at the next character
            for low, high in ranges:
                yield from (site for (site,) in self._query(sql, low=low, high=high))

    def subdomains(self) -> Iterator[str]:
        """The hosts that have three labels or more."""
        return (host for (host,) in self._query(f"SELECT host FROM targets t WHERE {IS_SITE} AND host GLOB '*.*.*'"))

    def linking_to(self, host: str) -> list[str]:
        sql = "SELECT site FROM links l JOIN targets t ON t.id = l.target WHERE l.host = :host LIMIT :most"
        return [site for (site,) in self._query(sql, host=host, most=MOST_ASSOCIATES)]

    def mirrors_of(self, visit: Visit) -> list[str]:
        """Other sites that have given the same little text."""
        sql = f"""SELECT DISTINCT t.site FROM visits v CROSS JOIN targets t ON t.id = v.target
            WHERE {_IS_LITTLE} AND v.digest = :digest AND t.id != :target LIMIT :most"""
        return [site for (site,) in self._query(sql, digest=visit.digest, target=visit.target, most=MOST_ASSOCIATES)]

    # What hangs on visits and sites.

    def documents(self, text: int | None) -> list[Document]:
        return [document for packed in packed_text(self._db, text) for document in unpack_documents(packed)]

    def exchanges(self) -> Iterator[Exchange]:
        """The raw responses that crawls were asked to keep, oldest first."""
        for (packed,) in self._query("SELECT exchanges FROM responses ORDER BY visit"):
            yield from msgspec.msgpack.decode(packed, type=list[Exchange])

    def _mentions(self) -> str:
        """True of every visit that can give a site one of `:labels`, and of few others."""
        scored = "d.best IS NOT NULL" if self.card.multi_label else f"d.best {among(':labels')}"
        return f"(v.self_label IS NOT NULL OR {scored})"

    def _first_visit(self, crawl: int) -> int:
        """Visits are appended, so each crawl's ids are one range."""
        (last,) = self._value("SELECT max(id) FROM visits")
        sql = "SELECT crawl FROM visits WHERE id >= :id ORDER BY id LIMIT 1"
        return bisect_left(range(last + 1), crawl, key=lambda n: self._value(sql, id=n)[0])

    def _visits(self, source: str, where: str, **parameters: object) -> Iterator[Visit]:
        sql = f"SELECT {VISIT} FROM {source} {VERDICT} WHERE {IS_SITE} AND {where}"
        return map(Visit._make, self._query(sql, **parameters))

    def _value(self, sql: str, **parameters: object) -> Any:
        return next(self._query(sql, **parameters), None)

    def _query(self, sql: str, **parameters: object) -> Iterator[Any]:
        """For the store's own modules. Every statement may use `:model` and `:crawl`, the run's latest."""
        try:
            cursor = self._db.execute(sql, {"model": self.card.id, "crawl": self.meta["crawl"], **parameters})
            yield from chain(cursor)  # or dropping this would close the cursor, which raises once the run is closed
        except sqlite3.ProgrammingError:
            raise
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", None) not in (None, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
            raise Damaged(f"The run {self.folder}", str(error)[:80]) from error


def _in_order(visits: Iterable[Visit]) -> list[Visit]:
    """Crawled visits keep the order in which they were made, whatever the clock said. Archived ones go by date."""
    dated, moment = [], float("inf")
    for visit in sorted(visits, reverse=True):
        moment = moment if visit.archived else min(moment, visit.time)
        dated.append((visit.time if visit.archived else moment, visit))
    return [visit for _, visit in sorted(dated)]
