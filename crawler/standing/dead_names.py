"""When a listed name has died, and is not merely hidden by the filter that the list feeds."""

from collections.abc import Iterator, Sequence
from itertools import islice
from urllib.parse import urlsplit

from classifier.domains import is_address
from classifier.state import State
from crawler.standing.evidence import DAY, Cause, Standing, day, finding
from crawler.standing.names import is_page, name_of, protection
from crawler.standing.overrides import Overrides
from crawler.store.publications import Policy
from crawler.store.reader import Reader
from crawler.store.records import Visit

DEAD_CRAWLS = 3
DEAD_DAYS = 7


class DeadNames:
    """The rest of a run shows whether the resolver of a crawl was applying the list."""

    def __init__(self, store: Reader, policy: Policy, overrides: Overrides) -> None:
        self._store = store
        self._policy = policy
        self._overrides = overrides
        self._lost: dict[int, bool] = {}
        self._served: dict[int, bool] = {}

    def expiry(self, dead: Sequence[Visit], label: str) -> Standing | None:
        """`dead` has the visits since a listed site's name stopped resolving."""
        first, last = dead[0], dead[-1]
        if last.time - first.time < DEAD_DAYS * DAY or (crawls := len({visit.crawl for visit in dead})) < DEAD_CRAWLS:
            return None
        if self._lost_the_list(first.crawl) or not self._serves_the_list(last.crawl):
            return None
        checks = f"{crawls} checks from {day(first.time)} to {day(last.time)}"
        return Standing(False, Cause.EXPIRED, f"its name did not exist in {checks}, so it is no longer {label}", last)

    def _lost_the_list(self, crawl: int) -> bool:
        """Whether the listed names stopped resolving together in this crawl."""
        if crawl not in self._lost:
            gone = sum(before[-1].state != State.NXDOMAIN for _, before, _ in self._rechecks(crawl, State.NXDOMAIN))
            self._lost[crawl] = gone > 2 and sum(1 for _ in islice(self._confirmed(crawl), gone)) < gone
        return self._lost[crawl]

    def _serves_the_list(self, crawl: int) -> bool:
        """Whether this crawl reached a site that had long been listed."""
        if crawl not in self._served:
            self._served[crawl] = any(age >= DEAD_DAYS * DAY for age in self._confirmed(crawl))
        return self._served[crawl]

    def _confirmed(self, crawl: int) -> Iterator[float]:
        """For each listed site that was fetched and found to belong still, how long it had been listed."""
        for visit, _, since in self._rechecks(crawl, State.SCORED):
            # A site that answered only as `www.` may have slipped past a filter that matches whole names.
            asked = urlsplit((visit.redirects or visit.url or "").partition(" ")[0]).hostname
            if asked == visit.host and not visit.archived and self._lists(visit):
                yield visit.time - since

    def _rechecks(self, crawl: int, state: State) -> Iterator[tuple[Visit, list[Visit], float]]:
        """A crawl's visits to hosts that a DNS list had, each with the visits before and the time it was listed."""
        for visit in self._store.revisits(crawl, state, self._policy.labels):
            before = [each for each in self._store.history(visit.site) if each.crawl < crawl]
            listing = next(filter(self._lists, before), None)
            if listing and self._is_dns_entry(name_of(visit.site)):
                yield visit, before, listing.time

    def _lists(self, visit: Visit) -> bool:
        found = (finding(visit, label, self._policy.threshold, self._store.card) for label in self._policy.labels)
        return any(answer and answer.listed for answer in found)

    def _is_dns_entry(self, name: str) -> bool:
        is_allowed = self._overrides.allowing(name, self._policy.labels)
        return not (is_allowed or protection(name) or is_page(name) or is_address(name))
