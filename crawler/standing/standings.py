"""Find the histories that matter in a run, and put them to `standing`."""

import struct
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from operator import itemgetter
from typing import NamedTuple

from classifier.domains import bare, is_address
from classifier.state import State
from crawler.standing.names import is_page, name_of
from crawler.standing.overrides import Overrides
from crawler.standing.policy import Policy
from crawler.standing.rules import CLEAR, DAY, DEAD_DAYS, Cause, Standing, Visit, finding, standing
from crawler.store.run import SHOWN_STATE, VERDICT, Run

_VISIT = f"""v.target, t.site, v.crawl, v.time, {SHOWN_STATE}, v.self_label, d.scores, iif(v.offsite, v.url, NULL),
    v.id > (SELECT value + 0 FROM meta WHERE key = 'block_pages_sought')"""
_BARE_SITE = "iif(t.site GLOB 'www.*.*', substr(t.site, 5), t.site)"
_SCORE = struct.Struct("<d")
# Where no label lists a site, the answer that tells most.
_TELLING = (Cause.PROTECTED, Cause.ALLOWED, Cause.EXPIRED, Cause.UNJUDGED, Cause.CLEARED)


class Case(NamedTuple):
    name: str
    history: Sequence[Visit]
    standing: Standing
    label: str = ""  # the one that lists it


