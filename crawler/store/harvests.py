"""Read sites with their labels and text, and how a harvest's labels fared."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from sys import intern
from typing import Any, NamedTuple

import msgspec

from classifier.corpus.given import DROPPED
from classifier.document import Document, joined
from crawler.store.corpus import CANDIDATES, LABELS, duplicates_among, members
from crawler.store.layout import unpack_documents
from crawler.store.reader import VISIT, Reader
from crawler.store.records import Visit
from crawler.store.sql import IS_SITE, LATEST, SHOWN_STATE, VERDICT, among, as_list

_FIRST_LISTING = """LEFT JOIN listings f ON f.rowid = (
    SELECT rowid FROM listings WHERE target = t.id ORDER BY category = '', label = '', category, label LIMIT 1)"""
_LABEL_LIST = """iif(t.id IN (SELECT target FROM corrections),
    (SELECT json_group_array(label) FROM corrections WHERE target = t.id),
    (SELECT json_group_array(label) FROM listings WHERE target = t.id))"""
_GIVEN = f"nullif(f.category, ''), nullif(f.title, ''), nullif(f.description, ''), f.label, {_LABEL_LIST}"
_STORED = "LEFT JOIN texts x ON x.id = v.text LEFT JOIN extracts e ON e.text = v.text"
_GIVEN_AT = len(Visit._fields)
_STORED_AT = _GIVEN_AT + 5


class Given(NamedTuple):
    """What the sources and any correction say of a site."""

    category: str | None = None
    title: str | None = None
    description: str | None = None
    label: str | None = None
    labels: tuple[str, ...] = ()


class Stored(NamedTuple):
    """A visit's text, still packed."""

    documents: bytes | None  # None too where it is of several pages
    description: str | None
    main_text: bytes | None


class Disagreement(NamedTuple):
    site: str
    given: str
    best: str
    confidence: float
    total: int  # of such sites


class HarvestReader(Reader):
    @property
    def manifest(self) -> dict[str, Any]:
        return dict(self.meta.get("harvest", {}))

    def given(self, target: int) -> Given:
        return _given(*self._value(f"SELECT {_GIVEN} FROM targets t {_FIRST_LISTING} WHERE t.id = :id", id=target))

    def latest_given(self) -> Iterator[tuple[Visit, Given]]:
        sql = f"SELECT {VISIT}, {_GIVEN} FROM {LATEST} {VERDICT} {_FIRST_LISTING} WHERE {IS_SITE} ORDER BY t.id"
        return ((Visit._make(row[:_GIVEN_AT]), _given(*row[_GIVEN_AT:])) for row in self._query(sql))

    def latest_in_full(self, targets: Iterable[int] | None = None) -> Iterator[tuple[Visit, Given, Stored]]:
        """Of these targets, or of all, in the order of listing."""
        sql = f"""SELECT {VISIT}, {_GIVEN}, x.documents, e.description, e.main_text
            FROM {LATEST} {VERDICT} {_FIRST_LISTING} {_STORED}
            WHERE {IS_SITE} AND {1 if targets is None else f"t.id {among(':targets')}"} ORDER BY t.id"""
        for row in self._query(sql, targets=as_list(targets or ())):
            yield Visit._make(row[:_GIVEN_AT]), _given(*row[_GIVEN_AT:_STORED_AT]), Stored._make(row[_STORED_AT:])

    def labelled_texts(self) -> Iterator[tuple[int, str, str, str | None, tuple[str, ...], int, bytes | None]]:
        """As little as training needs: each site's id, name, host, URL, labels, and its text's id and documents."""
        sql = f"""SELECT t.id, t.site, t.host, v.url, {_LABEL_LIST}, v.text, x.documents
            FROM {LATEST} CROSS JOIN texts x ON x.id = v.text WHERE {IS_SITE} ORDER BY t.id"""
        for target, site, host, url, labels, text, packed in self._query(sql):
            yield target, site, host, url, _labels(labels), text, packed

    def document(self, text: int | None, packed: bytes | None) -> Document | None:
        """A text's pages as one. `packed` spares a query where there is only one page."""
        documents = unpack_documents(packed) if packed else self.documents(text) if text else []
        return joined(documents) if documents else None

    def named(self, sites: Iterable[str]) -> dict[str, tuple[int, bool]]:
        """Those of the names that the run has, each with its id and whether it has been visited."""
        sql = f"SELECT site, id, visit IS NOT NULL FROM targets t WHERE site {among(':sites')} AND {IS_SITE}"
        return {site: (target, bool(visited)) for site, target, visited in self._query(sql, sites=as_list(sites))}

    def landings(self) -> Iterator[tuple[str, int]]:
        """The URL to which each site that redirects has led, and the site's id."""
        return self._query(f"SELECT v.url, t.id FROM {LATEST} WHERE {IS_SITE} AND v.redirects NOT NULL AND v.url != ''")

    @cached_property
    def left_out(self) -> dict[int, str]:
        """By id, why each visited site that is not in the corpus is left out."""
        sql = f"WITH {members(self.manifest)} SELECT id, left_out FROM members WHERE left_out IS NOT NULL"
        return {target: intern(cause) for target, cause in self._query(sql, duplicates=self._duplicates)}

    @cached_property
    def _duplicates(self) -> str:
        return duplicates_among(self._query(CANDIDATES))

    def count_listed(self) -> dict[str, int]:
        return dict(self._query(f"SELECT label, count(DISTINCT target) FROM {LABELS} GROUP BY label"))

    def count_left_out(self) -> Iterator[tuple[str, str | None, int]]:
        """Each label, each cause or None for the usable sites, and their number."""
        sql = f"""WITH {members(self.manifest)} SELECT l.label, m.left_out, count(DISTINCT m.id)
            FROM {LABELS} l CROSS JOIN members m ON m.id = l.target GROUP BY 1, 2"""
        return self._query(sql, duplicates=self._duplicates)

    def disagreements(self, confidence: float, most: int) -> list[Disagreement]:
        """Sites with a label that the model knows, of which it prefers another. The surest come first."""
        sql = f"""SELECT t.site, group_concat(DISTINCT l.label), d.best, d.confidence, count(*) OVER ()
            FROM {LABELS} l CROSS JOIN {LATEST} {VERDICT}
            WHERE t.id = l.target AND l.label != '' AND {SHOWN_STATE} = 'scored' AND d.confidence >= :confidence
            GROUP BY t.id HAVING max(l.label {among(":labels")}) AND NOT max(l.label = d.best)
            ORDER BY d.confidence DESC, t.site LIMIT :most"""
        found = self._query(sql, confidence=confidence, labels=as_list(self.card.labels), most=most)
        return list(map(Disagreement._make, found))


@lru_cache(4096)
def _labels(listed: str) -> tuple[str, ...]:
    labels = set(msgspec.json.decode(listed)) - {""}
    return () if DROPPED in labels else tuple(sorted(labels))


def _given(category: str | None, title: str | None, description: str | None, first: str | None, listed: str) -> Given:
    labels = _labels(listed)
    return Given(category, title, description, first if first in labels else next(iter(labels), None), labels)
