"""Which sites need a person's decision, and how that decision is saved."""

import time
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple

from classifier.document import joined
from crawler.publish.wording import facts
from crawler.rows import Row
from crawler.standing.names import lineage, protection
from crawler.standing.overrides import record
from crawler.standing.policy import Policy, known_labels
from crawler.standing.rules import DAY, Cause
from crawler.standing.standings import Case, Judge, outcome
from crawler.store.publications import Ledger
from crawler.store.run import VERDICT, Run
from crawler.terminal import plural, printable

NEW_DAYS = 7


class Need(StrEnum):
    NEW = "new"
    UNSURE = "unsure"
    UNJUDGED = "unjudged"


class Question(NamedTuple):
    need: Need
    case: Case
    row: Row
    demand: str


class Review:
    """The open questions of a run, for the given labels or else those of its lists."""

    def __init__(self, ledger: Ledger, labels: Iterable[str] = ()) -> None:
        self.ledger = ledger
        self.run: Run = ledger.run
        self.lists = ledger.lists()
        policies = ledger.policies()
        self.policy = Policy(
            known_labels(labels, [self.run]) or tuple(sorted({label for each in policies for label in each.labels})),
            policies[0].threshold,
            tuple(file for each in policies for file in each.allow),
            tuple(file for each in policies for file in each.block),
        )
        self.judge = Judge(self.run, self.policy)
        self._asked: set[str] = set()

    def questions(self, needs: Iterable[Need] = Need) -> Iterator[Question]:
        """Most requested first. A site with a decision is not asked about again, nor one that cannot be listed."""
        wanted = set(needs)
        sql = f"""SELECT t.site, t.hits, t.rank, {outcome(self.run, self.policy.threshold)} AS outcome
            FROM targets t NOT INDEXED CROSS JOIN visits v ON v.id = t.visit {VERDICT}
            WHERE t.kind = 0 AND v.state NOT IN ('invalid', 'excluded')
                AND (outcome != 'judged' OR {self.judge.suspicious()})
            ORDER BY t.hits DESC NULLS LAST, t.rank NULLS LAST, t.id"""
        for site, hits, rank, result in self.run.query(sql):
            case = self.judge.case(site)
            if (need := self._need(case, result)) in wanted and need and case.name not in self._asked:
                self._asked.add(case.name)
                demand = plural(hits, "request") if hits else f"rank {rank:,}" if rank else ""
                yield Question(need, case, self.run.history(site, self.policy.threshold)[-1], demand)

    def describe(self, question: Question) -> list[str]:
        answer = question.case.standing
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
        return record(self.run, question.row.site, True, self.policy.labels)

    def block(self, question: Question, label: str = "") -> Path:
        """Block under the given label, or else under the likeliest of those being reviewed."""
        row = question.row
        scores = row.scores | ({row.self_label: 2.0} if row.self_label else {})
        labels = known_labels([label], [self.run]) if label else self.policy.labels
        if not label and any(each in scores for each in labels):
            labels = (max(labels, key=lambda each: scores.get(each, 0)),)
        return record(self.run, row.site, False, labels)

    def _need(self, case: Case, result: str) -> Need | None:
        if case.standing.cause in (Cause.ALLOWED, Cause.BLOCKED, Cause.EXPIRED) or protection(case.name):
            return None
        if case.standing.listed and self._is_new(case.name):
            return Need.NEW
        return None if result == "judged" else Need.UNSURE if result == "unsure" else Need.UNJUDGED

    def _is_new(self, name: str) -> bool:
        """Whether it waits to be published, or was added last time or in the last few days."""
        for published in self.lists:
            for each in lineage(name):
                found = self.ledger.record(published, each)
                if found and found.change.listed:
                    recent = time.time() - found.time < NEW_DAYS * DAY
                    if found.publication != published.publication and not recent:
                        return False
        return True
