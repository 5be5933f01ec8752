"""Which sites need a person's decision, and in what order."""

import time
from collections.abc import Iterable, Iterator
from enum import StrEnum
from textwrap import wrap
from typing import NamedTuple

from classifier.document import joined
from classifier.state import State
from crawler.publish.decide import decide, labels_meant
from crawler.publish.review.hosts import gave_no_site, is_part_of_another
from crawler.publish.wording import seeming_change, visit_fields
from crawler.standing.evidence import AGAINST, DAY, Cause, score_of
from crawler.standing.names import lineage, protection
from crawler.standing.policy import policies_of
from crawler.standing.run import Run
from crawler.standing.standings import SiteStanding, Standings
from crawler.store.publications import Policy, Publications
from crawler.store.records import Visit
from crawler.terminal import plural, printable

NEW_DAYS = 7


class Need(StrEnum):
    """In the order of the queue."""

    NEW = "new"
    SUSPECT = "suspect"
    CHANGED = "changed"
    UNSURE = "unsure"
    UNJUDGED = "unjudged"


CAPTIONS = {Need.NEW: "newly listed", Need.CHANGED: "listed, but seems to have changed"}


class Question(NamedTuple):
    need: Need
    site: str
    target: int


class Review:
    """The open questions of a run, for the given labels or else those of its lists."""

    def __init__(self, run: Run, publications: Publications, labels: Iterable[str] = ()) -> None:
        self.publications = publications
        self.run = run
        self.lists = publications.lists()
        policies = policies_of(publications, run.card)
        self.policy = Policy(
            labels_meant(run.store, labels) or tuple(sorted({label for each in policies for label in each.labels})),
            policies[0].threshold,
            tuple(file for each in policies for file in each.allow),
            tuple(file for each in policies for file in each.block),
            any(each.suspects for each in policies),
        )
        self.standings = Standings(run.store, self.policy)

    def questions(self, needs: Iterable[Need] = Need) -> Iterator[Question]:
        """Each site once. One with a decision is not asked about again, nor is one that no verdict can list."""
        wanted, asked = set(needs), set()
        finders = (self._new, self._suspects, self._changed, self._unsure, self._unjudged)
        for need, find in zip(Need, finders, strict=True):
            for name, site, target in find() if need in wanted else ():
                if name not in asked:
                    asked.add(name)
                    yield Question(need, site, target)

    def describe(self, question: Question) -> list[str]:
        found = self.standings.of(question.site)
        answer = found.standing
        visit = answer.visit if question.need is Need.NEW and answer.visit else found.history[-1]
        demand = plural(visit.hits, "request") if visit.hits else f"rank {visit.rank:,}" if visit.rank else ""
        lines = [f"{question.site}: {', '.join(filter(None, (CAPTIONS.get(question.need, question.need), demand)))}"]
        if answer.listed or answer.cause is Cause.SUSPECT:
            lines.append(f"  {'Listed' if answer.listed else 'Suspect':<10} because {answer.reason}")
        if answer.changed:
            lines.append(f"  {'Changed':<10} {seeming_change(answer.changed, self.run.card)}")
        lines += (f"  {line}" for line in list(visit_fields(self.run, visit, self.policy))[2:])
        return [*map(printable, lines), *self.excerpt(question.site, 280)]

    def text(self, site: str, length: int) -> str:
        pages = self.run.documents(site)
        return " ".join(printable(joined(pages).body[: 4 * length]).split())[:length] if pages else ""

    def excerpt(self, site: str, length: int) -> list[str]:
        return [f"  | {line}" for line in wrap(self.text(site, length), 96)]

    def allow(self, site: str) -> list[str]:
        return decide(self.run.store, [site], True, self.policy.labels)

    def block(self, site: str, label: str = "") -> list[str]:
        """Under the given label, or else under the likeliest of those being reviewed."""
        labels = labels_meant(self.run.store, [label]) if label else self._likeliest(site)
        return decide(self.run.store, [site], False, labels)

    def _likeliest(self, site: str) -> tuple[str, ...]:
        found = self.standings.of(site)
        if found.standing.cause in (Cause.MODEL, Cause.SELF_LABEL, Cause.SUSPECT):
            return (found.label,)
        scores = {
            label: score_of(visit, label, self.run.card) for visit in found.history[-1:] for label in self.policy.labels
        }
        return (max(scores, key=scores.__getitem__),) if any(scores.values()) else self.policy.labels

    def _new(self) -> Iterator[tuple[str, str, int]]:
        """The least certain first, since a wrong listing is likeliest there."""
        listed = (each for each in self.standings.ever_labelled() if _is_listed_on_evidence(each))
        return _in_order((self._certainty(each), each) for each in listed if self._is_new(each.name))

    def _suspects(self) -> Iterator[tuple[str, str, int]]:
        return _in_order((0, each) for each in self.standings.suspects() if not self._is_settled_above(each))

    def _changed(self) -> Iterator[tuple[str, str, int]]:
        return _in_order((0, each) for each in self.standings.ever_labelled() if each.standing.changed)

    def _unsure(self) -> Iterator[tuple[str, str, int]]:
        """Doubt between two harmless topics is nobody's concern."""
        card, labels = self.run.card, self.policy.labels
        visits = (visit for visit in self.run.store.latest_by_demand() if visit.state == State.SCORED)
        doubtful = (visit for visit in visits if any(score_of(visit, label, card) >= AGAINST for label in labels))
        return map(_key, filter(_is_open, (self.standings.of(visit.site) for visit in doubtful)))

    def _unjudged(self) -> Iterator[tuple[str, str, int]]:
        for visit in self.run.store.latest_by_demand():
            if visit.state != State.SCORED and not gave_no_site(visit):
                found = self.standings.of(visit.site)
                is_unread = all(each.state != State.SCORED for each in found.history)
                if is_unread and _is_open(found) and not is_part_of_another(found, self.standings):
                    yield _key(found)

    def _is_settled_above(self, suspect: SiteStanding) -> bool:
        """A suspect under a listed name is blocked with it, and a machine's host is for its main site to answer for."""
        above = [self.standings.of(parent) for parent in lineage(suspect.name)[1:-1]]
        is_no_site = gave_no_site(suspect.history[-1])
        return any(each.standing.listed or (is_no_site and each.history) for each in above)

    def _certainty(self, found: SiteStanding) -> float:
        visit = found.standing.visit
        return score_of(visit, found.label, self.run.card) if visit and found.standing.cause is Cause.MODEL else 1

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


def _is_listed_on_evidence(found: SiteStanding) -> bool:
    return found.standing.cause in (Cause.MODEL, Cause.SELF_LABEL)


def _is_open(found: SiteStanding) -> bool:
    return found.standing.cause in (Cause.UNJUDGED, Cause.OTHER_TOPIC, Cause.CLEARED) and not protection(found.name)


def _key(found: SiteStanding) -> tuple[str, str, int]:
    return found.name, found.history[-1].site, found.history[-1].target


def _in_order(ranked: Iterable[tuple[float, SiteStanding]]) -> Iterator[tuple[str, str, int]]:
    """Between equals, the most requested first. Only keys are held: there may be a great many."""
    keys = sorted((rank, *_demand(found.history[-1]), _key(found)) for rank, found in ranked)
    return (each[-1] for each in keys)


def _demand(visit: Visit) -> tuple[int, float]:
    return -(visit.hits or 0), visit.rank or float("inf")
