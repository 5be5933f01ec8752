"""What a site's visits, taken together, say of one label.

What always holds:
- One visit that shows the label lists the site, however little text it had.
- Clearing takes a full page of the site's own, plainly about something else, on two visits some days apart.
- Otherwise only the death of its name takes a site off. A notice, a redirect or a failure leaves it as it stood.
- A listing from an archive gives way to the first newer page.
"""

from collections.abc import Sequence

from classifier.model.card import Card
from classifier.state import FULL_PAGE, State
from crawler.standing.dead_names import DeadNames
from crawler.standing.evidence import DAY, Cause, Standing, day, finding, occasion, shortfall
from crawler.store.records import Visit

CLEAR_DAYS = 3

NEVER_JUDGED = Standing(False, Cause.UNJUDGED, "no check has given a confident verdict on it")


def by_history(
    history: Sequence[Visit], label: str, threshold: float | None, card: Card, dead_names: DeadNames
) -> Standing:
    """`history` has the visits to both spellings of a site, oldest first."""
    current = NEVER_JUDGED
    answering: set[int] = set()
    dead: list[Visit] = []  # the visits since both spellings stopped resolving
    for visit in history:
        if visit.state == State.NXDOMAIN:
            answering.discard(visit.target)
            if current.listed and not answering:
                dead.append(visit)
                current = dead_names.expiry(dead, label) or current
            continue
        answering.add(visit.target)
        dead.clear()
        found = finding(visit, label, threshold, card)
        if found and (found.listed or current.cause in (Cause.UNJUDGED, Cause.OTHER_TOPIC)):
            current = found
        elif current.listed:
            current = _revisited(current, visit, found, label)
    if current is NEVER_JUDGED:
        doubts = (shortfall(visit, label, threshold, card) for visit in reversed(history))
        return next(filter(None, doubts), current)
    return current


def _revisited(listed: Standing, visit: Visit, against: Standing | None, label: str) -> Standing:
    """The standing of a listed site after a visit that did not show its label."""
    listing, first = listed.visit, listed.changed
    assert listing
    if listing.crawl == visit.crawl and listing.target != visit.target:
        return listed  # where `www.` and the bare name disagree, the one that lists the site counts
    if listing.archived and visit.state in (State.SCORED, State.PARKED) and not visit.offsite:
        reason = f"only an archive of {day(listing.time)} showed it as {label}, and its page {occasion(visit)} did not"
        return Standing(False, Cause.CLEARED, reason, visit)
    if against is None:
        return listed
    if visit.words is None:  # format 1 stored it, when one such visit was enough
        return against._replace(cause=Cause.CLEARED)
    if not (first and can_clear(first)):
        return listed._replace(changed=visit)
    if can_clear(visit) and visit.time - first.time >= CLEAR_DAYS * DAY:
        reason = f"{against.reason}, and had a full page about something else on {day(first.time)} too"
        return Standing(False, Cause.CLEARED, reason, visit)
    return listed


def can_clear(visit: Visit) -> bool:
    """Whether the page was a full one of the site's own."""
    return (visit.words or 0) >= FULL_PAGE and not (visit.offsite or visit.lone_page)
