"""Which linked sites to visit next: the most promising, but not so that one link farm takes the budget.

A farm is many names under one registered domain, many sites on one address, or sites that link to each other. The
first two have a limit. Against the third, a lead is worth the less, the more has been spent on its relatives.
"""

import heapq
from collections import Counter, defaultdict, deque
from collections.abc import Sequence

from classifier.domains import registered_domain
from crawler.store.leads import Candidate, Followed

FULL_PROMISE = 2  # one sure page and telling words; more links only break ties, since a farm has any number
SMALLEST_LIMIT = 10


def choose(candidates: Sequence[Candidate], followed: Sequence[Followed], count: int, budget: int) -> list[int]:
    """`candidates` come best first."""
    parents = {each.id: each.found_by for each in followed}
    addresses = {each.id: each.ip for each in followed}
    on_address = Counter(filter(None, addresses.values()))
    in_domain = Counter(registered_domain(each.host) for each in followed)
    domain_limit, address_limit = max(SMALLEST_LIMIT, budget // 10), max(2 * SMALLEST_LIMIT, budget // 4)

    def relatives(finder: int | None) -> list[object]:
        """The listed site that a finder descends from, the first link on the way from there, and its address."""
        line = [finder]
        while line[-1] in parents and parents[line[-1]] not in line:
            line.append(parents[line[-1]])
        return [*line[-2:], *filter(None, [addresses.get(finder or 0)])]

    spent = Counter(group for each in followed for group in relatives(each.found_by))
    by_finder: dict[int | None, deque[Candidate]] = defaultdict(deque)
    for each in candidates:
        if on_address[addresses.get(each.found_by or 0) or ""] < address_limit:
            by_finder[each.found_by].append(each)

    def rank(finder: int | None) -> tuple[float, float, int, int | None]:
        best = by_finder[finder][0]
        worth = min(best.promise, FULL_PROMISE) / (1 + sum(spent[group] for group in relatives(finder)))
        return -worth, -best.promise, best.id, finder

    heap, chosen = sorted(map(rank, by_finder)), list[int]()
    while heap and len(chosen) < count:
        worth, *_, finder = heapq.heappop(heap)
        # A rank that has fallen only a little stands, or every choice would rank all of a large farm again.
        if rank(finder)[0] <= 0.9 * worth:
            best = by_finder[finder].popleft()
            if in_domain[domain := registered_domain(best.host)] < domain_limit:
                in_domain[domain] += 1
                spent.update(relatives(finder))
                chosen.append(best.id)
        if by_finder[finder]:
            heapq.heappush(heap, rank(finder))
    return chosen
