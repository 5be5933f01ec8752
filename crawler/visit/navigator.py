"""Goes to a URL as a browser would, but asks robots.txt before each hop."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from classifier.domains import bare, registered_domain
from classifier.page import MAX_PAGE_BYTES, Page, is_adult_rating, read_page
from classifier.page.content import unpacked
from classifier.state import State
from crawler.net.http import TIMED_OUT
from crawler.net.reply import Failure, FetchError, Reply, Stage
from crawler.net.urls import Url
from crawler.settings import Settings
from crawler.store.records import Validators
from crawler.visit.batching import Batches
from crawler.visit.cookies import Cookies
from crawler.visit.fetcher import Fetcher
from crawler.visit.robots import MAX_ROBOTS_BYTES, Rules

MAX_HOPS = 20
MAX_ROBOTS_HOPS = 5
# A redirect to one of these says all there is to know, and queueing for them would hold up a large crawl for days.
DOMAIN_MARKETS = frozenset(
    {"afternic.com", "atom.com", "brandbucket.com", "buydomains.com", "dan.com", "domainmarket.com", "dropcatch.com",
     "hugedomains.com", "sedo.com", "sedoparking.com", "squadhelp.com", "undeveloped.com"}
)  # fmt: skip
_REFRESH = re.compile(rb"\s*[01](?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", re.I)
_ALLOW_ALL = Rules()


@dataclass(slots=True)
class Landing:
    """Where going to a URL ended: on a reply, with its page, or on a failure."""

    url: Url
    hops: list[str] = field(default_factory=list)
    reply: Reply | None = None
    page: Page | None = None
    failure: Failure | None = None
    self_label: str | None = None


def body_of(reply: Reply, cap: int = MAX_PAGE_BYTES) -> bytes:
    return unpacked(reply.body, reply.header(b"content-encoding"), cap)


def _dead_end(state: State, reason: str) -> FetchError:
    return FetchError(Failure(state, reason, Stage.ANSWERED, transient=False))


class Navigator:
    def __init__(self, fetcher: Fetcher, settings: Settings, validators: Validators | None, parsing: Batches) -> None:
        self._parsing = parsing
        self._fetcher = fetcher
        self._settings = settings
        self._validators = validators
        self._cookies = Cookies()
        self._rules: dict[str, Rules] = {}
        self._errors: dict[Url, Reply] = {}

    async def go(self, url: Url, within: Callable[[Url], bool] | None = None) -> Landing:
        """Follow redirects and immediate refreshes to their end, or to the edge of `within`."""
        landing = Landing(url)
        try:
            while onward := await self._hop(landing):
                if landing.hops.count(onward.href) == 2:  # coming back once, with a cookie, is no loop
                    raise _dead_end(State.HTTP_ERROR, "it redirects in a loop")
                if len(landing.hops) == MAX_HOPS:
                    raise _dead_end(State.HTTP_ERROR, f"it redirects more than {MAX_HOPS} times")
                if within and not within(onward):
                    raise _dead_end(State.HTTP_ERROR, f"it redirects out of bounds, to {onward.href}")
                landing.hops.append(landing.url.href)
                landing.url, landing.reply, landing.page = onward, None, None
                if _is_sale(url, onward):
                    raise _dead_end(State.PARKED, f"it redirects to the domain market {onward.host}")
        except FetchError as error:
            landing.failure = error.failure
            if landing.hops and error.failure.state is State.NXDOMAIN:
                landing.failure = replace(error.failure, state=State.UNREACHABLE)  # the listed name does exist
        return landing

    async def _hop(self, landing: Landing) -> Url | None:
        """Fetch the landing's URL, and return where it leads."""
        url = landing.url
        rules = await self._rules_for(url)
        if not rules.allows(url.href):
            raise _dead_end(State.ROBOTS_DENIED, f"robots.txt disallows {url.path[:100]}")
        reply = self._errors.get(url) or await self._get(url, self._page_headers(url), True, rules.delay)
        landing.reply = reply
        if reply.status >= 400:
            self._errors[url] = reply  # http and `www.` often lead back here
        if b"rating" in reply.fields and is_adult_rating(reply.header(b"rating")):
            landing.self_label = "adult"
        if reply.is_redirect:
            try:
                return url.join(reply.fields[b"location"])
            except ValueError as error:
                raise _dead_end(State.HTTP_ERROR, f"its redirect cannot be followed: {error}") from None
        await self._parsing.join()
        links = self._settings.pages > 1 or bool(self._settings.follow)
        page = landing.page = read_page(body_of(reply), reply.header(b"content-type"), reply.url, links=links)
        landing.self_label = landing.self_label or page.self_label
        return self._refresh(url, reply, page)

    def _refresh(self, url: Url, reply: Reply, page: Page) -> Url | None:
        header = _REFRESH.match(reply.fields.get(b"refresh", b""))
        if reply.status >= 300 or reply.is_challenge or page.state is State.CHALLENGE:
            return None
        onward = resolved(url, page, header[1] if header else page.refresh) if header or page.refresh else None
        return onward if onward != url else None

    def _page_headers(self, url: Url) -> dict[str, str]:
        headers = {"Connection": "close"} if self._settings.pages == 1 else {}
        if (known := self._validators) and known.url == url.href:
            conditions = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified}
            headers |= {name: value for name, value in conditions.items() if value}
        return headers

    async def _get(self, url: Url, headers: dict[str, str], is_page: bool, delay: float = 0) -> Reply:
        if cookies := self._cookies.header(url.host):
            headers["Cookie"] = cookies
        reply = await self._fetcher.get(url, headers, is_page=is_page, delay=delay)
        self._cookies.keep(url.host, reply)
        if self._settings.proxy and (failure := _proxy_failure(reply)):
            raise FetchError(failure)
        return reply

    async def _rules_for(self, url: Url) -> Rules:
        origin = url.origin
        if origin not in self._rules:
            self._rules[origin] = await self._read_robots(replace(url, path="/robots.txt"))
        return self._rules[origin]

    async def _read_robots(self, first: Url) -> Rules:
        """RFC 9309: a file that is missing allows everything, and one that the server fails to give allows nothing."""
        chain = [first]
        reply = await self._get(first, {}, False)
        while reply.is_redirect and len(chain) <= MAX_ROBOTS_HOPS:
            try:
                chain.append(chain[-1].join(reply.fields[b"location"]))
                if _is_sale(first, chain[-1]):
                    break
                reply = await self._get(chain[-1], {}, False)
            except ValueError:
                break
            except FetchError as error:
                if error.failure.stage not in (Stage.GUARD, Stage.NO_NAME):
                    raise
                break
        if failure := _robots_failure(reply):
            raise FetchError(failure)
        for url in filter(self._fetcher.holds, chain):
            if url.path == first.path and not reply.is_redirect:
                self._fetcher.memory.robots[url.href] = reply
        if not 200 <= reply.status < 300:
            return _ALLOW_ALL
        rules = Rules(body_of(reply, MAX_ROBOTS_BYTES))
        if self._fetcher.holds(first):
            self._fetcher.memory.delay = max(self._fetcher.memory.delay, rules.delay)
        return rules


