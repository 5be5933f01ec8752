"""Find a site's home page, among the schemes and names that it may be under."""

from msgspec.structs import replace

from classifier.domains import is_address
from classifier.state import State
from crawler.net.reply import Stage
from crawler.net.urls import Url
from crawler.visit.findings import failure_of
from crawler.visit.navigator import Landing, Navigator

_SPEAKS_TO_US = (401, 403, 429, 451, 503)


def openings(site: str) -> list[Url]:
    """The URLs to try, in order: https, then http, then both again on the `www.` name."""
    first = Url("https", site) if ":" not in site else Url.parse(site if "://" in site else f"https://{site}")
    ways = [first]
    if first.scheme == "https" or not first.port:
        ways.append(replace(first, scheme="http" if first.scheme == "https" else "https"))
    if not first.host.startswith("www.") and "." in first.host and not is_address(first.host):
        ways += [replace(url, host=f"www.{url.host}") for url in ways]
    return ways


async def find_home(navigator: Navigator, ways_in: list[Url]) -> Landing:
    """The first landing that settles the matter, or else the one that got furthest."""
    tried: list[Landing] = []
    for url in ways_in:
        if url.host != ways_in[0].host and any(landing.page and not failure_of(landing) for landing in tried):
            break
        landing = await navigator.go(url)
        if _settles(landing):
            return landing if landing.page or not any(other.page for other in tried) else max(tried, key=_progress)
        tried.append(landing)
    return max(tried, key=_progress)


def _settles(landing: Landing) -> bool:
    reply, page, failure = landing.reply, landing.page, failure_of(landing)
    if reply and page and reply.tls_valid is False and page.state in (State.THIN, State.PARKED):
        return False  # under someone else's certificate, this is likely the hosting company's page
    if page and page.is_default:
        return False  # the site is often set up for `www.` alone
    if failure is None or (reply and reply.status in (304, *_SPEAKS_TO_US)):
        return True
    if failure.state is State.FILTERED:
        return failure.stage != Stage.CONNECT
    return failure.state not in (State.UNREACHABLE, State.NXDOMAIN, State.HTTP_ERROR, State.REFUSED_ADDRESS) and not (
        failure.state is State.EXCLUDED and landing.url.host.startswith("www.") and not landing.hops
    )


def _progress(landing: Landing) -> tuple[bool, bool, int, bool]:
    failure = failure_of(landing)
    if failure is None:
        return True, True, Stage.ANSWERED, True
    return (
        failure.state is State.PARKED,
        bool(landing.hops or landing.reply),
        failure.stage,
        failure.state is State.FILTERED,
    )
