"""Goes to a URL as a browser would, but asks robots.txt before each hop."""

from collections.abc import Callable

from msgspec.structs import replace

from classifier.domains import bare, registered_domain
from classifier.page import is_adult_rating
from classifier.state import State
from crawler.net.bodies import Enough
from crawler.net.http import Request
from crawler.net.reply import Cause, Failure, FetchError, Reply, Stage
from crawler.net.robots import Rules
from crawler.net.urls import Url
from crawler.settings import Settings
from crawler.store.records import Validators
from crawler.visit.cookies import Cookies
from crawler.visit.fetcher import Fetcher
from crawler.visit.landing import Landing, refresh_of

MAX_HOPS = 20
MAX_ROBOTS_HOPS = 5
# A redirect to one of these says all there is to know, and queueing for them would hold up a large crawl for days.
DOMAIN_MARKETS = frozenset(
    {"afternic.com", "atom.com", "brandbucket.com", "buydomains.com", "dan.com", "domainmarket.com", "dropcatch.com",
     "hugedomains.com", "sedo.com", "sedoparking.com", "squadhelp.com", "undeveloped.com"}
)  # fmt: skip
_ALLOW_ALL = Rules()


def _dead_end(state: State, reason: str) -> FetchError:
    return FetchError(Failure(state, reason, Stage.ANSWERED, transient=False))


class Navigator:
    """`enough` says whether the start of a page will do. Without it, pages are read to their end."""

    def __init__(
        self, fetcher: Fetcher, settings: Settings, validators: Validators | None, enough: Enough | None = None
    ) -> None:
        self.fetcher = fetcher
        self._settings = settings
        self._validators = validators
        self._cookies = Cookies()
        self._rules: dict[str, Rules] = {}
        self._wrong_certificates: set[str] = set()  # origins
        self._refused: str | None = None  # the origin whose certificate must be its own
        self.enough = enough
        self.keep_raw = settings.keep_raw

    async def go(
        self, url: Url, within: Callable[[Url], bool] | None = None, *, refuse_wrong_certificate: bool = False
    ) -> Landing:
        """Follow redirects and immediate refreshes to their end, or to the edge of `within`."""
        landing = Landing(url)
        self._refused = url.origin if refuse_wrong_certificate else None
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
        way = (*landing.hops, landing.url.href)
        landing.wrong_certificate = any(hop.startswith(f"{at}/") for at in self._wrong_certificates for hop in way)
        return landing

    async def fetch_asset(self, url: Url) -> Reply:
        """One request whose body is kept, with no redirect followed. Raises a FetchError."""
        self._refused = None
        await self._ask_robots(url)
        return await self._get(Request(url, {"Accept": "*/*"}, True, is_asset=True))

    def sitemaps(self, url: Url) -> tuple[str, ...]:
        """Those that robots.txt names, at an origin that has been visited."""
        return self._rules.get(url.origin, _ALLOW_ALL).sitemaps

    async def _hop(self, landing: Landing) -> Url | None:
        """Fetch the landing's URL, and return where it leads."""
        url = landing.url
        await self._ask_robots(url)
        reply = landing.reply = await self._get(Request(url, self._page_headers(url), True, self.enough, self.keep_raw))
        if b"rating" in reply.fields and is_adult_rating(reply.header(b"rating")):
            landing.self_label = "adult"
        if reply.is_redirect:
            try:
                return url.join(reply.fields[b"location"])
            except ValueError as error:
                raise _dead_end(State.HTTP_ERROR, f"its redirect cannot be followed: {error}") from None
        page = landing.page = reply.page
        assert page
        landing.self_label = landing.self_label or page.self_label
        return refresh_of(url, reply, page)

    async def _ask_robots(self, url: Url) -> None:
        if url.origin not in self._rules:
            self._rules[url.origin] = await self._read_robots(replace(url, path="/robots.txt"))
        self._check_certificate(url)
        rules = self._rules[url.origin]
        if not rules.allows(url.path):
            raise _dead_end(State.ROBOTS_DENIED, f"robots.txt disallows {url.path[:100]}")
        if self.fetcher.holds(url):
            self.fetcher.memory.obey(rules.delay)

    def _page_headers(self, url: Url) -> dict[str, str]:
        if (known := self._validators) and known.url == url.href:
            conditions = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified}
            return {name: value for name, value in conditions.items() if value}
        return {}

    async def _get(self, request: Request) -> Reply:
        url = request.url
        if cookies := self._cookies.header(url):
            request.headers["Cookie"] = cookies
        reply = await self.fetcher.get(request)
        if reply.wrong_certificate:
            self._wrong_certificates.add(url.origin)
            self._check_certificate(url, reply.ip)
        self._cookies.keep(url, reply)
        if self._settings.proxy and (failure := _proxy_failure(reply)):
            raise FetchError(failure)
        return reply

    def _check_certificate(self, url: Url, ip: str | None = None) -> None:
        if self._refused in self._wrong_certificates and self._refused == url.origin:
            reason = "https answers only under another site's certificate"
            raise FetchError(Failure(State.UNREACHABLE, reason, Stage.TLS, ip=ip, cause=Cause.WRONG_CERTIFICATE))

    async def _read_robots(self, first: Url) -> Rules:
        """RFC 9309: a file that is missing allows everything, and one that the server fails to give allows nothing."""
        chain = [first]
        reply = await self._get(Request(first, {}, False))
        while reply.is_redirect and len(chain) <= MAX_ROBOTS_HOPS:
            try:
                chain.append(chain[-1].join(reply.fields[b"location"]))
                if _is_sale(first, chain[-1]):
                    break
                reply = await self._get(Request(chain[-1], {}, False))
            except ValueError:
                break
            except FetchError as error:
                if error.failure.stage not in (Stage.GUARD, Stage.NO_NAME):
                    raise
                break
        if failure := _robots_failure(reply):
            raise FetchError(failure)
        for url in filter(self.fetcher.holds, chain):
            if url.path == first.path and not reply.is_redirect:
                self.fetcher.memory.keep_robots(url.href, reply, url.origin in self._wrong_certificates)
        return reply.rules or _ALLOW_ALL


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
    elif 200 <= reply.status < 300 and reply.rules is None:
        state, reason = State.UNREACHABLE, f"robots.txt {reply.cut}"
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