def resolved(url: Url, page: Page, reference: str | bytes | None) -> Url | None:
    """Where a link on the page points, if that is a web URL."""
    try:
        return (url.join(page.base) if page.base else url).join(reference or "")
    except ValueError:
        return None


def _is_sale(start: Url, onward: Url) -> bool:
    if bare(start.host) == bare(onward.host):
        return False
    market = registered_domain(onward.host)
    return market in DOMAIN_MARKETS and market != registered_domain(start.host)


def _robots_failure(reply: Reply) -> Failure | None:
    if reply.is_busy and reply.is_challenge:
        state, reason = State.CHALLENGE, "a bot check stands before robots.txt"
    elif reply.status in (502, 504):
        state, reason = State.UNREACHABLE, f"a gateway answered {reply.status} for robots.txt"
    elif reply.is_busy:
        state, reason = State.ROBOTS_DENIED, f"robots.txt gave status {reply.status}, which forbids crawling for now"
    elif reply.status < 300 and reply.cut == TIMED_OUT:
        state, reason = State.UNREACHABLE, "robots.txt timed out"
    else:
        return None
    return Failure(state, reason, Stage.ANSWERED, ip=reply.ip, status=reply.status)


def _proxy_failure(reply: Reply) -> Failure | None:
    """The failure, if the proxy answered in the site's place."""
    error = reply.header(b"x-squid-error").partition(" ")[0]
    if not error and reply.status != 407:
        return None
    state = State.FILTERED if error == "ERR_ACCESS_DENIED" and reply.status != 407 else State.UNREACHABLE
    return Failure(state, f"the proxy answered {reply.status} {error}".strip(), Stage.TLS)
