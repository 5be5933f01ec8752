"""Read a harvest: its corpus, and how its labels fared."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from crawler.store.corpus import members
from crawler.store.reader import VISIT, Reader
from crawler.store.records import Visit
from crawler.store.sql import IS_SITE, LATEST, SHOWN_STATE, VERDICT, among, as_list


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

    def corpus(self) -> Iterator[tuple[Visit, str | None]]:
        """Each site's latest visit, and why it is left out of the corpus, if it is."""
        sql = f"""WITH {members(self.manifest)} SELECT m.left_out, {VISIT} FROM members m
            CROSS JOIN targets t ON t.id = m.id CROSS JOIN visits v ON v.id = t.visit {VERDICT} ORDER BY m.id"""
        return ((Visit._make(row[1:]), row[0]) for row in self._query(sql))

    def count_listed(self) -> dict[str, int]:
        return dict(self._query("SELECT label, count(DISTINCT target) FROM listings GROUP BY label"))

    def count_left_out(self) -> Iterator[tuple[str, str | None, int]]:
        """Each label, each cause or None for the usable sites, and their number."""
        sql = f"""WITH {members(self.manifest)} SELECT l.label, m.left_out, count(DISTINCT m.id)
            FROM members m JOIN listings l ON l.target = m.id GROUP BY 1, 2"""
        return self._query(sql)

    def disagreements(self, confidence: float, most: int) -> list[Disagreement]:
        """Sites with a label that the model knows, of which it prefers another. The surest come first."""
        sql = f"""SELECT t.site, (SELECT group_concat(DISTINCT label) FROM listings WHERE target = t.id), d.best,
                d.confidence, count(*) OVER ()
            FROM {LATEST} {VERDICT} WHERE {IS_SITE} AND {SHOWN_STATE} = 'scored' AND d.confidence >= :confidence
                AND EXISTS (SELECT 1 FROM listings WHERE target = t.id AND label {among(":labels")})
                AND NOT EXISTS (SELECT 1 FROM listings WHERE target = t.id AND label = d.best)
            ORDER BY d.confidence DESC, t.site LIMIT :most"""
        found = self._query(sql, confidence=confidence, labels=as_list(self.card.labels), most=most)
        return list(map(Disagreement._make, found))