class Judge:
    """One run under one policy."""

    def __init__(self, run: Run, policy: Policy, overrides: Overrides | None = None) -> None:
        self.run = run
        self.policy = policy
        self.overrides = Overrides([run], policy) if overrides is None else overrides
        self._lost: dict[int, bool] = {}
        self._served: dict[int, bool] = {}
        run.db.create_function("score", 2, lambda packed, n: _SCORE.unpack_from(packed, 8 * n)[0], deterministic=True)

    def case(self, site: str) -> Case:
        """The standing of any site in normal form, visited or not."""
        sql = f"""SELECT {_VISIT} FROM targets t JOIN visits v ON v.target = t.id {VERDICT}
            WHERE t.site IN (:site, 'www.' || :site) AND t.kind = 0 ORDER BY v.id"""
        return self._case(site, list(map(Visit._make, self.run.query(sql, site=bare(site)))))

    def suspects(self) -> Iterator[Case]:
        """Every site that some visit may have listed, in the order of their names. Blocks are not among them."""
        sql = f"""WITH suspects AS MATERIALIZED (
                SELECT DISTINCT {_BARE_SITE} AS key FROM visits v {VERDICT} CROSS JOIN targets t ON t.id = v.target
                WHERE t.kind = 0 AND {self.suspicious()} ORDER BY 1)
            SELECT s.key, v.id, {_VISIT} FROM suspects s
            CROSS JOIN targets t ON t.site IN (s.key, 'www.' || s.key) AND t.kind = 0
            CROSS JOIN visits v ON v.target = t.id {VERDICT}"""
        for _, rows in groupby(self.run.query(sql), itemgetter(0)):
            history = [Visit._make(row[2:]) for row in sorted(rows)]
            yield self._case(history[-1].site, history)

    def suspicious(self) -> str:
        """An SQL condition on `v` and `d` that holds for every visit that lists a site, and for few others."""
        card, labels = self.run.card, self.policy.labels
        names = ", ".join(map(_quoted, labels))
        tests = [f"d.best IN ({names})"]
        if card.multi_label:
            tests = [
                f"score(d.scores, {card.labels.index(label)}) > {card.threshold(label, self.policy.threshold)!r}"
                for label in labels
                if label in card.labels
            ]
        return f"(v.self_label IN ({names}) OR (d.readable AND ({' OR '.join(tests) or 0})))"

    def _case(self, site: str, history: Sequence[Visit]) -> Case:
        name, policy = name_of(site), self.policy
        found = []
        for label in policy.labels or ("",):
            override = self.overrides.ruling(name, label)
            found.append(standing(name, history, override, label, policy.threshold, self.run.card, self))
            if found[-1].listed:
                return Case(name, history, found[-1], label)
        return Case(name, history, min(found, key=lambda answer: (_TELLING.index(answer.cause), -answer.score)))

    def lost_the_list(self, crawl: int) -> bool:
        if crawl not in self._lost:
            gone = sum(1 for _ in self._vanished(crawl))
            self._lost[crawl] = gone > 2 and sum(1 for _ in islice(self._confirmed(crawl), gone)) < gone
        return self._lost[crawl]

    def serves_the_list(self, crawl: int) -> bool:
        if crawl not in self._served:
            self._served[crawl] = any(age >= DEAD_DAYS * DAY for age in self._confirmed(crawl))
        return self._served[crawl]

    def _vanished(self, crawl: int) -> Iterator[Visit]:
        """The visits in which a listed site first failed to resolve."""
        for visit, before, _ in self._rechecks(crawl, "v.state = 'nxdomain'"):
            if before[-1].state != State.NXDOMAIN:
                yield visit

    def _confirmed(self, crawl: int) -> Iterator[float]:
        """For each listed site that was fetched and found to belong still, how long it had been listed."""
        # A site that answered only as `www.` may have slipped past a filter that matches whole names.
        direct = "coalesce(nullif(v.redirects, ''), v.url) GLOB 'http*://' || t.host || '[/:]*'"
        for visit, _, since in self._rechecks(crawl, f"{self.suspicious()} AND {direct}"):
            if self._lists(visit):
                yield visit.time - since

    def _rechecks(self, crawl: int, condition: str) -> Iterator[tuple[Visit, list[Visit], float]]:
        """A crawl's visits to hosts that a DNS list had, each with the visits before and the time it was listed."""
        visits = f"SELECT {_VISIT} FROM visits v {VERDICT} CROSS JOIN targets t ON t.id = v.target WHERE"
        suspect = f"EXISTS (SELECT 1 FROM visits v {VERDICT} WHERE v.target = t.id AND {self.suspicious()})"
        sql = f"{visits} v.id >= :first AND v.id < :end AND {condition} AND {suspect}"
        for row in self.run.query(sql, first=self._first_visit(crawl), end=self._first_visit(crawl + 1)):
            visit = Visit._make(row)
            earlier = f"{visits} v.target = :target AND v.crawl < :crawl ORDER BY v.id"
            before = list(map(Visit._make, self.run.query(earlier, target=visit.target, crawl=crawl)))
            listing = next(filter(self._lists, before), None)
            if listing and self._is_dns_entry(listing):
                yield visit, before, listing.time

    def _lists(self, visit: Visit) -> bool:
        found = (finding(visit, label, self.policy.threshold, self.run.card) for label in self.policy.labels)
        return any(answer and answer.listed for answer in found)

    def _is_dns_entry(self, listing: Visit) -> bool:
        name, _, answer, _ = self._case(listing.site, [listing])
        return answer.listed and not is_page(name) and not is_address(name)

    def _first_visit(self, crawl: int) -> int:
        """Visits are appended, so each crawl's ids are one range."""
        (last,) = self.run.query("SELECT max(id) FROM visits").fetchone()
        sql = "SELECT crawl FROM visits WHERE id >= :id ORDER BY id LIMIT 1"
        return bisect_left(range(last + 1), crawl, key=lambda n: self.run.query(sql, id=n).fetchone()[0])


def outcome(run: Run, threshold: float | None = None) -> str:
    """An SQL expression on `v` and `d`: 'judged', 'unsure', or the state that left the visit with no verdict."""
    card = run.card
    bars = " ".join(f"WHEN {_quoted(label)} THEN {card.threshold(label, threshold)!r}" for label in card.labels)
    unsure = f"d.confidence < CASE d.best {bars} END" + f" AND d.confidence >= {CLEAR}" * card.multi_label
    return f"iif(v.state = 'scored' AND d.readable, iif({unsure}, 'unsure', 'judged'), {SHOWN_STATE})"


def outcomes(run: Run, threshold: float | None = None) -> dict[str, int]:
    """How many sites had each `outcome` at their latest visit."""
    sql = f"""SELECT {outcome(run, threshold)}, count(*) FROM targets t NOT INDEXED
        CROSS JOIN visits v ON v.id = t.visit {VERDICT} WHERE t.kind = 0 GROUP BY 1"""
    return dict(run.query(sql))


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
