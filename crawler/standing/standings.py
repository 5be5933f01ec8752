"""Each site's standing in one run, under one policy. Lists, `why`, `review`, reports and rows all ask here.

A public suffix is never listed. Otherwise a person's decision is final, and only a person can list a protected host.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from classifier.domains import bare
from crawler.standing.dead_names import DeadNames
from crawler.standing.evidence import JUDGED, Cause, Standing, outcome
from crawler.standing.names import Protection, name_of, protection
from crawler.standing.overrides import Overrides
from crawler.standing.rules import by_history
from crawler.standing.suspicion import suspicion
from crawler.store.publications import Policy
from crawler.store.reader import Reader
from crawler.store.records import Visit


class SiteStanding(NamedTuple):
    name: str
    history: Sequence[Visit]
    standing: Standing
    label: str  # the one that the standing is about


class Standings:
    def __init__(self, store: Reader, policy: Policy, overrides: Overrides | None = None) -> None:
        self.store = store
        self.policy = policy
        self.overrides = Overrides([store], policy) if overrides is None else overrides
        self._dead_names = DeadNames(store, policy, self.overrides)
        self._is_listed = lru_cache(4096)(self._is_listed_on_evidence)

    def of(self, site: str, *labels: str) -> SiteStanding:
        """The standing of any site in normal form, visited or not, for some labels or else the policy's."""
        return self._decided(site, self._history(site), labels)

    def ever_labelled(self) -> Iterator[SiteStanding]:
        """Every site that some visit may have listed, in the order of their names. Blocks are not among them."""
        histories = self.store.histories_mentioning(self.policy.labels)
        return (self._decided(history[-1].site, history) for history in histories)

    def suspects(self) -> Iterator[SiteStanding]:
        labels = {*self.policy.labels, *map(str.casefold, self.policy.labels)}
        found = (self.of(visit.site) for visit in self.store.latest_with_hints(labels))
        return (each for each in found if each.standing.cause is Cause.SUSPECT)

    def outcomes(self) -> Counter[str]:
        """How many sites had each `outcome` at their latest visit."""
        card, threshold = self.store.card, self.policy.threshold
        highest = max(card.threshold(label, threshold) for label in card.labels)  # most pages pass every label's
        counts = Counter(outcome(visit, card, threshold) for visit in self.store.latest_short_of(highest))
        return counts + Counter({JUDGED: self.store.count_sites() - counts.total()})

    def _history(self, site: str) -> list[Visit]:
        return self.store.history(bare(site), f"www.{bare(site)}")

    def _decided(self, site: str, history: Sequence[Visit], labels: Sequence[str] = ()) -> SiteStanding:
        name, answers, best = name_of(site), {}, history[-1].best if history else None
        labels = labels or self.policy.labels or ("",)
        for label in sorted(labels, key=lambda label: label != best):  # what it is now comes before what it was
            answer = answers[label] = self._on_evidence(name, history, label)
            if answer.listed:
                return SiteStanding(name, history, answer, label)
        found = (SiteStanding(name, history, self._with_suspicion(name, history, answers[x], x), x) for x in labels)
        return min(found, key=lambda each: (not each.standing.listed, each.standing.cause.value, -each.standing.score))

    def _on_evidence(self, name: str, history: Sequence[Visit], label: str) -> Standing:
        override = self.overrides.ruling(name, label)
        if override and override.allows:
            return Standing(False, Cause.ALLOWED, f"it is allowed by {override.place}")
        if override:
            found = Standing(True, Cause.BLOCKED, f"it is blocked by {override.place}")
        else:
            found = by_history(history, label, self.policy.threshold, self.store.card, self._dead_names)
        if found.listed and (what := protection(name)) and (not override or what is Protection.PUBLIC_SUFFIX):
            return Standing(False, Cause.PROTECTED, f"it is {what}, although {found.reason}", found.visit)
        return found

    def _with_suspicion(self, name: str, history: Sequence[Visit], found: Standing, label: str) -> Standing:
        if not history or found.cause in (Cause.ALLOWED, Cause.PROTECTED):
            return found
        suspect = suspicion(history[-1], found, label, self.store, lambda site: self._is_listed(site, label))
        return suspect._replace(listed=self.policy.suspects) if suspect and not protection(name) else found

    def _is_listed_on_evidence(self, site: str, label: str) -> bool:
        """Suspicion is not passed on."""
        return self._on_evidence(name_of(site), self._history(site), label).listed
