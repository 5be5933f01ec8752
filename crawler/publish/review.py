"""Which sites need a person's decision, and how that decision is saved."""

import time
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple

from classifier.document import joined
from classifier.state import State
from crawler.publish.wording import facts
from crawler.rows import Row
from crawler.standing.evidence import DAY, JUDGED, UNSURE, Cause, outcome
from crawler.standing.names import lineage, protection
from crawler.standing.overrides import record
from crawler.standing.policy import known_labels, policies_of
from crawler.standing.run import Run
from crawler.standing.standings import SiteStanding, Standings
from crawler.store.publications import Policy, Publications
from crawler.terminal import plural, printable

NEW_DAYS = 7


class Need(StrEnum):
    NEW = "new"
    UNSURE = "unsure"
    UNJUDGED = "unjudged"


class Question(NamedTuple):
    need: Need
    decided: SiteStanding
    row: Row
    demand: str


class Review:
    """The open questions of a run, for the given labels or else those of its lists."""

    def __init__(self, run: Run, publications: Publications, labels: Iterable[str] = ()) -> None:
        self.publications = publications
        self.run = run
        self.lists = publications.lists()
        policies = policies_of(publications, run.card)
        self.policy = Policy(
            known_labels(labels, [self.run.store])
            or tuple(sorted({label for each in policies for label in each.labels})),
            policies[0].threshold,
            tuple(file for each in policies for file in each.allow),
            tuple(file for each in policies for file in each.block),
        )
        self.standings = Standings(run.store, self.policy)
        self._asked: set[str] = set()

    def questions(self, needs: Iterable[Need] = Need) -> Iterator[Question]:
        """Most requested first. A site with a decision is not asked about again, nor one that cannot be listed."""
        wanted = set(needs)
        for visit in self.run.store.latest_by_demand():
            result, hits, rank = outcome(visit, self.run.card, self.policy.threshold), visit.hits, visit.rank
            is_plain = result == JUDGED and not (
                visit.self_label or self.run.card.multi_label or visit.best in self.policy.labels
            )
            if is_plain or visit.state in (State.INVALID, State.EXCLUDED):
                continue
            decided = self.standings.of(visit.site)
            if (need := self._need(decided, result)) in wanted and need and decided.name not in self._asked:
                self._asked.add(decided.name)
                demand = plural(hits, "request") if hits else f"rank {rank:,}" if rank else ""
                yield Question(need, decided, self.run.row(visit, self.policy.threshold), demand)

    def describe(self, question: Question) -> list[str]:
        answer = question.decided.standing
        kind = "newly listed" if question.need is Need.NEW else question.need
        lines = [f"{question.row.site}: {', '.join(filter(None, (kind, question.demand)))}"]
        if answer.listed:
            lines.append(f"  {'Listed':<10} because {answer.reason}")
        lines += (f"  {line}" for line in list(facts(question.row, self.run.card, self.policy))[2:])
        return [*map(printable, lines), *self.excerpt(question, 280)]

    def excerpt(self, question: Question, length: int) -> list[str]:
        pages = self.run.documents(question.row.site)
        text = printable(joined(pages).body[: 4 * length]) if pages else ""
        return [f"  | {line}" for line in wrap(" ".join(text.split())[:length], 96)]

    def allow(self, question: Question) -> Path:
        return record(self.run.folder, question.row.site, True, self.policy.labels)

    def block(self, question: Question, label: str = "") -> Path:
        """Block under the given label, or else under the likeliest of those being reviewed."""
        row = question.row
        scores = row.scores | ({row.self_label: 2.0} if row.self_label else {})
        labels = known_labels([label], [self.run.store]) if label else self.policy.labels
        if not label and any(each in scores for each in labels):
            labels = (max(labels, key=lambda each: scores.get(each, 0)),)
        return record(self.run.folder, row.site, False, labels)

    def _need(self, decided: SiteStanding, result: str) -> Need | None:
        if decided.standing.cause in (Cause.ALLOWED, Cause.BLOCKED, Cause.EXPIRED) or protection(decided.name):
            return None
        if decided.standing.listed and self._is_new(decided.name):
            return Need.NEW
        return None if result == JUDGED else Need.UNSURE if result == UNSURE else Need.UNJUDGED

    def _is_new(self, name: str) -> bool:
        """Whether it waits to be published, or was added last time or in the last few days."""
        for published in self.lists:
            for each in lineage(name):
                found = self.publications.last_change(published, each)
                if found and found.change.listed:
                    recent = time.time() - found.time < NEW_DAYS * DAY
                    if found.publication != published.publication and not recent:
                        return False
        return True
