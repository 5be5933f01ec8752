"""Find a site's home page, among the schemes and names that it may be under."""

from msgspec.structs import replace

from classifier.document import Document
from classifier.domains import bare, is_address
from classifier.state import State
from crawler.net.reply import Cause, Failure, Stage
from crawler.net.urls import Url
from crawler.visit.findings import failure_of, offsite
from crawler.visit.landing import Landing
from crawler.visit.navigator import Navigator

_SPEAKS_TO_US = (401, 403, 429, 451, 503)
_TELLING_NAME = 8  # letters; a shorter one may be any word of a title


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
        landing = _if_own(await navigator.go(url, refuse_wrong_certificate=True), url)
        if _settles(landing):
            return landing if landing.page or not any(other.page for other in tried) else max(tried, key=_progress)
        tried.append(landing)
    refused = [each.url for each in tried if each.failure and each.failure.cause is Cause.WRONG_CERTIFICATE]
    if refused and not any(each.reply or each.hops for each in tried):
        return _if_own(await navigator.go(refused[0]), refused[0])
    return max(tried, key=_progress)


def _if_own(landing: Landing, start: Url) -> Landing:
    """A server that lacks a site's certificate often serves a neighbour's site, so such a page must name this one."""
    reply, page = landing.reply, landing.page
    if not (landing.wrong_certificate and reply) or reply.status == 304:
        return landing
    has_come_home = not reply.wrong_certificate and not offsite(start.host, landing.url.host)
    if has_come_home or (page and _names(page.document, landing.url.host if reply.wrong_certificate else start.host)):
        return landing
    reason = "https answers under another site's certificate, with a page that may be that site's"
    failure = Failure(State.UNREACHABLE, reason, Stage.TLS, transient=False, ip=reply.ip)
    return Landing(start, failure=failure)


def _names(document: Document, host: str) -> bool:
    name = bare(host).partition(".")[0].replace("-", "")
    in_title = len(name) >= _TELLING_NAME and name in "".join(filter(str.isalnum, document.title.lower()))
    return in_title or bare(host) in document.text.lower()


def _settles(landing: Landing) -> bool:
    reply, page, failure = landing.reply, landing.page, failure_of(landing)
    if reply and page and reply.tls_valid is False and page.state in (State.THIN, State.PARKED):
        return False  # under a certificate that nobody vouches for, this is likely the hosting company's page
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
