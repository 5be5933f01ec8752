"""The rows of the report's two tables, and the counts that come from the same pass."""

import struct
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from classifier.state import State
from crawler.publish.in_use import ListInUse
from crawler.publish.report.packing import PackedRow, line
from crawler.publish.report.standings import StandingColumn
from crawler.standing.evidence import DAY, JUDGED, UNSURE, labels_of, outcome
from crawler.store.reader import Reader

BINS = 20
CHANGE_DAYS = 30
UNJUDGED, NOT_CHECKED = "unjudged", "not checked"
STATES = (*(state.value for state in State), NOT_CHECKED)
VERDICTS = (JUDGED, UNSURE, UNJUDGED, NOT_CHECKED)
# State, verdict, standing, whether a suspect, confidence in thousandths, set of labels, and hits or rank.
_SITE = struct.Struct("<BBB?HII")
_CHANGE = struct.Struct("<??")  # whether it is an addition, and of the last publication
_NO_CONFIDENCE = 0xFFFF


class SiteRows:
    """Each site of a run, then each name that is only on a list or in a decision. Count after iterating."""

    def __init__(self, store: Reader, lists: Sequence[ListInUse], queue: Mapping[int, str]) -> None:
        self._store = store
        self._column = StandingColumn(lists)
        self.has_hits = store.has_hits()
        self.total = 0
        self.label_sets: dict[tuple[str, ...], int] = {(): 0}
        self.kinds: Counter[tuple[str, str, tuple[str, ...], int]] = Counter()  # state, verdict, labels and bin
        self.standings: Counter[int] = Counter()
        self.suspects = 0
        self.row_of = dict.fromkeys(queue, 0)  # by target, in the order of the queue
        self.first_rows: list[tuple[str, str, str]] = []  # for a reader that runs no scripts

    def __iter__(self) -> Iterator[PackedRow]:
        yield from self._sites()
        for name, (standing, because, _) in self._column.others():
            self.total += 1
            self.standings[standing] += 1
            numbers = _SITE.pack(len(STATES) - 1, len(VERDICTS) - 1, standing, False, _NO_CONFIDENCE, 0, 0)
            yield numbers, line(name), (because,)

    def _sites(self) -> Iterator[PackedRow]:
        card, sets = self._store.card, self.label_sets
        state_number = {name: n for n, name in enumerate(STATES)}
        for row, visit in enumerate(self._store.latest_in_brief()):
            labels = tuple(labels_of(visit, card))
            verdict = JUDGED if labels else outcome(visit, card)
            if verdict in (JUDGED, UNSURE):
                thousandths = min(int(visit.confidence * 1000), 999)
            else:
                verdict, thousandths = UNJUDGED, _NO_CONFIDENCE
            self.kinds[visit.state, verdict, labels, thousandths * BINS // 1000] += 1
            standing, because, is_suspect = self._column.of(visit.target, visit.site)
            if because:
                self.standings[standing] += 1
                self.suspects += is_suspect
            if visit.target in self.row_of:
                self.row_of[visit.target] = row
            if row < 100:
                self.first_rows.append((visit.site, visit.state, ", ".join(labels)))
            demand = (visit.hits if self.has_hits else visit.rank) or 0
            numbers = _SITE.pack(
                state_number[visit.state], VERDICTS.index(verdict), standing, is_suspect, thousandths,
                sets.setdefault(labels, len(sets)), demand if 0 <= demand < 2**32 else 0,
            )  # fmt: skip
            details = (
                because,
                int(visit.time / DAY),
                visit.reason,
                visit.evidence,
                visit.best,
                visit.moved_to,
                visit.self_label,
            )
            yield numbers, line(visit.site, visit.title or ""), details
        self.total = self.kinds.total()


class ChangeRows:
    """Every change of each list's last publication, and of those in the last few weeks."""

    def __init__(self, lists: Sequence[ListInUse]) -> None:
        self._lists = lists
        self.total = 0

    def __iter__(self) -> Iterator[PackedRow]:
        for number, each in enumerate(self._lists):
            if each.published:
                since = time.time() - CHANGE_DAYS * DAY
                for change, publication, when in each.history.changes_since(each.published, since):
                    self.total += 1
                    numbers = _CHANGE.pack(change.listed, publication == each.published.publication)
                    yield numbers, line(change.name), (change.reason, int(when / DAY), number)
