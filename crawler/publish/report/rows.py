"""A run's rows, packed so that a browser can search a million of them.

Each chunk is three gzipped parts in base64, which no text from a page can break out of: fixed-width numbers to
filter and sort by, the names and titles to search, and the details, unpacked only for the rows on screen.
"""

import base64
import struct
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import msgspec
from isal import igzip

from classifier.state import State
from crawler.standing.entries import sites_named
from crawler.standing.evidence import DAY, JUDGED, UNSURE, Cause, labels_of, outcome
from crawler.standing.run import Run
from crawler.standing.standings import SiteStanding, Standings
from crawler.store.layout import unpack_scores
from crawler.store.publications import Policy
from crawler.store.records import Visit
from crawler.terminal import printable

CHUNK = 20_000
BINS = 20
STANDINGS = ("", "listed", "allowed", "protected", "cleared", "expired")
_STANDING = {Cause.ALLOWED: 2, Cause.PROTECTED: 3, Cause.CLEARED: 4, Cause.EXPIRED: 5}
_LISTED = 1
_NUMBERS = struct.Struct("<BBHII")  # state, standing, confidence in thousandths, label set, hits or rank
_NO_CONFIDENCE = 0xFFFF


class PackedRows:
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
        self.has_hits = run.store.has_hits()
        self._standing_of: dict[int, int] = {}  # by target, a place in `_standings`
        self._standings: list[tuple[int, str]] = [(0, "")]
        self._find_standings()

    def chunks(self) -> Iterator[str]:
        visits = self.run.store.latest()
        while rows := list(islice(visits, CHUNK)):
            parts = (base64.b64encode(igzip.compress(part, 2)).decode() for part in self._pack(rows))
            yield " ".join(parts) + "\n"

    def _pack(self, visits: Sequence[Visit]) -> tuple[bytes, bytes, bytes]:
        state_number = {name: n for n, name in enumerate(self.state_names)}
        numbers, texts, details = [], [], []
        for visit in visits:
            result, names = outcome(visit, self.run.card), labels_of(visit, self.run.card)
            labels, thousandths = 0, _NO_CONFIDENCE
            if result in (JUDGED, UNSURE) and visit.scores:
                thousandths = min(int(max(unpack_scores(visit.scores)) * 1000), 999)
                labels = self._count(result, tuple(names), thousandths)
            self.states[visit.state] += 1
            standing, because = self._standings[self._standing_of.get(visit.target, 0)]
            self.listed += standing == _LISTED
            demand = min(max((visit.hits if self.has_hits else visit.rank) or 0, 0), 2**32 - 1)
            numbers.append(_NUMBERS.pack(state_number[visit.state], standing, thousandths, labels, demand))
            texts.append(f"{_one_line(visit.site)}\t{_one_line((visit.title or '')[:90])}\n")
            words = msgspec.json.decode(visit.evidence)[:5] if visit.evidence else ()
            offsite = (visit.url or "")[:200] if visit.offsite else None
            details.append((int(visit.time / DAY), visit.reason, words, offsite, visit.self_label, because))
            if len(self.first_rows) < 100:
                self.first_rows.append((visit.site, visit.state, names[0] if names else ""))
        return b"".join(numbers), "".join(texts).encode(), msgspec.json.Encoder().encode_lines(details)

    def _count(self, result: str, names: tuple[str, ...], thousandths: int) -> int:
        """Count a scored site, and return the number of its set of labels."""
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
            standings = Standings(self.run.store, policy)
            self.problems += [problem for problem in standings.overrides.problems if problem not in self.problems]
            for _, history, answer, _ in _decided(standings):
                kind = _LISTED if answer.listed else _STANDING.get(answer.cause)
                if not kind:
                    continue
                if (place := places.setdefault((kind, answer.reason), len(places))) == len(self._standings):
                    self._standings.append((kind, answer.reason))
                for visit in history:
                    if self._standings[self._standing_of.get(visit.target, 0)][0] != _LISTED:
                        self._standing_of[visit.target] = place


def _decided(standings: Standings) -> Iterator[SiteStanding]:
    yield from standings.ever_labelled()
    for override in standings.overrides:
        yield from map(standings.of, sites_named(standings.store, override.name))


def _one_line(text: str) -> str:
    return text if text.isprintable() else printable(text)
