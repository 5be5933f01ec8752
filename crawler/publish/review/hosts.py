"""Hosts that are not worth a person's time. Most of the names in a log are ones that only programs talk to."""

import re

from classifier.domains import bare, is_address, registered_domain
from classifier.state import State
from crawler.standing.evidence import Cause
from crawler.standing.names import lineage, protection
from crawler.standing.standings import SiteStanding, Standings
from crawler.store.records import Visit

_NOTHING_THERE = (
    State.NXDOMAIN, State.INVALID, State.EXCLUDED, State.REFUSED_ADDRESS, State.NOT_HTML, State.PARKED,
)  # fmt: skip
_NO_HOME_PAGE = (400, 404, 405, 410)
_NO_PAGE = (State.UNREACHABLE, State.HTTP_ERROR)
_SERVICES = (
    "ads?|analytics|apis?|assets?|auth|autodiscover|beacons?|cache|cdn|collector|config|crl|dl|edge|events?|gateway"
    "|graph|graphql|images?|imap|img|ingest|logs?|metrics?|mqtt|mx|ns|ntp|ocsp|pixel|push|rum|sdk|smtp|static|stats?"
    "|sync|telemetry|track|tracker|tracking|updates?|wss?"
)
_SERVICE_LABEL = re.compile(rf"(?:^|[._-])(?:{_SERVICES})\d*(?=[._-])|(?:^|\.)_|[0-9a-f]{{16}}")
_SERVICE_DOMAIN = re.compile(r"cdn|telemetry|analytics|(?:apis|static|usercontent)\.")


def gave_no_site(visit: Visit) -> bool:
    """Whether a visit that gave no verdict shows that there is nothing for a person to see."""
    if visit.state in _NOTHING_THERE or (visit.state == State.HTTP_ERROR and visit.http_status in _NO_HOME_PAGE):
        return True
    host = bare(visit.host)
    if is_address(host):
        return False
    domain = registered_domain(host)
    subdomain = host.removesuffix(domain)
    is_silent = visit.state in _NO_PAGE and bool(subdomain) and not protection(domain)
    return is_silent or bool(_SERVICE_LABEL.search(subdomain) or (not visit.title and _SERVICE_DOMAIN.search(domain)))


def is_part_of_another(found: SiteStanding, standings: Standings) -> bool:
    """Whether its main site is judged. A shared host, such as a blog platform, is nobody's main site."""
    for parent in lineage(found.name)[1:]:
        if protection(parent):
            return False
        main = standings.of(parent)
        if main.standing.cause not in (Cause.UNJUDGED, Cause.SUSPECT):
            return True
        if any(visit.state == State.SCORED for visit in main.history):
            return True
    return False
