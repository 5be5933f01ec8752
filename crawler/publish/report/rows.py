"""A run's rows, packed so that a browser can search a million of them.

Each chunk is three gzipped parts in base64, which no text from a page can break out of: fixed-width numbers to
filter and sort by, the names and titles to search, and the details, unpacked only for the rows on screen.
"""

import base64
import struct
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from isal import igzip

from classifier.state import State
from crawler.standing.entries import sites_named
from crawler.standing.policy import Policy
from crawler.standing.rules import Cause
from crawler.standing.standings import Case, Judge, outcome
from crawler.store.layout import unpack_scores
from crawler.store.run import VERDICT, Run
from crawler.terminal import printable

CHUNK = 20_000
BINS = 20
STANDINGS = ("", "listed", "allowed", "protected", "cleared", "expired")
_STANDING = {Cause.ALLOWED: 2, Cause.PROTECTED: 3, Cause.CLEARED: 4, Cause.EXPIRED: 5}
_LISTED = 1
_NUMBERS = struct.Struct("<BBHII")  # state, standing, confidence in thousandths, label set, hits or rank
_NO_CONFIDENCE = 0xFFFF


class Table:
    """Its counts are complete once `chunks` is exhausted."""

    def __init__(self, run: Run, policies: Sequence[Policy]) -> None:
        self.run = run
        self.policies = policies
        self.state_names = [state.value for state in State]
        self.states: Counter[str] = Counter()
        self.label_sets: dict[tuple[str, ...], int] = {(): 0}
        self.label_counts = [0]
        self.histogram: Counter[tuple[int, bool]] = Counter()  # by bin, and whether the site has a label
        self.unsure = self.listed = 0
        self.problems: list[str] = []
        self.first_rows: list[tuple[str, str, str]] = []  # for a reader that runs no scripts
        self.has_hits = run.query("SELECT 1 FROM targets WHERE hits LIMIT 1").fetchone() is not None
        (last,) = run.query("SELECT coalesce(max(id), 0) FROM targets").fetchone()
        self._standing_of = array("I", [0]) * (last + 1)  # by target, a place in `_standings`
        self._standings: list[tuple[int, str]] = [(0, "")]
        self._find_standings()

    def chunks(self) -> Iterator[str]:
        sql = f"""SELECT t.id, t.site, coalesce(substr(v.title, 1, 90), ''), {outcome(self.run)}, d.best, d.confidence,
                {"d.scores" if self.run.card.multi_label else "NULL"},
                min(max(coalesce({"t.hits" if self.has_hits else "t.rank"}, 0), 0), {2**32 - 1}),
                CAST(v.time / 86400 AS INTEGER), v.reason, d.evidence, iif(v.offsite, substr(v.url, 1, 200), NULL),
                v.self_label
            FROM targets t NOT INDEXED CROSS JOIN visits v ON v.id = t.visit {VERDICT} WHERE t.kind = 0"""
        cursor = self.run.query(sql)
        while rows := cursor.fetchmany(CHUNK):
            parts = (base64.b64encode(igzip.compress(part, 2)).decode() for part in self._pack(rows))
            yield " ".join(parts) + "\n"

    def _pack(self, rows: Sequence[Any]) -> tuple[bytes, bytes, bytes]:
        state_number = {name: n for n, name in enumerate(self.state_names)}
        numbers, texts, details = [], [], []
        for target, site, title, result, best, confidence, scores, demand, day, reason, words, offsite, own in rows:
            state, labels, thousandths = result, 0, _NO_CONFIDENCE
            if result in ("judged", "unsure"):
                state, thousandths = "scored", min(int(confidence * 1000), 999)
                labels = self._count(result, best, scores, thousandths)
            self.states[state] += 1
            standing, because = self._standings[self._standing_of[target]]
            self.listed += standing == _LISTED
            numbers.append(_NUMBERS.pack(state_number[state], standing, thousandths, labels, demand))
            texts.append(f"{_one_line(site)}\t{_one_line(title)}\n")
            details.append((day, reason, msgspec.json.decode(words)[:5] if words else (), offsite, own, because))
            if len(self.first_rows) < 100:
                self.first_rows.append((site, state, best if result == "judged" else ""))
        return b"".join(numbers), "".join(texts).encode(), msgspec.json.Encoder().encode_lines(details)

    def _count(self, result: str, best: str, scores: bytes | None, thousandths: int) -> int:
        """Count a scored site, and return the number of its set of labels."""
        names = tuple(self.run.card.decide(unpack_scores(scores))) if scores else (best,) * (result == "judged")
        number = self.label_sets.setdefault(names, len(self.label_sets))
        if number == len(self.label_counts):
            self.label_counts.append(0)
        self.label_counts[number] += 1
        self.unsure += result == "unsure"
        self.histogram[thousandths * BINS // 1000, result == "judged"] += 1
        return number

    def _find_standings(self) -> None:
        places = {self._standings[0]: 0}
        for policy in self.policies:
            judge = Judge(self.run, policy)
            self.problems += [problem for problem in judge.overrides.problems if problem not in self.problems]
            for _, history, answer, _ in _cases(judge):
                kind = _LISTED if answer.listed else _STANDING.get(answer.cause)
                if not kind:
                    continue
                if (place := places.setdefault((kind, answer.reason), len(places))) == len(self._standings):
                    self._standings.append((kind, answer.reason))
                for visit in history:
                    if self._standings[self._standing_of[visit.target]][0] != _LISTED:
                        self._standing_of[visit.target] = place


def _cases(judge: Judge) -> Iterator[Case]:
    yield from judge.suspects()
    for override in judge.overrides:
        yield from map(judge.case, sites_named(judge.run, override.name))


def _one_line(text: str) -> str:
    return text if text.isprintable() else printable(text)
